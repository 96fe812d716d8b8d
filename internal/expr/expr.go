// Package expr holds expressions whose names and types are settled, and evaluates them over batches of rows.
package expr

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/lang"
)

// Expr computes one value for each row of a [Table]. It never changes once made.
type Expr interface {
	Type() column.Type
	// String is the expression as the query had it.
	String() string

	children() []Expr
	with(children []Expr) Expr
	// eval returns a row for each of the batch's, or a single row for all of them.
	eval(b *Batch, detail column.Detail) (*column.Vector, error)
}

// Info is what every expression knows of itself.
type Info struct {
	Result column.Type
	Syntax lang.Node
}

// Type is the type of the expression's values.
func (i Info) Type() column.Type { return i.Result }

func (i Info) String() string { return lang.Format(i.Syntax) }

// Walk visits e and, wherever visit returns true, what lies below. Each [Shared] is visited once.
func Walk(e Expr, visit func(Expr) bool) {
	seen := map[*Shared]bool{}
	var walk func(Expr)
	walk = func(e Expr) {
		if s, ok := e.(*Shared); ok {
			if seen[s] {
				return
			}
			seen[s] = true
		}
		if visit(e) {
			for _, child := range e.children() {
				walk(child)
			}
		}
	}
	walk(e)
}

// Rewrite rebuilds e from the leaves up, putting f(x) in the place of each x. It does not look into what f returns.
func Rewrite(e Expr, f func(Expr) Expr) Expr {
	done := map[*Shared]Expr{}
	var rewrite func(Expr) Expr
	rewrite = func(e Expr) Expr {
		s, shared := e.(*Shared)
		if result, ok := done[s]; ok {
			return result
		}
		old := e.children()
		children := make([]Expr, len(old))
		for i, child := range old {
			children[i] = rewrite(child)
		}
		if !slices.Equal(old, children) {
			e = e.with(children)
		}
		e = f(e)
		if shared {
			done[s] = e
		}
		return e
	}
	return rewrite(e)
}

// Substitute turns e, which is over a table whose columns are the given expressions, into one over their source.
func Substitute(e Expr, columns []Expr) Expr {
	return Rewrite(e, func(e Expr) Expr {
		if c, ok := e.(*Column); ok && c.Index >= 0 {
			return columns[c.Index]
		}
		return e
	})
}

// Shift moves the columns that e uses along by some places, as when a table becomes the right side of a join.
func Shift(e Expr, by int) Expr {
	return Rewrite(e, func(e Expr) Expr {
		if c, ok := e.(*Column); ok {
			return NewColumn(c.Index+by, c.Field)
		}
		return e
	})
}

// Columns returns the distinct columns that the expressions use. With values set, it leaves out those of which they need only shapes.
func Columns(values bool, exprs ...Expr) []*Column {
	var found []*Column
	seen := map[any]bool{} // column indexes, and what the expressions share
	for _, e := range exprs {
		Walk(e, func(e Expr) bool {
			switch e := e.(type) {
			case *Column:
				if !seen[e.Index] {
					found, seen[e.Index] = append(found, e), true
				}
			case *Shared:
				first := !seen[e]
				seen[e] = true
				return first
			case *Call:
				return !values || !e.readsOnlyShapes()
			}
			return true
		})
	}
	return found
}

// Has reports whether some part of e is a T.
func Has[T Expr](e Expr) (found bool) {
	Walk(e, func(e Expr) bool {
		_, is := e.(T)
		found = found || is
		return !found
	})
	return found
}

// UsesRowOrder reports whether e depends on where a row stands in its table.
func UsesRowOrder(e Expr) bool { return Has[*RowNumber](e) || Has[*Random](e) || Has[*Lookup](e) }

func (i Info) syntax() lang.Node { return i.Syntax }

func syntaxOf(e Expr) lang.Node {
	switch e := e.(type) {
	case *Column:
		return &lang.Name{Name: e.Name}
	case interface{ syntax() lang.Node }:
		return e.syntax()
	}
	return syntaxOf(e.children()[0])
}
