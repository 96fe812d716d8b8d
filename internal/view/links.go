package view

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// readLinked is where stored links are followed. Below it they are records, and above it samples.
func readLinked(ctx context.Context, c *tensorstore.Column, rows column.Rows, detail column.Detail) (*column.Vector, error) {
	if detail == column.Shapes {
		return c.Read(ctx, rows, detail, nil)
	}
	records, err := c.Read(ctx, rows, column.Values, nil)
	switch {
	case err != nil || detail == column.Links:
		return records, err
	case detail == column.Notes:
		return column.LinkNotes(records), nil
	}
	return c.Follow(ctx, rows, records)
}

// widenForLinks makes batches that follow links larger, since a batch's links share one round trip.
func (p *Pace) widenForLinks(exprs []expr.Expr, cost float64) {
	const bytes, most = 16 << 20, 128
	if expr.Follows(p.view.Source, exprs...) {
		rows := rowsIn(bytes, cost, most)
		p.BatchRows, p.MorselRows = max(p.BatchRows, rows), max(p.MorselRows, rows)
	}
}

// HasLinks reports whether any of the view's datasets has a linked tensor.
func (v *View) HasLinks() bool {
	return slices.ContainsFunc(v.Versions, (*tensorstore.Version).HasLinks)
}

// TraceLinks returns the stored links that the view's columns follow, for each of some batches of rows of the source.
// It reads the records of all the batches together, in storage order.
func (v *View) TraceLinks(ctx context.Context, batches []column.Rows) ([][]tensorstore.WantedLink, error) {
	type use struct {
		batch  int
		column *tensorstore.Column
		rows   []int64
	}
	var uses []use
	wanted := map[*tensorstore.Column][]int64{}
	for i, batch := range batches {
		err := v.Trace(ctx, v.Exprs, batch, func(c *tensorstore.Column, rows column.Rows) error {
			if c.Linked {
				uses, wanted[c] = append(uses, use{i, c, slices.Clone(rows.Listed())}), append(wanted[c], rows.Listed()...)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	records := map[*tensorstore.Column]*column.Vector{}
	for c, rows := range wanted {
		slices.Sort(rows)
		var err error
		if records[c], err = c.Read(ctx, column.List(rows), column.Values, nil); err != nil {
			return nil, err
		}
	}
	links := make([][]tensorstore.WantedLink, len(batches))
	for _, u := range uses {
		for _, row := range u.rows {
			if at, _ := slices.BinarySearch(wanted[u.column], row); !records[u.column].Nulls.Get(at) {
				links[u.batch] = append(links[u.batch], tensorstore.WantedLink{Column: u.column, Record: records[u.column].Strs[at]})
			}
		}
	}
	return links, nil
}
