package hashing

import (
	"context"
	"math/bits"
)

// wordTable is an open-addressed table of 64-bit keys. It is several times faster than a Go map
// on runs of small integers, such as labels, which its multiplier spreads without collisions.
type wordTable struct {
	slots []wordSlot
	shift uint
}

type wordSlot struct {
	word uint64
	id   int32 // plus one, so that 0 is empty
}

func (t *wordTable) home(word uint64) uint64 { return word * 0x9e3779b97f4a7c15 >> (t.shift & 63) }

// slot returns the slot that holds word, or the empty one where it belongs.
func (t *wordTable) slot(word uint64) *wordSlot {
	for i := t.home(word); ; i = (i + 1) & uint64(len(t.slots)-1) {
		if s := &t.slots[i]; s.word == word || s.id == 0 {
			return s
		}
	}
}

// findRun writes the ids of words up to the first that is not in its home slot, and returns how many that was.
func (t *wordTable) findRun(words []uint64, ids []int32) int {
	table, ids := *t, ids[:len(words)]
	for i, word := range words {
		s := &table.slots[table.home(word)]
		if s.word != word || s.id == 0 {
			return i
		}
		ids[i] = s.id - 1
	}
	return len(words)
}

// newWordTable returns a table of n slots, which is a power of two.
func newWordTable(n int) wordTable {
	return wordTable{make([]wordSlot, n), uint(bits.LeadingZeros64(uint64(n - 1)))}
}

// reserve makes room for so many words in all, keeping half the slots empty.
func (t *wordTable) reserve(ctx context.Context, words int) error {
	const slotsPerCheck = 1 << 18
	if 2*words <= len(t.slots) {
		return nil
	}
	grown := newWordTable(1 << bits.Len(uint(2*words-1)))
	for i, s := range t.slots {
		if i%slotsPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if s.id != 0 {
			*grown.slot(s.word) = s
		}
	}
	*t = grown
	return nil
}
