package tensorstore

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// A new tensor is blank in the segments that have been given no value: its parts there have no table. The NULLs are written
// only before the draft is read or committed, so a worker that fills a few rows pays nothing for the others.

func (p *part) blank() bool { return p.table == (ref{}) }

func blankPart() part { return part{Summary: emptySummary()} }

// hasBlanks reports whether a column of a draft cannot be read yet.
func (c *Column) hasBlanks() bool {
	return slices.ContainsFunc(c.version.nodes, func(n node) bool { return n.height == 0 && n.parts[c.index].blank() })
}

// fillBlanks writes the NULLs that the segments' blank parts stand for.
func (w *Writer) fillBlanks(tensors []tensor, segments []node) error {
	for i, t := range tensors {
		var out *tableWriter
		for _, n := range segments {
			if !n.parts[i].blank() {
				continue
			}
			if out == nil {
				out = newTableWriter(t, &w.dataset.options, w.staging)
			}
			err := w.ctx.Err()
			if err == nil {
				err = out.appendNulls(n.stored)
			}
			if err == nil {
				n.parts[i], err = out.finish()
			}
			if err != nil {
				return err
			}
		}
		if out != nil {
			if err := out.close(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *tableWriter) appendNulls(rows int64) (err error) {
	if w.nulls == nil {
		w.nulls = column.AllNull(w.tensor.Type, 1024)
	}
	for ; rows > 0 && err == nil; rows -= int64(w.nulls.Len) {
		err = w.append(w.nulls, 0, int(min(rows, int64(w.nulls.Len))))
	}
	return err
}
