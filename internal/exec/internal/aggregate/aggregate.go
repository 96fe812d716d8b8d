// Package aggregate folds the values of groups of rows as they stream by.
package aggregate

import (
	"slices"
	"unsafe"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/plan"
)

// State holds one aggregate for each of a growing number of groups.
type State interface {
	// Grow makes room for n groups.
	Grow(n int)
	// Add folds row i of v into groups[i].
	Add(groups []int32, v *column.Vector) error
	// Merge folds each group i of a state for the same aggregate into groups[i]. The other's rows count as later.
	Merge(groups []int32, other State) error
	// Result returns a row for each group.
	Result() (*column.Vector, error)
	MemSize() int64
}

// New returns an empty state for any fold but plan.First and plan.Stack.
func New(a *plan.Aggregate) State {
	if a.Fold == plan.CountRows || a.Fold == plan.CountOf {
		return &count{}
	}
	t := a.Arg.Type()
	var s State
	switch {
	case (a.Fold == plan.Min || a.Fold == plan.Max) && t.DType.IsString():
		s = &textExtreme{dtype: t.DType, max: a.Fold == plan.Max}
	case a.Fold == plan.Min || a.Fold == plan.Max:
		s = &extreme{dtype: t.DType, max: a.Fold == plan.Max, nanWins: t.Rank() > 0}
	case a.Fold == plan.Std:
		s = &deviation{}
	case t.DType.IsFloat():
		s = &floatFold{fold: a.Fold}
	case a.Fold == plan.Prod:
		s = &intProduct{dtype: a.DType}
	default:
		s = &intSum{dtype: a.DType}
	}
	switch {
	case a.Elementwise:
		return &elementwise{slots: s, rank: t.Rank()}
	case t.Rank() > 0:
		return &allElements{State: s}
	}
	return s
}

// cells is embedded by states that keep one T for each group.
type cells[T any] struct{ at []T }

func (c *cells[T]) Grow(n int) {
	if had := len(c.at); n > had {
		c.at = slices.Grow(c.at, n-had)[:n]
	}
}

func (c *cells[T]) MemSize() int64 {
	var cell T
	return int64(cap(c.at)) * int64(unsafe.Sizeof(cell))
}

// count counts the rows that are not NULL, or all rows if given no vector.
type count struct{ cells[int64] }

func (c *count) Add(groups []int32, v *column.Vector) error {
	counts := c.at
	for _, g := range groups {
		counts[g]++
	}
	if v != nil {
		for i := range v.Nulls.All {
			counts[groups[i]]--
		}
	}
	return nil
}

func (c *count) Merge(groups []int32, other State) error {
	for i, n := range other.(*count).at {
		c.at[groups[i]] += n
	}
	return nil
}

func (c *count) Result() (*column.Vector, error) { return column.Of(column.Int64, c.at), nil }

// present drops the NULLs of scalars, and their groups.
func present(groups []int32, v *column.Vector) ([]int32, *column.Vector) {
	if !v.Nulls.Any() {
		return groups, v
	}
	rows, kept := make([]int, 0, v.Len), make([]int32, 0, v.Len)
	for i, g := range groups {
		if !v.Nulls.Get(i) {
			rows, kept = append(rows, i), append(kept, g)
		}
	}
	return kept, v.Take(rows)
}
