package loader

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/loader/internal/order"
)

// job is the memory of one batch, and the steps that fill it: pick, plan, fill for each piece, and finish.
type job struct {
	state
	loader *Loader

	order       *order.Order
	first       int64 // the place of the first row in the epoch's order
	consumed    int64
	viewRows    []int64
	sourceRows  column.Rows
	padding     int
	positions   []tensorql.Position
	substituted []bool
	columns     []*Column
	parts       [][]*Column // by field and piece, where the layout is known only once the values are
}

// state is a job's progress, which its epoch's lock guards.
type state struct {
	number                  int64
	ctx                     context.Context // for its reads
	bytes                   int64           // charged to the budget
	pieces, claimed, filled int             // no pieces until it is planned
	ready                   bool
	batch                   *Batch
	err                     error // of the earliest piece that failed
	failed                  []int // those that did, in order
}

func (s *state) fail(piece int, err error) {
	at, _ := slices.BinarySearch(s.failed, piece)
	if s.failed = slices.Insert(s.failed, at, piece); at == 0 {
		s.err = err
	}
}

func newJob(l *Loader) *job {
	j := &job{loader: l, parts: make([][]*Column, len(l.fields))}
	for i := range l.fields {
		j.columns = append(j.columns, &Column{field: &l.fields[i], padded: l.fields[i].padded})
	}
	return j
}

// drop gives up a job that will not be handed over.
func (j *job) drop() {
	if j.batch != nil {
		j.batch.letGo(true) // Map may have retained it
	} else {
		j.loader.pool.put(j)
	}
}

// place is where in the epoch's order a row of the batch stands.
func (j *job) place(row int) int64 { return j.first + int64(row)*int64(j.loader.shard.World) }

func (j *job) pieceRows() int {
	if j.number == 0 {
		return min(j.loader.pace.pieceRows, divideUp(len(j.viewRows), firstPieces))
	}
	return j.loader.pace.pieceRows
}

func (j *job) pieceCount() int { return divideUp(len(j.viewRows), j.pieceRows()) }

// piece returns the rows of the batch that a piece has.
func (j *job) piece(piece int) (from, to int) {
	from = piece * j.pieceRows()
	return from, min(from+j.pieceRows(), len(j.viewRows))
}

func (j *job) size() (bytes int64) {
	for _, c := range j.columns {
		bytes += int64(len(c.data))
	}
	return bytes
}

// pick chooses the batch's rows.
func (j *job) pick(s *sequence) {
	j.order, j.consumed, j.substituted = s.order, s.shard.Consumed(j.number+1), nil
	j.first, _, _ = s.shard.Batch(j.number)
	j.viewRows, j.padding = s.batch(j.viewRows, j.number)
}

// plan gives each row its place in the columns.
func (j *job) plan(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return j.loader.source.Use(func() error {
		if err := j.locate(ctx); err != nil {
			return err
		}
		for i, c := range j.columns {
			if err := j.planColumn(ctx, i); err != nil {
				return j.explain(c.field, 0, err)
			}
		}
		return nil
	})
}

// locate finds the rows in the source and in their dataset version.
func (j *job) locate(ctx context.Context) (err error) {
	if j.sourceRows, err = inside.View(j.loader.view).Rows.Map(column.List(j.viewRows)); err != nil {
		return err
	}
	j.loader.prefetch(ctx, j.sourceRows)
	v, err := j.loader.source.Read(ctx, expr.PositionColumn, j.sourceRows, column.Values, nil)
	if err != nil {
		return err
	}
	j.positions = append(j.positions[:0], column.As[tensorql.Position](v.Data)...)
	for i := range v.Nulls.All {
		j.positions[i] = -1
	}
	return nil
}

func (j *job) planColumn(ctx context.Context, i int) error {
	c := j.columns[i]
	switch {
	case c.field.inParts:
		for len(j.parts[i]) < j.pieceCount() {
			j.parts[i] = append(j.parts[i], &Column{field: c.field})
		}
		c.data = c.data[:0]
		return nil
	case c.Ragged():
		outline, err := j.loader.source.Read(ctx, i, j.sourceRows, column.Shapes, nil)
		if err != nil {
			return err
		}
		return c.layOutRagged(outline, nil)
	}
	return c.layOutDense(len(j.viewRows))
}

// fill writes one piece's rows into every column.
func (j *job) fill(ctx context.Context, piece int, s *scratch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	from, to := j.piece(piece)
	p := portion{job: j, from: from, rows: j.sourceRows.Slice(from, to)}
	return j.loader.source.Use(func() error {
		for _, i := range j.loader.filling {
			c, at := j.columns[i], from
			if c.field.inParts {
				c, at = j.parts[i][piece], 0
			}
			if err := s.load(ctx, p, c, at); err != nil {
				return j.explain(c.field, from, err)
			}
		}
		return nil
	})
}

// hasMoreToDo reports whether finishing takes time, once every piece has been tried.
func (j *job) hasMoreToDo() bool {
	if j.err != nil {
		return j.loader.health != nil && isDamage(j.err)
	}
	return j.loader.userMap != nil || slices.ContainsFunc(j.parts, func(parts []*Column) bool { return parts != nil })
}

// finish replaces damaged rows, completes the columns that were made in parts, and calls the user's function.
func (j *job) finish(s *scratch) error {
	if j.err != nil {
		if err := j.repair(j.ctx, s); err != nil {
			return err
		}
	}
	for i, parts := range j.parts {
		if parts == nil {
			continue
		}
		if err := j.columns[i].join(parts[:j.pieceCount()]); err != nil {
			return err
		}
	}
	if j.batch = newBatch(j); j.loader.userMap == nil {
		return nil
	}
	if err := callMap(j.loader.userMap, j.batch); err != nil {
		return fmt.Errorf("the Map function failed on batch %d: %w", j.number, err)
	}
	return nil
}

// callMap gives f a goroutine of its own, so that not even runtime.Goexit can take a worker away.
func callMap(f func(*Batch) error, b *Batch) error {
	done := make(chan error, 1)
	go func() {
		err := errors.New("it ended its goroutine")
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("panic: %v\n%s", r, debug.Stack())
			}
			done <- err
		}()
		err = f(b)
	}()
	return <-done
}

// sampleError is a failure on one of the rows that were read together.
type sampleError struct {
	error
	row int
}

// explain names the tensor and the row of a sampleError, whose rows started at from. Other errors name theirs already.
func (j *job) explain(f *field, from int, err error) error {
	at, ok := errors.AsType[sampleError](err)
	if !ok {
		return err
	}
	if position := j.positions[from+at.row]; position >= 0 {
		return fmt.Errorf("tensor %q, row %d: %w", f.tensor, position, at.error)
	}
	return fmt.Errorf("tensor %q, row %d of the view: %w", f.tensor, j.viewRows[from+at.row], at.error)
}
