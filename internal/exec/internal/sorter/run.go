package sorter

import (
	"math"
	"math/bits"
)

const (
	maxRunRows = math.MaxInt32 // so that an item has room for 32 bits of key
	guideShift = 10
)

// run is the rows that are sorted together in memory. Each has an index, its place in the input.
//
// What gets sorted is items: words with a row's index in the low bits, under a digit of its normal key.
type run struct {
	batches []*Batch
	starts  []int   // the index of each batch's first row
	guide   []int32 // the batch that holds index i<<guideShift
	rows    int
	bytes   int64
	gaps    bool // whether the payload is anything but one range
}

// cost is the memory that it takes to hold and sort the batch.
func (b *Batch) cost() int64 {
	const overhead, perRow = 160, 2 * wordBytes // an item, and at worst as much scratch space
	return int64(overhead + len(b.data) + wordBytes*(len(b.offsets)+len(b.rows.List)) + perRow*b.rows.Len())
}

func (r *run) add(b *Batch) {
	r.gaps = r.gaps || b.rows.List != nil || r.rows > 0 && r.batches[len(r.batches)-1].rows.To != b.rows.From
	r.starts = append(r.starts, r.rows)
	r.rows += b.rows.Len()
	r.bytes += b.cost()
	for len(r.guide) <= (r.rows-1)>>guideShift {
		r.guide = append(r.guide, int32(len(r.batches)))
	}
	r.batches = append(r.batches, b)
}

// indexBits is how many bits of an item hold the index.
func (r *run) indexBits() int { return bits.Len(uint(r.rows)) }

// locate finds the batch of an item's row, and the row's place in it.
func (r *run) locate(item uint64) (*Batch, int) {
	index := int(item & (1<<r.indexBits() - 1))
	lo, hi := int(r.guide[index>>guideShift]), len(r.batches)-1
	if next := index>>guideShift + 1; next < len(r.guide) {
		hi = int(r.guide[next])
	}
	for lo < hi {
		if mid := (lo + hi + 1) / 2; r.starts[mid] <= index {
			lo = mid
		} else {
			hi = mid - 1
		}
	}
	return r.batches[lo], index - r.starts[lo]
}

// toRows replaces each item with its payload.
func (r *run) toRows(items []uint64) {
	if !r.gaps {
		first, mask := uint64(r.batches[0].rows.From), uint64(1)<<r.indexBits()-1
		for i, item := range items {
			items[i] = first + item&mask
		}
		return
	}
	for i, item := range items {
		b, at := r.locate(item)
		items[i] = uint64(b.rows.At(at))
	}
}

// digit says which bits of the keys' words at some depth go into items.
type digit struct {
	skip      int // leading bits that all the words share
	indexBits int
	next      int // how many bytes two keys are known to share if their digits are equal
}

// digitAt chooses the digit for words that differ in the given bits.
func (r *run) digitAt(depth int, differing uint64) digit {
	d := digit{skip: bits.LeadingZeros64(differing), indexBits: r.indexBits()}
	d.next = depth + min(64, d.skip+64-d.indexBits)/8
	return d
}

func (d digit) item(word, index uint64) uint64 {
	mask := uint64(1)<<(d.indexBits&63) - 1
	return word<<(d.skip&63)&^mask | index&mask
}

// differing returns the bits in which any of the words differs from first.
func differing(words []uint64, first uint64) uint64 {
	var diff uint64
	for _, w := range words {
		diff |= w ^ first
	}
	return diff
}
