package exec

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/saved"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// Save stores a view of d's versions in d, under a name.
func (s *Session) Save(ctx context.Context, d *tensorstore.Dataset, name string, v *view.View, replace bool) (err error) {
	defer fault.Catch(&err)
	return classify(s.newRun(ctx, Request{}).save(d, name, v, replace))
}

func (r *run) createView(c *lang.CreateView) (*view.View, error) {
	if err := r.mayChangeViews("CREATE VIEW"); err != nil {
		return nil, err
	}
	request := r.Request
	request.Text = c.Text
	v, err := r.session.query(r.ctx, request)
	if err == nil {
		err = r.save(r.Dataset, c.Name.Name, v, c.Replace)
	}
	if err != nil {
		return nil, err
	}
	report := viewReport(v.Len(), fmt.Sprintf("Saved view %q of %s", c.Name.Name, rowCount(v.Len())))
	report.Chance, report.Warnings = v.Chance, v.Warnings
	report.SeedDrawn = false // the view has recorded it
	return report, nil
}

func (r *run) dropView(d *lang.DropView, env planner.Env) (*view.View, error) {
	if err := r.mayChangeViews("DROP VIEW"); err != nil {
		return nil, err
	}
	name, err := planner.FindView(d.Name, env)
	if err == nil {
		err = r.Dataset.DeleteName(r.ctx, tensorstore.ViewName, name)
	}
	switch {
	case d.IfExists && errors.Is(err, fault.ErrNotFound):
		return viewReport(0, fmt.Sprintf("There is no view %q to drop", d.Name.Name)), nil
	case err != nil:
		return nil, err
	}
	return viewReport(0, fmt.Sprintf("Dropped view %q", name)), nil
}

func (r *run) mayChangeViews(statement string) error {
	switch {
	case r.Writer != nil:
		return fault.New(fault.ErrBadQuery, "%s cannot be part of a transaction; commit first", statement)
	case r.Dataset == nil:
		return errNoDataset
	}
	return nil
}

// viewReport has the columns of an edit's result. Views make no commit, so the version is NULL.
func viewReport(rows int64, sentence string) *view.View {
	v := tableOf([]string{"rows", "version"}, column.Of(column.Int64, []int64{rows}), column.AllNull(column.Type{DType: column.Text}, 1))
	v.Report = sentence
	return v
}

func rowCount(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", n)
}

func (r *run) save(d *tensorstore.Dataset, name string, v *view.View, replace bool) error {
	if planner.IsOpenDataset(name) {
		return fault.New(fault.ErrBadQuery, "a view cannot be called %q, which in FROM is the dataset itself", name)
	}
	origin, err := r.record(d, v)
	if err != nil {
		return fmt.Errorf("cannot save view %q: %w", name, err)
	}
	record, body, err := saved.Encode(name, origin)
	if err == nil {
		_, err = saved.Decode(&record, body, r.spill()) // what could not be read back is refused now
	}
	if err != nil {
		return fmt.Errorf("cannot save view %q: %w", name, err)
	}
	return d.SaveView(r.ctx, record, body, replace)
}

// record returns v's origin with its outcome, having checked that loading that gives v again.
func (r *run) record(d *tensorstore.Dataset, v *view.View) (*view.Origin, error) {
	origin := v.Origin
	if origin == nil {
		origin = &view.Origin{Text: "SELECT *", Sources: []view.Source{{}}}
		if version := v.Whole(); version != nil {
			origin.Sources[0] = view.SourceOf(view.Ref{}, version)
		}
	}
	outcome := view.Outcome{Rows: v.Len(), Columns: signature(v.Fields)}
	if fromOneVersion(v) {
		selected := outcome
		if err := r.selections(v, &selected); err != nil {
			return nil, err
		}
		// What the columns need besides can still call for the other way, as a subquery that was not kept does.
		if o, err := r.rehearse(d, origin, &selected); !errors.Is(err, errNotKept) {
			return o, err
		}
	}
	var err error
	if outcome.Fingerprint, err = table.Fingerprint(r.ctx, v); err != nil {
		return nil, err
	}
	return r.rehearse(d, origin, &outcome)
}

