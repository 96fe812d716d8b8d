package function

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/tensorql/tensorql/internal/column"
)

type heldKind uint8

const (
	heldNothing heldKind = iota
	heldBool
	heldNumber
	heldText
	heldNested // an array or object
)

// held is the value that a piece of JSON acts as, or an ordinary scalar that meets one.
type held struct {
	kind   heldKind
	number exact
	text   string
}

func heldAt(v *column.Vector, i int) held {
	switch {
	case v.Nulls.Get(i):
		return held{}
	case v.DType == column.JSON:
		return heldIn(gjson.Parse(v.Strs[i]))
	case v.DType.IsString():
		return held{kind: heldText, text: v.Strs[i]}
	case v.DType == column.Bool:
		return held{kind: heldBool, number: exactAt(v, i)}
	}
	return held{kind: heldNumber, number: exactAt(v, i)}
}

func heldIn(value gjson.Result) held {
	switch value.Type {
	case gjson.False, gjson.True:
		return held{kind: heldBool, number: exact{near: float64(bit(value.Type == gjson.True))}}
	case gjson.Number:
		if w, ok := parseWhole(value.Raw); ok {
			return held{kind: heldNumber, number: w.exact()}
		}
		return held{kind: heldNumber, number: exact{near: value.Num}}
	case gjson.String:
		return held{kind: heldText, text: value.Str}
	case gjson.JSON:
		return held{kind: heldNested, text: value.Raw}
	}
	return held{}
}

// canonical removes the spaces from an array or object, and sorts its keys.
func (h held) canonical() held {
	if h.kind != heldNested {
		return h
	}
	decoder := json.NewDecoder(strings.NewReader(h.text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) == nil {
		h.text = encodeJSON(value)
	}
	return h
}

// encodeJSON takes a string, or what decoding gave, so it cannot fail.
func encodeJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}

// test compares two values. The answer is not known if they are of different kinds.
func (h held) test(op comparator, other held) (yes, known bool) {
	switch {
	case h.kind != other.kind || h.kind == heldNothing || h.kind == heldNested && op.orders():
		return false, false
	case h.kind >= heldText:
		return op&outcome(h.canonical().text, other.canonical().text) != 0, true
	}
	return op&h.number.against(other.number) != 0, true
}

func compareHeld(op comparator, a, b, out *column.Vector) {
	for i := range out.Len {
		yes, known := heldAt(a, i&mask(a)).test(op, heldAt(b, i&mask(b)))
		if out.Data[i] = bit(yes); !known {
			out.Nulls.Set(i)
		}
	}
}

// heldAs reads JSON as float64, text or bool. A value of another kind gives NULL.
func heldAs(d column.DType) converter {
	return func(v *column.Vector) (*column.Vector, error) {
		out := column.New(d, v.Len)
		for i := range v.Len {
			switch value := heldAt(v, i); {
			case d == column.Float64 && value.kind == heldNumber:
				column.As[float64](out.Data)[i] = value.number.near
			case d == column.Text && value.kind == heldText:
				out.Strs[i] = value.text
			case d == column.Bool && value.kind == heldBool:
				out.Data[i] = uint8(value.number.near)
			default:
				out.Nulls.Set(i)
			}
		}
		return out, nil
	}
}

// jsonToText gives the characters of a string, and the JSON text of any other value.
func jsonToText(v *column.Vector) (*column.Vector, error) {
	out := newResult(column.Text, v.Len, v)
	return fill(out, func(i int) error {
		switch value := gjson.Parse(v.Strs[i]); value.Type {
		case gjson.Null:
			out.Nulls.Set(i)
		case gjson.String:
			out.Strs[i] = value.Str
		default:
			out.Strs[i] = strings.TrimSpace(value.Raw)
		}
		return nil
	})
}

// descend follows keys and indexes into JSON. What is missing, or is JSON's null, gives NULL.
func descend(args []*column.Vector, n int) (*column.Vector, error) {
	out := newResult(column.JSON, n, args...)
	return fill(out, func(i int) error {
		value := gjson.Parse(args[0].Strs[i&mask(args[0])])
		for _, step := range args[1:] {
			if step.DType == column.Text {
				value = member(value, step.Strs[i&mask(step)])
			} else {
				value = item(value, positionAt(step, i))
			}
		}
		if out.Strs[i] = value.Raw; value.Type == gjson.Null {
			out.Nulls.Set(i)
		}
		return nil
	})
}

// member walks the object, because gjson's Get would read the key as a path.
func member(object gjson.Result, name string) (found gjson.Result) {
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			if key.Str == name {
				found = value
			}
			return key.Str != name
		})
	}
	return found
}

func item(array gjson.Result, index int) (found gjson.Result) {
	if !array.IsArray() {
		return found
	}
	if index < 0 {
		index += itemCount(array)
	}
	array.ForEach(func(_, value gjson.Result) bool {
		if index == 0 {
			found = value
		}
		index--
		return index >= 0
	})
	return found
}

func itemCount(array gjson.Result) (n int) {
	array.ForEach(func(_, _ gjson.Result) bool {
		n++
		return true
	})
	return n
}

// HeldAs returns the kernel that reads JSON as float64, text or bool, with NULL for a value of another kind.
func HeldAs(d column.DType) Bound {
	return Bound{Type: scalarOf(d), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		return heldAs(d).rows(args[0].Repeat(n), d)
	}}
}

// CanonicalJSON returns text that is the same for two pieces of JSON exactly when they hold equal values.
func CanonicalJSON(text string) string {
	switch value := heldIn(gjson.Parse(text)).canonical(); value.kind {
	case heldNested:
		return value.text
	case heldText:
		return `"` + value.text
	case heldNumber:
		if value.number.near == 0 {
			return "0"
		}
		return fmt.Sprint(value.number)
	}
	return strings.TrimSpace(text)
}
