package planner

import (
	"math"
	"slices"
	"strconv"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
)

// binder settles the names and types of expressions in one clause.
type binder struct {
	*planner
	scope   scope
	clause  string // for messages
	aliases *aliases
	// group is set where expressions have a value for each group instead of each row.
	group *grouping
	// expand is set where the rows have lost their numbers to a named EXPAND BY.
	expand *expansion
}

type expansion struct {
	node   *plan.Expand
	before *binder
}

func (p *planner) binder(s scope, clause string) *binder {
	return &binder{planner: p, scope: s, clause: clause, aliases: newAliases(nil)}
}

// in returns a binder for another clause over the same rows.
func (b *binder) in(clause string) *binder {
	out := *b
	out.clause = clause
	return &out
}

func (b *binder) bind(e lang.Expr) (expr.Expr, error) {
	const bindsPerCheck = 256
	if b.bound++; b.bound%bindsPerCheck == 0 && b.ctx.Err() != nil {
		return nil, b.ctx.Err()
	}
	if b.group != nil {
		if key := b.group.keyWritten(e); key != nil {
			return key, nil
		}
	}
	switch e := e.(type) {
	case *lang.Literal:
		return b.literal(e)
	case *lang.Param:
		param := b.Params[e.Index]
		param.Syntax = e
		return &param, nil
	case *lang.Name:
		return b.name(e)
	case *lang.Unary:
		if e.Op == "NOT" {
			return b.apply(e.Op, e, e.X)
		}
		return b.apply("unary "+e.Op, e, e.X)
	case *lang.Binary:
		if e.Op == "IS NOT DISTINCT FROM" {
			return b.bind(not(&lang.Binary{Span: e.Span, Op: "IS DISTINCT FROM", X: e.X, Y: e.Y}))
		}
		if c, ok := e.Y.(*lang.Call); ok && isQuantifier(c) && slices.Contains([]string{"=", "!=", "<", "<=", ">", ">="}, e.Op) {
			return b.quantified(e, c)
		}
		return b.apply(e.Op, e, e.X, e.Y)
	case *lang.Logical:
		if b.group != nil {
			return b.junction(e)
		}
		return b.apply(e.Op, e, e.Terms...)
	case *lang.Is:
		if e.Not {
			return b.bind(not(&lang.Is{Span: e.Span, X: e.X, What: e.What}))
		}
		return b.apply("IS "+e.What, e, e.X)
	case *lang.Like:
		return b.like(e)
	case *lang.Between:
		return b.between(e)
	case *lang.In:
		return b.member(e)
	case *lang.Case:
		return b.choice(e)
	case *lang.Cast:
		def, err := function.Cast(e.Type)
		if err != nil {
			return nil, b.blame(err, e, nil)
		}
		return b.applyDef(def, e, e.X)
	case *lang.Call:
		return b.call(e)
	case *lang.Array:
		return b.apply("ARRAY", e, e.Items...)
	case *lang.Subscript:
		return b.subscript(e)
	case *lang.Subquery:
		return b.scalarSubquery(e)
	case *lang.Star:
		return nil, b.errorf(e, "* stands for all columns only as a whole item of the select list, or in COUNT(*)")
	}
	return nil, b.errorf(e, "%s is not a value", lang.Format(e))
}

func not(e lang.Expr) lang.Expr { return &lang.Unary{Span: e.Pos(), Op: "NOT", X: e} }

func constant(v *column.Vector, syntax lang.Node) *expr.Const {
	return &expr.Const{Info: expr.Info{Result: column.Type{DType: v.DType}, Syntax: syntax}, Value: v}
}

