package sorter

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
)

// sieveRows is the most rows that are tested against one bound.
const sieveRows = 16 << 10

// TopK keeps the k first rows in sorted order of those that it is shown. It is not safe for concurrent use:
// each worker has its own, and [Merge] joins them.
type TopK struct {
	keys []Key
	k    int
	held heap[entry] // the last in sorted order is on top
	bar  *value      // if set, k rows are known to have a first key at least as good

	encoder encoder
	sieve   sieve
	passed  []int
}

// place is where a row stands in the input.
type place struct {
	batch int64
	index int
}

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.batch, other.batch), p.index-other.index)
}

// entry keeps the start of a row's key at hand, which settles most comparisons without a cache miss.
type entry struct {
	head uint64
	*heldRow
}

type heldRow struct {
	key   []byte
	place place
	row   int64
	first value
}

func (e entry) compare(other entry) int {
	if e.head != other.head {
		return cmp.Compare(e.head, other.head)
	}
	return cmp.Or(bytes.Compare(e.key, other.key), e.place.compare(other.place))
}

func (e entry) after(other entry) bool {
	return e.head > other.head || e.head == other.head && e.compare(other) > 0
}

// NewTopK returns a TopK for one or more keys.
func NewTopK(keys []Key, k int) *TopK {
	return &TopK{keys: slices.Clone(keys), k: k, held: heap[entry]{before: entry.after}}
}

// Bar tells it, before any Add, that the input has k rows whose first key is this column key or a better one.
func (t *TopK) Bar(key uint64) { t.bar = &value{key: key} }

// bound returns the first key that a row must at least have, if one is known.
func (t *TopK) bound() (value, bool) {
	switch {
	case t.k > 0 && len(t.held.items) == t.k:
		return t.held.items[0].first, true
	case t.bar != nil:
		return *t.bar, true
	}
	return value{}, false
}

// Add shows it a batch, as for [Sorter.Encode], and copies what it keeps. Among equal keys the batch with the
// lower first wins, so first may be a batch's number or the place of its first row.
func (t *TopK) Add(keys []*column.Vector, rows column.Rows, first int64) {
	n := rows.Len()
	if n == 0 || t.k <= 0 {
		return
	}
	keys = expand(t.keys, keys, n)
	// The end goes first. If the input runs against the order asked for, that bars all the rest.
	if end := max(t.k, 64); end < n && t.bar == nil {
		t.addPart(keys, rows, first, n-end, n)
		n -= end
	}
	for from := 0; from < n; from += sieveRows {
		t.addPart(keys, rows, first, from, min(from+sieveRows, n))
	}
}

func (t *TopK) addPart(keys []*column.Vector, rows column.Rows, batch int64, from, to int) {
	t.passed = t.passed[:0]
	if last, known := t.bound(); !known {
		for i := from; i < to; i++ {
			t.passed = append(t.passed, i)
		}
	} else {
		// A tie on the first key can still win on another key, or by coming earlier.
		ties := len(t.keys) > 1 || len(t.held.items) < t.k || (place{batch, from}).compare(t.held.items[0].place) < 0
		for i := range t.sieve.pass(t.keys[0], keys[0].Slice(from, to), last, ties).All {
			t.passed = append(t.passed, from+i)
		}
	}
	for block := range slices.Chunk(t.passed, blockRows) {
		t.offer(keys, rows, batch, block)
	}
}

// offer lets in those of the given rows that beat the last one held.
func (t *TopK) offer(keys []*column.Vector, rows column.Rows, batch int64, indexes []int) {
	values := make([]*column.Vector, len(keys))
	for i, v := range keys {
		values[i] = v.Take(indexes)
	}
	normal := t.encoder.encode(t.keys, values, len(indexes))
	firstKeys := t.encoder.codes[:len(indexes)]
	if !t.keys[0].DType.IsString() {
		values[0].Keys(firstKeys)
	}
	for i, at := range indexes {
		offered := entry{normal.word(i, 0), &heldRow{key: normal.key(i), place: place{batch, at}}}
		full := len(t.held.items) == t.k
		var e entry
		if !full {
			e.heldRow = new(heldRow)
		} else if e = t.held.items[0]; offered.after(e) {
			continue
		}
		e.head, e.key, e.place, e.row = offered.head, append(e.key[:0], offered.key...), offered.place, rows.At(at)
		e.first = value{null: values[0].Nulls.Get(i), key: firstKeys[i]}
		if t.keys[0].DType.IsString() {
			e.first.text = strings.Clone(values[0].Strs[i]) // it may be part of a whole page
		}
		if full {
			t.held.replaceTop(e)
		} else {
			t.held.push(e)
		}
	}
}

// Candidates returns the values of the first key, as column keys, that could still enter, and whether NULL could.
// Ties with the last row held are included, so the answer holds for any worker's rows.
// It is not ok until k rows are held or there is a bar, or if the first key is a string.
func (t *TopK) Candidates() (keys column.KeySet, nulls, ok bool) {
	key := t.keys[0]
	last, known := t.bound()
	if !known || key.DType.IsString() {
		return nil, false, false
	}
	return column.NewKeySet(key.keysBefore(last, true)), key.nullBefore(last, true), true
}

// Merge returns the first k rows of all the parts, in order.
func Merge(parts []*TopK) []int64 {
	var all []entry
	k := 0
	for _, part := range parts {
		all, k = append(all, part.held.items...), part.k
	}
	slices.SortFunc(all, entry.compare)
	rows := make([]int64, min(max(k, 0), len(all)))
	for i := range rows {
		rows[i] = all[i].row
	}
	return rows
}
