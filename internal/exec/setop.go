package exec

import (
	"os"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

func (r *run) setOp(n *plan.SetOp, left, right *view.View) (*view.View, error) {
	whole := n.Stars && isWhole(left) && isWhole(right)
	shared := sharesVersion(left, right)
	oneVersion := whole && shared && hasOneVersion(left) && hasOneVersion(right)
	if oneVersion && !n.All {
		return r.combineBitmaps(n, left, right)
	}
	left, right = converted(left, n.Result, inOrder(len(n.Result))), converted(right, n.Result, n.RightOrder)
	keys := expr.Identity(n.Result)
	// Versions of one dataset have rows in common, which only their values can tell.
	apart := whole && !mixesVersions(slices.Concat(left.Versions, right.Versions))
	if oneVersion {
		keys = []expr.Expr{expr.Hidden(expr.IDColumn)}
	} else if apart && n.Op == "UNION" { // a copy of a dataset has the same row ids
		keys = []expr.Expr{expr.Hidden(expr.IDColumn), expr.NewColumn(view.CommitColumn, column.Field{Type: column.Type{DType: column.Text}})}
	}
	if n.Op != "UNION" {
		return r.compareRows(n, left, right, keys)
	}
	// Appending holds nothing, but a filter of the result takes a bit a row, and WITH can double the rows at each step.
	if err := r.fits(n.Op, float64(left.Len()+right.Len())/8); err != nil {
		return nil, err
	}
	both := r.over(table.NewConcat(left, right, whole), n.Result, left, right)
	if n.All || apart && !shared && isSet(left) && isSet(right) {
		return both, nil
	}
	return r.firsts(n.Op, both, keys)
}

func inOrder(n int) []int {
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	return order
}

// isWhole reports whether v's rows are stored rows with all their tensors, and so have an identity to go by.
func isWhole(v *view.View) bool {
	for i, e := range v.Exprs {
		if c, plain := e.(*expr.Column); !plain || c.Index != i || c.Name != v.Fields[i].Name {
			return false
		}
	}
	switch source := v.Source.(type) {
	case view.Stored:
		return len(v.Exprs) == len(source.Columns())
	case *view.View:
		return len(v.Exprs) == len(source.Exprs) && isWhole(source)
	case *table.Concat:
		return len(v.Exprs) == source.Width() && source.Whole
	}
	return false
}

// isSet reports whether v is sure to have no stored row twice.
func isSet(v *view.View) bool {
	_, stored := v.Source.(view.Stored)
	_, listed := v.Rows.(view.List)
	return stored && !listed
}

// Versions are compared by commit, since one may have been opened twice. A statement reads at most one that has none.
func sharesVersion(a, b *view.View) bool {
	for _, x := range a.Versions {
		for _, y := range b.Versions {
			if view.CommitOf(x) == view.CommitOf(y) {
				return true
			}
		}
	}
	return false
}

func hasOneVersion(v *view.View) bool {
	for _, version := range v.Versions {
		if view.CommitOf(version) != view.CommitOf(v.Versions[0]) {
			return false
		}
	}
	return true
}

// mixesVersions reports whether two of the versions are different ones of one dataset.
func mixesVersions(versions []*tensorstore.Version) bool {
	for i, x := range versions {
		for _, y := range versions[:i] {
			if view.CommitOf(x) != view.CommitOf(y) && sameDataset(x.Dataset(), y.Dataset()) {
				return true
			}
		}
	}
	return false
}

// sameDataset allows for a dataset having been opened twice, perhaps by different paths.
func sameDataset(a, b *tensorstore.Dataset) bool {
	if a == b {
		return true
	}
	x, errX := os.Stat(a.Location())
	y, errY := os.Stat(b.Location())
	if errX == nil && errY == nil {
		return os.SameFile(x, y)
	}
	return strings.Contains(a.Location(), "://") && strings.TrimSuffix(a.Location(), "/") == strings.TrimSuffix(b.Location(), "/")
}

func converted(v *view.View, fields []column.Field, order []int) *view.View {
	exprs := make([]expr.Expr, len(fields))
	for i, col := range order {
		f := v.Fields[col]
		if f.Rank() == fields[i].Rank() {
			f.Shape = fields[i].Shape // nothing needs reading for an axis to be allowed to vary
		}
		exprs[i] = expr.Convert(expr.NewColumn(col, f), fields[i].Type)
	}
	return v.WithColumns(fields, exprs)
}

// compareRows is INTERSECT or EXCEPT by the values of keys over both sides' columns. It keeps the left side's order.
func (r *run) compareRows(n *plan.SetOp, left, right *view.View, keys []expr.Expr) (*view.View, error) {
	c := r.newClasses(n.Op, keys)
	var onRight, seen tally
	err := c.each(right, right.Lower(keys...), func(_ column.Rows, ids []int32) error {
		for _, id := range ids {
			onRight.add(id, 1)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.choose(left, left.Lower(keys...), func(class int32) bool {
		nth := seen.add(class, 1)
		return (nth == 1 || n.All) && nth <= onRight.add(class, 0) == (n.Op == "INTERSECT")
	})
}
