package function

import (
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/suggest"
)

func labelFunctions() []builtin {
	return []builtin{{
		name: "CLASS_NAME", min: 1, max: 1, bind: bindClassName,
		signature: "CLASS_NAME(label)",
		doc:       "The name of each class, or NULL for an id that has none.",
		example:   "CLASS_NAME(RELABEL('dog', ['cat', 'dog']))", result: `"dog"`,
	}, {
		name: "RELABEL", min: 2, max: 2, bind: bindRelabel,
		signature: "RELABEL(label, classes)",
		doc: "A label that numbers the listed classes 0 to K-1, and is NULL for the rest. " +
			"The list is constant and holds names or ids. Text can be made a label in the same way.",
		example: "RELABEL(['dog', 'fox', 'cat'], ['cat', 'dog']) + 0", result: "[1,null,0]",
	}}
}

func isNamed(t column.Type) bool {
	return t.Kind == column.Label && len(t.Classes) > 0 && t.DType.IsInteger()
}

// indexClasses gives the ids of each name. Storage refuses a name twice, but a registered function's result may have one.
// An empty name marks an id that is not in use.
func indexClasses(classes []string) map[string][]int64 {
	index := make(map[string][]int64, len(classes))
	for id, name := range classes {
		if name != "" {
			index[name] = append(index[name], int64(id))
		}
	}
	return index
}

// EqualByName reports whether a and b are labels whose ids cannot tell if their names are equal.
func EqualByName(a, b column.Type) bool {
	return isNamed(a) && isNamed(b) && (!slices.Equal(a.Classes, b.Classes) || hasNamesakes(a.Classes))
}

func hasNamesakes(classes []string) bool {
	for _, ids := range indexClasses(classes) {
		if len(ids) > 1 {
			return true
		}
	}
	return false
}

// NamesAsClasses looks at two arguments. If one is a label and the other a constant that names classes of it, that becomes a label too.
// [Unify] would make text of both, which is slower and can no longer be used as ids.
func NamesAsClasses(pair []Arg) {
	for i, names := range pair {
		label := pair[1-i].Type
		if names.Const == nil || names.Type.DType != column.Text || !isNamed(label) {
			continue
		}
		t := elementType(label, names.Type.Shape)
		if ids, err := Convert(names.Const, names.Type, t); err == nil {
			pair[i].Type, pair[i].Const = t, ids
		}
	}
}

func unknownClass(arg int, name string, classes []string) error {
	return &ArgError{arg, "no class named " + quote(name), suggest.Near(name, classes)}
}

// mergeClasses keeps the ids of a, and adds the names that only b has.
func mergeClasses(a, b []string) []string {
	if slices.Equal(a, b) {
		return a
	}
	merged, seen := slices.Clone(a), setOf(a)
	for _, name := range b {
		if name != "" && !seen[name] {
			merged, seen[name] = append(merged, name), true
		}
	}
	return merged
}

func classNames(classes []string) converter {
	return func(v *column.Vector) (*column.Vector, error) {
		out := newResult(column.Text, v.Len, v)
		for i, id := range values[uint64](v) {
			if id < uint64(len(classes)) && classes[id] != "" {
				out.Strs[i] = classes[id]
			} else {
				out.Nulls.Set(i)
			}
		}
		return out, nil
	}
}

func classIDs(classes []string) converter {
	index := indexClasses(classes)
	return func(v *column.Vector) (*column.Vector, error) {
		out := newResult(column.Int64, v.Len, v)
		return fill(out, func(i int) error {
			ids := index[v.Strs[i]]
			if len(ids) == 0 {
				return unknownClass(0, v.Strs[i], classes)
			}
			column.As[int64](out.Data)[i] = ids[0]
			return nil
		})
	}
}

