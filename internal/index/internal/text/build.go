// Package text is the inverted index behind MATCH and BM25_SIMILARITY.
//
// A posting carries its text's length, so that scoring reads nothing but the query's words.
// A segment is cut into sections, each with its own table of words, which bounds the memory of a build.
package text

import (
	"context"
	"encoding/binary"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/index/internal/keytable"
	"github.com/tensorql/tensorql/internal/index/internal/rows"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/wire"
)

const (
	nullWord     = "\x00" // which no text has
	maxWordBytes = 64
	lengthRows   = 1 << 16 // in one block of lengths
	bytesPerWord = 128     // that a build spends on a word beside its postings
)

// sectionBytes is a variable so that tests can have small sections.
var sectionBytes = 96 << 20

// keyOf stands for an overlong word by its hash.
func keyOf(word string) string {
	if len(word) <= maxWordBytes {
		return word
	}
	sum := xxh3.HashString128(word).Bytes()
	return "\x01" + string(sum[:])
}

type builder struct {
	out     *tensorstore.IndexWriter
	lists   map[string]*postingList // of the open section
	held    int
	present []*postingList // the words of the text being read
	lengths []uint32

	texts, words int
	sections     int
	tables       wire.Writer
}

// Build indexes a column of scalar text.
func Build(ctx context.Context, c *tensorstore.Column, out *tensorstore.IndexWriter) ([]byte, error) {
	n := int(c.Version().Rows())
	b := &builder{out: out, lists: map[string]*postingList{}, lengths: make([]uint32, 0, n)}
	err := rows.Each(ctx, c, func(first int, v *column.Vector) error {
		for i, text := range v.Strs[:v.Len] {
			if b.add(text, v.Nulls.Get(i)); b.held >= sectionBytes || first+i == n-1 {
				if err := b.endSection(); err != nil {
					return err
				}
			}
		}
		out.Progress(float64(first+v.Len) / float64(n))
		return nil
	})
	if err != nil {
		return nil, err
	}
	var head wire.Writer
	head.Int(b.texts)
	head.Int(b.words)
	for lengths := range slices.Chunk(b.lengths, lengthRows) {
		block, err := out.Add(encodeLengths(lengths))
		if err != nil {
			return nil, err
		}
		head.Int(block)
	}
	head.Int(b.sections)
	head.Raw(b.tables.Data)
	return head.Data, nil
}

func (b *builder) add(text string, null bool) {
	words := 0
	if null {
		b.count(nullWord)
	} else {
		for word := range function.Words(text) {
			b.count(keyOf(word))
			words++
		}
		b.texts, b.words = b.texts+1, b.words+words
	}
	for _, l := range b.present {
		b.held -= cap(l.data)
		l.add(posting{uint32(len(b.lengths)), l.repeats, uint32(words)})
		b.held, l.repeats = b.held+cap(l.data), 0
	}
	b.present, b.lengths = b.present[:0], append(b.lengths, uint32(words))
}

func (b *builder) count(key string) {
	l := b.lists[key]
	if l == nil {
		l = new(postingList)
		b.lists[strings.Clone(key)], b.held = l, b.held+bytesPerWord+len(key)
	}
	if l.repeats++; l.repeats == 1 {
		b.present = append(b.present, l)
	}
}

func (b *builder) endSection() error {
	table := keytable.NewWriter(b.out)
	var payload []byte
	for _, key := range slices.Sorted(maps.Keys(b.lists)) {
		l := b.lists[key]
		payload = l.appendPayload(payload[:0])
		if err := table.Add([]byte(key), int(l.count), payload); err != nil {
			return err
		}
	}
	b.lists, b.held, b.sections = map[string]*postingList{}, 0, b.sections+1
	b.tables.Int(len(b.lengths))
	return table.Finish(&b.tables)
}

// encodeLengths takes a byte for each length if all fit, and otherwise four.
func encodeLengths(lengths []uint32) (block []byte) {
	narrow := slices.Max(lengths) <= math.MaxUint8
	for _, n := range lengths {
		if narrow {
			block = append(block, byte(n))
		} else {
			block = binary.LittleEndian.AppendUint32(block, n)
		}
	}
	return block
}
