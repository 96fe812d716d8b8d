package tensorstore

import (
	"context"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
)

// Test is a condition on one column that pages can be checked against in their stored form.
type Test struct {
	// Keys holds the keys that pass, and Null says whether a NULL row does.
	Keys column.KeySet
	Null bool
	// Loose means that rows outside Keys fail, but that those inside may fail too. Tests of tensors, which pass
	// if some element does, and of text, whose keys are prefixes, are loose, unless they
	// test only for NULL by having no keys or all.
	Loose bool

	// Strings, if set, decides a loose test of scalar text. It returns the strings that pass.
	Strings func(*column.Vector) (column.Bits, error)
	// Substring, if set, is what Strings looks for.
	Substring string
}

// Verdict is what statistics say of a test.
type Verdict uint8

// The verdicts.
const (
	Maybe Verdict = iota
	NoRows
	AllRows
)

// Judge says whether none, all or perhaps some of the rows that s describes pass.
func (t *Test) Judge(s Stats) Verdict {
	if s.tensors && !t.Loose {
		s.Keys = allKeys // the test is for NULL, and an empty sample is not
	}
	nanPasses := s.NaNs > 0 && t.Keys.Has(column.NaNKey)
	switch {
	case len(t.Keys.Overlapping(s.Keys)) == 0 && !nanPasses && (s.Nulls == 0 || !t.Null):
		return NoRows
	case !t.Loose && t.Keys.Covers(s.Keys) && (s.NaNs == 0 || nanPasses) && (s.Nulls == 0 || t.Null):
		return AllRows
	}
	return Maybe
}

// Match clears the bits of alive, which stand for rows from..to of one segment, whose rows fail the test.
// A loose test without Strings uses statistics alone and reads no page. With prune false, statistics are not used.
func (c *Column) Match(ctx context.Context, t *Test, from, to int64, alive column.Bits, prune bool) error {
	cur, err := c.open(ctx)
	if err != nil {
		return err
	}
	defer cur.close()
	if from >= to {
		return nil
	}
	s, h, err := c.version.segmentOf(ctx, from)
	if err != nil {
		return err
	}
	first, end := s.place(h, from), s.place(h, min(to, s.End)-1)+1
	if to > s.End {
		return fmt.Errorf("rows %d to %d do not lie in one segment", from, to-1)
	}
	if end-first == to-from {
		return cur.match(t, first, end, alive, prune)
	}
	wide := h.spread(alive, int(first-s.first), int(end-s.first))
	if err := cur.match(t, first, end, wide, prune); err != nil {
		return err
	}
	h.squeeze(alive, wide, int(first-s.first), int(end-s.first))
	return nil
}

func (c *cursor) match(t *Test, from, to int64, alive column.Bits, prune bool) error {
	judge := func(s Stats) Verdict {
		if !prune {
			return Maybe
		}
		return t.Judge(c.ownStats(s))
	}
	if c.version.dataset.Remote() {
		c.expectMatch(t, from, to, alive, judge)
	}
	m := matchers.Get().(*matcher)
	defer m.release()
	var end int64
	for row := from; row < to; row = end {
		at := int(row - from)
		if c.leaf == nil || row >= c.segment.first+int64(c.slot.first+c.slot.rows) {
			if err := c.seekSlot(row); err != nil {
				return err
			}
			end = min(to, c.segment.first+int64(c.slot.first+c.slot.rows))
			if !alive.AnyIn(at, int(end-from)) || c.settle(judge(c.slot.Stats), alive, at, int(end-row)) {
				continue
			}
		}
		if err := c.seek(row); err != nil {
			return err
		}
		end = min(to, c.end)
		n := int(end - row)
		if !alive.AnyIn(at, at+n) || c.settle(judge(c.page.Stats), alive, at, n) || t.Loose && t.Strings == nil {
			continue
		}
		passing, err := m.match(c, t, int(row-c.start), int(end-c.start))
		if err != nil {
			return err
		}
		alive.Keep(at, n, passing)
	}
	return nil
}

// settle applies a verdict to n rows and reports whether that decided them.
func (c *cursor) settle(v Verdict, alive column.Bits, at, n int) bool {
	if v == Maybe {
		return false
	}
	if v == NoRows {
		alive.Keep(at, n, nil)
	}
	c.pruned++
	return true
}

// Judge is [Test.Judge] on the column's rows in a segment.
func (c *Column) Judge(ctx context.Context, t *Test, s *Segment) Verdict {
	verdict := t.Judge(c.StatsIn(s))
	if verdict != Maybe {
		meterOf(ctx).tensor(c.Name, 0, 1)
	}
	return verdict
}
