package exec

import (
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

func (r *run) ungroup(n *plan.Ungroup, v *view.View) (*view.View, error) {
	if err := r.keep("UNGROUP", 8*float64(v.Len())); err != nil {
		return nil, err
	}
	var computed []expr.Expr // a stored tensor's length is in its page table
	for _, e := range v.Exprs {
		if e.Type().Rank() > 0 && v.Stored(e) == nil {
			computed = append(computed, e)
		}
	}
	offsets := make([]int64, 1, v.Len()+1)
	err := view.SweepWith(r.ctx, v, computed, view.Foresight{}, func(m view.Morsel) (lengths []int64, err error) {
		err = m.Batches(func(_ int64, b *expr.Batch) error {
			batch, err := leadingLengths(v, b)
			lengths = append(lengths, batch...)
			return err
		})
		return lengths, err
	}, func(lengths []int64) error {
		for _, length := range lengths {
			offsets = append(offsets, offsets[len(offsets)-1]+max(length, 0))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return r.over(table.NewSplit(v, offsets), n.Fields(), v), nil
}

// leadingLengths returns the length of the leading axis that each row's tensors must share, or -1 if they are all NULL.
func leadingLengths(v *view.View, b *expr.Batch) ([]int64, error) {
	lengths, setBy := make([]int64, b.Rows.Len()), make([]int, b.Rows.Len())
	for i := range lengths {
		lengths[i] = -1
	}
	for col, e := range v.Exprs {
		if e.Type().Rank() == 0 {
			continue
		}
		groups, _ := table.StackOf(v, col)
		var outlines *column.Vector
		if groups == nil {
			var err error
			if outlines, err = b.Read(e, column.Shapes); err != nil {
				return nil, err
			}
		}
		for i := range lengths {
			var length int64
			switch {
			case groups != nil:
				length = groups.Offsets[b.Rows.At(i)+1] - groups.Offsets[b.Rows.At(i)]
			case outlines.Nulls.Get(i):
				continue
			default:
				length = int64(outlines.Shape(i)[0])
			}
			if lengths[i] >= 0 && lengths[i] != length {
				return nil, b.Explain(e, &function.RowError{Row: i, Err: fmt.Errorf(
					"UNGROUP needs first axes of one length, but this has %d and %q has %d", length, v.Fields[setBy[i]].Name, lengths[i])})
			}
			lengths[i], setBy[i] = length, col
		}
	}
	return lengths, nil
}
