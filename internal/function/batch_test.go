package function

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

var rounds = flag.Int("rounds", 1500, "random calls of each function")

type generator struct{ *rand.Rand }

func oneOf[T any](g generator, items ...T) T { return items[g.IntN(len(items))] }

func (g generator) anyType() column.Type {
	t := scalarOf(oneOf(g, column.Int64, column.Int64, column.Bool, column.Float32, column.Text, column.JSON, column.DType(g.IntN(int(column.JSON)+1))))
	for range oneOf(g, 0, 0, 0, 1, 1, 2, 3) {
		t.Shape = append(t.Shape, oneOf(g, column.Varies, column.Varies, 1, 2, 4, 4, 0))
	}
	switch {
	case t.DType == column.Timestamp:
		t.Unit = oneOf(g, time.Second, time.Nanosecond)
	case t.DType.IsInteger() && g.IntN(4) == 0:
		t.Kind, t.Classes = column.Label, oneOf(g, []string{"a", "b"}, []string{"b", "ab", "a"}, []string{"a", "", "a"})
	}
	return t
}

// scalars puts awkward values under its NULLs too.
func (g generator) scalars(d column.DType, n int, nulls bool) *column.Vector {
	v, wild := column.New(d, n), g.IntN(3) == 0
	ints, floats := make([]int64, n), make([]float64, n)
	for i := range n {
		null := d == column.Null || nulls && g.IntN(4) == 0
		ints[i], floats[i] = int64(g.IntN(4)-1), float64(g.IntN(40)-10)/10
		if (wild || null) && g.IntN(2) == 0 {
			ints[i] = oneOf(g, math.MaxInt64, math.MinInt64, 1<<32, int64(255))
			floats[i] = oneOf(g, math.NaN(), math.Inf(-1), math.Copysign(0, -1), 1e30, 1e-30, 1e300)
		}
		switch {
		case d == column.JSON && !null:
			v.Strs[i] = oneOf(g, "1", "2.5", `"a"`, "true", "null", `[1, "a", [2]]`, `{"a": {"b": 1}}`)
		case d.IsString():
			v.Strs[i] = oneOf(g, "a", "a", "b", "", "1", "a%", "*b", "(", "é b", "1970-01-01", "\xff")
		}
		if null {
			v.Nulls.Set(i)
		}
	}
	if d.IsFloat() {
		v.Data = recastTo(column.Of(column.Float64, floats), d).Data
	} else if !d.IsString() {
		v.Data = recastTo(column.Of(column.Int64, ints), d).Data
	}
	return v
}

func (g generator) rows(t column.Type, n int) *column.Vector {
	nulls, ragged := g.IntN(3) == 0, g.IntN(2) == 0
	if t.Rank() == 0 {
		return g.scalars(t.DType, n, nulls)
	}
	v := column.Empty(t)
	var shape []int
	for row := range n {
		if row == 0 || ragged {
			shape = mapped(t.Shape, func(length int) int {
				if length == column.Varies {
					return oneOf(g, 1, 1, 4, 4, 4, 2, 0)
				}
				return length
			})
		}
		if nulls && g.IntN(4) == 0 {
			v.AppendNull()
			continue
		}
		v.Append(column.Tensors(1, column.Uniform(shape...), g.scalars(t.DType, column.Volume(shape), nulls && g.IntN(2) == 0)), 0, 1)
	}
	return v
}

func (g generator) operand(t column.Type, n int) operand {
	switch g.IntN(5) {
	case 0, 1:
		return constant(t, g.rows(t, 1))
	case 2:
		return operand{Arg{Type: t}, g.rows(t, 1)}
	}
	return operand{Arg{Type: t}, g.rows(t, n)}
}

func (g generator) operands(def *Def, n int) []operand {
	t := g.anyType()
	operands := []operand{g.operand(t, n)}
	if strings.Contains(def.Signature, "axis=") && g.IntN(2) == 0 {
		axis := constant(scalarOf(column.Int64), g.scalars(column.Int64, 1, false))
		axis.Name = "axis"
		return append(operands, axis)
	}
	for range oneOf(g, 0, 1, 1, 1, 2, 2, 3) {
		if g.IntN(2) == 0 {
			t = g.anyType()
		}
		operands = append(operands, g.operand(t, n))
	}
	return operands
}

func (g generator) subscript(n int) (*Def, []operand) {
	var parts []Part
	operands := []operand{g.operand(g.anyType(), n)}
	for range 1 + g.IntN(3) {
		p := Part{oneOf(g, Index, Slice, Slice, Ellipsis), g.IntN(2) == 0, g.IntN(2) == 0, g.IntN(3) == 0}
		for _, present := range []bool{p.From, p.To, p.Step} {
			if present && p.Kind == Slice {
				operands = append(operands, g.operand(scalarOf(column.Int64), n))
			}
		}
		if p.Kind == Index {
			operands = append(operands, g.operand(oneOf(g, scalarOf(column.Int8), g.anyType(), g.anyType()), n))
		}
		parts = append(parts, p)
	}
	return Subscript(parts), operands
}

func describe(vectors []*column.Vector) string {
	var text strings.Builder
	for _, v := range vectors {
		fmt.Fprintf(&text, "\n\t%s rank %d:", v.DType, v.Rank)
		for row := range v.Len {
			fmt.Fprintf(&text, " %s%v", render(v, row), v.Shape(row))
		}
	}
	return text.String()
}

