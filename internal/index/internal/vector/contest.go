package vector

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/kernel"
)

// How many cells hold a query's neighbours depends on the data and on the query, so a search goes by what it finds:
// it ends when it has seen some times as many rows as it took to find the leaders.
const (
	leastLeaders = 10
	patience     = 1.5 // further rows to see, for each that it took
	leastSeen    = 2.0 // times the root of the number of rows
	stragglers   = 16  // one leader in so many does not count

	// usualDoubt is how many standard errors an estimate may be too high.
	usualDoubt = 2.5
)

type leader struct {
	most float64 // its cost at worst
	seen float64 // rows, by the end of its cell
}

// leaders is a heap with the worst on top.
type leaders []leader

func (l leaders) Len() int           { return len(l) }
func (l leaders) Less(i, j int) bool { return l[i].most > l[j].most }
func (l leaders) Swap(i, j int)      { l[i], l[j] = l[j], l[i] }
func (l *leaders) Push(x any)        { *l = append(*l, x.(leader)) }
func (l *leaders) Pop() (last any) {
	*l, last = (*l)[:len(*l)-1], (*l)[len(*l)-1]
	return last
}

type contender struct {
	least   float64 // its cost at best
	segment int
	row     uint32
}

// contest keeps the rows that may be among the best.
type contest struct {
	Search
	leaders    leaders
	places     int
	bar        float64 // what a row must cost at best to contend
	contenders []contender

	seen, wanted, floor float64 // counts of allowed rows
	doubt               float32

	residual *residual
	picks    []int
	dots     []int32
}

func newContest(s Search) *contest {
	c := &contest{Search: s, places: max(s.K, leastLeaders), bar: math.Inf(1), residual: newResidual(len(s.direction))}
	c.doubt = float32(usualDoubt * min(max(1+math.Log2(s.Effort)/8, 0.5), 3))
	return c
}

// expect says how many rows are allowed.
func (c *contest) expect(allowed float64) {
	c.floor = c.Effort * leastSeen * math.Sqrt(allowed)
	c.wanted = max(c.floor, float64(c.places))
}

func (c *contest) settled() bool {
	if c.seen < c.wanted || len(c.leaders) < c.places {
		return false
	}
	took := make([]float64, len(c.leaders))
	for i, l := range c.leaders {
		took[i] = l.seen
	}
	slices.Sort(took)
	last := took[len(took)-1-int(float64(len(took)/stragglers)/max(c.Effort, 1))]
	c.wanted = c.floor + last*(1+patience*c.Effort)
	return c.seen >= c.wanted
}

// finalBar is the most that the K-th best row may cost. It reports false if there are not that many.
func (c *contest) finalBar() (float64, bool) {
	if len(c.leaders) < c.K {
		return math.Inf(1), false
	}
	slices.SortFunc(c.leaders, func(a, b leader) int { return cmp.Compare(a.most, b.most) })
	return c.loosen(c.leaders[c.K-1].most), true
}

// enter judges the allowed rows of a cell by their signs, and by all of their bits those that this leaves a chance.
func (c *contest) enter(cell *cell, number int, s *Segment) {
	c.picks = c.picks[:0]
	for i, row := range cell.rows {
		if s.allows(row) {
			c.picks = append(c.picks, i)
		}
	}
	if len(c.picks) == 0 {
		return
	}
	c.seen += float64(len(c.picks))
	r, planeBytes := c.residual, len(c.direction)/8
	r.set(c.direction, cell.centre)
	c.dots = slices.Grow(c.dots[:0], len(cell.rows))[:len(cell.rows)]
	if 2*len(c.picks) > len(cell.rows) {
		kernel.PlaneDots(c.dots, cell.signs, r.values)
	} else {
		for _, i := range c.picks {
			kernel.PlaneDots(c.dots[i:i+1], cell.signs[i*planeBytes:], r.values)
		}
	}
	// A gap's standard error is this times the row's radius and the error of its code.
	spread := 2 * r.length / root(float32(len(c.direction)))
	square, rough := r.length*r.length, c.doubt*signsError*spread
	for _, i := range c.picks {
		f := (*[factorCount]float32)(cell.factors[i*factorCount:])
		norm, radius := f[ofNorm], f[ofRadius]
		if c.cost(norm, square+radius*(radius-rough)-2*f[ofSigns]*r.withSigns(c.dots[i])) > c.bar {
			continue
		}
		gap := square + radius*radius - 2*f[ofLevels]*r.withLevels(c.dots[i], cell.rest[i*(planes-1)*planeBytes:])
		fine := levelsError * spread * radius
		if least := c.cost(norm, gap-c.doubt*fine); least <= c.bar {
			c.contenders = append(c.contenders, contender{least, number, cell.rows[i]})
			c.lead(leader{c.cost(norm, gap+c.doubt/2*fine), c.seen})
		}
	}
}

func (c *contest) lead(l leader) {
	switch {
	case len(c.leaders) < c.places:
		heap.Push(&c.leaders, l)
	case l.most < c.leaders[0].most:
		c.leaders[0] = l
		heap.Fix(&c.leaders, 0)
	}
	if len(c.leaders) == c.places {
		c.bar = c.loosen(c.leaders[0].most)
	}
}
