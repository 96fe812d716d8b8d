package vector

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
	"github.com/tensorql/tensorql/internal/parallel"
)

const (
	fewRows = 256 // are ranked exactly as fast as their index is opened
	overlap = 16  // remote segments that are read at once
)

// Index is the stored index of a segment.
type Index interface {
	Rows() int
	Head(parse func(head []byte) (any, error)) (any, error)
	Blocks(ctx context.Context, numbers ...int) ([][]byte, error)
	Malformed(cause error) error
}

// Segment is an index, and the rows that a search may return.
type Segment struct {
	Index
	Allowed column.Bits // nil for all
	Count   int
}

func (s *Segment) allows(row uint32) bool { return s.Allowed == nil || s.Allowed.Get(int(row)) }

// Search is one query over some segments.
type Search struct {
	*Query
	K      int
	Effort float64
	Remote bool
}

type segment struct {
	Segment
	directory
	whole bool // it is not searched, but puts forward all of its allowed rows
	found []uint32
}

// visit is a cell in its turn.
type visit struct {
	segment, cell int
	block         []byte
}

// Shortlist returns, for each segment, allowed rows among which the best K of them all are likely to be. It must be called inside Use.
func (s Search) Shortlist(ctx context.Context, given []Segment) ([][]uint32, error) {
	segments := make([]segment, len(given))
	err := parallel.Each(ctx, s.workers(), len(given), func(i int) error {
		segments[i].Segment = given[i]
		return s.open(ctx, &segments[i])
	})
	if err != nil {
		return nil, err
	}
	c := newContest(s)
	if err := s.visit(ctx, segments, c); err != nil {
		return nil, err
	}
	bar, decided := c.finalBar()
	for _, r := range c.contenders {
		if r.least <= bar {
			segments[r.segment].found = append(segments[r.segment].found, r.row)
		}
	}
	found := make([][]uint32, len(segments))
	for i := range segments {
		seg := &segments[i]
		seg.whole = seg.whole || !decided // rows without a value are wanted too
		if found[i], err = seg.rows(s.metric != Cosine && s.cost(0, 0) <= bar); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// workers is 1 for mapped blocks, which only the goroutine that called Use may touch.
func (s Search) workers() int {
	if s.Remote {
		return overlap
	}
	return 1
}

func (s Search) open(ctx context.Context, seg *segment) error {
	parsed, err := seg.Head(parseHead)
	if err != nil {
		return err
	}
	// Visiting a cell costs about as much as ranking a row exactly.
	h := parsed.(*head)
	if seg.whole = h.length != s.length || (seg.Count-max(fewRows, h.cells))/2 < s.K; seg.whole {
		return nil
	}
	blocks, err := seg.Blocks(ctx, h.cells)
	if err != nil {
		return err
	}
	if seg.directory, err = parseDirectory(blocks[0], h); err != nil {
		return seg.Malformed(err)
	}
	return nil
}

// rows returns what a segment puts forward, in order.
func (s *segment) rows(zeros bool) (rows []uint32, err error) {
	if s.whole {
		rows = make([]uint32, 0, s.Count)
		for row := range uint32(s.Rows()) {
			if s.allows(row) {
				rows = append(rows, row)
			}
		}
		return rows, nil
	}
	if rows = append(rows, s.odd...); zeros {
		rows = append(rows, s.zeros...)
	}
	rows = append(slices.DeleteFunc(rows, func(row uint32) bool { return !s.allows(row) }), s.found...)
	if slices.Sort(rows); len(rows) > 0 && int64(rows[len(rows)-1]) >= int64(s.Rows()) {
		return nil, s.Malformed(errors.New("it names a row that its segment lacks"))
	}
	return slices.Compact(rows), nil
}

// rank returns the cells of all segments, and their order, the most promising first, in the low half of each key.
func (s Search) rank(segments []segment) (cells []visit, order []uint64) {
	count := 0
	for i := range segments {
		count += len(segments[i].cluster)
	}
	cells, order = make([]visit, 0, count), make([]uint64, 0, count)
	var query points
	var dots []int32
	for i := range segments {
		seg := &segments[i]
		if seg.whole {
			continue
		}
		query = query.slice(0, 0, 0)
		query.add(s.direction, seg.mean)
		dots = slices.Grow(dots[:0], len(seg.centres.steps))[:len(seg.centres.steps)]
		kernel.DotsInt8(dots, seg.centres.values, query.values)
		for cell, c := range seg.cluster {
			gap := query.squares[0] + seg.centres.squares[c] - 2*query.steps[0]*seg.centres.steps[c]*float32(dots[c])
			key := column.FloatKey(s.promise(seg.least[cell], seg.most[cell], gap))
			order, cells = append(order, key&^math.MaxUint32|uint64(len(cells))), append(cells, visit{segment: i, cell: cell})
		}
	}
	slices.Sort(order)
	return cells, order
}

// visit enters the rows of the most promising cells in a contest, until that is settled.
func (s Search) visit(ctx context.Context, segments []segment, c *contest) error {
	cells, order := s.rank(segments)
	var allowed float64
	for i := range segments {
		if !segments[i].whole {
			allowed += float64(segments[i].Count)
		}
	}
	c.expect(allowed)
	for turn := 0; turn < len(order) && !c.settled(); turn++ {
		v := &cells[uint32(order[turn])]
		if v.block == nil {
			if err := s.fetch(ctx, segments, cells, order[turn:], c); err != nil {
				return err
			}
		}
		seg := &segments[v.segment]
		cell, err := parseCell(v.block, len(s.direction), int(seg.sizes[v.cell]))
		if err != nil {
			return seg.Malformed(err)
		}
		c.enter(&cell, v.segment, &seg.Segment)
		v.block = nil
	}
	return ctx.Err()
}

const (
	// A remote search reads so many times the cells that it knows it needs, which spares it most further round trips.
	foresight = 2
	waveBytes = 32 << 20
)

// fetch gets the block of the next cell and, from remote storage, those that are likely to follow.
func (s Search) fetch(ctx context.Context, segments []segment, cells []visit, order []uint64, c *contest) error {
	if !s.Remote {
		v := &cells[uint32(order[0])]
		blocks, err := segments[v.segment].Blocks(ctx, v.cell)
		if err != nil {
			return err
		}
		v.block = blocks[0]
		return ctx.Err()
	}
	waves, rows, bytes := make([][]*visit, len(segments)), foresight*c.wanted-c.seen, 0
	for _, key := range order {
		v := &cells[uint32(key)]
		seg := &segments[v.segment]
		size := int(seg.sizes[v.cell])
		waves[v.segment], bytes = append(waves[v.segment], v), bytes+size*rowBytes(len(s.direction))
		if rows -= float64(size) * float64(seg.Count) / float64(seg.Rows()); rows <= 0 || bytes >= waveBytes {
			break
		}
	}
	return parallel.Each(ctx, overlap, len(segments), func(i int) error {
		numbers := make([]int, len(waves[i]))
		for j, v := range waves[i] {
			numbers[j] = v.cell
		}
		blocks, err := segments[i].Blocks(ctx, numbers...)
		for j, block := range blocks {
			waves[i][j].block = block
		}
		return err
	})
}
