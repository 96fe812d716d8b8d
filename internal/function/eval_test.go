package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/lang"
)

// operand is an argument together with its rows.
type operand struct {
	Arg
	rows *column.Vector
}

func constant(t column.Type, v *column.Vector) operand { return operand{Arg{Type: t, Const: v}, v} }

// bind returns the arguments as the kernel must be given them.
func bind(def *Def, operands ...operand) (Bound, []Arg, []*column.Vector, error) {
	args := mapped(operands, func(o operand) Arg { return o.Arg })
	bound, err := def.Bind(args)
	vectors := mapped(operands, func(o operand) *column.Vector { return o.rows })
	for i, arg := range args {
		if arg.Const != nil {
			vectors[i] = arg.Const
		}
	}
	return bound, args, vectors, err
}

// evaluator computes expressions over one row. A few functions of its own stand in for stored columns:
// COL(x) is x but not constant, LABEL(ids, names), BOXES(x, format) and TICKS(n, unit [, zone]) give types their details.
type evaluator struct {
	t        testing.TB
	registry *Registry
	err      error
}

func evaluate(t testing.TB, text string) (operand, error) {
	t.Helper()
	statement, err := lang.Parse("SELECT " + text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	e := &evaluator{t: t, registry: NewRegistry()}
	result := e.eval(statement.(*lang.Query).Body.(*lang.Select).Items[0].Expr)
	return result, e.err
}

func mustEvaluate(t testing.TB, text string) operand {
	t.Helper()
	result, err := evaluate(t, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return result
}

func (e *evaluator) apply(def *Def, operands ...operand) operand {
	if e.err != nil {
		return operand{}
	}
	bound, _, vectors, err := bind(def, operands...)
	var rows *column.Vector
	if err == nil {
		rows, err = bound.run(vectors, 1)
	}
	if e.err = err; err != nil {
		return operand{}
	}
	if err := conforms(rows, bound.Type, 1); err != nil {
		e.t.Errorf("%s: %v", def.Name, err)
	}
	result := constant(bound.Type, rows)
	if slices.ContainsFunc(operands, func(o operand) bool { return o.Const == nil }) {
		result.Const = nil
	}
	return result
}

func (e *evaluator) call(name string, operands ...operand) operand {
	if name == "CONDITION" {
		return e.apply(Condition(errors.New), operands...)
	}
	def, ok := e.registry.Lookup(name)
	if !ok {
		e.t.Fatalf("no function %s", name)
	}
	return e.apply(def, operands...)
}

func (e *evaluator) all(exprs ...lang.Expr) []operand {
	return mapped(slices.DeleteFunc(slices.Clone(exprs), func(x lang.Expr) bool { return x == nil }), e.eval)
}

func (e *evaluator) negated(not bool, o operand) operand {
	if not {
		return e.call("NOT", o)
	}
	return o
}

func (e *evaluator) eval(expr lang.Expr) operand {
	switch x := expr.(type) {
	case *lang.Literal:
		o := literal(x)
		o.Literal = true
		return o
	case *lang.Unary:
		if x.Op == "NOT" {
			return e.call(x.Op, e.eval(x.X))
		}
		return e.call("unary "+x.Op, e.eval(x.X))
	case *lang.Binary:
		return e.call(x.Op, e.all(x.X, x.Y)...)
	case *lang.Logical:
		return e.call(x.Op, e.all(x.Terms...)...)
	case *lang.Is:
		return e.negated(x.Not, e.call("IS "+x.What, e.eval(x.X)))
	case *lang.Like:
		return e.negated(x.Not, e.call(x.Op, e.all(x.X, x.Pattern, x.Escape)...))
	case *lang.In:
		return e.negated(x.Not, e.call("IN", e.all(x.X, x.Set)...))
	case *lang.List:
		return e.call("ARRAY", e.all(x.Items...)...)
	case *lang.Array:
		return e.call("ARRAY", e.all(x.Items...)...)
	case *lang.Cast:
		def, err := Cast(x.Type)
		if err != nil {
			e.err = err
		}
		return e.apply(def, e.eval(x.X))
	case *lang.Subscript:
		return e.subscript(x)
	}
	return e.function(expr.(*lang.Call))
}

func (e *evaluator) subscript(x *lang.Subscript) operand {
	var parts []Part
	operands := e.all(x.X)
	for _, index := range x.Indexes {
		switch index := index.(type) {
		case *lang.Ellipsis:
			parts = append(parts, Part{Kind: Ellipsis})
		case *lang.Slice:
			parts = append(parts, Part{Slice, index.From != nil, index.To != nil, index.Step != nil})
			operands = append(operands, e.all(index.From, index.To, index.Step)...)
		default:
			parts, operands = append(parts, Part{Kind: Index}), append(operands, e.eval(index))
		}
	}
	return e.apply(Subscript(parts), operands...)
}

func (e *evaluator) function(x *lang.Call) operand {
	var operands []operand
	for _, arg := range x.Args {
		operands = append(operands, e.all(arg.If, arg.Value)...)
		operands[len(operands)-1].Name = arg.Name
	}
	if e.err != nil {
		return operand{}
	}
	if !slices.Contains([]string{"COL", "LABEL", "BOXES", "TICKS"}, x.Name) {
		return e.call(x.Name, operands...)
	}
	o := operand{Arg{Type: operands[0].Type}, operands[0].rows}
	switch x.Name {
	case "LABEL":
		o.Type.Kind, o.Type.Classes = column.Label, operands[1].rows.Elems.Strs
	case "BOXES":
		o.Type.Kind, o.Type.BoxFormat = column.Box, operands[1].rows.Strs[0]
	case "TICKS":
		o.Type.DType = column.Timestamp
		o.Type.Unit, e.err = time.ParseDuration("1" + operands[1].rows.Strs[0])
		o.rows = withElements(o.rows, recastTo(o.rows.Flat(), column.Timestamp))
		if len(operands) > 2 {
			o.Type.Zone = operands[2].rows.Strs[0]
		}
	}
	return o
}

func literal(x *lang.Literal) operand {
	v := column.AllNull(column.Type{}, 1)
	if n, err := strconv.ParseInt(x.Text, 10, 64); x.Kind == lang.Integer && err == nil {
		v = column.Of(column.Int64, []int64{n})
	} else if n, err := strconv.ParseUint(x.Text, 10, 64); x.Kind == lang.Integer && err == nil {
		v = column.Of(column.Uint64, []uint64{n})
	} else if f, err := strconv.ParseFloat(x.Text, 64); x.Kind != lang.String && err == nil {
		v = column.Of(column.Float64, []float64{f})
	} else if x.Kind == lang.String {
		v = column.OfStrings(column.Text, []string{x.Text})
	} else if x.Kind == lang.Bool {
		v = column.Of(column.Bool, []uint8{bit(x.Text == "TRUE")})
	}
	return constant(scalarOf(v.DType), v)
}

// conforms checks that v is n well-formed rows of type t.
func conforms(v *column.Vector, t column.Type, n int) error {
	if v.Len != n || v.DType != t.DType || v.Rank != t.Rank() || v.Encoded() {
		return fmt.Errorf("got %d rows of %s with rank %d, want %d of %s", v.Len, v.DType, v.Rank, n, t)
	}
	for i := range v.Nulls.All {
		if i >= n {
			return fmt.Errorf("row %d of %d is marked NULL", i, n)
		}
	}
	if v.Rank == 0 {
		if len(v.Data) != n*t.DType.Size() || t.DType.IsString() && len(v.Strs) != n || t.DType == column.Null && v.Nulls.Count() != n {
			return fmt.Errorf("%d scalars of %s have %d bytes, %d strings and %d NULLs", n, t, len(v.Data), len(v.Strs), v.Nulls.Count())
		}
		return nil
	}
	for row := range n {
		want := t.Shape
		if v.Nulls.Get(row) {
			want = make([]int, v.Rank)
		}
		shape := v.Shape(row)
		if !slices.EqualFunc(shape, want, func(a, b int) bool { return !differ(a, b) }) || v.Offset(row+1)-v.Offset(row) != column.Volume(shape) {
			return fmt.Errorf("row %d has shape %v, want %v", row, shape, want)
		}
	}
	return conforms(v.Elems, scalarOf(t.DType), v.Offset(n))
}

// render gives a row as JSON, with NaN and the infinities as bare words and timestamps as ticks.
func render(v *column.Vector, row int) string {
	if v.Nulls.Get(row) {
		return "null"
	}
	if v.Rank > 0 {
		return renderSample(v.Elems, v.Offset(row), v.Shape(row))
	}
	switch {
	case v.DType == column.JSON:
		return v.Strs[row]
	case v.DType.IsString():
		text, _ := json.Marshal(v.Strs[row])
		return string(text)
	}
	return formatNumber(v, row)
}

func renderSample(elems *column.Vector, from int, shape []int) string {
	if len(shape) == 0 {
		return render(elems, from)
	}
	items := make([]string, shape[0])
	for i := range items {
		items[i] = renderSample(elems, from+i*column.Volume(shape[1:]), shape[1:])
	}
	return "[" + strings.Join(items, ",") + "]"
}

// run calls whichever kernel b has.
func (b Bound) run(args []*column.Vector, n int) (*column.Vector, error) {
	if b.Eval == nil {
		return b.EvalContext(context.Background(), args, n)
	}
	return b.Eval(args, n)
}