func fromOneVersion(v *view.View) bool {
	if inner, ok := v.Source.(*view.View); ok {
		return fromOneVersion(inner)
	}
	_, stored := v.Source.(view.Stored)
	return stored
}

// selections records the rows of v, and those of each view under it whose numbering shows in v's columns.
func (r *run) selections(v *view.View, o *view.Outcome) (err error) {
	o.Numbered = map[int]view.Selection{}
	keep := func(s view.Selection) { o.Selection = s }
	for {
		inner, layered := v.Source.(*view.View)
		if layered && !slices.ContainsFunc(v.Exprs, expr.UsesRowOrder) {
			if v, err = v.Flatten(r.ctx, r.MemoryBudget, r.TempDir); err != nil {
				return err
			}
			continue
		}
		rows, err := v.Compact(r.ctx)
		if keep(rows); err != nil || !layered {
			return err
		}
		v, keep = inner, func(s view.Selection) { o.Numbered[inner.Numberings] = s }
	}
}

// rehearse loads a copy of an origin with the given outcome, and returns it with only what the loading used.
func (r *run) rehearse(d *tensorstore.Dataset, origin *view.Origin, outcome *view.Outcome) (*view.Origin, error) {
	copies := map[*view.Origin]*view.Origin{}
	top, err := r.pin(d, origin, copies)
	if err != nil {
		return nil, err
	}
	top.Outcome = outcome
	p := r.newReplay()
	if _, err := p.view(top); err != nil {
		if errors.Is(err, errOtherRows) {
			err = errors.New("its query gives other rows each time it runs; write the result out instead, with tql export --format dataset")
		}
		return nil, err
	}
	for _, o := range copies {
		maps.DeleteFunc(o.Subqueries, func(_ int, values *expr.Const) bool { return !p.recalled[values] })
		if p.views[o] == nil {
			o.Outcome = nil
		}
	}
	return top, nil
}

// pin copies an origin, so that all its sources are versions of d or, if that is nil, commits of any dataset.
func (r *run) pin(d *tensorstore.Dataset, o *view.Origin, copies map[*view.Origin]*view.Origin) (_ *view.Origin, err error) {
	if o == nil || copies[o] != nil {
		return copies[o], nil
	}
	if o.Partial {
		return nil, errPartial
	}
	out := *o
	copies[o], out.Sources, out.Subqueries = &out, slices.Clone(o.Sources), maps.Clone(o.Subqueries)
	out.Parent, err = r.pin(d, o.Parent, copies)
	for i := 0; i < len(out.Sources) && err == nil; i++ {
		if s := &out.Sources[i]; s.Origin != nil {
			s.Origin, err = r.pin(d, s.Origin, copies)
		} else {
			s.Version, err = within(r.ctx, d, *s)
		}
	}
	return &out, err
}

func (r *run) spill() saved.Spill { return saved.Spill{Budget: r.MemoryBudget, Dir: r.TempDir} }

// signature is what a saved view's columns must be when it is loaded.
func signature(fields []column.Field) []string {
	texts := make([]string, len(fields))
	for i, f := range fields {
		texts[i] = fmt.Sprintf("%s %s%s", f.Name, f.DType, column.FormatShape(f.Shape))
	}
	return texts
}

// within returns the version of d that is the same commit as a source.
func within(ctx context.Context, d *tensorstore.Dataset, s view.Source) (*tensorstore.Version, error) {
	switch {
	case s.Version == nil:
		return nil, errNotAQuery
	case !s.Version.Committed():
		return nil, errUncommitted
	case d == nil || s.Version.Dataset() == d:
		return s.Version, nil
	case !sameDataset(s.Version.Dataset(), d):
		return nil, fmt.Errorf("it reads another dataset, %q, which this one cannot keep from changing; "+
			"write the result out instead, with tql export --format dataset", s.Location)
	}
	v, err := d.Resolve(ctx, s.Commit)
	if err == nil && v.ID() != s.Commit {
		err = fmt.Errorf("a branch or tag hides version %s", s.Commit)
	}
	return v, err
}