// renumber matches ids by name. One that has no name stays only if the new list starts with the old, and leaves it free.
func renumber(from, to []string) converter {
	extends := len(to) >= len(from) && slices.Equal(from, to[:len(from)])
	table := make([]int64, len(from))
	if !extends {
		index := indexClasses(to)
		for id, name := range from {
			if table[id] = -1; len(index[name]) > 0 {
				table[id] = index[name][0]
			}
		}
	}
	return func(v *column.Vector) (*column.Vector, error) {
		out := newResult(column.Int64, v.Len, v)
		ids, renumbered := values[int64](v), column.As[int64](out.Data)
		return fill(out, func(i int) error {
			id := ids[i]
			known := uint64(id) < uint64(len(from))
			switch {
			case id < 0 || extends && (known || id >= int64(len(to))):
				renumbered[i] = id
			case known && table[id] >= 0:
				renumbered[i] = table[id]
			case known && from[id] != "":
				return unknownClass(0, from[id], to)
			default:
				return fmt.Errorf("class %d has no name to match it by", id)
			}
			return nil
		})
	}
}

func bindClassName(c *call) (Bound, error) {
	if t := c.args[0].Type; !isNamed(t) && t.DType != column.Null {
		return Bound{}, c.needs(0, "a label with class names", "")
	}
	if err := c.texts(0); err != nil {
		return Bound{}, err
	}
	return Bound{Type: c.args[0].Type, Eval: first}, nil
}

func first(args []*column.Vector, _ int) (*column.Vector, error) { return args[0], nil }

func bindRelabel(c *call) (Bound, error) {
	x, list := c.args[0].Type, c.args[1]
	t := column.Type{DType: column.Int64, Shape: x.Shape, Kind: column.Label}
	if isBareNull(list.Type) {
		return alwaysNull(t), nil
	}
	if list.Const == nil || list.Type.Rank() != 1 || list.Type.DType != column.Text && !list.Type.DType.IsInteger() || holedRows(1, list.Const).Any() {
		return Bound{}, c.needs(1, "a constant list of class names or ids, none NULL", "write RELABEL(label, ['cat', 'dog'])")
	}
	kept := list.Const.Elems
	if kept.DType == column.Text {
		t.Classes = kept.Strs
		if isNamed(x) {
			known := setOf(x.Classes)
			if at := slices.IndexFunc(kept.Strs, func(name string) bool { return !known[name] }); at >= 0 {
				return Bound{}, unknownClass(1, kept.Strs[at], x.Classes)
			}
		}
		if err := c.texts(0); err != nil {
			return Bound{}, err
		}
		return relabel(t, kept, func(v *column.Vector) []string { return v.Strs })
	}
	if err := c.integers(0); err != nil {
		return Bound{}, err
	}
	if isNamed(x) {
		if !areIDs(kept, len(x.Classes)) {
			return Bound{}, &ArgError{Index: 1, Message: fmt.Sprintf("the ids of this label run from 0 to %d", len(x.Classes)-1)}
		}
		t.Classes = mapped(values[int64](kept), func(id int64) string { return x.Classes[id] })
	}
	return relabel(t, kept, func(v *column.Vector) []whole {
		ids := make([]whole, v.Len)
		for i := range ids {
			ids[i] = wholeAt(v, i)
		}
		return ids
	})
}

func relabel[K comparable](t column.Type, kept *column.Vector, keys func(*column.Vector) []K) (Bound, error) {
	places := map[K]int64{}
	for place, key := range keys(kept) {
		if before, twice := places[key]; twice {
			return Bound{}, &ArgError{Index: 1, Message: fmt.Sprintf("items %d and %d of the list are the same class", before, place)}
		}
		places[key] = int64(place)
	}
	convert := converter(func(v *column.Vector) (*column.Vector, error) {
		out := newResult(column.Int64, v.Len, v)
		for i, key := range keys(v) {
			place, ok := places[key]
			if column.As[int64](out.Data)[i] = place; !ok {
				out.Nulls.Set(i)
			}
		}
		return out, nil
	})
	return Bound{Type: t, Eval: func(args []*column.Vector, _ int) (*column.Vector, error) {
		return convert.rows(args[0], t.DType)
	}}, nil
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}
