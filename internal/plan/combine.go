package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
)

// Binary is embedded by operators that have two inputs.
type Binary struct{ Left, Right Node }

// Inputs implements [Node].
func (b *Binary) Inputs() []*Node { return []*Node{&b.Left, &b.Right} }
func (*Binary) node()             {}

// Join pairs rows, in the order of the left side and then of the right. Its columns are the left's and then the right's.
type Join struct {
	Binary
	KeepLeft, KeepRight bool // rows of that side that have no partner stay, beside NULLs

	LeftKeys, RightKeys []expr.Expr // must be equal; each is over its own side
	Hashed              []*Check    // what each pair of keys was written as
	On                  And         // over both sides
}

// Fields implements [Node].
func (j *Join) Fields() []column.Field { return slices.Concat(j.Left.Fields(), j.Right.Fields()) }

// Exprs implements [Node].
func (j *Join) Exprs() []*expr.Expr {
	return slices.Concat(places(j.LeftKeys), places(j.RightKeys), conditions(j.On))
}

// Describe implements [Node].
func (j *Join) Describe() []string {
	kind := "Inner"
	switch {
	case j.KeepLeft && j.KeepRight:
		kind = "Full"
	case j.KeepLeft:
		kind = "Left"
	case j.KeepRight:
		kind = "Right"
	case j.LeftKeys == nil && j.On == nil:
		kind = "Cross"
	}
	lines := []string{kind + " join"}
	for _, equality := range j.Hashed {
		lines = append(lines, fmt.Sprintf("%.200s  [hashed]", equality))
	}
	return append(lines, j.On.describe("")...)
}

// SetOp is UNION, INTERSECT or EXCEPT.
type SetOp struct {
	Binary
	Op  string
	All bool
	// Stars means that both sides select *. Only then can rows go by identity: a list of columns asks for their values.
	Stars bool

	Result     []column.Field // to which the columns of both sides convert
	RightOrder []int          // the right side's column for each of the left's
}

// Fields implements [Node].
func (s *SetOp) Fields() []column.Field { return s.Result }

// Exprs implements [Node].
func (*SetOp) Exprs() []*expr.Expr { return nil }

// Describe implements [Node].
func (s *SetOp) Describe() []string {
	text := s.Op[:1] + strings.ToLower(s.Op[1:])
	if s.All {
		text += " all"
	}
	return []string{text}
}