func (b *binder) literal(l *lang.Literal) (expr.Expr, error) {
	switch l.Kind {
	case lang.Null:
		return constant(column.AllNull(column.Type{}, 1), l), nil
	case lang.Bool:
		v := column.New(column.Bool, 1)
		if l.Text == "TRUE" {
			v.Data[0] = 1
		}
		return constant(v, l), nil
	case lang.String:
		return constant(column.OfStrings(column.Text, []string{l.Text}), l), nil
	case lang.Integer:
		if n, err := strconv.ParseInt(l.Text, 10, 64); err == nil {
			return constant(column.Of(column.Int64, []int64{n}), l), nil
		}
		if n, err := strconv.ParseUint(l.Text, 10, 64); err == nil {
			return constant(column.Of(column.Uint64, []uint64{n}), l), nil
		}
		return nil, b.hinted(l, "add .0 to make it a float", "the integer does not fit in 64 bits")
	}
	f, err := strconv.ParseFloat(l.Text, 64)
	if err != nil || math.IsInf(f, 0) {
		return nil, b.hinted(l, "infinity is CAST('inf' AS DOUBLE)", "the number is too large for a float64")
	}
	return constant(column.Of(column.Float64, []float64{f}), l), nil
}

func (b *binder) like(e *lang.Like) (expr.Expr, error) {
	if e.Not {
		positive := *e
		positive.Not = false
		return b.bind(not(&positive))
	}
	if e.Escape != nil {
		return b.apply(e.Op, e, e.X, e.Pattern, e.Escape)
	}
	return b.apply(e.Op, e, e.X, e.Pattern)
}

func (b *binder) between(e *lang.Between) (expr.Expr, error) {
	if e.Not {
		return b.bind(not(&lang.Between{Span: e.Span, X: e.X, Low: e.Low, High: e.High}))
	}
	ends, err := b.compareEach(e.X, []string{">=", "<="}, []lang.Expr{e.Low, e.High})
	if err != nil {
		return nil, err
	}
	return b.operator("AND", e, ends...)
}

// compareEach compares x, which is computed once, with each of others. The last operator serves for the rest.
func (b *binder) compareEach(x lang.Expr, ops []string, others []lang.Expr) ([]operand, error) {
	operands, err := b.operands(append([]lang.Expr{x}, others...))
	if err != nil {
		return nil, err
	}
	operands[0].value = expr.Share(operands[0].value)
	results := make([]operand, len(others))
	for i, other := range operands[1:] {
		if results[i], err = b.compare(ops[min(i, len(ops)-1)], operands[0], other); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// compare makes a comparison that the query implies, of operands that are both expressions in it.
func (b *binder) compare(op string, x, y operand) (operand, error) {
	syntax := &lang.Binary{Span: y.syntax.Pos(), Op: op, X: x.syntax.(lang.Expr), Y: y.syntax.(lang.Expr)}
	value, err := b.operator(op, syntax, x, y)
	return operand{value: value, syntax: syntax}, err
}

func (b *binder) subscript(e *lang.Subscript) (expr.Expr, error) {
	x, err := b.bind(e.X)
	if err != nil {
		return nil, err
	}
	return b.subscriptOf(x, e)
}

func (b *binder) subscriptOf(x expr.Expr, e *lang.Subscript) (expr.Expr, error) {
	parts := make([]function.Part, len(e.Indexes))
	var args []lang.Expr
	for i, index := range e.Indexes {
		switch index := index.(type) {
		case *lang.Ellipsis:
			parts[i].Kind = function.Ellipsis
		case *lang.Slice:
			parts[i] = function.Part{Kind: function.Slice, From: index.From != nil, To: index.To != nil, Step: index.Step != nil}
			args = append(args, slices.DeleteFunc([]lang.Expr{index.From, index.To, index.Step}, func(e lang.Expr) bool { return e == nil })...)
		default:
			parts[i].Kind = function.Index
			args = append(args, index)
		}
	}
	operands, err := b.operands(args)
	if err != nil {
		return nil, err
	}
	return b.invoke(function.Subscript(parts), e, append([]operand{{value: x, syntax: e.X}}, operands...))
}
