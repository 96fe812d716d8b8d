// Package sorter carries out ORDER BY: in full with a [Sorter], and under a LIMIT with a [TopK].
//
// Both are stable in either direction. NaN follows all numbers, and NULL follows NaN unless NullsFirst is set,
// whatever the direction. The two zeros are equal, and strings compare by their bytes.
//
// Rows are turned into byte strings that compare as the rows should (encode.go), split into partitions
// that fit a core's cache (partition.go) and radix sorted (radix.go). What does not fit the budget is
// written out in sorted runs (spill.go) and merged (merge.go).
package sorter

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/rowlist"
)

// Key is one term of an ORDER BY.
type Key struct {
	DType      column.DType
	Desc       bool
	NullsFirst bool
}

// Options tunes a [Sorter]. None changes the order.
type Options struct {
	Threads int    // 0 for all cores
	Budget  int64  // bytes of memory; 0 for no limit
	TempDir string // empty for the system's
	Rows    int64  // how many will come, if known; the list of a spilled sort then starts where it will fit
}

// Sorter sorts rows by their keys. Only Encode is safe for concurrent use.
type Sorter struct {
	keys     []Key
	options  Options
	encoders sync.Pool
	held     run
	spill    spill
}

// Batch is some rows with their keys, ready to be added to the sorter that made it.
type Batch struct {
	normalKeys
	rows column.Rows
}

// New returns a sorter, which must be closed.
func New(keys []Key, o Options) *Sorter {
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	return &Sorter{
		keys:     slices.Clone(keys),
		options:  o,
		encoders: sync.Pool{New: func() any { return new(encoder) }},
		spill:    spill{dir: o.TempDir},
	}
}

// Encode copies rows and their keys, which are one vector of scalars for each Key. A vector of one value is a constant.
func (s *Sorter) Encode(keys []*column.Vector, rows column.Rows) *Batch {
	e := s.encoders.Get().(*encoder)
	defer s.encoders.Put(e)
	rows.List = slices.Clone(rows.List)
	return &Batch{e.encode(s.keys, expand(s.keys, keys, rows.Len()), rows.Len()), rows}
}

// Add takes the next batch. Rows with equal keys stay in the order in which they were added.
func (s *Sorter) Add(ctx context.Context, b *Batch) error {
	if err := ctx.Err(); err != nil || b.rows.Len() == 0 {
		return err
	}
	over := s.options.Budget != 0 && s.held.bytes+b.cost() > s.runBytes(b)
	if s.held.rows > 0 && (over || b.rows.Len() > maxRunRows-s.held.rows) {
		if err := s.spillHeld(ctx); err != nil {
			return err
		}
	}
	s.held.add(b)
	return nil
}

// runBytes is the most to hold. A sort that must spill makes small runs: the garbage of one is still
// on the heap while the next is filled, and they sort faster.
func (s *Sorter) runBytes(next *Batch) int64 {
	const share = 8
	expected := float64(s.held.bytes+next.cost()) / float64(s.held.rows+next.rows.Len()) * float64(s.options.Rows)
	if len(s.spill.runs) > 0 || expected > float64(s.options.Budget) {
		return s.options.Budget / share
	}
	return s.options.Budget
}

func (s *Sorter) spillHeld(ctx context.Context) error {
	held := s.held
	s.held = run{}
	items, err := held.sort(ctx, s.options.Threads)
	if err != nil {
		return err
	}
	return s.spill.write(ctx, &held, items, s.options.Threads)
}

// Finish returns the rows in order. The list outlives the sorter.
func (s *Sorter) Finish(ctx context.Context) (*rowlist.List, error) {
	defer s.Close()
	if len(s.spill.runs) > 0 {
		if err := s.spillHeld(ctx); err != nil {
			return nil, err
		}
		return s.spill.merge(ctx, s.options)
	}
	items, err := s.held.sort(ctx, s.options.Threads)
	if err != nil {
		return nil, err
	}
	err = parallel.Each(ctx, s.options.Threads, (len(items)+stepRows-1)/stepRows, func(step int) error {
		s.held.toRows(items[step*stepRows : min((step+1)*stepRows, len(items))])
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rowlist.Of(column.As[int64](column.BytesOf(items))), nil
}

// Spilled is the number of bytes of sorted runs written to temporary files.
func (s *Sorter) Spilled() int64 { return s.spill.written }

// Close frees the sorter's memory and files. It may be called more than once.
func (s *Sorter) Close() {
	s.held = run{}
	s.spill.close()
}
