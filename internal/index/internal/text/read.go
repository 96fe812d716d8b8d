package text

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/index/internal/keytable"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/wire"
)

// Reader searches one index. Its methods that take a context must be called inside Use.
type Reader struct {
	*head
	x *tensorstore.Index
}

type head struct {
	texts, words int
	lengths      []int // their blocks
	sections     []section
}

// section is the words of the rows from..to.
type section struct {
	from, to uint32
	*keytable.Table
}

// Open reads the head.
func Open(x *tensorstore.Index) (Reader, error) {
	parsed, err := x.Head(func(data []byte) (any, error) {
		r := wire.NewReader(data)
		h, end := &head{texts: r.Int(x.Rows()), words: int(r.Size())}, uint32(0)
		for range (x.Rows() + lengthRows - 1) / lengthRows {
			h.lengths = append(h.lengths, r.Int(x.BlockCount()-1))
		}
		for range r.Count(2) {
			s := section{end, uint32(r.Int(x.Rows())), keytable.Parse(r, x)}
			if h.sections, end = append(h.sections, s), s.to; s.to <= s.from {
				r.Fail("its sections are out of order")
			}
		}
		if int(end) != x.Rows() {
			r.Fail("its sections hold %d rows, not %d", end, x.Rows())
		}
		return h, r.Finish()
	})
	h, _ := parsed.(*head)
	return Reader{h, x}, err
}

// rangesOf returns the keys of distinct words in order, and each key's place among the words.
func rangesOf(words []string) ([]keytable.Range, map[string]int) {
	ranges, places := make([]keytable.Range, len(words)), make(map[string]int, len(words))
	for i, word := range words {
		ranges[i], places[keyOf(word)] = keytable.Only(keyOf(word)), i
	}
	slices.SortFunc(ranges, func(a, b keytable.Range) int { return cmp.Compare(a.From, b.From) })
	return ranges, places
}

// Estimate is what reading some words would meet.
func (r Reader) Estimate(words []string) (total keytable.Estimate) {
	ranges, _ := rangesOf(words)
	for _, s := range r.sections {
		e := s.Estimate(r.x, ranges)
		total.Blocks, total.Count = total.Blocks+e.Blocks, total.Count+e.Count
	}
	return total
}

// eachSection gives visit a cursor for each of some distinct words.
func (r Reader) eachSection(ctx context.Context, words []string, visit func(section, []*cursor)) error {
	ranges, places := rangesOf(words)
	absent := newCursor(0, nil, 0)
	for _, s := range r.sections {
		cursors := slices.Repeat([]*cursor{absent}, len(words))
		err := s.Each(ctx, r.x, ranges, func(key []byte, count int, payload []byte) error {
			cursors[places[string(key)]] = newCursor(count, payload, int(s.to))
			return nil
		})
		if err != nil {
			return err
		}
		visit(s, cursors)
		for _, c := range cursors {
			if c.err != nil {
				return r.x.Malformed(c.err)
			}
		}
	}
	return ctx.Err()
}

// Match returns the rows that have all of some distinct words or, negated, the texts that lack one.
func (r Reader) Match(ctx context.Context, words []string, negate bool) (*roaring.Bitmap, error) {
	var rows []uint32
	err := r.eachSection(ctx, words, func(s section, cursors []*cursor) {
		slices.SortFunc(cursors, func(a, b *cursor) int { return a.count - b.count })
		for row, agreed := s.from, 0; ; {
			switch next := cursors[agreed].seek(row).row; {
			case next == endOfRows:
				return
			case next > row && agreed > 0:
				row, agreed = next, 0
			case agreed == len(cursors)-1:
				rows, row, agreed = append(rows, next), next+1, 0
			default:
				row, agreed = next, agreed+1
			}
		}
	})
	passing := roaring.BitmapOf(rows...)
	if err != nil || !negate {
		return passing, err
	}
	passing.Flip(0, uint64(r.x.Rows()))
	nulls, err := r.nulls(ctx)
	passing.AndNot(nulls)
	return passing, err
}

func (r Reader) nulls(ctx context.Context) (*roaring.Bitmap, error) {
	if r.texts == r.x.Rows() {
		return roaring.New(), nil
	}
	return r.Match(ctx, []string{nullWord}, false)
}

// Survey adds the texts that are not void to a corpus.
func (r Reader) Survey(ctx context.Context, corpus *function.Corpus) error {
	void, words := r.x.Void(), corpus.Words()
	if void != nil && r.texts < r.x.Rows() {
		words = append(slices.Clip(words), nullWord)
	}
	holding, voided := make([]int, len(words)), make([]int, len(words))
	err := r.eachSection(ctx, words, func(s section, cursors []*cursor) {
		for i, c := range cursors {
			holding[i] += c.count
			for row := s.from; void != nil; row++ {
				if row = c.seek(row).row; row == endOfRows {
					break
				}
				if void.Get(int(row)) {
					holding[i], voided[i] = holding[i]-1, voided[i]+1
				}
			}
		}
	})
	if err != nil {
		return err
	}
	texts, terms := r.texts-void.Count(), len(corpus.Words())
	if len(words) > terms {
		texts += voided[terms] // they were never counted
	}
	lost, err := r.voidWords(ctx)
	if err == nil {
		corpus.AddCounts(texts, r.words-lost, holding[:terms])
	}
	return err
}

// voidWords adds up the lengths of the void rows.
func (r Reader) voidWords(ctx context.Context) (words int, err error) {
	void := r.x.Void()
	var numbers, starts []int
	for i, block := range r.lengths {
		if void != nil && void.AnyIn(i*lengthRows, (i+1)*lengthRows) {
			numbers, starts = append(numbers, block), append(starts, i*lengthRows)
		}
	}
	blocks, err := r.x.Blocks(ctx, numbers...)
	for i, block := range blocks {
		n := min(lengthRows, r.x.Rows()-starts[i])
		if len(block) != n && len(block) != 4*n {
			return 0, r.x.Malformed(errors.New("a block of lengths does not fit its rows"))
		}
		for row := range void.Slice(starts[i], starts[i]+n).All {
			if len(block) == n {
				words += int(block[row])
			} else {
				words += int(binary.LittleEndian.Uint32(block[4*row:]))
			}
		}
	}
	return words, err
}
