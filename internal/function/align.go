package function

import (
	"fmt"
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// align makes the elements of the first two arguments comparable, or says why they are not.
// A constant is replaced by what is really compared, because pruning reads it afterwards.
func (c *call) align(op comparator) error {
	for i := range 2 {
		if c.dtype(i) == column.Null {
			return c.convert(i, elementType(c.args[1-i].Type, nil))
		}
	}
	for i := range 2 {
		if c.args[1-i].Const != nil {
			if done, err := c.fitConstant(1-i, c.args[i], op); done || err != nil {
				return err
			}
		}
		op = op.mirrored()
	}
	a, b := c.args[0].Type, c.args[1].Type
	switch {
	case isNamed(a) && isNamed(b):
		if !EqualByName(a, b) || op.orders() && slices.Equal(a.Classes, b.Classes) {
			return nil
		}
		return c.texts(0, 1)
	case isNamed(a) && b.DType == column.Text, isNamed(b) && a.DType == column.Text:
		return c.texts(0, 1)
	case a.DType == column.Timestamp && b.DType == column.Timestamp:
		a.Unit = min(unitOf(a), unitOf(b))
		if err := c.convert(0, a); err != nil {
			return err
		}
		return c.convert(1, a)
	case comparableTypes(a, b) || comparableTypes(b, a):
		return nil
	}
	return c.incomparable()
}

func comparableTypes(a, b column.Type) bool {
	switch a.DType {
	case column.JSON:
		return !isNamed(b) && b.DType != column.Timestamp && b.DType != column.Bytes
	case column.Text, column.Bytes:
		return b.DType == column.Text || b.DType == column.Bytes
	}
	return isNumeric(a.DType) && isNumeric(b.DType)
}

func (c *call) incomparable() error {
	a, b := c.given[0].Type, c.given[1].Type
	hint := "CAST one side to the type of the other"
	if a.Kind == column.Label && !isNamed(a) || b.Kind == column.Label && !isNamed(b) {
		hint = "this label has no class names: compare it with an id"
	}
	return &ArgError{1, fmt.Sprintf("cannot compare %s with %s", a, b), hint}
}

// fitConstant restates constant i in the terms of other, for "other op constant". It reports whether that settled the types.
func (c *call) fitConstant(i int, other Arg, op comparator) (bool, error) {
	d, t := c.dtype(i), other.Type
	switch {
	case isNamed(t) && d == column.Text:
		return c.namesToIDs(i, t.Classes, op)
	case t.DType == column.Timestamp && (d == column.Text || d == column.Timestamp && other.Const == nil):
		return true, c.fitInstants(i, t, op)
	case t.DType.IsFloat() && t.DType != column.Float64 && other.Const == nil && d.IsNumber() && (!d.IsFloat() || d.Size() > t.DType.Size()):
		c.roundConstant(i, t.DType)
		return true, nil
	}
	return false, nil
}

// roundConstant rounds to the float type d. A number beyond that type's range keeps its value, and does not equal infinity.
func (c *call) roundConstant(i int, d column.DType) {
	arg := c.args[i]
	given := arg.Const.Flat()
	rounded := recastTo(given, d)
	for k := range given.Len {
		if f := given.Float(k); math.IsInf(rounded.Float(k), 0) && !math.IsInf(f, 0) {
			rounded = recastTo(rounded, column.Float64)
			column.As[float64](rounded.Data)[k] = f
		}
	}
	c.replace(i, column.Type{DType: rounded.DType, Shape: arg.Type.Shape}, withElements(arg.Const, rounded))
}

// namesToIDs replaces class names by ids, unless one of them names several classes: those must be compared as text.
func (c *call) namesToIDs(i int, classes []string, op comparator) (bool, error) {
	arg := c.args[i]
	names, index := arg.Const.Flat(), indexClasses(classes)
	ids, unique := newResult(column.Int64, names.Len, names), true
	for k, name := range names.Strs {
		if ids.Nulls.Get(k) {
			continue
		}
		found := index[name]
		switch {
		case len(found) == 0:
			return false, unknownClass(i, name, classes)
		case len(found) > 1 && op.orders():
			return false, &ArgError{i, fmt.Sprintf("%s names %d classes, so it has no place in their order", quote(name), len(found)), "compare with an id"}
		}
		column.As[int64](ids.Data)[k], unique = found[0], unique && len(found) == 1
	}
	if unique {
		c.replace(i, column.Type{DType: column.Int64, Shape: arg.Type.Shape}, withElements(arg.Const, ids))
	}
	return unique, nil
}

// fitInstants replaces text or timestamps by ticks of t, so that "x op constant" keeps its meaning.
// An instant between two ticks is rounded the way that op needs. A lone one that no tick can stand for
// becomes a float64: NaN, which equals nothing, or an infinity.
func (c *call) fitInstants(i int, t column.Type, op comparator) error {
	arg := c.args[i]
	given := arg.Const.Flat()
	read, err := instantReader(arg.Type, t)
	if err != nil {
		return &ArgError{Index: i, Message: err.Error()}
	}
	out := newResult(column.Timestamp, given.Len, given)
	var beyond []float64
	if _, err := fill(out, func(k int) error {
		instant, err := read(given, k)
		if err != nil {
			return err
		}
		ticks, onTick, ok := ticksOf(instant, unitOf(t))
		switch {
		case !ok:
			beyond = append(beyond, math.Copysign(math.Inf(1), float64(instant.Unix())))
		case !onTick && !op.orders():
			beyond = append(beyond, math.NaN())
		case !onTick && (op == less || op == greater|equal):
			if ticks++; ticks == math.MinInt64 {
				beyond = append(beyond, math.Inf(1))
			}
		}
		column.As[int64](out.Data)[k] = ticks
		return nil
	}); err != nil {
		return &ArgError{Index: i, Message: err.Error()}
	}
	switch {
	case beyond == nil:
		c.replace(i, elementType(t, arg.Type.Shape), withElements(arg.Const, out))
	case arg.Type.Rank() == 0:
		c.replace(i, scalarOf(column.Float64), column.Of(column.Float64, beyond))
	default:
		return &ArgError{Index: i, Message: fmt.Sprintf("this list holds a time that a timestamp in ticks of %s cannot", unitOf(t))}
	}
	return nil
}
