package exec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/saved"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/tql"
)

// Part is a piece of a view, for [Session.Part] in any process. The root package's type of that name explains the fields.
type Part struct {
	Rows  int64
	Exact bool
	Bytes int64
	Plan  []byte
	Share []byte
}

// Split cuts a query's result into parts. A row-wise query is only planned, and any other runs.
func (s *Session) Split(ctx context.Context, request Request, sizing Sizing) (parts []Part, err error) {
	defer func() { err = classify(err) }()
	defer fault.Catch(&err)
	if err := errors.Join(request.check(), sizing.check()); err != nil {
		return nil, err
	}
	statement, err := lang.Parse(request.Text)
	if err != nil {
		return nil, err
	}
	if _, ok := statement.(*lang.Query); !ok {
		return nil, &tql.Error{Text: request.Text, Span: tql.Span(statement.Pos()), Message: "only a query can be split"}
	}
	r := s.newRun(ctx, request)
	sources := newSources(r)
	// Subqueries run here, once. A part of a row-wise query is given their values, in the order in which planning asks for them.
	env, subqueries := sources.env(), map[int]*expr.Const{}
	env.Values = func(n plan.Node) (*column.Vector, error) {
		values, err := r.values(n)
		subqueries[len(subqueries)] = &expr.Const{Info: expr.Info{Result: n.Fields()[0].Decoded()}, Value: values}
		return values, err
	}
	root, err := planner.Plan(ctx, statement, env)
	if err != nil {
		return nil, err
	}
	if w := r.asRowWise(root); w != nil {
		origin := sources.stamp(w.columns).Origin
		origin.Subqueries = subqueries
		return r.splitRowWise(w, origin, sizing)
	}
	v, err := r.node(root)
	if err != nil {
		return nil, err
	}
	return r.splitView(sources.stamp(v), sizing)
}

// SplitView cuts a view into parts, which are for the dataset d.
func (s *Session) SplitView(ctx context.Context, d *tensorstore.Dataset, v *view.View, sizing Sizing) (parts []Part, err error) {
	defer fault.Catch(&err)
	if err := sizing.check(); err != nil {
		return nil, err
	}
	parts, err = s.newRun(ctx, Request{Dataset: d}).splitView(v, sizing)
	return parts, classify(err)
}

func (s Sizing) check() error {
	if s.PartBytes < 0 || s.MinParts < 0 {
		return fault.New(fault.ErrBadQuery, "the size and the number of parts cannot be negative")
	}
	return nil
}

func (r *run) splitRowWise(w *rowWise, origin *view.Origin, sizing Sizing) ([]Part, error) {
	origin, err := r.pin(nil, origin, map[*view.Origin]*view.Origin{})
	if err != nil {
		return nil, cannotSplit(err)
	}
	origin.Outcome, origin.Decoder = &view.Outcome{Columns: signature(w.columns.Fields), Selection: view.Span{}}, ""
	if slices.ContainsFunc(w.used.exprs, expr.Has[*expr.Decode]) {
		origin.Decoder, _ = imagecodec.JPEGDecoder()
	}
	stretches, err := w.stretches(r)
	if err != nil {
		return nil, err
	}
	pieces := sizing.cut(stretches, surveys(w.columns.Exprs))
	return r.parts(saved.Plan{Method: saved.Filtered, Origin: origin}, w.columns.Rows, pieces)
}

func (r *run) splitView(v *view.View, sizing Sizing) ([]Part, error) {
	p, rows, err := r.planOf(v)
	if err != nil {
		return nil, cannotSplit(err)
	}
	stretches, err := r.stretchesOf(v)
	if err != nil {
		return nil, err
	}
	return r.parts(p, rows, sizing.cut(stretches, p.Method == saved.Repeated || surveys(v.Exprs)))
}

// planOf returns how to make v again, and the rows of which each part is to have a share.
func (r *run) planOf(v *view.View) (saved.Plan, view.Selection, error) {
	if v.Origin == nil {
		return saved.Plan{}, nil, errNotAQuery
	}
	outcome := view.Outcome{Rows: v.Len(), Columns: signature(v.Fields)}
	if fromOneVersion(v) {
		listed := outcome
		if err := r.selections(v, &listed); err != nil {
			return saved.Plan{}, nil, err
		}
		rows := listed.Selection
		listed.Selection, listed.Rows = view.Span{}, 0
		if o, err := r.rehearse(nil, v.Origin, &listed); !errors.Is(err, errNotKept) {
			return saved.Plan{Method: saved.Listed, Origin: o}, rows, err
		}
	}
	o, err := r.pin(nil, v.Origin, map[*view.Origin]*view.Origin{})
	if err == nil {
		o.Outcome = &outcome
		outcome.Fingerprint, err = table.Fingerprint(r.ctx, v)
	}
	return saved.Plan{Method: saved.Repeated, Origin: o}, view.Span{To: v.Len()}, err
}

func (r *run) parts(p saved.Plan, rows view.Selection, pieces []stretch) ([]Part, error) {
	if err := noSecrets(p.Origin, map[*view.Origin]bool{}); err != nil {
		return nil, cannotSplit(err)
	}
	locations := r.session.locations()
	encoded, err := saved.EncodePlan(p, func(v *tensorstore.Version) string {
		if location, named := locations[v.Dataset()]; named || v.Dataset() == r.Dataset {
			return location
		}
		return absolute(v.Dataset().Location())
	})
	if err != nil {
		return nil, cannotSplit(err)
	}
	sharer, parts := saved.SharerOf(encoded), make([]Part, len(pieces))
	for i, piece := range pieces {
		share, err := sharer.Encode(rows.Slice(piece.From, piece.To))
		if err = errors.Join(err, r.ctx.Err()); err != nil {
			return nil, err
		}
		parts[i] = Part{Rows: piece.rows, Exact: !piece.unsure, Bytes: int64(piece.bytes), Plan: encoded, Share: share}
	}
	return parts, nil
}

// noSecrets refuses queries whose text, which every part carries, opens a dataset with credentials.
func noSecrets(o *view.Origin, seen map[*view.Origin]bool) error {
	if o == nil || seen[o] {
		return nil
	}
	seen[o] = true
	for _, s := range o.Sources {
		if shown := objstore.Redact(s.Path); shown != s.Path && strings.ContainsAny(s.Path, "@?") {
			return fmt.Errorf("FROM names %s with a password or a signature, and a part holds no credentials; open that dataset instead", shown)
		}
		if err := noSecrets(s.Origin, seen); err != nil {
			return err
		}
	}
	return noSecrets(o.Parent, seen)
}

func cannotSplit(err error) error { return fmt.Errorf("cannot split the view: %w", err) }
