package index

import (
	"context"
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index/internal/keytable"
	"github.com/tensorql/tensorql/internal/index/internal/rows"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/wire"
)

// The first byte of a value index's key.
const (
	nullKey   = "\x00"
	unsureKey = "\x01" // rows that are left to be scanned
	valueKey  = "\x02" // followed by a text, or by a number's key in big-endian order
)

// What lies past these is left unsure, which bounds the memory of a build.
const (
	maxKeyBytes = 256
	maxElements = 16 << 20
)

func suitsValue(t column.Type) bool {
	if t.Rank() == 0 {
		return !t.DType.IsString() || t.DType == column.Text
	}
	return t.Rank() == 1 && t.DType.IsInteger()
}

// occurrences are the values of a segment with their rows.
type occurrences struct {
	keys          []uint64 // for text, an index into texts
	rows          []uint32
	nulls, unsure []uint32
	texts         map[string]uint64
}

func buildValue(ctx context.Context, c *tensorstore.Column, out *tensorstore.IndexWriter) ([]byte, error) {
	n := c.Version().Rows()
	o := &occurrences{keys: make([]uint64, 0, n), rows: make([]uint32, 0, n), texts: map[string]uint64{}}
	var keys []uint64
	err := rows.Each(ctx, c, func(first int, v *column.Vector) error {
		if flat := v.Flat(); v.DType != column.Text {
			keys = slices.Grow(keys[:0], flat.Len)[:flat.Len]
			flat.Keys(keys)
		}
		o.add(first, v, keys)
		out.Progress(0.5 * float64(first) / float64(n))
		return nil
	})
	if err != nil {
		return nil, err
	}
	texts := o.rankTexts()
	o.sort()

	table, postings := keytable.NewWriter(out), new(postingWriter)
	add := func(key []byte, rows []uint32) {
		if err == nil && len(rows) > 0 {
			err = table.Add(key, len(rows), postings.encode(rows))
		}
	}
	add([]byte(nullKey), o.nulls)
	add([]byte(unsureKey), o.unsure)
	key := []byte(valueKey)
	for from, to := 0, 0; from < len(o.keys); from = to {
		for to < len(o.keys) && o.keys[to] == o.keys[from] {
			to++
		}
		if c.DType == column.Text {
			key = append(key[:1], texts[o.keys[from]]...)
		} else {
			key = binary.BigEndian.AppendUint64(key[:1], o.keys[from])
		}
		add(key, slices.Compact(o.rows[from:to]))
	}
	var head wire.Writer
	head.Bool(o.nulls != nil)
	head.Bool(o.unsure != nil)
	if err == nil {
		err = table.Finish(&head)
	}
	return head.Data, err
}

// add takes some rows, and the keys of their elements unless they are text.
func (o *occurrences) add(first int, v *column.Vector, keys []uint64) {
	for i := range v.Len {
		row := uint32(first + i)
		switch {
		case v.Nulls.Get(i):
			o.nulls = append(o.nulls, row)
		case v.Rank > 0:
			from, to := v.Offset(i), v.Offset(i+1)
			if v.Elems.Nulls.AnyIn(from, to) || len(o.keys)+to-from > maxElements {
				o.unsure = append(o.unsure, row)
				continue
			}
			for _, key := range keys[from:to] {
				o.keys, o.rows = append(o.keys, key), append(o.rows, row)
			}
		case v.DType != column.Text:
			o.keys, o.rows = append(o.keys, keys[i]), append(o.rows, row)
		case len(v.Strs[i]) > maxKeyBytes:
			o.unsure = append(o.unsure, row)
		default:
			number, seen := o.texts[v.Strs[i]]
			if !seen {
				number = uint64(len(o.texts))
				o.texts[strings.Clone(v.Strs[i])] = number
			}
			o.keys, o.rows = append(o.keys, number), append(o.rows, row)
		}
	}
}

// rankTexts returns the texts in order, and makes the keys point into those.
func (o *occurrences) rankTexts() []string {
	texts, ranks := slices.Sorted(maps.Keys(o.texts)), make([]uint64, len(o.texts))
	for rank, text := range texts {
		ranks[o.texts[text]] = uint64(rank)
	}
	for i := 0; len(texts) > 0 && i < len(o.keys); i++ {
		o.keys[i] = ranks[o.keys[i]]
	}
	return texts
}

// sort orders by key and keeps each key's rows in order. It is a radix sort of only the bits in which keys differ.
func (o *occurrences) sort() {
	if slices.IsSorted(o.keys) {
		return
	}
	var varying uint64
	for _, key := range o.keys {
		varying |= key ^ o.keys[0]
	}
	const digitBits, mask = 11, 1<<11 - 1
	keys, rows := make([]uint64, len(o.keys)), make([]uint32, len(o.rows))
	for varying != 0 {
		shift := bits.TrailingZeros64(varying)
		var next [1 << digitBits]int
		for _, key := range o.keys {
			next[key>>shift&mask]++
		}
		sum := 0
		for digit, n := range next {
			next[digit], sum = sum, sum+n
		}
		for i, key := range o.keys {
			at := &next[key>>shift&mask]
			keys[*at], rows[*at] = key, o.rows[i]
			*at++
		}
		o.keys, o.rows, keys, rows = keys, rows, o.keys, o.rows
		varying &^= mask << shift
	}
}
