package text_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/index/internal/text"
)

// document is a row as the naive search sees it. NULL has no words, not even an empty list.
type document struct {
	id    int64
	words []string
}

type library struct {
	*testing.T
	random *rand.Rand
	ds     *tensorql.Dataset
	docs   []document
	nextID int64
}

func (l *library) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *library) query(text string, args ...any) *tensorql.View {
	l.Helper()
	v, err := l.ds.Query(l.Context(), text, args...)
	l.check(err)
	return v
}

func column[T tensorql.Element](l *library, v *tensorql.View, name string) []T {
	l.Helper()
	values, err := tensorql.Column[T](l.Context(), v, name)
	l.check(err)
	return values
}

// someWords are common and rare, and now and then too long to be a key.
func (l *library) someWords(n int) []string {
	words := make([]string, n)
	for i := range words {
		rank := int(math.Pow(300, l.random.Float64()))
		words[i] = []string{"w", "é", "ж", "猫", strings.Repeat("long", 20)}[rank%5] + fmt.Sprint(rank)
	}
	return words
}

func (l *library) spell(words []string) any {
	if words == nil {
		return nil
	}
	text := strings.Join(words, []string{" ", ", ", "—"}[l.random.IntN(3)])
	if l.random.IntN(4) == 0 {
		return strings.ToUpper(text)
	}
	return text
}

func (l *library) someText() []string {
	switch l.random.IntN(300) {
	case 0, 1, 2:
		return nil
	case 3:
		return l.someWords(300)
	}
	return l.someWords(l.random.IntN(9))
}

func (l *library) add(rows int) {
	w := l.ds.NewWriter(l.Context())
	for range rows {
		d := document{l.nextID, l.someText()}
		l.docs, l.nextID = append(l.docs, d), l.nextID+1
		l.check(w.Append(tensorql.Row{"id": d.id, "caption": l.spell(d.words)}))
	}
	l.check(w.Commit(""))
}

func (l *library) update(every int64) {
	words := l.someText()
	l.query("UPDATE SET caption = ? WHERE id % ? = 1", l.spell(words), every)
	for i, d := range l.docs {
		if d.id%every == 1 {
			l.docs[i].words = words
		}
	}
}

// bm25 gives -1 for NULL, which sorts it last.
func (l *library) bm25(query []string) map[int64]float64 {
	query = slices.Compact(slices.Sorted(slices.Values(query)))
	var texts, words float64
	holding, scores := map[string]float64{}, map[int64]float64{}
	for _, d := range l.docs {
		if d.words == nil {
			scores[d.id] = -1
			continue
		}
		texts, words = texts+1, words+float64(len(d.words))
		for _, word := range query {
			if slices.Contains(d.words, word) {
				holding[word]++
			}
		}
	}
	for _, d := range l.docs {
		for _, word := range d.words {
			if slices.Contains(query, word) { // each occurrence adds its share
				tf := float64(len(slices.DeleteFunc(slices.Clone(d.words), func(w string) bool { return w != word })))
				scores[d.id] += math.Log(1+(texts-holding[word]+0.5)/(holding[word]+0.5)) * 2.2 / (tf + 1.2*(0.25+0.75*float64(len(d.words))*texts/words))
			}
		}
	}
	return scores
}

var saved = regexp.MustCompile(`text index on caption: saved reading [1-9]`)

func (l *library) usesIndex(query string, args ...any) bool {
	return saved.MatchString(fmt.Sprint(column[string](l, l.query("EXPLAIN ANALYZE "+query, args...), "plan")))
}

func (l *library) checkMatch(words []string, negate bool) {
	var want []int64
	for _, d := range l.docs {
		if lacks := slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(d.words, w) }); d.words != nil && lacks == negate {
			want = append(want, d.id)
		}
	}
	query := "SELECT id WHERE " + map[bool]string{true: "NOT "}[negate] + "MATCH(caption, ?)"
	if got := column[int64](l, l.query(query, l.spell(words)), "id"); !slices.Equal(got, want) || !l.usesIndex(query, l.spell(words)) {
		l.Fatalf("%s with %q gives %d rows, want %d, through the index", query, words, len(got), len(want))
	}
}

func (l *library) checkTop(words []string, k int, every int64) {
	scores, spelt := l.bm25(words), l.spell(words)
	want := slices.DeleteFunc(slices.Clone(l.docs), func(d document) bool { return d.id%every != 0 })
	slices.SortStableFunc(want, func(a, b document) int { return cmp.Compare(scores[b.id], scores[a.id]) })
	query := fmt.Sprintf("SELECT id, BM25_SIMILARITY(caption, ?) AS score WHERE id %% %d = 0 ORDER BY score DESC", every)
	top := l.query(fmt.Sprintf("%s LIMIT %d", query, k), spelt)
	ids, sorted := column[int64](l, top, "id"), column[int64](l, l.query(query, spelt), "id")
	if !slices.Equal(ids, sorted[:min(k, len(want))]) {
		l.Fatalf("the top %d for %q are %v, and a full sort starts %v", k, words, ids, sorted[:min(k, len(sorted))])
	}
	shown, err := top.Query(l.Context(), "SELECT COALESCE(score, -1) AS score")
	l.check(err)
	for i, score := range column[float64](l, shown, "score") {
		if math.Abs(score-scores[ids[i]]) > 1e-9 || math.Abs(score-scores[want[i].id]) > 1e-9 {
			l.Fatalf("for %q, place %d has row %d with %v, want row %d with %v", words, i, ids[i], score, want[i].id, scores[want[i].id])
		}
	}
	if k < len(want)/2 && !l.usesIndex(fmt.Sprintf("%s LIMIT %d", query, k), spelt) {
		l.Fatalf("the top %d for %q did not use the index", k, words)
	}
}

func (l *library) search() {
	for i := range 8 {
		l.checkMatch(l.someWords(1+i%3), i%4 == 0)
		l.checkTop(l.someWords(1+i%5), []int{1, 10, 10, 200}[l.random.IntN(4)], []int64{1, 1, 3, 500}[l.random.IntN(4)])
	}
	l.checkMatch([]string{"absent"}, false)
	l.checkTop([]string{"absent"}, 5, 1)
	l.checkTop([]string{}, 5, 2)
}

func TestSearchAgreesWithANaiveOne(t *testing.T) {
	for seed, rows := range []int{1500, 20_000} {
		t.Run(fmt.Sprint(rows, " rows"), func(t *testing.T) {
			if seed == 0 {
				text.SmallSections(t)
			}
			ds, err := tensorql.Create(t.Context(), t.TempDir(), []tensorql.Tensor{{Name: "id", DType: tensorql.Int64}, {Name: "caption", DType: tensorql.Text}})
			l := &library{T: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), ds: ds}
			l.check(err)
			defer func() { l.check(ds.Close()) }()
			l.add(rows)
			l.query("CREATE INDEX ON caption USING text")
			l.search()

			l.add(1100)
			l.add(30)
			l.update(40)
			l.query("DELETE WHERE id % 7 = 2")
			l.docs = slices.DeleteFunc(l.docs, func(d document) bool { return d.id%7 == 2 })
			l.search()

			_, err = ds.Compact(t.Context())
			l.check(err)
			l.update(97)
			l.search()
		})
	}
}
