package tensorstore

import "github.com/RoaringBitmap/roaring/v2/roaring64"

// longRun is the length from which rows are added as a range. Adding one rebuilds a container, so many short ones take quadratic time.
const longRun = 4096

// rowSet builds a bitmap from increasing rows.
type rowSet struct {
	rows    roaring64.Bitmap
	pending []uint64
}

func (s *rowSet) addRange(from, to int64) {
	if len(s.pending) >= longRun || to-from >= longRun {
		s.flush()
	}
	if to-from >= longRun {
		s.rows.AddRange(uint64(from), uint64(to))
		return
	}
	for ; from < to; from++ {
		s.pending = append(s.pending, uint64(from))
	}
}

func (s *rowSet) flush() {
	s.rows.AddMany(s.pending)
	s.pending = s.pending[:0]
}

func (s *rowSet) bitmap() *roaring64.Bitmap {
	s.flush()
	return &s.rows
}

// complement returns the rows below n that are not among rows.
func complement(rows *roaring64.Bitmap, n int64) *roaring64.Bitmap {
	all := roaring64.New()
	all.AddRange(0, uint64(n))
	all.AndNot(rows)
	return all
}
