package export

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/view"
)

const (
	smallSample = 16       // the most elements, or bytes, that are printed in full
	maxText     = 80       // terminal cells
	tableBatch  = 64       // rows read at a time
	tableWrite  = 16 << 10 // bytes written at a time
)

// TableOptions size a table.
type TableOptions struct {
	MaxRows int // a longer result shows this many: its first and last rows
	Width   int // of the terminal, or 0. Columns that do not fit are named in the last line
}

// Table writes a view for people to read. It reads only the rows that it shows, and of big samples only their shapes.
func Table(ctx context.Context, w io.Writer, v *view.View, o TableOptions) error {
	if v.IsPlan {
		return writePlan(ctx, w, v)
	}
	shown := min(v.Len(), int64(o.MaxRows))
	head := (shown + 1) / 2
	// Each column has two ends, and all wait for a remote store together.
	ends, workers := make([]cells, 2*len(v.Fields)), 1
	if v.Remote() {
		workers = view.Overlap
	}
	err := parallel.Each(ctx, workers, len(ends), func(i int) error {
		ends[i] = cells{view: v, index: i / 2, Type: v.Fields[i/2].Type}
		if i%2 == 0 {
			return ends[i].add(ctx, 0, head)
		}
		return ends[i].add(ctx, v.Len()-(shown-head), v.Len())
	})
	if err != nil {
		return err
	}
	columns := make([]GridColumn, len(v.Fields))
	for i, f := range v.Fields {
		c := &ends[2*i]
		if shown < v.Len() {
			c.texts = append(c.texts, ellipsis)
		}
		c.texts = append(c.texts, ends[2*i+1].texts...)
		columns[i] = GridColumn{Name: shorten(f.Name), Cells: c.texts, Right: f.Rank() == 0 && f.DType.IsNumber() && len(f.Classes) == 0}
	}
	footer := Count(v.Len(), "row")
	if shown < v.Len() {
		footer += fmt.Sprintf(", %d shown", shown)
	}
	if n := fitting(columns, o.Width); n < len(columns) {
		footer += "; " + Count(len(columns)-n, "more column") + ":"
		for _, c := range columns[n:] {
			footer += " " + c.Name + ","
		}
		columns, footer = columns[:n], runewidth.Truncate(strings.TrimSuffix(footer, ","), max(o.Width-2, 2*maxText/3), ellipsis)
	}
	// A long table goes out in parts, so that it can be interrupted.
	for text := Grid(columns, o.Width) + "(" + footer + ")\n"; text != "" && err == nil; {
		end := min(tableWrite, len(text)-1)
		end += strings.IndexByte(text[end:], '\n') + 1
		if _, err = io.WriteString(w, text[:end]); err == nil && end < len(text) {
			err = ctx.Err()
		}
		text = text[end:]
	}
	return err
}

func writePlan(ctx context.Context, w io.Writer, v *view.View) error {
	vectors, err := v.Collect(ctx, v.Exprs)
	if err != nil {
		return err
	}
	for _, line := range vectors[0].Strs {
		if _, err := fmt.Fprintln(w, Printable(line)); err != nil {
			return err
		}
	}
	return nil
}