// rowOf copies one row, with plain zeros under its NULLs.
func rowOf(v *column.Vector, row int) *column.Vector {
	out := v.Take([]int{row & mask(v)})
	flat, size := out.Flat(), v.DType.Size()
	for i := range flat.Nulls.All {
		if size == 0 {
			flat.Strs[i] = ""
		}
		clear(flat.Data[i*size : (i+1)*size])
	}
	return out
}

// checkAgainst requires that got, on the whole batch, gives what want gives row by row, and changes no argument.
func checkAgainst(got Bound, want Kernel, vectors []*column.Vector, n int) (succeeded bool, problem error) {
	before := describe(vectors)
	batch, err := got.run(vectors, n)
	if describe(vectors) != before {
		return false, errors.New("an argument was changed")
	}
	alone := func(row int) (*column.Vector, error) {
		return want(mapped(vectors, func(v *column.Vector) *column.Vector { return rowOf(v, row) }), 1)
	}
	if err != nil {
		blamed, ok := errors.AsType[*RowError](err)
		if !ok || blamed.Row >= n {
			return false, fmt.Errorf("no row is blamed for: %w", err)
		}
		if _, again := alone(blamed.Row); again == nil {
			return false, fmt.Errorf("row %d fails only in the batch: %w", blamed.Row, err)
		}
		return false, nil
	}
	if err := conforms(batch, got.Type, n); err != nil {
		return false, err
	}
	for row := range n {
		one, err := alone(row)
		if err != nil {
			return false, fmt.Errorf("row %d fails only alone: %w", row, err)
		}
		if a, b := render(batch, row), render(one, 0); a != b || !slices.Equal(batch.Shape(row), one.Shape(0)) {
			return false, fmt.Errorf("row %d is %s in the batch, and %s alone", row, a, b)
		}
	}
	return true, nil
}

// checkCalls runs random calls, and requires that a fair number of them are valid.
func checkCalls(t *testing.T, name string, call func(g generator, n int) (Bound, Kernel, []*column.Vector, error)) {
	t.Run(name, func(t *testing.T) {
		valid := 0
		for round := 0; round < *rounds || valid < 20; round++ {
			if round > 100**rounds {
				t.Fatalf("only %d valid calls", valid)
			}
			g := generator{rand.New(rand.NewPCG(uint64(round), 0))}
			n := oneOf(g, 2, 3, 5)
			bound, reference, vectors, err := call(g, n)
			if err != nil {
				continue
			}
			if bound.Survey != nil {
				bound.Survey(vectors[0])
			}
			if repeated := g.IntN(2 * len(vectors)); repeated < len(vectors) {
				vectors[repeated] = vectors[repeated].Repeat(n)
			}
			ok, problem := checkAgainst(bound, reference, vectors, n)
			if problem != nil {
				t.Fatalf("round %d, giving %s: %v%s", round, bound.Type, problem, describe(vectors))
			}
			valid += int(bit(ok))
		}
	})
}

func plainCall(def *Def, operands []operand) (Bound, Kernel, []*column.Vector, error) {
	bound, _, vectors, err := bind(def, operands...)
	return bound, bound.run, vectors, err
}

func TestBatchEqualsRows(t *testing.T) {
	defs := append(NewRegistry().Defs(), mapped(operators(), func(b builtin) *Def { return b.def("") })...)
	for _, def := range defs {
		if def.Bind == nil {
			continue
		}
		checkCalls(t, def.Name, func(g generator, n int) (Bound, Kernel, []*column.Vector, error) {
			return plainCall(def, g.operands(def, n))
		})
	}
	for _, name := range []string{"BOOL", "INT8", "UINT64", "FLOAT16", "REAL", "DOUBLE", "TEXT", "BYTES", "JSON", "TIMESTAMP", "DATE"} {
		def, err := Cast(name)
		if err != nil {
			t.Fatal(err)
		}
		checkCalls(t, "CAST "+name, func(g generator, n int) (Bound, Kernel, []*column.Vector, error) {
			return plainCall(def, g.operands(def, n))
		})
	}
	checkCalls(t, "subscript", func(g generator, n int) (Bound, Kernel, []*column.Vector, error) {
		return plainCall(g.subscript(n))
	})
}

func TestFusedEqualsUnfused(t *testing.T) {
	registry := NewRegistry()
	minus, _ := registry.Lookup("-")
	for _, name := range []string{"SUM", "AVG", "MAX", "STD", "ANY", "ARGMIN", "L1_NORM", "L2_NORM", "LINF_NORM"} {
		reduction, _ := registry.Lookup(name)
		checkCalls(t, name, func(g generator, n int) (Bound, Kernel, []*column.Vector, error) {
			def, operands := g.subscript(n)
			if strings.HasSuffix(name, "NORM") && g.IntN(2) == 0 {
				def, operands = minus, g.operands(minus, n)
			}
			inner, _, vectors, err := bind(def, operands...)
			if err != nil {
				return Bound{}, nil, nil, err
			}
			outer, err := reduction.Bind([]Arg{{Type: inner.Type}})
			fused, ok := Fuse(outer, inner)
			if err != nil || !ok {
				return Bound{}, nil, nil, errors.New("nothing to fuse")
			}
			return fused, func(args []*column.Vector, n int) (*column.Vector, error) {
				x, err := inner.Eval(args, n)
				if err != nil {
					return nil, err
				}
				return outer.Eval([]*column.Vector{x}, n)
			}, vectors, nil
		})
	}
}
