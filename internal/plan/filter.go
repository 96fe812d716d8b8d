package plan

import (
	"context"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Filter keeps the rows for which a condition is true.
type Filter struct {
	Unary
	Where Predicate
	Limit int64 // it may stop once it has this many rows
}

// NewFilter filters by a scalar boolean.
func NewFilter(input Node, where Predicate) *Filter { return &Filter{Unary{input}, where, NoLimit} }

// Exprs implements [Node].
func (f *Filter) Exprs() []*expr.Expr { return conditions(f.Where) }

// Describe implements [Node].
func (f *Filter) Describe() []string {
	title := "Filter"
	if f.Limit != NoLimit {
		title = fmt.Sprintf("Filter, stopping at %d rows", f.Limit)
	}
	return append([]string{title}, f.Where.describe("")...)
}

// Predicate is an [And], an [Or] or a *[Check]. NOT has been pushed down to the checks,
// so only the rows where a part is true need to be known, and not those where it is NULL.
type Predicate interface{ describe(indent string) []string }

// And holds where all its parts do. Each sees only the rows that passed the ones before.
type And []Predicate

// Or holds where any part does. Each sees only the rows that failed the ones before.
type Or []Predicate

// Check holds where a scalar boolean is true or, if negated, false.
type Check struct {
	Expr   expr.Expr
	Negate bool

	// Test, if set, may stand in for the expression when Column is a stored tensor. A loose one only rules rows out.
	Test   *tensorstore.Test
	Column *expr.Column
	// OnStrings means that the expression uses only Column, which is scalar text, and cannot fail.
	OnStrings bool
	// Merged are other checks on Column that Test stands in for too: all of them must hold.
	Merged []*Check
	// Index, if set, answers all that Test stands in for.
	Index *IndexUse
	// RowIDs, if not nil, means that only rows with one of these identities can pass.
	RowIDs []string
}

// IndexUse is a check as an index answers it.
type IndexUse struct {
	index.Filter
	Column *tensorstore.Column
}

// PassingTexts evaluates a check that is OnStrings.
func (c *Check) PassingTexts(ctx context.Context, texts *column.Vector) (column.Bits, error) {
	result, err := expr.Over(ctx, c.Column.Index, texts).Eval(c.Expr)
	if err != nil {
		return nil, err
	}
	return expr.Truth(result, c.Negate), nil
}

// Terms returns the parts of p that must all hold.
func Terms(p Predicate) And {
	if and, ok := p.(And); ok || p == nil {
		return and
	}
	return And{p}
}

// Checks returns the checks in p, merged ones included.
func Checks(p Predicate) []*Check {
	var parts []Predicate
	switch p := p.(type) {
	case *Check:
		return append([]*Check{p}, p.Merged...)
	case And:
		parts = p
	case Or:
		parts = p
	}
	var checks []*Check
	for _, part := range parts {
		checks = append(checks, Checks(part)...)
	}
	return checks
}

func conditions(p Predicate) []*expr.Expr {
	var out []*expr.Expr
	for _, c := range Checks(p) {
		out = append(out, &c.Expr)
	}
	return out
}

func (a And) describe(indent string) []string {
	if indent == "" || len(a) == 1 {
		return describeAll(nil, a, indent)
	}
	return describeAll([]string{indent + "all of:"}, a, indent+"  ")
}

func (o Or) describe(indent string) []string {
	return describeAll([]string{indent + "any of:"}, o, indent+"  ")
}

func describeAll(lines []string, parts []Predicate, indent string) []string {
	for _, part := range parts {
		lines = append(lines, part.describe(indent)...)
	}
	return lines
}

func (c *Check) String() string {
	if c.Negate {
		return "NOT (" + c.Expr.String() + ")"
	}
	return c.Expr.String()
}

func (c *Check) describe(indent string) []string {
	text := c.String()
	for _, other := range c.Merged {
		text += " AND " + other.String()
	}
	how := "computed"
	switch {
	case c.RowIDs != nil:
		how = "rows found by identity"
	case c.Index != nil:
		how = fmt.Sprintf("%s index on %s", c.Index.Kind(), c.Index.Column.Name)
	case c.Test != nil && (!c.Test.Loose || c.OnStrings):
		how = "statistics, then pages as stored"
	case c.Test != nil:
		how = "statistics, then computed"
	case len(expr.Columns(true, c.Expr)) == 0 && expr.Has[*expr.Column](c.Expr):
		how = "from shapes"
	case expr.Has[*expr.Decode](c.Expr):
		how = "decodes images"
	}
	return []string{fmt.Sprintf("%s%.200s  [%s]", indent, text, how)}
}
