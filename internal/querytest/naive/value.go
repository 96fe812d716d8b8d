// Package naive evaluates queries one row at a time, as plainly as it can. It imports nothing of the engine, whose
// results are checked against it.
package naive

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// Value is nil for NULL, or a bool, int64, uint64, float64, string, [Label] or [Time], or a []Value along an axis.
type Value = any

// Label is a class with a name.
type Label struct {
	ID   int64
	Name string
}

// Time is a timestamp, in nanoseconds from 1970.
type Time int64

// IsNaN reports whether v is a float that is not a number.
func IsNaN(v Value) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

// Order compares two scalars that are not NULL, numbers by their true values. NaN is the greatest.
func Order(a, b Value) int {
	switch x := a.(type) {
	case Label:
		return Order(x.ID, b)
	case Time:
		return cmp.Compare(x, b.(Time))
	case string:
		return cmp.Compare(x, b.(string))
	case bool:
		return cmp.Compare(count(x), count(b.(bool)))
	case int64:
		if y, ok := b.(int64); ok {
			return cmp.Compare(x, y)
		}
	}
	if y, ok := b.(Label); ok {
		return Order(a, y.ID)
	}
	if IsNaN(a) || IsNaN(b) {
		return cmp.Compare(count(IsNaN(a)), count(IsNaN(b)))
	}
	if x, y := Float(a), Float(b); x != y || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y)
	}
	return exact(a).Cmp(exact(b))
}

func count(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// Float is the float nearest to a number.
func Float(v Value) float64 {
	switch v := v.(type) {
	case int64:
		return float64(v)
	case uint64:
		return float64(v)
	}
	return v.(float64)
}

func exact(v Value) *big.Float {
	switch v := v.(type) {
	case int64:
		return new(big.Float).SetInt64(v)
	case uint64:
		return new(big.Float).SetUint64(v)
	}
	return big.NewFloat(v.(float64))
}

// Compare applies one of = != < <= > >= to scalars.
func Compare(op string, a, b Value) Value {
	switch {
	case a == nil || b == nil:
		return nil
	case IsNaN(a) || IsNaN(b):
		return op == "!="
	}
	switch order := Order(a, b); {
	case order < 0:
		return op == "<" || op == "<=" || op == "!="
	case order > 0:
		return op == ">" || op == ">=" || op == "!="
	}
	return op == "=" || op == "<=" || op == ">="
}

// Not is SQL's NOT.
func Not(v Value) Value {
	if v == nil {
		return nil
	}
	return v == false
}

// Or is SQL's OR.
func Or(terms ...Value) Value {
	switch {
	case slices.Contains(terms, Value(true)):
		return true
	case slices.Contains(terms, nil):
		return nil
	}
	return false
}

// And is SQL's AND.
func And(a, b Value) Value { return Not(Or(Not(a), Not(b))) }

// In is SQL's IN.
func In(v Value, list []Value) Value {
	var found Value = false
	for _, item := range list {
		found = Or(found, Compare("=", v, item))
	}
	return found
}

// Same reports whether grouping puts two values together: NULL is NULL, NaN is NaN, and -0.0 is 0.0.
func Same(a, b Value) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	if list, ok := a.([]Value); ok {
		return slices.EqualFunc(list, b.([]Value), Same)
	}
	return Order(a, b) == 0
}

// key is equal for values of one type that are the [Same].
func key(b []byte, v Value) []byte {
	switch v := v.(type) {
	case []Value:
		b = append(b, '[')
		for _, item := range v {
			b = key(b, item)
		}
		return append(b, ']')
	case float64:
		if v == 0 {
			return append(b, "0,"...)
		}
	}
	return fmt.Appendf(b, "%#v,", v)
}

// Elements returns the scalars of a tensor that are not NULL.
func Elements(v Value) []Value {
	var all []Value
	switch v := v.(type) {
	case nil:
	case []Value:
		for _, item := range v {
			all = append(all, Elements(item)...)
		}
	default:
		all = append(all, v)
	}
	return all
}

// Index is list[i], counted from the end if i is negative.
func Index(v Value, i int) Value {
	list, _ := v.([]Value)
	if i < -len(list) || i >= len(list) {
		return nil
	}
	return list[(i+len(list))%len(list)]
}

// Slice is list[from:to].
func Slice(v Value, from, to int) Value {
	list, ok := v.([]Value)
	if !ok {
		return nil
	}
	place := func(i int) int {
		if i < 0 {
			return max(0, i+len(list))
		}
		return min(i, len(list))
	}
	return list[place(from):max(place(from), place(to))]
}

// Fold applies COUNT, MIN or MAX to values, or SUM or AVG to small integers. None of them is NULL.
func Fold(name string, values []Value) Value {
	switch {
	case name == "COUNT":
		return int64(len(values))
	case len(values) == 0:
		return nil
	case name == "MIN":
		return slices.MinFunc(values, Order)
	case name == "MAX":
		return slices.MaxFunc(values, Order)
	}
	var sum int64
	for _, v := range values {
		sum += v.(int64)
	}
	if name == "AVG" {
		return float64(sum) / float64(len(values))
	}
	return sum
}
