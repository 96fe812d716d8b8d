package tensorstore

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

const (
	// fewRows to a page is what images have. A shuffled batch needs one of their pages from each of many leaves.
	fewRows = 8
	// recentPages is how many of those a leaf keeps decoded: an entry takes ten times the memory that way.
	recentPages = 64
)

// leaf lists the pages of a run of rows. Pages of few rows are decoded when they are needed, and others at once.
type leaf struct {
	data    []byte // nil if all entries are decoded
	entries []leafPage
	pages   []page                 // all, or else nil
	recent  []atomic.Pointer[page] // by their number's remainder
	step    int                    // the rows of every page but the last, or 0 if they differ
	size    int64

	// mapped has the first byte of each page that has been mapped and verified.
	// It lies apart from the pages so that shuffled reads find it in the processor's cache.
	mapped []atomic.Pointer[byte]
	// even means that a row's place is a matter of arithmetic: there is a step, no NULL, and one shape or width.
	even  bool
	bases []uint64 // what to add to the stored scalars of each page
}

type leafPage struct {
	first int32 // row, within the segment
	at    int32 // in the leaf's data
}

func (l *leaf) decode(r *wire.Reader, t column.Type, s *leafSlot) {
	const leastEntryBytes, bytesHeld = 16, 16
	n := r.Count(leastEntryBytes)
	l.data, l.entries, l.mapped = r.Rest(), make([]leafPage, n), make([]atomic.Pointer[byte], n)
	l.size = int64(n * bytesHeld)
	first, last := s.first, 0
	for i := range l.entries {
		l.entries[i].first, l.entries[i].at = int32(first), int32(len(l.data)-r.Left())
		rows := wire.NewReader(r.Bytes()).Int(maxPageRows)
		if first += rows; rows == 0 || first > s.first+s.rows {
			r.Fail("its pages do not add up to %d rows", s.rows)
			return
		}
		if i == 0 {
			l.step = rows
		} else if last != l.step || rows > l.step {
			l.step = 0
		}
		last = rows
	}
	switch {
	case first != s.first+s.rows:
		r.Fail("its pages hold %d rows, not %d", first-s.first, s.rows)
	case s.rows <= fewRows*n && n > recentPages:
		l.recent = make([]atomic.Pointer[page], recentPages)
		l.size += int64(len(l.data) + recentPages*(pageStructBytes+4*len(l.data)/n))
	default:
		if err := l.keepAll(t, s); err != nil {
			r.Fail("%v", err)
		}
	}
}

func (l *leaf) keepAll(t column.Type, s *leafSlot) error {
	pages, err := l.decodeAll(t, s)
	l.pages, l.bases, l.even, l.data = pages, make([]uint64, len(pages)), l.step > 0, nil
	for i := range pages {
		p := &pages[i]
		l.size += int64(p.memSize())
		alike := p.width == pages[0].width && slices.Equal(p.layout.Shapes, pages[0].layout.Shapes)
		l.even = l.even && p.Nulls == 0 && alike && (t.Rank() == 0 || p.bare())
		if p.encoding == encodingNarrow {
			l.bases[i] = p.base(t.DType)
		}
	}
	return err
}

func (l *leaf) decodeAll(t column.Type, s *leafSlot) ([]page, error) {
	if l.pages != nil {
		return l.pages, nil
	}
	pages := make([]page, len(l.entries))
	for i := range pages {
		if err := l.decodePage(&pages[i], i, t, s); err != nil {
			return nil, err
		}
	}
	return pages, nil
}

func (l *leaf) decodePage(p *page, i int, t column.Type, s *leafSlot) error {
	r := wire.NewReader(wire.NewReader(l.data[l.entries[i].at:]).Bytes())
	p.decode(r, t, len(s.chunks))
	p.first, p.mapped = int(l.entries[i].first), &l.mapped[i]
	return r.Finish()
}

// find returns the number of the page that holds a row of the segment.
func (l *leaf) find(row int) int {
	if l.step > 0 {
		return int(uint32(row-int(l.entries[0].first)) / uint32(l.step))
	}
	return sort.Search(len(l.entries), func(i int) bool { return row < int(l.entries[i].first) }) - 1
}

// pageOf returns the page of a leaf that holds a row of the segment.
func (c *Column) pageOf(s *leafSlot, l *leaf, row int) (*page, error) {
	i := l.find(row)
	if l.pages != nil {
		return &l.pages[i], nil
	}
	recent := &l.recent[i%recentPages]
	if p := recent.Load(); p != nil && p.first == int(l.entries[i].first) {
		return p, nil
	}
	p := new(page)
	if err := l.decodePage(p, i, c.Type, s); err != nil {
		return nil, c.version.dataset.malformed(chunkFolder, s.at, err)
	}
	recent.Store(p)
	return p, nil
}
