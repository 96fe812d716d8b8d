package exec

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/saved"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

var errPartial = errors.New("it is, or reads, one part of a split view; use the whole view, or the part itself")

// Part returns the view of a part, which is not trusted. The request gives the open dataset and the limits.
func (s *Session) Part(ctx context.Context, request Request, part Part) (_ *view.View, err error) {
	defer fault.Catch(&err)
	if err := request.check(); err != nil {
		return nil, err
	}
	p := s.newRun(ctx, request).newReplay()
	shared, rows, err := saved.DecodePart(part.Plan, part.Share, p.commit, p.spill())
	if err != nil {
		return nil, err
	}
	v, err := p.part(shared, rows)
	decoder, _ := imagecodec.JPEGDecoder()
	switch {
	case errors.Is(err, errNotKept) || errors.As(err, new(view.MisfitError)):
		return nil, saved.DamagedPart(err)
	case p.otherDecoder != "" && (shared.Method == saved.Filtered || errors.Is(err, errOtherRows)):
		return nil, fmt.Errorf("the view was split with the JPEG decoder %q, and with %q it might have other rows", p.otherDecoder, decoder)
	case errors.Is(err, errOtherRows):
		return nil, errors.New("the part's query gives other rows here than where it was split; a function that it calls may differ")
	case err != nil:
		return nil, classify(err)
	}
	out, origin := *v, *shared.Origin
	origin.Partial = true
	out.Origin, out.Chance = &origin, origin.Chance
	return &out, nil
}

// commit returns a version that a part names. An empty location is the open dataset.
func (r *run) commit(location, id string) (v *tensorstore.Version, err error) {
	d := r.Dataset
	switch {
	case location == "" && d == nil:
		return nil, errNoDataset
	case location == "":
	case r.Confined:
		return nil, fault.New(fault.ErrBadQuery, "the part reads another dataset, and paths and URLs cannot be read here")
	default:
		if d, err = r.session.dataset(r.ctx, location); err != nil {
			return nil, err
		}
	}
	if v = d.Head(); v.ID() != id {
		if v, err = d.Resolve(r.ctx, id); err != nil {
			return nil, fmt.Errorf("the part reads a version that %s does not offer: %w", d.Location(), err)
		}
	}
	if v.ID() != id {
		return nil, fmt.Errorf("a branch or tag hides version %q", id)
	}
	return v, nil
}

func (p *replay) part(shared saved.Plan, rows view.Selection) (*view.View, error) {
	o := shared.Origin
	switch shared.Method {
	case saved.Filtered:
		return p.filtered(o, rows.(view.Span))
	case saved.Listed:
		o.Outcome.Selection, o.Outcome.Rows = rows, rows.Len()
		return p.view(o)
	}
	v, err := p.view(o)
	if err != nil {
		return nil, err
	}
	span := rows.(view.Span)
	if span.To > v.Len() {
		return nil, view.MisfitError{Row: span.To - 1, Rows: v.Len()}
	}
	return v.WithRows(v.Rows.Slice(span.From, span.To)), nil
}

// filtered runs a row-wise query on some rows of its version.
func (p *replay) filtered(o *view.Origin, rows view.Span) (*view.View, error) {
	p.noteDecoder(o)
	asked := 0
	root, err := p.plan(o, planner.Env{Values: func(n plan.Node) (*column.Vector, error) {
		known, want := o.Subqueries[asked], n.Fields()[0].Decoded()
		if asked++; known == nil || known.Result.DType != want.DType || !slices.Equal(known.Result.Shape, want.Shape) {
			return nil, errNotKept
		}
		return known.Value, nil
	}}, p.view)
	if err != nil {
		return nil, err
	}
	w := p.asRowWise(root)
	if w == nil {
		return nil, saved.DamagedPart(errors.New("its query is not row-wise"))
	}
	if now := signature(w.columns.Fields); !slices.Equal(now, o.Outcome.Columns) {
		return nil, fmt.Errorf("the part's columns were %q, and would now be %q", o.Outcome.Columns, now)
	}
	return w.within(p.run, rows)
}
