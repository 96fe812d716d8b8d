package exec

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/saved"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// maxReplayDepth keeps queries that are each within the planner's limits from overflowing the stack, one over the other.
const maxReplayDepth = 100_000

var (
	errOtherRows = errors.New("its query no longer gives the rows that were saved")
	errNotKept   = errors.New("its columns need something that was not saved")
)

// Load returns the view that d has saved under a name.
func (s *Session) Load(ctx context.Context, d *tensorstore.Dataset, name string) (_ *view.View, err error) {
	defer fault.Catch(&err)
	v, err := s.newRun(ctx, Request{}).load(d, name)
	return v, classify(err)
}

func (r *run) load(d *tensorstore.Dataset, name string) (*view.View, error) {
	record, err := d.LoadView(r.ctx, name)
	if err != nil {
		return nil, err
	}
	body, err := record.Selection(r.ctx)
	if err != nil {
		return nil, err
	}
	origin, err := saved.Decode(record, body, r.spill())
	if err != nil {
		return nil, err
	}
	p := r.newReplay()
	v, err := p.view(origin)
	decoder, _ := imagecodec.JPEGDecoder()
	switch {
	case errors.Is(err, errNotKept) || errors.As(err, new(view.MisfitError)):
		return nil, saved.Damaged(name, err)
	case errors.Is(err, errOtherRows) && p.otherDecoder != "":
		return nil, fmt.Errorf("view %q: %w; it was saved with the JPEG decoder %q, and this is %q", name, err, p.otherDecoder, decoder)
	case errors.Is(err, errOtherRows):
		return nil, fmt.Errorf("view %q: %w; a function that it calls may have changed", name, err)
	case err != nil:
		return nil, fmt.Errorf("view %q: %w", name, err)
	}
	out := *v
	if out.Origin, out.Chance = origin, origin.Chance; p.otherDecoder != "" {
		out.Warnings = []string{fmt.Sprintf("view %q was saved with the JPEG decoder %q, and this is %q: "+
			"its rows are the same, but values computed from pixels may differ slightly", name, p.otherDecoder, decoder)}
	}
	return &out, nil
}

// replay makes views from their origins. It opens nothing: a query can name only the sources recorded with it.
type replay struct {
	*run
	depth        int // of the queries planned so far
	views        map[*view.Origin]*view.View
	recalled     map[*expr.Const]bool // the recorded subqueries that were needed
	otherDecoder string               // one that a query was first run with, if it was needed and this is another

	// Where the rows are known, a query is planned for its columns alone, and its input is a view that stands for its plan.
	outlines map[*view.Origin]*view.View
	plans    map[*view.View]outline
}

type outline struct {
	origin *view.Origin
	root   plan.Node
}

func (r *run) newReplay() *replay {
	own := r.session.newRun(r.ctx, r.Request)
	return &replay{
		run: own, views: map[*view.Origin]*view.View{}, recalled: map[*expr.Const]bool{},
		outlines: map[*view.Origin]*view.View{}, plans: map[*view.View]outline{},
	}
}

// view returns the result of a query, checked against its outcome if it has one.
func (p *replay) view(o *view.Origin) (v *view.View, err error) {
	if v := p.views[o]; v != nil {
		return v, nil
	}
	if o.Outcome != nil && o.Outcome.Selection != nil {
		v, err = p.restore(o)
	} else {
		v, err = p.rerun(o)
	}
	if err != nil {
		return nil, err
	}
	if now := signature(v.Fields); o.Outcome != nil && !slices.Equal(now, o.Outcome.Columns) {
		return nil, fmt.Errorf("its columns were %q, and would now be %q", o.Outcome.Columns, now)
	}
	p.views[o] = v
	return v, nil
}

func (p *replay) rerun(o *view.Origin) (*view.View, error) {
	p.noteDecoder(o)
	root, err := p.plan(o, planner.Env{Values: p.values}, p.view)
	if err != nil {
		return nil, err
	}
	v, err := p.node(root)
	if err != nil || o.Outcome == nil {
		return v, err
	}
	if v.Len() != o.Outcome.Rows {
		return nil, errOtherRows
	}
	sum, err := table.Fingerprint(p.ctx, v)
	if err == nil && sum != o.Outcome.Fingerprint {
		err = errOtherRows
	}
	return v, err
}

func (p *replay) noteDecoder(o *view.Origin) {
	if decoder, _ := imagecodec.JPEGDecoder(); o.Decoder != "" && o.Decoder != decoder {
		p.otherDecoder = o.Decoder
	}
}

