package querytest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/querytest/naive"
)

// term is an expression, as TQL and as its naive meaning.
type term struct {
	text string
	column.Type
	eval naive.Expr
}

// Predicates on types, for choosing terms.
func isAny(column.Type) bool      { return true }
func isScalar(t column.Type) bool { return t.Rank() == 0 }
func isNumber(t column.Type) bool { return t.Rank() == 0 && t.DType.IsNumber() }

// isSmall means integers whose sums cannot overflow, or be rounded as floats.
func isSmall(t column.Type) bool {
	return t.DType.IsInteger() && t.DType.Size() <= 4 && t.Classes == nil
}

// comparableTo leaves out labels whose names would be compared, which the scripts cover.
func comparableTo(a column.Type) func(column.Type) bool {
	return func(b column.Type) bool {
		if a.Classes != nil || b.Classes != nil {
			return isScalar(b) && slices.Equal(a.Classes, b.Classes)
		}
		return isNumber(a) && isNumber(b) || isScalar(b) && a.DType == b.DType
	}
}

var (
	boolean = column.Type{DType: column.Bool}
	integer = column.Type{DType: column.Int64}
)

// generator makes random queries. Rapid makes every choice, so that it can shrink a failure.
type generator struct {
	*rapid.T
	names int
}

func (g *generator) upTo(n int) int   { return rapid.IntRange(0, n).Draw(g.T, "n") }
func (g *generator) oneIn(n int) bool { return g.upTo(60*n-1)%n == n-1 }

func draw[T any](g *generator, items ...T) T { return items[g.upTo(60*len(items)-1)%len(items)] }

// scope is what expressions are over: some columns, and rows to take likely constants from.
type scope struct {
	*generator
	columns []term
	rows    naive.Table
}

// pick returns a column, or something computed from one, of an accepted type.
func (s scope) pick(accept func(column.Type) bool) (term, bool) {
	var choices []term
	for _, c := range s.columns {
		if accept(c.Type) {
			choices = append(choices, c)
		}
	}
	for range 2 {
		if x := s.derive(draw(s.generator, s.columns...)); accept(x.Type) {
			choices = append(choices, x, x)
		}
	}
	if choices == nil {
		return term{}, false
	}
	return draw(s.generator, choices...), true
}

// value is pick, with a small integer for when nothing fits.
func (s scope) value(accept func(column.Type) bool) term {
	if x, ok := s.pick(accept); ok {
		return x
	}
	c := s.columns[0]
	return term{"CASE WHEN " + c.text + " IS NULL THEN 1 ELSE 2 END", integer, func(row naive.Row) naive.Value {
		return map[bool]int64{true: 1, false: 2}[c.eval(row) == nil]
	}}
}

// apply makes a term that is NULL where x is.
func apply(x term, t column.Type, text string, f func(naive.Value) naive.Value) term {
	return term{text, t, func(row naive.Row) naive.Value {
		if v := x.eval(row); v != nil {
			return f(v)
		}
		return nil
	}}
}

func (s scope) derive(x term) term {
	i, j := s.upTo(6)-3, s.upTo(6)-3
	inner := x.Type
	switch choice := s.upTo(3); {
	case x.Rank() == 0 && isSmall(x.Type):
		return apply(x, integer, fmt.Sprintf("(%s %% %d + %d)", x.text, i+5, j), func(v naive.Value) naive.Value { return v.(int64)%int64(i+5) + int64(j) })
	case x.Rank() == 0:
		return term{"(" + x.text + " IS NULL)", boolean, func(row naive.Row) naive.Value { return x.eval(row) == nil }}
	case choice == 0:
		inner.Shape = x.Shape[1:]
		return apply(x, inner, fmt.Sprintf("%s[%d]", x.text, i), func(v naive.Value) naive.Value { return naive.Index(v, i) })
	case choice == 1:
		return s.derive(apply(x, inner, fmt.Sprintf("%s[%d:%d]", x.text, i, j), func(v naive.Value) naive.Value { return naive.Slice(v, i, j) }))
	case choice == 2 || !isSmall(x.Type):
		return apply(x, integer, "SHAPE("+x.text+")[0]", func(v naive.Value) naive.Value { return int64(len(v.([]naive.Value))) })
	}
	name := draw(s.generator, "SUM", "MIN", "MAX", "AVG")
	return apply(x, foldType(name, x.Type), name+"("+x.text+")", func(v naive.Value) naive.Value {
		if elements := naive.Elements(v); elements != nil || name != "SUM" {
			return naive.Fold(name, elements)
		}
		return int64(0)
	})
}

func foldType(name string, of column.Type) column.Type {
	switch name {
	case "MIN", "MAX":
		of.Shape = nil
		return of
	case "AVG":
		return column.Type{DType: column.Float64}
	}
	return integer
}

