package function

import (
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
	all := &Corpus{terms: termsOf(query)}
	all.holding = make([]int, len(all.terms))
	b, conversions := Bound{Type: t, Eval: all.score}, c.conversions
	if text := c.args[0].Const; text != nil {
		all.add(text) // a constant is its own corpus
		return b, nil
	}
	b.Corpus = all
	b.Survey = func(v *column.Vector) {
		for _, conv := range conversions {
			v, _ = conv.convert(v) // reading labels or JSON as text cannot fail
		}
		all.add(v)
	}
	return b, nil
}
