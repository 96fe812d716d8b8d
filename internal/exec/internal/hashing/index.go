// Package hashing numbers the distinct values of some keys, in order of first appearance.
//
// NULL is a value like any other here, all NaNs are one value, and so are the two zeros.
package hashing

import (
	"bytes"
	"context"
	"hash/maphash"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// Absent is the id of a value that an index does not have.
const Absent = -1

// Index maps values of keys to ids from 0. Only Find is safe for concurrent use.
type Index struct {
	n     int32
	words wordTable

	// One key of fixed width is its own word.
	narrow bool
	order  []uint64 // the words by id
	null   int32

	// Other keys are serialised, and their word is a hash.
	seed  maphash.Seed
	texts textStore

	scratch scratch
}

// New returns an empty index for keys of the given types, of which there is at least one.
func New(types []column.Type) *Index {
	x := &Index{narrow: len(types) == 1 && types[0].Rank() == 0 && !types[0].DType.IsString(), null: Absent, seed: maphash.MakeSeed()}
	x.words = newWordTable(64)
	return x
}

// Len is the number of distinct values.
func (x *Index) Len() int { return int(x.n) }

// MemSize is about how many bytes the index holds.
func (x *Index) MemSize() int64 {
	return int64(16*len(x.words.slots)+8*cap(x.order)) + x.texts.bytes
}

// Assign sets ids[i] to the id of row i of the keys, adding values that are new.
func (x *Index) Assign(keys []*column.Vector, ids []int32) {
	if !x.narrow {
		for row := range ids {
			ids[row] = x.textID(x.scratch.serialise(keys, row))
		}
		return
	}
	words := x.scratch.wordsOf(keys[0])
	if nulls := keys[0].Nulls; nulls.Any() {
		for row, word := range words {
			if nulls.Get(row) {
				ids[row] = x.nullID()
			} else {
				ids[row] = x.wordID(word)
			}
		}
		return
	}
	for row := 0; row < len(words); row++ {
		if row += x.words.findRun(words[row:], ids[row:]); row < len(words) {
			ids[row] = x.wordID(words[row])
		}
	}
}

// Find is Assign without adding: a new value gets [Absent].
func (x *Index) Find(keys []*column.Vector, ids []int32) {
	var s scratch
	if x.narrow {
		for row, word := range s.wordsOf(keys[0]) {
			if ids[row] = x.words.slot(word).id - 1; keys[0].Nulls.Get(row) {
				ids[row] = x.null
			}
		}
		return
	}
	for row := range ids {
		slot, _ := x.textSlot(s.serialise(keys, row))
		ids[row] = slot.id - 1
	}
}

// Merge adds the values of another index, and returns the id here of each id there.
func (x *Index) Merge(ctx context.Context, other *Index) ([]int32, error) {
	if err := x.words.reserve(ctx, x.Len()+other.Len()); err != nil {
		return nil, err
	}
	ids := make([]int32, other.n)
	for i := range other.n {
		switch {
		case !x.narrow:
			ids[i] = x.textID(other.texts.at(i))
		case i == other.null:
			ids[i] = x.nullID()
		default:
			ids[i] = x.wordID(other.order[i])
		}
	}
	return ids, nil
}

// fill gives an empty slot a word and the next id, which it returns.
func (x *Index) fill(s *wordSlot, word uint64) int32 {
	x.n++
	if *s = (wordSlot{word, x.n}); 2*x.Len() > len(x.words.slots) {
		_ = x.words.reserve(context.Background(), x.Len()) // only a morsel's small index grows here
	}
	return x.n - 1
}

func (x *Index) nullID() int32 {
	if x.null == Absent {
		x.null, x.order = x.n, append(x.order, 0)
		x.n++
	}
	return x.null
}

func (x *Index) wordID(word uint64) int32 {
	s := x.words.slot(word)
	if s.id != 0 {
		return s.id - 1
	}
	if len(x.order) == cap(x.order) {
		x.order = slices.Grow(x.order, len(x.order)) // append would grow by a quarter, and copy four times as much
	}
	x.order = append(x.order, word)
	return x.fill(s, word)
}

func (x *Index) textID(key []byte) int32 {
	s, word := x.textSlot(key)
	if s.id != 0 {
		return s.id - 1
	}
	x.texts.add(key)
	return x.fill(s, word)
}

// textSlot returns the slot that holds key, or the empty one where it belongs. Keys whose hashes collide take the next words.
func (x *Index) textSlot(key []byte) (*wordSlot, uint64) {
	for word := maphash.Bytes(x.seed, key); ; word++ {
		if s := x.words.slot(word); s.id == 0 || bytes.Equal(x.texts.at(s.id-1), key) {
			return s, word
		}
	}
}

func (s *scratch) wordsOf(v *column.Vector) []uint64 {
	s.words = slices.Grow(s.words[:0], v.Len)[:v.Len]
	v.Keys(s.words)
	return s.words
}
