package hashing

import "math/bits"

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

func (t *wordTable) resize(n int) {
	old := t.slots
	t.slots, t.shift = make([]wordSlot, n), uint(bits.LeadingZeros64(uint64(n-1)))
	for _, s := range old {
		if s.id != 0 {
			*t.slot(s.word) = s
		}
	}
}
