// Package plan is the tree of operators that the planner builds and the executor runs.
package plan

import (
	"fmt"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/view"
)

// Node is an operator. Its expressions are over the columns of its input.
type Node interface {
	Fields() []column.Field
	// Inputs and Exprs return the places that hold them, so that a rule can put others there.
	Inputs() []*Node
	Exprs() []*expr.Expr
	// Describe is the operator's line in EXPLAIN, and perhaps lines of detail.
	Describe() []string
	node()
}

// NoLimit is a count that is not limited.
const NoLimit = -1

// Unary is embedded by operators that have one input and, unless they say otherwise, its columns.
type Unary struct{ Input Node }

// Fields implements [Node].
func (u *Unary) Fields() []column.Field { return u.Input.Fields() }

// Inputs implements [Node].
func (u *Unary) Inputs() []*Node { return []*Node{&u.Input} }

// Exprs implements [Node].
func (*Unary) Exprs() []*expr.Expr { return nil }
func (*Unary) node()               {}

// Scan is the rows of a dataset or of an earlier result.
type Scan struct {
	Name string
	View *view.View
}

// Fields implements [Node].
func (s *Scan) Fields() []column.Field { return s.View.Fields }

// Inputs implements [Node].
func (*Scan) Inputs() []*Node { return nil }

// Exprs implements [Node].
func (*Scan) Exprs() []*expr.Expr { return nil }
func (*Scan) node()               {}

// Describe implements [Node].
func (s *Scan) Describe() []string {
	return []string{fmt.Sprintf("Scan %s (%d rows)", s.Name, s.View.Len())}
}

// Named is a WITH binding. It may be the input of several operators, so rules do not look into it, and it runs once.
type Named struct {
	Unary
	Name string
}

// Describe implements [Node].
func (n *Named) Describe() []string { return []string{"With " + n.Name} }

// Number makes its input's rows the ones that ROW_NUMBER, RANDOM, DATA and EXPAND BY count.
type Number struct{ Unary }

// Describe implements [Node].
func (*Number) Describe() []string { return []string{"Number rows"} }

// Project defines the columns of the result, which are computed when read.
type Project struct {
	Unary
	Names  []string
	Values []expr.Expr
}

// Fields implements [Node].
func (p *Project) Fields() []column.Field {
	fields := make([]column.Field, len(p.Names))
	for i, name := range p.Names {
		fields[i] = column.Field{Name: name, Type: p.Values[i].Type()}
	}
	return fields
}

// Exprs implements [Node].
func (p *Project) Exprs() []*expr.Expr { return places(p.Values) }

// Describe implements [Node].
func (p *Project) Describe() []string { return []string{"Project " + list(p.Values)} }

func places(exprs []expr.Expr) []*expr.Expr {
	out := make([]*expr.Expr, len(exprs))
	for i := range exprs {
		out[i] = &exprs[i]
	}
	return out
}

func list[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}
