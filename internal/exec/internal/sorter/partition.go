package sorter

import (
	"context"
	"math/bits"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/parallel"
)

const (
	stepRows      = 1 << 16 // handled between two looks at the context
	partitionRows = 1 << 14 // these and their scratch space fit a core's own cache
	maxPartitions = 1 << 10 // more would thrash the caches while they are being filled
	maxBinBits    = 16
)

// sort returns an item for each row, in order.
func (r *run) sort(ctx context.Context, threads int) ([]uint64, error) {
	if r.rows == 0 {
		return nil, ctx.Err()
	}
	p := partitioner{run: r, stripes: min(threads, 1+r.rows/stepRows)}
	items, ends, err := p.partition(ctx)
	if err != nil {
		return nil, err
	}
	team := &team{run: r, ctx: ctx, workers: sync.Pool{New: func() any { return new(worker) }}}
	team.group = new(errgroup.Group)
	team.group.SetLimit(threads)
	from := 0
	for _, to := range ends {
		team.group.Go(team.task(items[from:to], p.digit.next))
		from = to
	}
	_ = team.group.Wait() // tasks fail only with the context
	return items, ctx.Err()
}

// partitioner makes the items of a run, dealing them by their leading bits as it goes.
// Each thread takes one stripe of the input, which keeps every partition in input order.
type partitioner struct {
	*run
	stripes int
	depth   int
	digit   digit
}

// scan passes the words of all keys to visit, a block at a time, with the index of the first.
func (p *partitioner) scan(ctx context.Context, visit func(stripe, index int, words []uint64)) error {
	return parallel.Each(ctx, p.stripes, p.stripes, func(stripe int) error {
		size := (p.rows-1)/p.stripes + 1
		index, end := stripe*size, min((stripe+1)*size, p.rows)
		block := make([]uint64, min(blockRows, size))
		for index < end && ctx.Err() == nil {
			b, at := p.locate(uint64(index))
			words := block[:min(len(block), end-index, b.rows.Len()-at)]
			b.words(words, at, p.depth)
			visit(stripe, index, words)
			index += len(words)
		}
		return ctx.Err()
	})
}

// chooseDigit passes over the bytes that all keys share.
func (p *partitioner) chooseDigit(ctx context.Context) error {
	for {
		var all atomic.Uint64
		first := p.batches[0].word(0, p.depth)
		err := p.scan(ctx, func(_, _ int, words []uint64) {
			if diff := differing(words, first); diff&^all.Load() != 0 {
				all.Or(diff)
			}
		})
		shared := bits.LeadingZeros64(all.Load()) / 8
		if err != nil || shared < 2 || len(p.batches[0].key(0)) <= p.depth+wordBytes && all.Load() != 0 {
			p.digit = p.digitAt(p.depth, all.Load())
			return err
		}
		if p.depth += shared; len(p.batches[0].key(0)) <= p.depth {
			p.digit = p.digitAt(p.depth, 0) // all keys are equal
			return nil
		}
	}
}

// partition returns the items, and where each partition ends.
func (p *partitioner) partition(ctx context.Context) (items []uint64, ends []int, err error) {
	if err := p.chooseDigit(ctx); err != nil {
		return nil, nil, err
	}
	// Keys are seldom spread evenly, so they are counted in many bins, and neighbouring bins joined.
	binBits := min(max(p.indexBits()-6, 1), maxBinBits)
	counts := make([][]uint32, p.stripes)
	for i := range counts {
		counts[i] = make([]uint32, 1<<binBits)
	}
	err = p.scan(ctx, func(stripe, _ int, words []uint64) {
		count, skip, shift := counts[stripe], p.digit.skip&63, (64-binBits)&63
		for _, w := range words {
			count[w<<skip>>shift]++
		}
	})
	if err != nil {
		return nil, nil, err
	}
	partitionOf, places, ends := joinBins(counts, max(partitionRows, 2*p.rows/(maxPartitions-2)))
	items = make([]uint64, p.rows)
	column.AdviseHuge(column.BytesOf(items))
	err = p.scan(ctx, func(stripe, index int, words []uint64) {
		deal(items, words, index, p.digit, 64-binBits, partitionOf, &places[stripe])
	})
	return items, ends, err
}

func deal(items, words []uint64, index int, d digit, shift int, partitionOf []uint16, places *[maxPartitions]uint32) {
	for i, w := range words {
		item := d.item(w, uint64(index+i))
		place := &places[partitionOf[item>>(shift&63)]%maxPartitions]
		items[*place] = item
		*place++
	}
}

// joinBins makes partitions of at most size rows, or else of one bin. It returns the partition of each bin,
// where each stripe starts to write in each partition, and where the partitions end.
func joinBins(counts [][]uint32, size int) (partitionOf []uint16, places [][maxPartitions]uint32, ends []int) {
	partitionOf = make([]uint16, len(counts[0]))
	places = make([][maxPartitions]uint32, len(counts))
	last, filled := 0, 0
	for bin := range partitionOf {
		n := 0
		for _, count := range counts {
			n += int(count[bin])
		}
		if n > 0 && filled > 0 && filled+n > size && last < maxPartitions-1 {
			last, filled = last+1, 0
		}
		filled += n
		partitionOf[bin] = uint16(last)
		for stripe, count := range counts {
			places[stripe][last] += count[bin]
		}
	}
	var total uint32
	for partition := range last + 1 {
		for stripe := range places {
			place := &places[stripe][partition]
			*place, total = total, total+*place
		}
		ends = append(ends, int(total))
	}
	return partitionOf, places, ends
}
