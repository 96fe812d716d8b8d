package tensorstore

import (
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

// Stats describe the rows of a page, a segment or a version of one tensor.
type Stats struct {
	Nulls int64 // NULL rows
	NaNs  int64 // NaN elements, counted only where Keys is known
	// Keys holds the key of every element that is neither NULL nor NaN. It is exact for fixed-width
	// elements, a [column.TextKey] for text, and the whole range where the elements were not looked at.
	Keys column.KeyRange
	// Loose means that the rows counted include deleted ones, so the ends of Keys may belong to none that is left.
	// Only [Column.PageAt] sets it.
	Loose bool

	tensors bool // rows are tensors, so one that is not NULL may yet have no key; not stored
}

var (
	noKeys  = column.KeyRange{Lo: math.MaxUint64}
	allKeys = column.KeyRange{Hi: math.MaxUint64}
)

func (s *Stats) add(t Stats) {
	s.Nulls += t.Nulls
	s.NaNs += t.NaNs
	s.Keys = column.KeyRange{Lo: min(s.Keys.Lo, t.Keys.Lo), Hi: max(s.Keys.Hi, t.Keys.Hi)}
}

// The forms of a stored key range.
const (
	keysNone = iota
	keysUnknown
	keysKnown
)

func (s Stats) encode(w *wire.Writer) {
	w.Uint(uint64(s.Nulls))
	w.Uint(uint64(s.NaNs))
	switch {
	case s.Keys.Lo > s.Keys.Hi:
		w.Int(keysNone)
	case s.Keys == allKeys:
		w.Int(keysUnknown)
	default:
		w.Int(keysKnown)
		w.Fixed(s.Keys.Lo)
		w.Uint(s.Keys.Hi - s.Keys.Lo)
	}
}

func decodeStats(r *wire.Reader) Stats {
	s := Stats{Nulls: r.Size(), NaNs: r.Size(), Keys: noKeys}
	switch r.Int(keysKnown) {
	case keysUnknown:
		s.Keys = allKeys
	case keysKnown:
		s.Keys.Lo = r.Fixed()
		if s.Keys.Hi = s.Keys.Lo + r.Uint(); s.Keys.Hi < s.Keys.Lo {
			r.Fail("a range of values overflows")
		}
	}
	return s
}

// Summary describes one tensor over whole leaves or segments, deleted rows included.
type Summary struct {
	Stats
	Bytes              int64 // of its pages
	MinShape, MaxShape []int // the least and greatest length of each axis; nil if every row is NULL
}

func emptySummary() Summary { return Summary{Stats: Stats{Keys: noKeys}} }

func (s *Summary) add(t Summary) {
	s.Stats.add(t.Stats)
	s.Bytes += t.Bytes
	s.addShape(t.MinShape)
	s.addShape(t.MaxShape)
}

func (s *Summary) addShape(shape []int) {
	if s.MinShape == nil {
		s.MinShape, s.MaxShape = slices.Clone(shape), slices.Clone(shape)
	}
	for i, n := range shape {
		s.MinShape[i], s.MaxShape[i] = min(s.MinShape[i], n), max(s.MaxShape[i], n)
	}
}

// fits reports whether rows of type t could have these shapes.
func (s Summary) fits(t column.Type) bool {
	_, err := sampleVolume(s.MinShape, t.DType)
	return s.MinShape == nil || err == nil && shapeFits(s.MinShape, t.Shape) && shapeFits(s.MaxShape, t.Shape)
}

func (s Summary) encode(w *wire.Writer) {
	s.Stats.encode(w)
	w.Uint(uint64(s.Bytes))
	w.Int(len(s.MinShape))
	for i := range s.MinShape {
		w.Int(s.MinShape[i])
		w.Int(s.MaxShape[i])
	}
}

func decodeSummary(r *wire.Reader) Summary {
	s := Summary{Stats: decodeStats(r), Bytes: r.Size()}
	for range r.Int(column.MaxRank) {
		s.MinShape = append(s.MinShape, r.Int(maxAxis))
		s.MaxShape = append(s.MaxShape, r.Int(maxAxis))
	}
	return s
}
