package exec

import (
	"slices"

	"github.com/tensorql/tensorql/exec/internal/table"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

// expand relies on the planner's Number below the filter: v's source is the SELECT's whole input.
func (r *run) expand(n *plan.Expand, v *view.View) (*view.View, error) {
	const operator = "EXPAND BY"
	var rows, windows []int64
	var window, taken int64
	rowBytes := 8.0
	if n.Name != "" {
		rowBytes = 16
	}
	err := v.Stream(r.ctx, nil, func(matches column.Rows, _ []*column.Vector) error {
		for i := range matches.Len() {
			from, to := max(matches.At(i)-n.Before, taken), min(matches.At(i)+n.After+1, v.Source.Len())
			if err := r.fits(operator, rowBytes*float64(int64(len(rows))+to-from)); err != nil {
				return err
			}
			for row := from; row < to; row++ {
				if rows = append(rows, row); n.Name != "" {
					windows = append(windows, window)
				}
			}
			if window++; !n.Overlap {
				taken = to
			}
		}
		return nil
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
