package aggregate

import (
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
)

type best[T any] struct {
	value T
	seen  bool
}

// extreme is MIN or MAX of fixed-width values. NaN is the greatest of scalars, as in SQL; in tensors it wins either way, as in NumPy.
type extreme struct {
	cells[best[uint64]]
	dtype        column.DType
	max, nanWins bool
	keys         []uint64
}

func (e *extreme) offer(c *best[uint64], key uint64) {
	switch {
	case !c.seen:
		*c = best[uint64]{key, true}
	case e.max || e.nanWins && e.dtype.IsFloat() && max(c.value, key) == column.NaNKey:
		c.value = max(c.value, key)
	default:
		c.value = min(c.value, key)
	}
}

func (e *extreme) Add(groups []int32, v *column.Vector) error {
	groups, v = present(groups, v)
	e.keys = slices.Grow(e.keys[:0], v.Len)[:v.Len]
	v.Keys(e.keys)
	for i, key := range e.keys {
		e.offer(&e.at[groups[i]], key)
	}
	return nil
}

func (e *extreme) Merge(groups []int32, other State) error {
	for i, c := range other.(*extreme).at {
		if c.seen {
			e.offer(&e.at[groups[i]], c.value)
		}
	}
	return nil
}

func (e *extreme) Result() (*column.Vector, error) {
	out := column.New(e.dtype, len(e.at))
	for i, c := range e.at {
		switch {
		case !c.seen:
			out.Nulls.Set(i)
		case e.dtype.IsFloat():
			out.SetFloat(i, column.KeyFloat(c.value))
		default:
			out.SetInt(i, int64(c.value^e.dtype.KeyBias()))
		}
	}
	return out, nil
}

// textExtreme is MIN or MAX of strings, by their bytes.
type textExtreme struct {
	cells[best[string]]
	dtype column.DType
	max   bool
}

func (e *textExtreme) offer(c *best[string], s string) {
	if !c.seen || s != c.value && s > c.value == e.max {
		*c = best[string]{strings.Clone(s), true} // so as not to keep the rest of its page
	}
}

func (e *textExtreme) Add(groups []int32, v *column.Vector) error {
	groups, v = present(groups, v)
	for i, s := range v.Strs {
		e.offer(&e.at[groups[i]], s)
	}
	return nil
}

func (e *textExtreme) Merge(groups []int32, other State) error {
	for i, c := range other.(*textExtreme).at {
		if c.seen {
			e.offer(&e.at[groups[i]], c.value)
		}
	}
	return nil
}

func (e *textExtreme) Result() (*column.Vector, error) {
	out := column.New(e.dtype, len(e.at))
	for i, c := range e.at {
		if out.Strs[i] = c.value; !c.seen {
			out.Nulls.Set(i)
		}
	}
	return out, nil
}
