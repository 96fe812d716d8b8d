// Package fill writes values that a program supplies for the rows of a view: it finds those rows again in a
// transaction, and puts batches that come in any order into the order that storage takes.
package fill

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// HoldBytes is how much is gathered in memory before it is sorted and passed on.
const HoldBytes = 64 << 20

// Write takes a value for each of some rows, and keeps none of their memory. It drops those of negative rows.
type Write func(rows []int64, values *column.Vector) error

type storeWrite = func(column.Rows, []*column.Vector) error

// Tensor sets the tensor at index to what produce writes. Of several values for a row the last wins.
// However the batches come, it takes at most two passes over the tensor, and one if they are in order or fit in hold bytes.
func Tensor(ctx context.Context, w *tensorstore.Writer, index, hold int, produce func(Write) error) error {
	s := &sorter{ctx: ctx, field: w.Field(index), hold: hold, passed: -1}
	s.held = column.Empty(s.field.Type)
	defer func() { s.late.close() }()
	err := w.Update([]int{index}, func(write storeWrite) error {
		s.write = write
		if err := produce(s.add); err != nil {
			return err
		}
		return s.flush()
	})
	if err != nil || s.late == nil {
		return err
	}
	return w.Update([]int{index}, func(write storeWrite) error { return s.late.replay(ctx, hold/8, write) })
}

type sorter struct {
	ctx   context.Context
	field column.Field
	hold  int
	write storeWrite

	rows   []int64
	held   *column.Vector // a value for each of rows
	bytes  int
	passed int64  // the last row written
	late   *spill // all that has come since a row was out of order
}

func (s *sorter) add(rows []int64, values *column.Vector) error {
	// A large batch is taken in steps, so that it is never copied whole.
	step := max(1, int(float64(len(rows))*float64(s.hold)/float64(weight(values)+1)))
	for from := 0; from < len(rows); from += step {
		to := min(from+step, len(rows))
		s.rows = append(s.rows, rows[from:to]...)
		s.held.Append(ownFiles(values.Slice(from, to)), 0, to-from)
		if s.bytes += weight(values.Slice(from, to)); s.bytes >= s.hold {
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return s.ctx.Err()
}

// weight counts each value's row and its place in a sort too.
func weight(v *column.Vector) int { return v.MemSize() + 16*v.Len }

// ownFiles copies image files, which are the only strings that wrap a caller's bytes.
func ownFiles(v *column.Vector) *column.Vector {
	if !v.Encoded() {
		return v
	}
	out := *v
	out.Strs = make([]string, len(v.Strs))
	for i, file := range v.Strs {
		out.Strs[i] = strings.Clone(file)
	}
	return &out
}

func (s *sorter) flush() (err error) {
	order := winners(s.rows)
	rows, values := pick(s.rows, order), s.held
	if !slices.Equal(rows, s.rows) {
		values = values.Take(order)
	}
	s.rows, s.bytes = s.rows[:0], 0
	defer s.held.Reset()
	switch {
	case len(rows) == 0:
		return nil
	case s.late == nil && rows[0] > s.passed:
		s.passed = rows[len(rows)-1]
		return s.write(column.List(rows), []*column.Vector{values})
	case s.late == nil:
		if s.late, err = newSpill(s.ctx, s.field); err != nil {
			return err
		}
	}
	return s.late.add(rows, values)
}

// winners returns the index of the last mention of each row that is not negative, in order of row.
func winners(rows []int64) []int {
	order := make([]int, 0, len(rows))
	for i, row := range rows {
		if row >= 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(rows[a], rows[b]), b-a) })
	return slices.CompactFunc(order, func(a, b int) bool { return rows[a] == rows[b] })
}

func pick(rows []int64, order []int) []int64 {
	picked := make([]int64, len(order))
	for i, at := range order {
		picked[i] = rows[at]
	}
	return picked
}
