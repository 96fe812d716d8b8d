package planner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/planner/internal/rule"
	"github.com/tensorql/tensorql/internal/store"
	"github.com/tensorql/tensorql/internal/suggest"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/tql"
)

// Edit is the plan of a statement that changes the open dataset.
type Edit struct {
	Tensors []int  // those that it sets, drops, renames, indexes or adds classes to
	Rows    []Rows // one, or one for each row of VALUES; none if no row is touched

	Type    *column.Type            // of a new column, if the statement gives it
	Classes []string                // to be added
	Indexes []tensorstore.IndexKind // to be created or dropped
	Skip    bool                    // IF EXISTS or IF NOT EXISTS leaves nothing to do
}

// Rows are the rows that an edit touches, with a column for each value that it stores.
type Rows struct {
	Plan    plan.Node
	Written []lang.Node // where each column stands in the statement
}

// PlanEdit plans an edit of env.Input, which is a whole version with the given tensors.
func PlanEdit(ctx context.Context, statement lang.Edit, env Env, schema []column.Field) (*Edit, error) {
	p := &editor{planner: newPlanner(ctx, env), schema: schema, table: openDataset}
	if err := cmp.Or(p.checkSize(statement), p.survey(statement)); err != nil {
		return nil, err
	}
	if t := statement.Target(); t != nil {
		if (t.Path || !IsOpenDataset(t.Name)) && (env.Name == "" || !strings.EqualFold(t.Name, env.Name)) {
			hint := "only the open dataset can be changed, and it is called dataset"
			if IsOpenDataset(t.Name) {
				hint += ", without single quotes"
			}
			return nil, p.hinted(t, hint, "cannot edit %q", t.Name)
		}
		p.table = cmp.Or(t.Alias, t.Name)
	}
	p.columns = scopeOf(p.table, env.Input.Fields)
	var err error
	switch s := statement.(type) {
	case *lang.Insert:
		err = p.insert(s)
	case *lang.Delete:
		err = p.change(s, s.Where, nil, nil)
	case *lang.Update:
		err = p.update(s)
	case *lang.AddColumn:
		err = p.addColumn(s)
	case *lang.DropColumn:
		err = p.dropColumn(s)
	case *lang.RenameColumn:
		err = p.renameColumn(s)
	case *lang.AddClasses:
		err = p.addClasses(s)
	case *lang.CreateIndex:
		err = p.createIndex(s)
	case *lang.DropIndex:
		err = p.dropIndex(s)
	}
	return &p.edit, err
}

type editor struct {
	*planner
	schema  []column.Field // as declared, where the input's fields are narrowed to the rows that it has
	table   string
	columns scope
	edit    Edit
}

// target adds the tensor that a name means to those of the edit, and returns it.
func (p *editor) target(n *lang.Name) (column.Field, error) {
	c, err := p.resolve(p.columns, &lang.Name{Span: n.Span, Name: n.Name}, nil)
	if err != nil {
		return column.Field{}, err
	}
	index := slices.Index(p.columns, c)
	if slices.Contains(p.edit.Tensors, index) {
		return column.Field{}, p.errorf(n, "column %q is given two values", c.name)
	}
	p.edit.Tensors = append(p.edit.Tensors, index)
	return p.schema[index], nil
}

// addRows ends a plan with the values to store.
func (p *editor) addRows(statement lang.Node, input plan.Node, values []expr.Expr, written []lang.Node) error {
	if values != nil {
		input = &plan.Project{Unary: plan.Unary{Input: input}, Names: make([]string, len(values)), Values: values}
	}
	if err := p.checkEffort(input, statement); err != nil {
		return err
	}
	p.edit.Rows = append(p.edit.Rows, Rows{rule.Apply(p.ctx, input, p.RulesOff), written})
	return nil
}

// change plans the rows of the dataset that meet a condition, with values computed from them as they are now.
func (p *editor) change(statement lang.Node, where lang.Expr, values []expr.Expr, written []lang.Node) error {
	var node plan.Node = &plan.Scan{Name: openDataset, View: p.Input}
	if usesRowOrder(statement) {
		node = &plan.Number{Unary: plan.Unary{Input: node}}
	}
	node, err := p.binder(p.columns, "WHERE").filter(node, where)
	if err != nil {
		return rewordAggregate(err)
	}
	return p.addRows(statement, node, values, written)
}

// rewordAggregate gives an aggregate in an edit the one remedy that an edit has.
func rewordAggregate(err error) error {
	if placed, ok := errors.AsType[*tql.Error](err); ok && errors.As(err, new(misplacedAggregate)) {
		placed.Hint = "use a subquery, such as (SELECT " + placed.Text[placed.Span.Start:placed.Span.End] + ")"
	}
	return err
}

func (p *editor) update(s *lang.Update) error {
	var values []expr.Expr
	var written []lang.Node
	for _, a := range s.Set {
		to, err := p.target(a.Column)
		if err != nil {
			return err
		}
		value, err := p.binder(p.columns, "SET").bind(a.Value)
		if err != nil {
			return rewordAggregate(err)
		}
		if err := cmp.Or(p.checkFit(a.Value, value.Type(), to), p.checkClassNames(a.Value, value, to)); err != nil {
			return err
		}
		values, written = append(values, value), append(written, a.Value)
	}
	return p.change(s, s.Where, values, written)
}

func (p *editor) checkFit(at lang.Node, from column.Type, to column.Field) error {
	if bad, ok := errors.AsType[*function.ArgError](store.Check(from, to.Type)); ok {
		return p.hinted(at, bad.Hint, "tensor %q: %s", to.Name, bad.Message)
	}
	return nil
}

// checkClassNames keeps a slip of the finger from making a class: the names that SET spells out must be known.
func (p *editor) checkClassNames(at lang.Node, value expr.Expr, to column.Field) error {
	if to.Kind != column.Label || value.Type().DType != column.Text {
		return nil
	}
	var choices []expr.Expr
	switch e := value.(type) {
	case *expr.Const:
		if _, read := e.Syntax.(*lang.Subquery); read {
			return nil
		}
		names := e.Value.Flat()
		for i, name := range names.Strs {
			if !names.Nulls.Get(i) && !slices.Contains(to.Classes, name) {
				add := "to add it, run: ALTER ADD CLASS " + tql.QuoteString(name) + " TO " + tql.QuoteName(to.Name)
				return p.hinted(cmp.Or(e.Syntax, at), strings.TrimSpace(suggest.Near(name, to.Classes)+" "+add), "no class named %q", name)
			}
		}
	case *expr.Case:
		for i := 1; i < len(e.Parts); i += 2 {
			choices = append(choices, e.Parts[i])
		}
		choices = append(choices, e.Parts[len(e.Parts)-1])
	case *expr.Call:
		if slices.Contains([]string{"COALESCE", "ARRAY", "IF"}, e.Def.Name) || e.Def.Name == "||" && e.Type().Rank() > 0 {
			choices = e.Args
		}
	}
	for _, choice := range choices {
		if err := p.checkClassNames(at, choice, to); err != nil {
			return err
		}
	}
	return nil
}
