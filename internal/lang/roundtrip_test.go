package lang

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/tql"
)

// checkRoundTrip prints a tree and parses it, and checks that Walk finds every node of the result, nested and in order.
func checkRoundTrip(t *testing.T, s Statement) {
	t.Helper()
	text := Format(s)
	again := mustParse(t, text)
	if got, want := dump(again), dump(s); got != want {
		t.Fatalf("%s\n got %s\nwant %s", text, got, want)
	}
	nodes := 0
	Walk(again, func(n Node) bool {
		nodes++
		next := n.Pos().Start
		eachChild(n, func(child Node) {
			span := child.Pos()
			if span.Start < next || span.End <= span.Start || span.End > n.Pos().End {
				t.Fatalf("%s: %T at %v is misplaced in %T at %v", text, child, span, n, n.Pos())
			}
			next = span.End
		})
		return true
	})
	if want := strings.Count(dump(again), "{") - strings.Count(text, "{"); nodes != want {
		t.Fatalf("%s: Walk found %d of %d nodes", text, nodes, want)
	}
}

func TestRoundTrip(t *testing.T) {
	queries := rapid.Custom(func(t *rapid.T) *Query { return (&generator{t: t}).query(4) })
	commands := rapid.Custom(func(t *rapid.T) Statement { return (&generator{t: t}).command() })
	for seed := range 1000 {
		for _, s := range []Statement{queries.Example(seed), commands.Example(seed)} {
			numberParams(s)
			checkRoundTrip(t, s)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range slices.Concat(canonical, commands) {
		f.Add(c[0])
	}
	for _, c := range slices.Concat(mistakes, commandMistakes) {
		f.Add(strings.NewReplacer("«", "", "»", "").Replace(c.text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse(text)
		if err == nil {
			checkRoundTrip(t, s)
			return
		}
		e, ok := errors.AsType[*tql.Error](err)
		if !ok || e.Span.Start < 0 || e.Span.Start > e.Span.End || e.Span.End > len(text) {
			t.Fatalf("malformed error %#v", err)
		}
		if shown := e.Error(); strings.ContainsAny(shown, "\x00\x1b\r\t") || strings.Count(shown, "\n") > 3 {
			t.Fatalf("unsafe error text %q", shown)
		}
	})
}

// generator draws trees in the form that the parser gives them, with names that are easy to take for keywords.
type generator struct{ t *rapid.T }

func oneOf[T any](g *generator, choices ...T) T { return rapid.SampledFrom(choices).Draw(g.t, "") }

func (g *generator) flag() bool { return oneOf(g, false, true) }

// pick is near uniform, where rapid's integers favour small values.
func (g *generator) pick(n int) int {
	k := 0
	for range 8 {
		if k *= 2; rapid.Bool().Draw(g.t, "") {
			k++
		}
	}
	return k % n
}

func maybe[T any](g *generator, draw func() T) (value T) {
	if g.pick(4) == 0 {
		return draw()
	}
	return value
}

func some[T any](g *generator, least int, draw func() T) (values []T) {
	for range least + g.pick(2) {
		values = append(values, draw())
	}
	return values
}

func (g *generator) word() string {
	words := strings.Fields("a É axis array cast date end escape glob left offset order per percent sample seed desc anti at set to add column class if values default into")
	return words[g.pick(len(words))]
}

func (g *generator) anyName() string { return oneOf(g, g.word(), "select", "a/b", `'";--`, "1") }

func (g *generator) name() *Name {
	if g.flag() {
		return &Name{Name: g.anyName(), Quoted: true}
	}
	return &Name{Name: g.word()}
}

func (g *generator) leaf() Expr {
	switch g.pick(5) {
	case 0:
		return &Literal{Kind: Integer, Text: oneOf(g, "1", "-2")}
	case 1:
		return oneOf(g, &Literal{}, &Literal{Kind: Bool, Text: "TRUE"}, &Literal{Kind: Float, Text: oneOf(g, "1.", "-.5", "1e-3")})
	case 2:
		return oneOf[Expr](g, &Param{}, &Literal{Kind: String, Text: maybe(g, g.anyName)})
	}
	name := g.name()
	name.Table = maybe(g, g.anyName)
	return name
}

func (g *generator) expr(depth int) Expr {
	if depth <= 0 {
		return g.leaf()
	}
	sub := func() Expr { return g.expr(depth - 1 - g.pick(2)) }
	switch g.pick(15) {
	case 0:
		return &Unary{Op: oneOf(g, "-", "+", "NOT"), X: sub()}
	case 1, 2, 3:
		ops := []string{"+", "-", "*", "/", "//", "%", "||", "=", "!=", "<", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"}
		return &Binary{Op: ops[g.pick(len(ops))], X: sub(), Y: sub()}
	case 4:
		op := oneOf(g, "AND", "OR")
		return &Logical{Op: op, Terms: some(g, 2, func() Expr {
			term := sub()
			if inner, ok := term.(*Logical); ok && inner.Op == op {
				return inner.Terms[0]
			}
			return term
		})}
	case 5:
		return &Is{X: sub(), Not: g.flag(), What: oneOf(g, "NULL", "TRUE", "FALSE")}
	case 6:
		return &Between{X: sub(), Low: sub(), High: sub(), Not: g.flag()}
	case 7:
		items, subquery := some(g, oneOf(g, 0, 2), sub), &Subquery{Query: g.query(depth - 2)}
		if len(items) == 1 {
			items[0] = g.leaf() // a lone subquery would be the set itself
		}
		return &In{X: sub(), Not: g.flag(), Set: oneOf[Expr](g, &List{Items: items}, &Array{Items: items}, &Param{}, subquery)}
	case 8:
		return &Like{Op: oneOf(g, "LIKE", "ILIKE", "GLOB"), Not: g.flag(), X: sub(), Pattern: sub(), Escape: maybe(g, sub)}
	case 9:
		return &Case{Operand: maybe(g, sub), Whens: some(g, 1, func() *When { return &When{If: sub(), Then: sub()} }), Else: maybe(g, sub)}
	case 10:
		return &Cast{X: sub(), Type: oneOf(g, "INT", "DOUBLE PRECISION", "DECIMAL(9, 2)")}
	case 11:
		args := some(g, g.pick(2), func() *Arg {
			if g.pick(4) == 0 {
				return &Arg{Name: "axis", Value: sub()}
			}
			return &Arg{If: maybe(g, sub), Value: sub()}
		})
		return &Call{Name: oneOf(g, "F", "ALL", "DATE"), Distinct: args != nil && g.flag(), Args: args, Filter: maybe(g, g.leaf)}
	case 12:
		return &Array{Items: some(g, g.pick(2), sub)}
	case 13:
		return &Subscript{X: sub(), Indexes: some(g, 1, func() Expr {
			return oneOf[Expr](g, &Slice{From: maybe(g, sub), To: maybe(g, sub), Step: maybe(g, sub)}, sub(), &Ellipsis{})
		})}
	}
	return &Subquery{Query: g.query(depth - 2)}
}

func (g *generator) query(depth int) *Query {
	expr := func() Expr { return g.expr(depth - 2) }
	limit := func() *Limit { return &Limit{Count: expr(), Percent: g.flag()} }
	q := &Query{Body: g.body(depth), Limit: maybe(g, limit)}
	if depth > 0 {
		q.With = maybe(g, func() []*Binding {
			return some(g, 1, func() *Binding { return &Binding{Name: g.anyName(), Query: g.query(depth - 2)} })
		})
		q.OrderBy = some(g, 0, func() *OrderKey { return &OrderKey{Expr: expr(), Desc: g.flag(), NullsFirst: g.flag()} })
		if q.Approximate = q.OrderBy != nil && g.flag(); q.Approximate {
			q.Effort = maybe(g, expr)
		}
		q.ArrangeBy, q.Offset = some(g, 0, expr), maybe(g, expr)
		q.Sample = maybe(g, func() *Sample {
			return &Sample{Weight: expr(), Replace: g.flag(), Limit: maybe(g, limit), Seed: maybe(g, expr)}
		})
		q.Summarize = maybe(g, func() *Summarize { return &Summarize{Embedding: expr(), Limit: limit()} })
	}
	if q.Limit != nil {
		q.Limit.Per = some(g, 0, expr)
	}
	if inner, ok := q.Body.(*Query); ok && !q.hasClauses() {
		return inner
	}
	return q
}

func (g *generator) body(depth int) Body {
	switch kind := g.pick(6); {
	case depth > 0 && kind == 0:
		return &SetOp{Op: oneOf(g, "UNION", "INTERSECT", "EXCEPT"), All: g.flag(), Left: g.body(depth - 1), Right: g.body(depth - 1)}
	case depth > 0 && kind == 1:
		q := g.query(depth - 1)
		q.Offset = g.leaf()
		return q
	}
	expr := func() Expr { return g.expr(depth - 1) }
	s := &Select{Distinct: g.flag(), Items: some(g, 1, func() *Item {
		if g.pick(5) == 0 {
			star := &Star{Table: maybe(g, g.anyName), Exclude: some(g, 0, func() *Name { return &Name{Name: g.anyName(), Quoted: true} })}
			return &Item{Expr: oneOf[Expr](g, star, &Subscript{X: star, Indexes: []Expr{&Slice{}}})}
		}
		return &Item{Expr: expr(), Alias: maybe(g, g.anyName)}
	})}
	if depth > 0 {
		s.From = maybe(g, func() Source { return g.source(depth - 1) })
		s.Where, s.GroupBy, s.Having, s.Ungroup = maybe(g, expr), some(g, 0, g.leaf), maybe(g, g.leaf), g.pick(8) == 0
		s.GroupAll = s.GroupBy == nil && g.flag()
		s.Expand = maybe(g, func() *Expand {
			return &Expand{Before: g.expr(g.pick(2)), After: maybe(g, expr), Overlap: g.flag(), Name: maybe(g, g.anyName)}
		})
	}
	return s
}

func (g *generator) source(depth int) Source {
	switch kind := g.pick(4); {
	case depth <= 0 || kind == 0:
		name := g.name()
		if name.Name != "" && rapid.IntRange(0, 5).Draw(g.t, "qualified") == 0 {
			return &Table{Dataset: name.Name, Name: g.anyName(), At: maybe(g, g.textOrParam)}
		}
		return &Table{Name: name.Name, Quoted: name.Quoted, Path: name.Quoted && g.flag(), At: maybe(g, g.textOrParam), Alias: maybe(g, g.anyName)}
	case kind == 1:
		return &Derived{Query: g.query(depth - 1), Alias: maybe(g, g.anyName)}
	}
	join := &Join{Kind: oneOf(g, "INNER", "CROSS", "LEFT", "RIGHT", "FULL"), Left: g.source(depth - 1), Right: g.source(depth - 1)}
	switch {
	case join.Kind == "CROSS":
	case g.flag():
		join.On = g.expr(depth - 1)
	default:
		join.Using = some(g, 1, g.name)
	}
	return join
}
