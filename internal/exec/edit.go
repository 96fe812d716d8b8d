package exec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/tql"
)

// outcome is what an edit has done.
type outcome struct {
	rows     int64
	sentence string
}

// edit runs a statement in the request's transaction, or else as one commit on the newest version of the branch.
func (r *run) edit(statement lang.Edit, s *sources) (*view.View, error) {
	if err := r.checkEditable(statement); err != nil {
		return nil, err
	}
	w := r.Writer
	if w == nil {
		if err := r.Dataset.Refresh(r.ctx); err != nil {
			return nil, err
		}
		w = r.Dataset.NewWriter(r.ctx)
		defer w.Abort()
	}
	done, err := r.editWith(w, statement, s.env())
	switch {
	case err != nil:
		return nil, err
	case r.Writer != nil:
		return done.view("", "not yet committed"), nil
	case !w.Changed():
		return done.view("", "no new version"), nil
	}
	version, err := w.Commit(cmp.Or(r.Message, r.describeEdit(statement, s.chance.result())))
	if err != nil {
		return nil, err
	}
	return done.view(version.ID(), fmt.Sprintf("version %.8s", version.ID())), nil
}

func (r *run) checkEditable(statement lang.Edit) error {
	refuse := func(message, hint string) error {
		return &tql.Error{Text: r.Text, Span: tql.Span(statement.Pos()), Message: message, Hint: hint}
	}
	switch {
	case r.Input != nil && r.Input.Whole() == nil:
		return refuse("a query's result cannot be edited", "run the statement on the dataset")
	case r.Dataset == nil && r.Writer == nil:
		return fault.Mark(fault.ErrNotFound, refuse("there is no dataset to edit", "open one first"))
	}
	return nil
}

// editWith plans a statement over what w holds, and makes all of its changes or none.
func (r *run) editWith(w *tensorstore.Writer, statement lang.Edit, env planner.Env) (done outcome, err error) {
	version, err := w.Version()
	if err != nil {
		return done, err
	}
	r.Input = view.OfVersion(version)
	env.Input = r.Input
	edit, err := planner.PlanEdit(r.ctx, statement, env, version.Schema())
	if err != nil {
		return done, err
	}
	e := &editor{run: r, w: w, Edit: edit}
	err = w.Try(func() (err error) {
		defer fault.Catch(&err)
		done, err = e.apply(statement)
		return err
	})
	return done, err
}

func (o outcome) view(commit, note string) *view.View {
	version := column.OfStrings(column.Text, []string{commit})
	if commit == "" {
		version.Nulls.Set(0)
	}
	values := &view.Values{Rows: 1, Vectors: []*column.Vector{column.Of(column.Int64, []int64{o.rows}), version}}
	v := view.Of(values, []column.Field{
		{Name: "rows", Type: column.Type{DType: column.Int64}}, {Name: "version", Type: column.Type{DType: column.Text}},
	}, 1)
	v.Report = o.sentence + " (" + note + ")"
	return v
}

// describeEdit says in one line what it would take to repeat a statement.
func (r *run) describeEdit(statement lang.Edit, chance view.Chance) string {
	const longest = 200
	at := statement.Pos()
	line := export.Cut(strings.Join(strings.Fields(export.Cut(r.Text[at.Start:at.End], 16*longest)), " "), longest)
	var given []string
	for _, p := range r.Params[:min(len(r.Params), longest)] {
		given = append(given, "? = "+export.Brief(p.Result, p.Value))
	}
	if chance.SeedUsed {
		given = slices.Insert(given, 0, fmt.Sprintf("seed %d", chance.Seed))
	}
	if given != nil {
		line += " -- " + export.Cut(strings.Join(given, ", "), longest)
	}
	return line
}

// place points at the part of the statement that a refusal is about.
func (r *run) place(err error, at lang.Node) error {
	return &tql.Error{Text: r.Text, Span: tql.Span(at.Pos()), Message: err.Error(), Limit: errors.Is(err, fault.ErrLimit)}
}
