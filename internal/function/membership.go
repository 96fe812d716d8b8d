package function

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tensorql/tensorql/internal/column"
)

func membershipFunctions() []builtin {
	return []builtin{{
		name: "CONTAINS", min: 2, max: 2, bind: bindContains,
		signature: "CONTAINS(x, value)",
		doc: "Whether a tensor or a JSON array has the value as an element, or a text has it as a case-sensitive substring. " +
			"For labels the value may be a class name, in which `*` and `?` are wildcards. NULL elements match nothing.",
		example: "CONTAINS([3, 5, 8], 5)", result: "true",
	}, {
		name: "EQUALS", min: 2, max: 2, bind: bindEquals,
		signature: "EQUALS(a, b)",
		doc:       "Whether two samples have the same shape and equal elements. A scalar equals a tensor that holds only it.",
		example:   "EQUALS([1, 2], [1, 2, 3])", result: "false",
	}, {
		name: "KEYS", min: 1, max: 1, bind: bindKeys,
		signature: "KEYS(json)",
		doc:       "The keys of a JSON object, in the order written; NULL for any other value.",
		example:   `KEYS(CAST('{"b": 1, "a": 2}' AS JSON))`, result: `["b","a"]`,
	}}
}

func bindContains(c *call) (Bound, error) {
	x, value := c.args[0].Type, c.args[1].Type
	t := scalarOf(column.Bool)
	switch {
	case value.Rank() > 0:
		return Bound{}, c.needs(1, "one value to look for", "ANY(x IN (a, b)) looks for several")
	case c.hasBareNull():
		return alwaysNull(t), nil
	case x.Rank() == 0 && x.DType == column.JSON:
		if !comparableTypes(x, value) {
			return Bound{}, c.incomparable()
		}
		return Bound{Type: t, Eval: jsonContains}, nil
	case x.Rank() == 0 && x.DType.IsString():
		return bindSubstring(c)
	}
	test, err := c.elementTest()
	if err != nil || x.Rank() == 0 {
		return test, err
	}
	return Bound{Type: t, prepare: test.prepare, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		found, err := test.Eval(args, n)
		if err != nil {
			return nil, err
		}
		return foldRows(found, infallible(anyTrue))
	}}, nil
}

// elementTest compares each element of the first argument with the second, which for labels may be a pattern.
func (c *call) elementTest() (Bound, error) {
	x := c.args[0].Type
	name, constant := constantText(c.args[1])
	if isNamed(x) && c.dtype(1) == column.Text && !constant {
		if err := c.texts(0); err != nil {
			return Bound{}, err
		}
		known := setOf(x.Classes)
		b, _, err := matcher(c, func(name, _ string) (*pattern, error) { return classPattern(name, known[name]) })
		return b, err
	}
	if isNamed(x) && c.dtype(1) == column.Text {
		p, err := classPattern(name, slices.Contains(x.Classes, name))
		if err != nil {
			return Bound{}, err
		}
		var ids []int64
		for id, class := range x.Classes {
			if class != "" && p.matches(class) {
				ids = append(ids, int64(id))
			}
		}
		switch len(ids) {
		case 0:
			return Bound{}, unknownClass(1, name, x.Classes)
		case 1:
			c.replace(1, scalarOf(column.Int64), column.Of(column.Int64, ids))
		default:
			return c.memberOf(column.Of(column.Int64, ids))
		}
	}
	if err := c.align(equal); err != nil {
		return Bound{}, err
	}
	return c.elementwise(column.Bool, nullsWin, equal.flat)
}

// classPattern reads wildcards, unless the text is a class's very name.
func classPattern(name string, exists bool) (*pattern, error) {
	if exists {
		return &pattern{pieces: []piece{{name}}}, nil
	}
	return globSyntax().compile(name)
}

func bindSubstring(c *call) (Bound, error) {
	if c.dtype(1) != column.Bytes {
		if err := c.texts(1); err != nil {
			return Bound{}, err
		}
	}
	b := Bound{Type: scalarOf(column.Bool), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		out, x, part := newResult(column.Bool, n, args...), args[0], args[1]
		for i, mx, mp := 0, mask(x), mask(part); i < n; i++ {
			out.Data[i] = bit(strings.Contains(x.Strs[i&mx], part.Strs[i&mp]))
		}
		return out, nil
	}}
	if c.dtype(0) == column.Text {
		b.Substring, _ = constantText(c.args[1])
	}
	return b, nil
}

func jsonContains(args []*column.Vector, n int) (*column.Vector, error) {
	out := newResult(column.Bool, n, args...)
	return fill(out, func(i int) error {
		x, value := gjson.Parse(args[0].Strs[i&mask(args[0])]), heldAt(args[1], i&mask(args[1]))
		found, known := false, true
		switch {
		case x.IsArray():
			x.ForEach(func(_, element gjson.Result) bool {
				found, _ = heldIn(element).test(equal, value)
				return !found
			})
		case x.Type == gjson.String && value.kind == heldText:
			found = strings.Contains(x.Str, value.text)
		default:
			found, known = heldIn(x).test(equal, value)
		}
		if out.Data[i] = bit(found); !known {
			out.Nulls.Set(i)
		}
		return nil
	})
}

// mismatchedRows returns the rows in which a and b are both there, and differ in shape.
// A scalar counts as having any shape of one element.
func mismatchedRows(a, b *column.Vector, n int) column.Bits {
	var rows column.Bits
	for row := range n {
		x, y := shapeAt(a, row), shapeAt(b, row)
		single := min(len(x), len(y)) == 0 && column.Volume(x) == column.Volume(y)
		if !single && !slices.Equal(x, y) && !isNull(a, row) && !isNull(b, row) {
			rows.Set(row)
		}
	}
	return rows
}

func bindEquals(c *call) (Bound, error) {
	return Bound{Type: scalarOf(column.Bool), Eval: equalSamples}, c.align(equal)
}

func equalSamples(args []*column.Vector, n int) (*column.Vector, error) {
	apart := mismatchedRows(args[0], args[1], n)
	a, err := without(args[0], n, apart)
	if err != nil {
		return nil, err
	}
	elems, err := lift("EQUALS", column.Bool, nullsWin, equal.flat)([]*column.Vector{a, args[1]}, n)
	if err != nil {
		return nil, err
	}
	out := quantify(runsOf(elems), 0, 1)
	out.Nulls = column.Union(out.Nulls, nullsOf(n, args...))
	for row := range apart.All {
		out.Data[row] = 0
	}
	return out, nil
}

func bindKeys(c *call) (Bound, error) {
	t := column.Type{DType: column.Text, Shape: varying(1)}
	if c.hasBareNull() {
		return alwaysNull(t), nil
	}
	if x := c.args[0].Type; x.DType != column.JSON || x.Rank() > 0 {
		return Bound{}, c.needs(0, "one JSON value", "")
	}
	return Bound{Type: t, Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		var keys []string
		count := make([]int, 1)
		rows, err := layOut(t, n, false, func(row int) ([]int, bool, error) {
			object, before := gjson.Parse(args[0].Strs[row]), len(keys)
			if args[0].Nulls.Get(row) || !object.IsObject() {
				return nil, true, nil
			}
			object.ForEach(func(key, _ gjson.Result) bool {
				keys = append(keys, key.Str)
				return true
			})
			count[0] = len(keys) - before
			return count, false, nil
		})
		if err != nil {
			return nil, err
		}
		return withElements(rows, column.OfStrings(column.Text, keys)), nil
	}}, nil
}
