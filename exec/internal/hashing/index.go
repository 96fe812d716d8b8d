// Package hashing numbers the distinct values of some keys, in order of first appearance.
//
// NULL is a value like any other here, all NaNs are one value, and so are the two zeros.
package hashing

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// Absent is the id of a value that an index does not have.
const Absent = -1

// Index maps values of keys to ids from 0. Only Find is safe for concurrent use.
type Index struct {
	n int32

	// One key of fixed width needs no serialising.
	narrow bool
	words  wordTable
	null   int32

	byText    map[string]int32
	textBytes int64

	order   []entry // by id
	scratch scratch
}

type entry struct {
	word uint64
	text string
}

// New returns an empty index for keys of the given types, of which there is at least one.
func New(types []column.Type) *Index {
	x := &Index{narrow: len(types) == 1 && types[0].Rank() == 0 && !types[0].DType.IsString(), null: Absent}
	if x.narrow {
		x.words.resize(64)
	} else {
		x.byText = map[string]int32{}
	}
	return x
}

// Len is the number of distinct values.
func (x *Index) Len() int { return int(x.n) }

// MemSize is about how many bytes the index holds.
func (x *Index) MemSize() int64 {
	return int64(16*len(x.words.slots)+24*cap(x.order)+32*len(x.byText)) + x.textBytes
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
		id, ok := x.byText[string(s.serialise(keys, row))]
		if ids[row] = id; !ok {
			ids[row] = Absent
		}
	}
}

// Merge adds the values of another index, and returns the id here of each id there.
func (x *Index) Merge(other *Index) []int32 {
	ids := make([]int32, other.n)
	for i, e := range other.order {
		switch {
		case !x.narrow:
			ids[i] = x.textID(column.StringBytes(e.text))
		case int32(i) == other.null:
			ids[i] = x.nullID()
		default:
			ids[i] = x.wordID(e.word)
		}
	}
	return ids
}

func (x *Index) add(e entry) int32 {
	x.order = append(x.order, e)
	x.n++
	return x.n - 1
}

func (x *Index) nullID() int32 {
	if x.null == Absent {
		x.null = x.add(entry{})
	}
	return x.null
}

func (x *Index) wordID(word uint64) int32 {
	s := x.words.slot(word)
	if s.id != 0 {
		return s.id - 1
	}
	id := x.add(entry{word: word})
	*s = wordSlot{word, id + 1}
	if 2*int(x.n) > len(x.words.slots) {
		x.words.resize(2 * len(x.words.slots))
	}
	return id
}

func (x *Index) textID(key []byte) int32 {
	id, ok := x.byText[string(key)]
	if !ok {
		text := string(key)
		id = x.add(entry{text: text})
		x.byText[text] = id
		x.textBytes += int64(len(text))
	}
	return id
}

func (s *scratch) wordsOf(v *column.Vector) []uint64 {
	s.words = slices.Grow(s.words[:0], v.Len)[:v.Len]
	v.Keys(s.words)
	return s.words
}
