package text

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
)

// windowRows is the stretch over which a word's best possible score is taken as one.
const windowRows = 1 << 13

const commonRepeats, commonWords = 4, 64

// Top finds the k best rows by BM25, of which the earlier wins a tie. It is MaxScore with bounds for each window of rows:
// words too weak to lift a row over the k-th best together are looked up only in rows that the others propose.
//
// Scores and bounds are both added up in the order of the query's words, so rounding can never put a score over its bound.
type Top struct {
	words  []string
	scorer function.Scorer
	k      int
	best   hits

	common   [][commonRepeats][commonWords]float64 // each word's score in the usual cases, which spares two divisions
	searched []searched
	ceilings []posting
	bounds   []float64
	scores   []float64
	order    []int // of the words, weakest first
}

type searched struct {
	Reader
	allowed column.Bits
}

func (s searched) allows(row uint32) bool { return s.allowed == nil || s.allowed.Get(int(row)) }

type hit struct {
	score   float64
	segment int
	row     uint32
}

// hits is a heap with the worst on top.
type hits []hit

func (h hits) Len() int      { return len(h) }
func (h hits) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *hits) Push(x any)   { *h = append(*h, x.(hit)) }
func (h *hits) Pop() any     { last := (*h)[len(*h)-1]; *h = (*h)[:len(*h)-1]; return last }
func (h hits) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].score, h[j].score), cmp.Compare(h[j].segment, h[i].segment), cmp.Compare(h[j].row, h[i].row)) < 0
}

// NewTop starts a search under the statistics of a corpus.
func NewTop(corpus *function.Corpus, k int) *Top {
	n := len(corpus.Words())
	t := &Top{words: corpus.Words(), scorer: corpus.Scorer(), k: k, ceilings: make([]posting, n), bounds: make([]float64, n), scores: make([]float64, n)}
	t.common = make([][commonRepeats][commonWords]float64, n)
	for i := range n {
		t.order = append(t.order, i)
	}
	return t
}

// bar is the score that a row must beat.
func (t *Top) bar() float64 {
	if len(t.best) < t.k {
		return 0
	}
	return t.best[0].score
}

// Search goes through the allowed rows of the next segment, which are all if that is nil.
func (t *Top) Search(ctx context.Context, r Reader, allowed column.Bits) error {
	t.searched = append(t.searched, searched{r, allowed})
	return r.eachSection(ctx, t.words, func(s section, cursors []*cursor) {
		for from := s.from; from < s.to && ctx.Err() == nil; from += windowRows {
			if to := min(s.to, from+windowRows); allowed == nil || allowed.AnyIn(int(from), int(to)) {
				t.searchWindow(cursors, from, to)
			}
		}
	})
}

func (t *Top) score(word int, p posting) float64 {
	if p.repeats < commonRepeats && p.words < commonWords {
		if known := t.common[word][p.repeats][p.words]; known != 0 || p.repeats == 0 {
			return known
		}
	}
	return t.compute(word, p)
}

func (t *Top) compute(word int, p posting) float64 {
	score := t.scorer.Score(word, int(p.repeats), int(p.words))
	if p.repeats < commonRepeats && p.words < commonWords {
		t.common[word][p.repeats][p.words] = score
	}
	return score
}

func sum(scores []float64) (total float64) {
	for _, score := range scores {
		total += score
	}
	return total
}

// weakWords is how many of the weakest words cannot beat the bar by themselves.
func (t *Top) weakWords() int {
	clear(t.scores)
	for n, word := range t.order {
		if t.scores[word] = t.bounds[word]; t.bounds[word] > 0 && sum(t.scores) > t.bar() {
			return n
		}
	}
	return len(t.order)
}

func (t *Top) searchWindow(cursors []*cursor, from, to uint32) {
	for word, c := range cursors {
		t.ceilings[word] = c.ceiling(from, to)
		t.bounds[word] = t.score(word, t.ceilings[word])
	}
	slices.SortFunc(t.order, func(a, b int) int { return cmp.Compare(t.bounds[a], t.bounds[b]) })
	segment, weak := len(t.searched)-1, t.weakWords()
	for row := from; ; row++ {
		if weak == len(t.order)-1 {
			if row = t.nextHopeful(cursors, row, to); row == to {
				return
			}
		}
		first := posting{row: to}
		for _, word := range t.order[weak:] {
			if p := cursors[word].seek(row); p.row < first.row {
				first = p
			}
		}
		if row = first.row; row == to {
			return
		}
		if !t.searched[segment].allows(row) {
			continue
		}
		if score := t.scoreRow(cursors, first, weak); score > t.bar() {
			if heap.Push(&t.best, hit{score, segment, row}); len(t.best) > t.k {
				heap.Pop(&t.best)
			}
			weak = t.weakWords()
		}
	}
}

// nextHopeful is for when only the strongest word proposes rows. It passes over those of its chunks and postings
// that fall short even if every other word is there at its best.
func (t *Top) nextHopeful(cursors []*cursor, row, to uint32) uint32 {
	word := t.order[len(t.order)-1]
	c, bar, need := cursors[word], t.bar(), 0.0
	copy(t.scores, t.bounds)
	hopeless := func(p posting) bool {
		if t.scores[word] = t.score(word, p); t.scores[word] > need && sum(t.scores) > bar {
			return false
		}
		need = max(need, t.scores[word])
		return true
	}
	for ; row < to && c.skipTo(row); row = c.best(c.chunk).row + 1 {
		if hopeless(c.best(c.chunk)) {
			continue
		}
		if c.seek(row).row == endOfRows {
			break
		}
		for i, p := range c.postings {
			if p.row >= to || t.score(word, p) > need && !hopeless(p) {
				c.postings = c.postings[i:]
				return min(p.row, to)
			}
		}
	}
	return to
}

// scoreRow returns a row's score, or else a bound on it that does not beat the bar.
func (t *Top) scoreRow(cursors []*cursor, at posting, weak int) float64 {
	exact := func(word int) {
		t.scores[word] = 0
		if p := cursors[word].seek(at.row); p.row == at.row {
			t.scores[word] = t.score(word, p)
		}
	}
	for _, word := range t.order[weak:] {
		exact(word)
	}
	for _, word := range t.order[:weak] {
		t.scores[word] = t.score(word, posting{repeats: t.ceilings[word].repeats, words: at.words})
	}
	for ; weak > 0 && sum(t.scores) > t.bar(); weak-- {
		exact(t.order[weak-1])
	}
	return sum(t.scores)
}

// Rows returns the best rows of each segment. If too few have any of the words, the first other texts make up the number.
func (t *Top) Rows(ctx context.Context) ([][]uint32, error) {
	rows := make([][]uint32, len(t.searched))
	for _, h := range t.best {
		rows[h.segment] = append(rows[h.segment], h.row)
	}
	for segment, missing := 0, t.k-len(t.best); segment < len(rows) && missing > 0; segment++ {
		s := t.searched[segment]
		taken, err := s.nulls(ctx)
		if err != nil {
			return nil, err
		}
		taken.AddMany(rows[segment])
		for row := uint32(0); int(row) < s.x.Rows() && missing > 0; row++ {
			if s.allows(row) && !taken.Contains(row) {
				rows[segment], missing = append(rows[segment], row), missing-1
			}
		}
	}
	return rows, nil
}
