package function

import (
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
)

// denseRange is the widest range of keys for which a set is a bitmap.
const denseRange = 1 << 20

// finder sets out to true for the scalars of x that are in a set.
type finder func(x, out *column.Vector)

func bindIn(c *call) (Bound, error) {
	if c.args[1].Const == nil || c.args[1].Type.Rank() != 1 && !isBareNull(c.args[1].Type) {
		return Bound{}, &ArgError{1, "IN needs a constant list of scalars, not " + c.args[1].Type.String(), "CONTAINS(list, x) searches a list that varies by row"}
	}
	if err := c.alignSet(); err != nil {
		return Bound{}, err
	}
	return c.memberOf(c.args[1].Const)
}

// memberOf binds the test of each element of the first argument against a set of comparable values.
func (c *call) memberOf(list *column.Vector) (Bound, error) {
	set := list.Flat()
	open := list.Nulls.Any() || set.Nulls.Any() // a value that is not found might have been the NULL
	empty := set.Len == 0 && !open
	find, prepare := newFinder(c.dtype(0), runs{flat: set, n: 1, width: set.Len}.withoutNulls().flat)
	flat := lift(c.name, column.Bool, nullsWin, func(args []*column.Vector, n int) (*column.Vector, error) {
		if empty {
			return column.New(column.Bool, n), nil
		}
		x := args[0].Repeat(n)
		out := newResult(column.Bool, n, x)
		find(x, out)
		for i := 0; open && i < n; i++ {
			if out.Data[i] == 0 {
				out.Nulls.Set(i)
			}
		}
		return out, nil
	})
	return Bound{
		Type: column.Type{DType: column.Bool, Shape: c.args[0].Type.Shape},
		Eval: func(args []*column.Vector, n int) (*column.Vector, error) { return flat(args[:1], n) },

		prepare: prepare,
	}, nil
}

// alignSet is [call.align] for a set, which may grow or shrink: a name may stand for several ids, and an instant for no tick.
func (c *call) alignSet() error {
	x, list := c.args[0].Type, c.args[1]
	switch d := list.Type.DType; {
	case list.Const.Nulls.Any():
	case isNamed(x) && (d == column.Text || isNamed(list.Type)):
		if err := c.texts(1); err != nil {
			return err
		}
		return c.setOfIDs(x.Classes, d == column.Text)
	case x.DType == column.Timestamp && (d == column.Text || d == column.Timestamp):
		return c.setOfTicks(x)
	}
	return c.align(equal)
}

func (c *call) setOfIDs(classes []string, mustExist bool) error {
	names, index := c.args[1].Const.Flat(), indexClasses(classes)
	var ids []int64
	for k, name := range names.Strs {
		if names.Nulls.Get(k) {
			continue
		}
		if mustExist && len(index[name]) == 0 {
			return unknownClass(1, name, classes)
		}
		ids = append(ids, index[name]...)
	}
	c.replaceSet(scalarOf(column.Int64), ids)
	return nil
}

func (c *call) setOfTicks(t column.Type) error {
	given := c.args[1].Const.Flat()
	read, err := instantReader(c.args[1].Type, t)
	if err != nil {
		return &ArgError{Index: 1, Message: err.Error()}
	}
	var set []int64
	for k := range given.Len {
		if given.Nulls.Get(k) {
			continue
		}
		instant, err := read(given, k)
		if err != nil {
			return &ArgError{Index: 1, Message: err.Error()}
		}
		if ticks, onTick, ok := ticksOf(instant, unitOf(t)); ok && onTick {
			set = append(set, ticks)
		}
	}
	c.replaceSet(t, set)
	return nil
}

// replaceSet keeps a NULL if the old set had one.
func (c *call) replaceSet(t column.Type, members []int64) {
	set := column.Of(t.DType, members)
	if c.args[1].Const.Flat().Nulls.Any() {
		set.AppendNull()
	}
	c.replace(1, elementType(t, []int{set.Len}), column.Tensors(1, column.Uniform(set.Len), set))
}

func newFinder(d column.DType, set *column.Vector) (finder, preparation) {
	switch {
	case d == column.JSON || set.DType == column.JSON:
		return findHeld(set), nil
	case d.IsString():
		return findStrings(set.Strs)
	}
	return findNumbers(d, set)
}

func findStrings(members []string) (finder, preparation) {
	set, prepare := newHashSet(members)
	return func(x, out *column.Vector) {
		for i, s := range x.Strs {
			out.Data[i] = bit(set.has(s))
		}
	}, prepare
}

func findNumbers(d column.DType, set *column.Vector) (_ finder, prepare preparation) {
	// Members that d cannot hold match nothing, and neither does NaN.
	held := recastTo(set, d)
	all := make([]uint64, set.Len)
	held.Keys(all)
	keys := all[:0]
	for i, key := range all {
		if exactAt(held, i) == exactAt(set, i) {
			keys = append(keys, key)
		}
	}
	low, high := uint64(0), uint64(0)
	if len(keys) > 0 {
		low, high = slices.Min(keys), slices.Max(keys)
	}
	var dense column.Bits
	var sparse *hashSet[uint64]
	if high-low < denseRange {
		for _, key := range keys {
			dense.Set(int(key - low))
		}
	} else {
		sparse, prepare = newHashSet(keys)
	}
	return func(x, out *column.Vector) {
		keys := make([]uint64, x.Len)
		x.Keys(keys)
		for i, key := range keys {
			if sparse == nil {
				out.Data[i] = bit(dense.Get(int(min(key-low, math.MaxInt32))))
			} else {
				out.Data[i] = bit(sparse.has(key))
			}
		}
	}, prepare
}

func findHeld(members *column.Vector) finder {
	set, kinds := map[held]bool{}, map[heldKind]bool{}
	for i := range members.Len {
		value := heldAt(members, i).canonical()
		set[value], kinds[value.kind] = true, true
	}
	return func(x, out *column.Vector) {
		for i := range x.Len {
			switch value := heldAt(x, i).canonical(); {
			case value.kind != heldNothing && set[value]:
				out.Data[i] = 1
			case value.kind == heldNothing || len(kinds) > 1 || !kinds[value.kind]:
				out.Nulls.Set(i)
			}
		}
	}
}
