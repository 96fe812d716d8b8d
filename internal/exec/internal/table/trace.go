package table

import (
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/view"
)

// traceRows is how many rows are traced at a time. Fingerprints are stored, so it cannot change.
const traceRows = 1 << 12

// Fingerprint hashes where each of a view's values comes from: the stored rows behind it, and the results of aggregates.
// So it tells views apart without reading their samples.
func Fingerprint(ctx context.Context, v *view.View) (sum [16]byte, err error) {
	t := &tracer{ctx: ctx, hash: xxh3.New()}
	err = v.Use(func() error {
		for col := range v.Fields {
			if err := t.run(v, col, 0, v.Len()); err != nil {
				return err
			}
		}
		return nil
	})
	return t.hash.Sum128().Bytes(), err
}

type tracer struct {
	ctx  context.Context
	hash *xxh3.Hasher
	// aggregated leaves floats out. The last digits of a sum may differ between processors and releases, and no rounding hides that always.
	aggregated bool
}

func (t *tracer) numbers(numbers ...int64) {
	_, _ = t.hash.Write(column.BytesOf(numbers)) // it cannot fail
}

func (t *tracer) text(s string) {
	t.numbers(int64(len(s)))
	_, _ = t.hash.WriteString(s)
}

func (t *tracer) run(source expr.Table, col int, from, to int64) error {
	for ; from < to; from += traceRows {
		if err := t.trace(source, col, column.Range(from, min(from+traceRows, to))); err != nil {
			return err
		}
	}
	return nil
}

func (t *tracer) trace(source expr.Table, col int, rows column.Rows) error {
	if err := t.ctx.Err(); err != nil || rows.Len() == 0 {
		return err
	}
	if _, stored := source.(view.Stored); col < 0 && !stored {
		return t.values(source.Read(t.ctx, col, rows, column.Values, nil))
	}
	switch source := source.(type) {
	case view.Stored:
		t.text(source.ID())
		t.numbers(int64(col))
		t.numbers(rows.Listed()...)
		return nil
	case *view.Values:
		return t.values(source.Read(t.ctx, col, rows, column.Values, nil))
	case *view.View:
		return t.view(source, col, rows)
	case *Beside:
		return t.beside(source, col, rows)
	case *Concat:
		return t.concat(source, col, rows)
	case *Groups:
		return t.groups(source, source.Columns[col], rows)
	case *Split:
		return t.split(source, col, rows)
	}
	return fmt.Errorf("a %T has no fingerprint", source)
}

func (t *tracer) values(v *column.Vector, err error) error {
	for row := 0; err == nil && row < v.Len; row++ {
		if v.Nulls.Get(row) {
			t.numbers(-1)
			continue
		}
		t.numbers(0)
		for _, length := range v.Shape(row) {
			t.numbers(int64(length))
		}
		if v.Encoded() {
			t.text(v.Strs[row])
			continue
		}
		for i := v.Offset(row); i < v.Offset(row+1); i++ {
			t.element(v.Flat(), i)
		}
	}
	return err
}

func (t *tracer) element(flat *column.Vector, i int) {
	switch {
	case flat.Nulls.Get(i):
		t.numbers(-1)
	case flat.DType.IsString():
		t.text(flat.Strs[i])
	case flat.DType.IsFloat() && t.aggregated:
		t.numbers(0)
	case flat.DType.IsFloat(): // rounded, as it may have been computed
		t.numbers(0, int64(column.FloatKey(float64(float32(flat.Float(i))))))
	default:
		t.numbers(0, flat.Int(i))
	}
}

func (t *tracer) view(v *view.View, col int, rows column.Rows) error {
	if expr.Has[*expr.Lookup](v.Exprs[col]) { // which rows it reads is itself computed
		for i := range rows.Len() {
			if err := t.values(v.Read(t.ctx, col, rows.Slice(i, i+1), column.Values, nil)); err != nil {
				return err
			}
		}
		return nil
	}
	rows, err := v.Rows.Map(rows)
	if err != nil {
		return err
	}
	if expr.UsesRowOrder(v.Exprs[col]) {
		t.numbers(rows.Listed()...)
	}
	for _, c := range expr.Columns(false, v.Exprs[col]) {
		if err := t.trace(v.Source, c.Index, rows); err != nil {
			return err
		}
	}
	return nil
}

func (t *tracer) beside(b *Beside, col int, rows column.Rows) error {
	side, col := b.side(col)
	if side.Rows == nil {
		return t.trace(side.View, col, rows)
	}
	mapped, err := side.Rows.Read(rows)
	if err != nil {
		return err
	}
	present := make([]int64, 0, len(mapped))
	for i, row := range mapped {
		if row < 0 {
			t.numbers(int64(i))
		} else {
			present = append(present, row)
		}
	}
	return t.trace(side.View, col, column.List(present))
}

func (t *tracer) concat(c *Concat, col int, rows column.Rows) error {
	sides := make([]int64, rows.Len())
	for i := range sides {
		if rows.At(i) >= c.first.Len() {
			sides[i] = 1
		}
	}
	t.numbers(sides...)
	early, late := divide(rows, c.first.Len())
	if err := t.trace(c.first, col, early); err != nil {
		return err
	}
	return t.trace(c.second, col, late)
}

func (t *tracer) groups(g *Groups, c GroupColumn, rows column.Rows) error {
	switch {
	case c.Key:
		return t.trace(g.Firsts, c.Index, rows)
	case !c.Stacked:
		return (&tracer{t.ctx, t.hash, true}).trace(g.Results, c.Index, rows)
	}
	for _, group := range rows.Listed() {
		t.numbers(g.Offsets[group+1] - g.Offsets[group])
		if err := t.run(g.Members, c.Index, g.Offsets[group], g.Offsets[group+1]); err != nil {
			return err
		}
	}
	return nil
}

func (t *tracer) split(s *Split, col int, rows column.Rows) error {
	parents, steps := s.locate(rows)
	if groups, member := StackOf(s.input, col); groups != nil {
		members, err := s.members(groups, parents, steps)
		if err != nil {
			return err
		}
		return t.trace(groups.Members, member, members)
	}
	t.numbers(steps...)
	return t.trace(s.input, col, column.List(slices.Compact(parents)))
}
