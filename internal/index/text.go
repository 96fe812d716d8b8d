package index

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/index/internal/text"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Rough nanoseconds for a scan to find the words in a byte of text, and for an index to step over one row of a word.
const (
	costOfWordByte = 8
	costOfPosting  = 4
)

func suitsText(t column.Type) bool { return t.DType == column.Text && t.Rank() == 0 }

// Words passes the texts that have all the words, of which there is at least one; or, negated, those that lack one.
func Words(words []string, negate bool) Filter { return &match{words, negate} }

type match struct {
	words  []string
	negate bool
}

func (*match) Kind() tensorstore.IndexKind { return tensorstore.TextIndex }

func (m *match) Costs(x *tensorstore.Index) (find, scan float64, err error) {
	r, err := text.Open(x)
	if err != nil {
		return 0, 0, err
	}
	c, e := x.Column(), r.Estimate(m.words)
	rowBytes := float64(c.Summary.Bytes) / float64(c.Version().StoredRows())
	return costOfBlock*e.Blocks + costOfPosting*e.Count, costOfScan + costOfWordByte*rowBytes*float64(x.Rows()), nil
}

func (m *match) Find(ctx context.Context, x *tensorstore.Index) (passing, unsure *roaring.Bitmap, err error) {
	r, err := text.Open(x)
	if err == nil {
		passing, err = r.Match(ctx, m.words, m.negate)
	}
	return passing, nil, err
}

// Survey adds to a corpus the texts that a text index covers. It must be called inside Use.
func Survey(ctx context.Context, x *tensorstore.Index, corpus *function.Corpus) error {
	r, err := text.Open(x)
	if err != nil {
		return err
	}
	return r.Survey(ctx, corpus)
}

// Relevance ranks by BM25, exactly. The corpus must be complete by the time that it is used.
func Relevance(corpus *function.Corpus) Ranking { return relevance{corpus} }

type relevance struct{ corpus *function.Corpus }

func (relevance) Kind() tensorstore.IndexKind { return tensorstore.TextIndex }

// Shortlist takes the segments in order, since each raises the bar for the next.
func (r relevance) Shortlist(ctx context.Context, segments []Searched, k int) ([][]uint32, error) {
	top := text.NewTop(r.corpus, k)
	for _, s := range segments {
		reader, err := text.Open(s.Index)
		if err == nil {
			err = top.Search(ctx, reader, s.Allowed)
		}
		if err != nil {
			return nil, err
		}
	}
	return top.Rows(ctx)
}
