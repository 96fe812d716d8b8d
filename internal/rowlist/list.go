// Package rowlist holds lists of rows that may be too long for memory, and the temporary files behind them.
package rowlist

import (
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
)

const entryBytes = 8

// List is an immutable list of rows, in memory or in a temporary file. It is safe for concurrent use.
// The file is freed once the list and all its slices are unreachable.
type List struct {
	rows     []int64
	file     *File // if not nil, holds the rows
	from, to int64
}

// Of wraps rows, which must not be changed afterwards.
func Of(rows []int64) *List { return &List{rows: rows, to: int64(len(rows))} }

// Len is the number of entries.
func (l *List) Len() int64 { return l.to - l.from }

// MemSize is how many bytes of heap the list keeps alive.
func (l *List) MemSize() int64 { return entryBytes * int64(cap(l.rows)) }

// Slice returns entries from..to, sharing their storage. Like slicing, it panics on bounds outside the list.
func (l *List) Slice(from, to int64) *List {
	if from < 0 || from > to || to > l.Len() {
		panic(fmt.Sprintf("rowlist: slice %d..%d of %d rows", from, to, l.Len()))
	}
	return &List{rows: l.rows, file: l.file, from: l.from + from, to: l.from + to}
}

// Read returns the entries at the given indexes, and -1 for a negative index.
// The result is never nil, must not be changed, and stays valid.
func (l *List) Read(indexes column.Rows) ([]int64, error) {
	if indexes.Len() == 0 {
		return []int64{}, nil
	}
	if indexes.List != nil || indexes.From < 0 {
		return l.gather(indexes.Listed())
	}
	if indexes.From > indexes.To || indexes.To > l.Len() {
		return nil, l.outside(indexes.To - 1)
	}
	from, to := l.from+indexes.From, l.from+indexes.To
	if l.file == nil {
		return l.rows[from:to:to], nil
	}
	out := make([]int64, to-from)
	_, err := l.file.ReadAt(column.BytesOf(out), from*entryBytes)
	return out, err
}

func (l *List) gather(indexes []int64) ([]int64, error) {
	out := make([]int64, len(indexes))
	switch {
	case l.file == nil:
		return out, l.pick(out, l.rows, indexes)
	case l.file.mapped != nil:
		return out, l.file.view(func(data []byte) error { return l.pick(out, column.As[int64](data), indexes) })
	}
	for i, at := range indexes {
		if at >= l.Len() {
			return nil, l.outside(at)
		}
		if at < 0 {
			out[i] = -1
		} else if _, err := l.file.ReadAt(column.BytesOf(out[i:i+1]), (l.from+at)*entryBytes); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (l *List) pick(out, all, indexes []int64) error {
	rows := all[l.from:l.to]
	for i, at := range indexes {
		switch {
		case at < 0:
			out[i] = -1
		case at < int64(len(rows)):
			out[i] = rows[at]
		default:
			return l.outside(at)
		}
	}
	return nil
}

func (l *List) outside(index int64) error {
	return fmt.Errorf("index %d is outside a list of %d rows", index, l.Len())
}
