// Package planner turns a syntax tree into a plan: it resolves names, checks types and applies the rewrite rules.
package planner

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/planner/internal/rule"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/tql"
)

// Env is what a statement can refer to.
type Env struct {
	Text      string     // the statement, for errors
	Input     *view.View // what "dataset" and a missing FROM stand for; may be nil
	Params    []expr.Const
	Functions *function.Registry
	Links     *tensorstore.Links
	RulesOff  []string

	// Seed returns the seed of RANDOM() and SAMPLE BY. It is called only if the result depends on it.
	Seed func() uint64
	// Open returns a source other than Input: a path, another version of the open dataset, or a saved view.
	Open func(view.Ref) (*view.View, error)
	// Views lists the views that FROM can name, or the saved views of one of Datasets.
	Views func(dataset string) ([]string, error)
	// Datasets are those that FROM can name without a path, and Name is the open one's among them.
	Datasets []string
	Name     string
	Confined bool // Open refuses paths
	// ReadInput, if set, is told that the statement reads Input.
	ReadInput func()
	// Values runs a subquery of one column and returns that, so that it can be planned as a constant.
	Values func(plan.Node) (*column.Vector, error)
	// Remember, if set, is given each such constant that is in a select list, with where its subquery starts in Text.
	Remember func(at int, values *expr.Const)
	// Recall is set to plan only the columns of a query whose rows are known. The clauses that choose
	// and order rows are then left out, and subqueries are not run: Recall returns what Remember was given.
	Recall func(at int) (*expr.Const, error)
}

func (e *Env) columnsOnly() bool { return e.Recall != nil }

// UseIndexes is the one of [Rules] without which no index is read.
const UseIndexes = rule.UseIndexes

// Rules lists the rewrite rules in the order in which they run.
func Rules() []string { return rule.Names() }

// Plan returns the plan of a query, of the query in an EXPLAIN, or of the source in a DESCRIBE.
// SHOW and DROP VIEW have none, and are only checked.
func Plan(ctx context.Context, statement lang.Statement, env Env) (plan.Node, error) {
	p := newPlanner(ctx, env)
	if err := cmp.Or(p.checkSize(statement), p.survey(statement)); err != nil {
		return nil, err
	}
	var root plan.Node
	var err error
	switch s := statement.(type) {
	case *lang.Query:
		root, err = p.query(s)
	case *lang.Explain:
		root, err = p.query(s.Query)
	case *lang.Describe:
		if s.Source == nil && env.Input == nil {
			return nil, p.errNoDataset(s)
		}
		root, _, err = p.source(s.Source)
	default:
		return nil, nil
	}
	if err == nil {
		err = p.checkEffort(root, statement)
	}
	if err != nil {
		return nil, err
	}
	return rule.Apply(p.ctx, root, env.RulesOff), nil
}

type planner struct {
	Env
	ctx   context.Context
	bound int // expressions so far

	bindings   []*plan.Named       // the WITH names in force, innermost last
	sites      map[lang.Node]int64 // numbers the uses of chance, so that each has its own stream whatever the layout of the text
	subqueries map[*lang.Subquery]*expr.Const
	selected   []lang.Span // the items of select lists
	inSubquery int         // how many subqueries used as values are being planned

	measured  map[plan.Node][]effort
	mostReads float64 // of any column measured
}

func newPlanner(ctx context.Context, env Env) *planner {
	return &planner{Env: env, ctx: ctx, sites: map[lang.Node]int64{}, subqueries: map[*lang.Subquery]*expr.Const{}, measured: map[plan.Node][]effort{}}
}

// survey numbers the uses of chance, and checks that there is a value for each parameter.
func (p *planner) survey(statement lang.Statement) error {
	var params []*lang.Param
	lang.Walk(statement, func(n lang.Node) bool {
		switch n := n.(type) {
		case *lang.Param:
			params = append(params, n)
		case *lang.Item:
			p.selected = append(p.selected, n.Span)
		case *lang.Sample:
			p.sites[n] = int64(len(p.sites))
		case *lang.Call:
			if n.Name == "RANDOM" {
				p.sites[n] = int64(len(p.sites))
			}
		}
		return true
	})
	if len(params) == len(p.Params) {
		return nil
	}
	var at lang.Node = statement
	for _, param := range params {
		if param.Index == len(p.Params) {
			at = param
		}
	}
	return p.errorf(at, "the query has %s but was given %s", plural(len(params), "parameter"), plural(len(p.Params), "value"))
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// errorf blames a part of the query.
func (p *planner) errorf(at lang.Node, format string, args ...any) *tql.Error {
	return &tql.Error{Text: p.Text, Span: tql.Span(at.Pos()), Message: fmt.Sprintf(format, args...)}
}

// hinted blames a part of the query and says what to do.
func (p *planner) hinted(at lang.Node, hint, format string, args ...any) error {
	err := p.errorf(at, format, args...)
	err.Hint = hint
	return err
}

// blame places an error from the function package: at the argument that it names, or else at the whole.
func (p *planner) blame(err error, whole lang.Node, args []lang.Node) error {
	if _, ok := errors.AsType[*tql.Error](err); ok {
		return err
	}
	placed := p.errorf(whole, "%v", err)
	placed.Limit = errors.Is(err, fault.ErrLimit)
	if arg := new(function.ArgError); errors.As(err, &arg) {
		placed.Hint = arg.Hint
		if arg.Index >= 0 && arg.Index < len(args) {
			placed.Span = tql.Span(args[arg.Index].Pos())
		}
	}
	return placed
}

func (p *planner) errNoDataset(at lang.Node) error {
	return fault.Mark(fault.ErrNotFound, p.hinted(at, cmp.Or(p.datasetsHint(), "open one, or name one as in FROM 'path'"), "there is no dataset to read"))
}