// plan plans a recorded query, with the views that input makes of the queries under it.
func (p *replay) plan(o *view.Origin, env planner.Env, input func(*view.Origin) (*view.View, error)) (_ plan.Node, err error) {
	statement, err := lang.Parse(o.Text)
	if err != nil {
		return nil, err
	}
	if _, ok := statement.(*lang.Query); !ok {
		return nil, errNotKept
	}
	if p.depth += planner.Depth(statement); p.depth > maxReplayDepth {
		return nil, fault.New(fault.ErrLimit, "its queries are too large together; the limit on the sum of their depths is %d", maxReplayDepth)
	}
	env.Text, env.Params, env.Functions, env.RulesOff = o.Text, o.Params, p.session.Functions, p.RulesOff
	env.Links = p.session.Access.Links
	env.Seed = func() uint64 { return expr.Mix(o.Chance.Seed, o.Chance.SeedUses-1) }
	for _, s := range o.Sources {
		if s.Path != "" && !slices.Contains(env.Datasets, s.Path) {
			env.Datasets = append(env.Datasets, s.Path)
		}
	}
	env.Views = func(dataset string) (names []string, _ error) {
		for _, s := range o.Sources {
			if s.View != "" && s.Path == dataset {
				names = append(names, s.View)
			}
		}
		return names, nil
	}
	env.Open = func(ref view.Ref) (*view.View, error) {
		switch i := slices.IndexFunc(o.Sources, func(s view.Source) bool { return s.Ref == ref }); {
		case i < 0:
			return nil, errNotKept
		case o.Sources[i].Origin != nil:
			return input(o.Sources[i].Origin)
		default:
			return view.OfVersion(o.Sources[i].Version), nil
		}
	}
	if o.Parent != nil {
		if env.Input, err = input(o.Parent); err != nil {
			return nil, err
		}
	} else {
		env.Input, _ = env.Open(view.Ref{}) // which the query may not have read
	}
	return planner.Plan(p.ctx, statement, env)
}

// restore returns the saved rows of a query, with its columns planned again.
func (p *replay) restore(o *view.Origin) (*view.View, error) {
	stand, err := p.outline(o)
	if err != nil {
		return nil, err
	}
	v, err := p.columns(&plan.Scan{View: stand}, o.Outcome)
	if err != nil {
		return nil, err
	}
	return v.Choose(p.ctx, o.Outcome.Selection)
}

// outline plans a query for its columns alone, and returns a view that has their names and types.
func (p *replay) outline(o *view.Origin) (*view.View, error) {
	if v := p.outlines[o]; v != nil {
		return v, nil
	}
	root, err := p.plan(o, planner.Env{Recall: func(at int) (*expr.Const, error) {
		if o.Subqueries[at] == nil {
			return nil, errNotKept
		}
		p.recalled[o.Subqueries[at]] = true
		return o.Subqueries[at], nil
	}}, p.outline)
	if err != nil {
		return nil, err
	}
	v := view.Of(&view.Values{}, root.Fields(), 1)
	p.outlines[o], p.plans[v] = v, outline{o, root}
	return v, nil
}

// columns returns the columns of a plan over all the rows of their source. It follows the left side of set operations.
func (p *replay) columns(n plan.Node, outcome *view.Outcome) (*view.View, error) {
	if scan, ok := n.(*plan.Scan); ok {
		below, planned := p.plans[scan.View]
		if !planned {
			return p.node(scan)
		}
		v, err := p.columns(below.root, outcome)
		if err == nil && slices.ContainsFunc(v.Exprs, expr.Has[*expr.Decode]) {
			p.noteDecoder(below.origin)
		}
		return v, err
	}
	v, err := p.columns(*n.Inputs()[0], outcome)
	if err != nil {
		return nil, err
	}
	switch n := n.(type) {
	case *plan.Named, *plan.Distinct:
		return v, nil
	case *plan.Project:
		return v.WithColumns(n.Fields(), n.Values), p.survey(v, n.Exprs())
	case *plan.SetOp:
		return converted(v, n.Result, inOrder(len(n.Result))), nil
	case *plan.Number:
		if rows := outcome.Numbered[v.Numberings+1]; rows != nil {
			if v, err = v.Choose(p.ctx, rows); err != nil {
				return nil, err
			}
		}
		return p.number(v), nil
	}
	return nil, errNotKept
}
