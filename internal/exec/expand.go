package exec

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

// expand relies on the planner's Number below the filter: v's source is the SELECT's whole input.
func (r *run) expand(n *plan.Expand, v *view.View) (*view.View, error) {
	const operator = "EXPAND BY"
	var total, rowBytes float64 = 0, 8
	if n.Name != "" {
		rowBytes = 16
	}
	err := r.eachWindow(n, v, func(_, from, to int64) { total += float64(to - from) })
	if err == nil {
		err = r.fits(operator, rowBytes*total)
	}
	if err != nil {
		return nil, err
	}
	var windows []int64
	rows := make([]int64, 0, int(total))
	if n.Name != "" {
		windows = make([]int64, 0, int(total))
	}
	err = r.eachWindow(n, v, func(window, from, to int64) {
		for row := from; row < to; row++ {
			if rows = append(rows, row); n.Name != "" {
				windows = append(windows, window)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	r.held += 8 * int64(len(windows))
	expanded, err := r.listed(operator, v, rows)
	if err != nil || n.Name == "" {
		return expanded, err
	}
	fields, width, count := n.Fields(), len(v.Fields), expanded.Len()
	numbers := r.over(&view.Values{Rows: count, Vectors: []*column.Vector{column.Of(column.Int64, windows)}}, fields[width:width+1])
	numbered := r.over(table.NewBeside(count, table.Side{View: expanded}, table.Side{View: numbers}), slices.Clip(fields[:width+1]), v)
	carried := expanded.WithColumns(fields[width+1:], n.Carried)
	return r.over(table.NewBeside(count, table.Side{View: numbered}, table.Side{View: carried}), fields, v), nil
}

// eachWindow calls f with the number and the source rows of the window around each of v's rows.
func (r *run) eachWindow(n *plan.Expand, v *view.View, f func(window, from, to int64)) error {
	var window, taken, unchecked int64
	return v.Stream(r.ctx, nil, func(matches column.Rows, _ []*column.Vector) error {
		for i := range matches.Len() {
			from, to := max(matches.At(i)-n.Before, taken), min(matches.At(i)+n.After+1, v.Source.Len())
			f(window, from, to)
			if window++; !n.Overlap {
				taken = to
			}
			if unchecked += to - from; unchecked >= rowsPerCheck {
				if unchecked = 0; r.ctx.Err() != nil {
					return r.ctx.Err()
				}
			}
		}
		return nil
	})
}
