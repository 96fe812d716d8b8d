package tensorstore

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// Codes are scalars in their stored form: small numbers, of which equal ones stand for equal values.
type Codes struct {
	Data  []byte
	Width int // 1 or 2 bytes a code
	Count int // every code is below this
	Book  Codebook

	dtype column.DType
	page  *page
	all   []byte
}

// Codebook is equal for two runs of one column's codes only if those mean the same.
type Codebook struct {
	base       uint64
	dictionary *page
}

// Codes returns the codes of a range that lies in one page of few distinct values and no NULL. For other rows ok is false.
func (c *Column) Codes(ctx context.Context, rows column.Rows) (codes Codes, ok bool, err error) {
	if rows.List != nil || rows.Len() == 0 {
		return codes, false, nil
	}
	cur, err := c.openAt(ctx, rows.From)
	if err != nil || rows.To > cur.segment.End {
		return codes, false, err
	}
	h := cur.segment.holes.Load()
	from, to := cur.segment.place(h, rows.From), cur.segment.place(h, rows.To-1)+1
	defer cur.close()
	p := cur.page
	codes = Codes{Width: int(p.width), Count: p.distinct, Book: Codebook{dictionary: p}, dtype: c.DType, page: p}
	if p.encoding == encodingNarrow {
		// The data is not trusted to stay within the page's range, but it cannot leave its width.
		codes.Count, codes.Book = 1<<(8*min(p.width, 2)), Codebook{base: p.Keys.Lo}
	}
	few := p.encoding == encodingDictionary || p.encoding == encodingNarrow && p.Keys.Hi-p.Keys.Lo < uint64(p.rows/2)
	if !few || p.width != 1 && p.width != 2 || p.Nulls > 0 || to > cur.end {
		return codes, false, nil
	}
	if codes.all, err = cur.data(); err != nil {
		return codes, false, err
	}
	for first, end := range cur.segment.stretches(h, from, to) {
		stretch := codes.all[int(first-cur.start)*codes.Width : int(end-cur.start)*codes.Width]
		if codes.Data == nil {
			codes.Data = slices.Clip(stretch)
		} else {
			codes.Data = append(codes.Data, stretch...)
		}
	}
	cur.bytes += len(codes.Data)
	return codes, true, nil
}

// Values returns what some of the codes in Data stand for.
func (c Codes) Values(codes []int) *column.Vector {
	v := column.New(c.dtype, len(codes))
	for i, code := range codes {
		if c.Book.dictionary != nil {
			v.Strs[i] = string(c.page.dictionary(c.all).at(code))
		} else {
			v.SetInt(i, int64(c.page.base(c.dtype)+uint64(code)))
		}
	}
	return v
}
