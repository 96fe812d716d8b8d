package index

import (
	"context"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/index/internal/keytable"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/wire"
)

// Rough nanoseconds on one core, for choosing between a value index and a scan.
const (
	costOfScan       = 20_000 // for its page table and its workers
	costOfNumberByte = 0.05
	costOfTextByte   = 0.3
	costOfList       = 10

	costOfBlock       = 2000
	costOfEntry       = 40
	costOfPostingByte = 0.25

	costOfRemoteByte = 5
)

// textsAtOnce is how many distinct texts are put to a test together.
const textsAtOnce = 4096

// value is a [Filter] for a value index.
type value struct {
	ranges []keytable.Range
	others []keytable.Range // the values that fail, where it may be quicker to find those
	negate bool             // it passes the rows that are not NULL and have no value in ranges
	null   bool

	accept TextTest
}

// TextTest returns the texts that pass.
type TextTest func(context.Context, *column.Vector) (column.Bits, error)

// Scalars passes the rows of a scalar whose key is in a set, and NULL if asked. For text, the set has all keys or none.
func Scalars(d column.DType, keys column.KeySet, null bool) Filter {
	return &value{ranges: rangesOf(d, keys), others: rangesOf(d, keys.Complement()), null: null}
}

// Elements passes the lists that have an element with one of the keys or, negated, those that have none.
func Elements(keys column.KeySet, negate bool) Filter {
	return &value{ranges: rangesOf(column.Int64, keys), negate: negate}
}

// Texts passes the rows that equal one of the texts.
func Texts(texts []string) Filter {
	v := new(value)
	for _, text := range slices.Compact(slices.Sorted(slices.Values(texts))) {
		v.ranges = append(v.ranges, keytable.Only(valueKey+text))
	}
	return v
}

// TextsThat passes the rows whose text a test accepts. It is tried once for each distinct text that has one of the keys.
func TextsThat(keys column.KeySet, accept TextTest) Filter {
	return &value{ranges: rangesOf(column.Text, keys), accept: accept}
}

// rangesOf returns ranges that are never nil.
func rangesOf(d column.DType, keys column.KeySet) []keytable.Range {
	least := func(key uint64) string { // of the values that have it
		text := string(binary.BigEndian.AppendUint64(nil, key))
		if d == column.Text {
			text = strings.TrimRight(text, "\x00")
		}
		return valueKey + text
	}
	ranges := make([]keytable.Range, len(keys))
	for i, r := range keys {
		switch ranges[i].From = least(r.Lo); {
		case r.Lo == r.Hi && d != column.Text:
			ranges[i] = keytable.Only(ranges[i].From)
		case r.Hi < math.MaxUint64:
			ranges[i].To = least(r.Hi + 1)
		}
	}
	return ranges
}

func (*value) Kind() tensorstore.IndexKind { return tensorstore.ValueIndex }

// valueHead is the head of a value index.
type valueHead struct {
	table         *keytable.Table
	nulls, unsure bool // whether it has those keys
}

func openValue(x *tensorstore.Index) (*valueHead, error) {
	head, err := x.Head(func(data []byte) (any, error) {
		r := wire.NewReader(data)
		h := &valueHead{nulls: r.Bool(), unsure: r.Bool(), table: keytable.Parse(r, x)}
		return h, r.Finish()
	})
	h, _ := head.(*valueHead)
	return h, err
}

// cheapest returns the ranges to read, whether their rows are the ones that fail, and the cost.
func (v *value) cheapest(x *tensorstore.Index, h *valueHead) ([]keytable.Range, bool, float64) {
	cost := func(ranges []keytable.Range) float64 {
		e := h.table.Estimate(x, ranges)
		cost := costOfBlock*e.Blocks + costOfEntry*e.Entries + costOfPostingByte*e.Bytes
		if x.Column().Version().Dataset().Remote() {
			cost += costOfRemoteByte * e.BlockBytes
		}
		return cost
	}
	direct := cost(v.ranges)
	if v.others != nil && direct > costOfScan {
		if indirect := cost(v.others); indirect < direct {
			return v.others, true, indirect
		}
	}
	return v.ranges, v.negate, direct
}

func (v *value) Costs(x *tensorstore.Index) (find, scan float64, err error) {
	h, err := openValue(x)
	if err != nil {
		return 0, 0, err
	}
	c, perByte := x.Column(), costOfNumberByte
	if c.DType == column.Text {
		perByte = costOfTextByte
	}
	if c.Version().Dataset().Remote() {
		perByte += costOfRemoteByte
	}
	perRow := perByte*float64(c.Summary.Bytes)/float64(c.Version().StoredRows()) + costOfList*float64(c.Rank())
	_, _, find = v.cheapest(x, h)
	return find, costOfScan + perRow*float64(x.Rows()), nil
}

func (v *value) Find(ctx context.Context, x *tensorstore.Index) (passing, unsure *roaring.Bitmap, err error) {
	h, err := openValue(x)
	if err != nil {
		return nil, nil, err
	}
	ranges, failing, _ := v.cheapest(x, h)
	var special []keytable.Range
	if h.nulls && v.null != failing {
		special = append(special, keytable.Only(nullKey))
	}
	if h.unsure {
		special = append(special, keytable.Only(unsureKey))
	}
	s := valueSearch{ctx: ctx, x: x, accept: v.accept, found: union{limit: x.Rows()}, unsure: union{limit: x.Rows()}}
	if err = h.table.Each(ctx, x, append(special, ranges...), s.visit); err == nil {
		err = s.testTexts()
	}
	if err != nil {
		return nil, nil, err
	}
	if passing = s.found.result(); failing {
		passing.Flip(0, uint64(x.Rows()))
	}
	if h.unsure {
		unsure = s.unsure.result()
		passing.AndNot(unsure)
	}
	return passing, unsure, nil
}

type valueSearch struct {
	ctx           context.Context
	x             *tensorstore.Index
	accept        TextTest
	found, unsure union

	texts   []string // that wait for the test
	waiting []entry
}

type entry struct {
	count   int
	payload []byte
}

func (s *valueSearch) visit(key []byte, count int, payload []byte) error {
	switch {
	case string(key) == unsureKey:
		return s.take(&s.unsure, entry{count, payload})
	case s.accept == nil || string(key) == nullKey:
		return s.take(&s.found, entry{count, payload})
	}
	if s.texts, s.waiting = append(s.texts, string(key[1:])), append(s.waiting, entry{count, payload}); len(s.texts) < textsAtOnce {
		return nil
	}
	return s.testTexts()
}

func (s *valueSearch) take(into *union, e entry) error {
	if err := into.add(e.count, e.payload); err != nil {
		return s.x.Malformed(err)
	}
	return nil
}

func (s *valueSearch) testTexts() error {
	if len(s.texts) == 0 {
		return nil
	}
	passing, err := s.accept(s.ctx, column.OfStrings(column.Text, s.texts))
	for i := range passing.All {
		if err == nil {
			err = s.take(&s.found, s.waiting[i])
		}
	}
	s.texts, s.waiting = s.texts[:0], s.waiting[:0]
	return err
}