// constant returns a literal to compare x with, mostly one that x has in some row, and the value that it stands for.
func (s scope) constant(x term) (string, naive.Value) {
	var v naive.Value
	if len(s.rows) > 0 {
		v = x.eval(s.rows[s.upTo(1<<30)*7919%len(s.rows)])
	}
	if elements := naive.Elements(v); len(elements) > 0 {
		v = elements[0]
	} else if v = nil; !s.oneIn(3) {
		v = nthValue(x.Type, int64(s.upTo(20)))
	}
	if x.DType.IsNumber() && x.Classes == nil && x.DType != column.Float16 && s.oneIn(3) {
		v = draw[naive.Value](s.generator, draw(s.generator, edgeInts...), uint64(draw(s.generator, edgeInts...)), draw(s.generator, edgeFloats...))
	}
	text := literal(v)
	if label, ok := v.(naive.Label); ok && s.oneIn(2) {
		text = literal(label.ID)
	}
	if x.DType == column.Float32 && v != nil {
		v = float64(float32(naive.Float(v)))
	}
	return text, v
}

func literal(value naive.Value) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case string:
		return "'" + strings.ReplaceAll(v, "'", "''") + "'"
	case naive.Label:
		return literal(v.Name)
	case naive.Time:
		return literal(time.Unix(0, int64(v)).UTC().Format("2006-01-02 15:04:05.000"))
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return fmt.Sprintf("CAST('%v' AS DOUBLE)", v)
		}
		return strconv.FormatFloat(v, 'e', -1, 64)
	}
	return fmt.Sprint(value)
}

func (s scope) operator() string { return draw(s.generator, "=", "!=", "<", "<=", ">", ">=") }

func condition(eval naive.Expr, format string, args ...any) term {
	return term{"(" + fmt.Sprintf(format, args...) + ")", boolean, eval}
}

func (s scope) condition(depth int) term {
	choice := s.upTo(59) % 6
	if depth == 0 || choice < 2 {
		return s.test(s.value(isAny))
	}
	a := s.condition(depth - 1)
	if choice == 2 {
		return condition(func(row naive.Row) naive.Value { return naive.Not(a.eval(row)) }, "NOT %s", a.text)
	}
	b := s.condition(depth - 1)
	if choice == 3 {
		return condition(func(row naive.Row) naive.Value { return naive.And(a.eval(row), b.eval(row)) }, "%s AND %s", a.text, b.text)
	}
	return condition(func(row naive.Row) naive.Value { return naive.Or(a.eval(row), b.eval(row)) }, "%s OR %s", a.text, b.text)
}

// test is a condition on x.
func (s scope) test(x term) term {
	op := s.operator()
	text, k := s.constant(x)
	switch choice := s.upTo(89) % 9; {
	case choice == 8:
		return condition(func(row naive.Row) naive.Value { return x.eval(row) != nil }, "%s IS NOT NULL", x.text)
	case x.Rank() > 0:
		return s.testElements(x, op, text, k)
	case choice == 1:
		return condition(func(row naive.Row) naive.Value { return naive.Compare(op, k, x.eval(row)) }, "%s %s %s", text, op, x.text)
	case choice == 2:
		highText, high := s.constant(x)
		return condition(func(row naive.Row) naive.Value {
			return naive.And(naive.Compare(">=", x.eval(row), k), naive.Compare("<=", x.eval(row), high))
		}, "%s BETWEEN %s AND %s", x.text, text, highText)
	case choice == 3 || choice == 4:
		list := []naive.Value{k}
		for range s.upTo(4) {
			more, k := s.constant(x)
			text, list = text+", "+more, append(list, k)
		}
		return condition(func(row naive.Row) naive.Value { return naive.In(x.eval(row), list) }, "%s IN (%s)", x.text, text)
	case choice == 5:
		if y, ok := s.pick(comparableTo(x.Type)); ok {
			return condition(func(row naive.Row) naive.Value { return naive.Compare(op, x.eval(row), y.eval(row)) }, "%s %s %s", x.text, op, y.text)
		}
	case choice > 5 && x.DType == column.Bool:
		return x
	case choice > 5 && x.DType == column.Text:
		part := draw(s.generator, "", "a", "pre", "prefix", "é")
		if choice == 6 {
			return apply(x, boolean, "("+x.text+" LIKE '"+part+"%')", func(v naive.Value) naive.Value { return strings.HasPrefix(v.(string), part) })
		}
		return apply(x, boolean, "CONTAINS("+x.text+", '"+part+"')", func(v naive.Value) naive.Value { return strings.Contains(v.(string), part) })
	}
	return condition(func(row naive.Row) naive.Value { return naive.Compare(op, x.eval(row), k) }, "%s %s %s", x.text, op, text)
}

// testElements is a condition on a tensor.
func (s scope) testElements(x term, op, text string, k naive.Value) term {
	if k == nil {
		return condition(func(row naive.Row) naive.Value { return x.eval(row) == nil }, "%s IS NULL", x.text)
	}
	name := draw(s.generator, "ANY", "ALL", "CONTAINS")
	call := fmt.Sprintf("%s(%s %s %s)", name, x.text, op, text)
	if name == "CONTAINS" {
		op, call = "=", fmt.Sprintf("CONTAINS(%s, %s)", x.text, text)
	}
	return apply(x, boolean, call, func(v naive.Value) naive.Value {
		decisive := name != "ALL"
		return slices.ContainsFunc(naive.Elements(v), func(e naive.Value) bool { return naive.Compare(op, e, k) == decisive }) == decisive
	})
}
