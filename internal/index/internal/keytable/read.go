package keytable

import (
	"context"
	"encoding/binary"
	"errors"
	"sort"

	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/wire"
)

// blocksAtOnce bounds what one step of a search holds of a remote index.
const blocksAtOnce = 256

// Table is a table's directory.
type Table struct{ spans []span }

// span is what the directory says of one block.
type span struct {
	first          string
	block, entries int
	count          int64
}

// Range is the keys from From up to but without To. An empty To has no end.
type Range struct{ From, To string }

// Only is the range of one key.
func Only(key string) Range { return Range{key, key + "\x00"} }

func (r Range) isOne() bool { return len(r.To) == len(r.From)+1 && r == Only(r.From) }

// Parse reads a directory from the head of x.
func Parse(r *wire.Reader, x *tensorstore.Index) *Table {
	t := &Table{spans: make([]span, r.Count(4))}
	for i := range t.spans {
		s := span{first: r.Text(), block: r.Int(x.BlockCount() - 1), entries: r.Int(1 << 30), count: r.Size()}
		if t.spans[i] = s; s.entries == 0 || i > 0 && s.first <= t.spans[i-1].first {
			r.Fail("its directory is out of order")
		}
	}
	return t
}

// covering returns the spans from..to that may hold keys of a range.
func (t *Table) covering(r Range) (from, to int) {
	from = max(0, sort.Search(len(t.spans), func(i int) bool { return t.spans[i].first > r.From })-1)
	return from, sort.Search(len(t.spans), func(i int) bool { return r.To != "" && t.spans[i].first >= r.To })
}

// Estimate is what a search would meet.
type Estimate struct {
	Blocks, BlockBytes    float64 // read
	Entries, Count, Bytes float64 // within the ranges
}

// Estimate goes by the directory alone. The ranges are in order, and do not overlap.
func (t *Table) Estimate(x *tensorstore.Index, ranges []Range) (e Estimate) {
	next := 0
	for _, r := range ranges {
		from, to := t.covering(r)
		for i := from; i < to; i++ {
			s, bytes, share := t.spans[i], float64(x.BlockBytes(t.spans[i].block)), 1.0
			if i >= next {
				e.Blocks, e.BlockBytes, next = e.Blocks+1, e.BlockBytes+bytes, i+1
			}
			switch {
			case s.entries == 1 && s.first < r.From:
				share = 0
			case r.isOne():
				share = 1 / float64(s.entries)
			case s.entries > 1 && (s.first < r.From || i == to-1 && r.To != ""):
				share = 0.5
			}
			e.Entries, e.Count, e.Bytes = e.Entries+share*float64(s.entries), e.Count+share*float64(s.count), e.Bytes+share*bytes
		}
	}
	return e
}

// Visit gets an entry. The key is valid during the call only, and the payload inside Use.
type Visit func(key []byte, count int, payload []byte) error

// Each visits the entries within ranges, which are in order and do not overlap. It must be called inside Use.
func (t *Table) Each(ctx context.Context, x *tensorstore.Index, ranges []Range, visit Visit) error {
	var numbers []int
	next := 0
	for _, r := range ranges {
		from, to := t.covering(r)
		for i := max(from, next); i < to; i++ {
			if s := t.spans[i]; s.entries > 1 || s.first >= r.From {
				numbers, next = append(numbers, s.block), i+1
			}
		}
	}
	for len(numbers) > 0 {
		n := min(len(numbers), blocksAtOnce)
		blocks, err := x.Blocks(ctx, numbers[:n]...)
		for i := 0; err == nil && i < len(blocks); i++ {
			if ranges, err = search(blocks[i], ranges, visit); errors.Is(err, errMalformed) {
				err = x.Malformed(err)
			}
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
		numbers = numbers[n:]
	}
	return nil
}

var errMalformed = errors.New("an entry does not fit its block")

// search visits a block's entries within the ranges, and returns the ranges that reach past it.
func search(block []byte, ranges []Range, visit Visit) ([]Range, error) {
	key := make([]byte, 0, 64)
	for len(block) > 0 && len(ranges) > 0 {
		var fields [4]int
		for i := range fields {
			n, size := binary.Uvarint(block)
			if size <= 0 || n >= 1<<31 {
				return nil, errMalformed
			}
			fields[i], block = int(n), block[size:]
		}
		shared, own, count, length := fields[0], fields[1], fields[2], fields[3]
		if shared > len(key) || own > len(block) || length > len(block)-own {
			return nil, errMalformed
		}
		key = append(key[:shared], block[:own]...)
		for len(ranges) > 0 && ranges[0].To != "" && string(key) >= ranges[0].To {
			ranges = ranges[1:]
		}
		if len(ranges) > 0 && string(key) >= ranges[0].From {
			if err := visit(key, count, block[own:own+length]); err != nil {
				return nil, err
			}
		}
		block = block[own+length:]
	}
	return ranges, nil
}
