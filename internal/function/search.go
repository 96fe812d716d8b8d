package function

import (
	"iter"
	"math"
	"strings"
	"sync"
	"unicode"

	"github.com/tensorql/tensorql/internal/column"
)

func searchFunctions() []builtin {
	return []builtin{{
		name: "MATCH", min: 2, max: 2, bind: bindMatch,
		signature: "MATCH(text, words)",
		doc:       "Whether every one of the words is in the text, in any case and any order. A word is a run of letters, digits and combining marks.",
		example:   "MATCH('A dog, chasing a Ball.', 'ball dog')", result: "true",
	}, {
		name: "BM25_SIMILARITY", min: 2, max: 2, bind: bindBM25,
		signature: "BM25_SIMILARITY(text, query)",
		doc: "How relevant the text is to a constant query, by BM25 with k1 = 1.2, b = 0.75 and idf = ln(1 + (N - n + 0.5) / (n + 0.5)). " +
			"The statistics are those of all texts in the version, whatever the query filters. Words are as for MATCH, and one repeated in the query counts once.",
		example: "ROUND(BM25_SIMILARITY('a red dress', 'dress'), 3)", result: "0.288",
	}}
}

// Words yields the words of a text in lower case, as MATCH and BM25_SIMILARITY see them.
func Words(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool {
		if r <= unicode.MaxASCII {
			return (r < 'a' || r > 'z') && (r < '0' || r > '9')
		}
		return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
	})
}

// terms numbers the different words of a query.
type terms map[string]int

func termsOf(query string) terms {
	t := terms{}
	for word := range Words(query) {
		if _, seen := t[word]; !seen {
			t[word] = len(t)
		}
	}
	return t
}

// count sets counts to how often each term is in the text, and returns the number of all its words.
func (t terms) count(text string, counts []int) (words int) {
	clear(counts)
	for word := range Words(text) {
		if i, ok := t[word]; ok {
			counts[i]++
		}
		words++
	}
	return words
}

func (t terms) matches(text string) bool {
	counts := make([]int, len(t))
	t.count(text, counts)
	for _, n := range counts {
		if n == 0 {
			return false
		}
	}
	return true
}

func bindMatch(c *call) (Bound, error) {
	if err := c.texts(0, 1); err != nil {
		return Bound{}, err
	}
	b, _, err := matcher(c, func(query, _ string) (terms, error) { return termsOf(query), nil })
	return b, err
}

const (
	bm25K1 = 1.2
	bm25B  = 0.75
)

// corpus is what BM25 needs to know of all texts. It holds only integers, so the order of adding cannot matter.
type corpus struct {
	terms terms

	mu           sync.Mutex
	texts, words int
	holding      []int // for each term, how many texts have it
}

func (c *corpus) add(v *column.Vector) {
	counts, holding := make([]int, len(c.terms)), make([]int, len(c.terms))
	var texts, words int
	for i, text := range v.Strs {
		if v.Nulls.Get(i) {
			continue
		}
		texts, words = texts+1, words+c.terms.count(text, counts)
		for k, n := range counts {
			holding[k] += min(n, 1)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.texts, c.words = c.texts+texts, c.words+words
	for k, n := range holding {
		c.holding[k] += n
	}
}

func (c *corpus) score(args []*column.Vector, n int) (*column.Vector, error) {
	c.mu.Lock()
	meanWords := float64(c.words) / float64(c.texts)
	rarity := mapped(c.holding, func(n int) float64 { return math.Log1p((float64(c.texts-n) + 0.5) / (float64(n) + 0.5)) })
	c.mu.Unlock()
	out, counts := newResult(column.Float64, n, args[0]), make([]int, len(c.terms))
	scores := column.As[float64](out.Data)
	return fill(out, func(i int) error {
		words := c.terms.count(args[0].Strs[i&mask(args[0])], counts)
		damping := float64(bm25K1 * (1 - bm25B + bm25B*float64(words)/meanWords))
		for k, count := range counts {
			if count > 0 {
				scores[i] += rarity[k] * float64(count) * (bm25K1 + 1) / (float64(count) + damping)
			}
		}
		return nil
	})
}

func bindBM25(c *call) (Bound, error) {
	if err := c.texts(0, 1); err != nil {
		return Bound{}, err
	}
	t := scalarOf(column.Float64)
	query, constant := constantText(c.args[1])
	switch {
	case c.args[0].Type.Rank() > 0:
		return Bound{}, c.needs(0, "one text a row", "")
	case c.args[1].Const == nil || c.args[1].Type.Rank() > 0:
		return Bound{}, &ArgError{Index: 1, Message: "BM25_SIMILARITY needs one constant text as its query"}
	case !constant:
		return alwaysNull(t), nil
	}
	all := &corpus{terms: termsOf(query)}
	all.holding = make([]int, len(all.terms))
	b, conversions := Bound{Type: t, Eval: all.score}, c.conversions
	if text := c.args[0].Const; text != nil {
		all.add(text) // a constant is its own corpus
		return b, nil
	}
	b.Survey = func(v *column.Vector) {
		for _, conv := range conversions {
			v, _ = conv.convert(v) // reading labels or JSON as text cannot fail
		}
		all.add(v)
	}
	return b, nil
}
