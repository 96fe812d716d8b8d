package exec

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// viewRecipe is an origin on its way to another process of this build. Unlike a saved view it may read several datasets,
// and it keeps none of them from being cleaned up.
type viewRecipe struct {
	Steps    []recipeStep // each after those that it reads, which it names by their place from 1
	Rows     int64
	Columns  []string
	Warnings []string

	// The rows, as in a [view.Outcome]. Without them the queries run again.
	Selection *recipeRows
	Numbered  map[int]*recipeRows
}

type recipeStep struct {
	Text, Decoder string
	Params        []recipeConst
	Subqueries    map[int]recipeConst
	Chance        view.Chance
	Parent        int
	Sources       []recipeSource
}

type recipeConst struct {
	Type  column.Type
	Value *column.Vector
}

func (c recipeConst) expr() expr.Const {
	return expr.Const{Info: expr.Info{Result: c.Type}, Value: c.Value}
}

type recipeSource struct {
	Ref      view.Ref
	Location string // empty for the open dataset
	Commit   string
	Step     int // of a saved view
}

type recipeRows struct {
	Span view.Span
	List []int64
}

func rowsOf(s view.Selection) (*recipeRows, error) {
	if span, ok := s.(view.Span); ok {
		return &recipeRows{Span: span}, nil
	}
	rows, err := s.Map(column.Range(0, s.Len()))
	return &recipeRows{List: rows.Listed()}, err
}

func (r *recipeRows) selection() view.Selection {
	if r.List == nil {
		return r.Span
	}
	return view.ListOf(r.List)
}

// Recipe returns what [Session.Remake] needs to make a view again with the same dataset open.
// That is little. With withRows it also lists the rows where it can, so that the queries need not run again.
func (s *Session) Recipe(ctx context.Context, v *view.View, withRows bool) (_ []byte, err error) {
	defer fault.Catch(&err)
	if v.Origin == nil {
		return nil, errNotAQuery
	}
	r := &viewRecipe{Rows: v.Len(), Columns: signature(v.Fields), Warnings: v.Warnings}
	withRows = withRows && fromOneVersion(v)
	if _, err := r.add(s.locations(), v.Origin, withRows, map[*view.Origin]int{}); err != nil {
		return nil, err
	}
	if withRows {
		if err := r.addRows(s.newRun(ctx, Request{}), v); err != nil {
			return nil, err
		}
	}
	var out bytes.Buffer
	err = gob.NewEncoder(&out).Encode(r)
	return out.Bytes(), err
}

// locations says where each dataset is that queries have named.
func (s *Session) locations() map[*tensorstore.Dataset]string {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := map[*tensorstore.Dataset]string{}
	for location, d := range s.opened {
		found[d] = location
	}
	return found
}

var (
	errNotAQuery   = errors.New("it is, or reads, the result of a statement that is not a query")
	errUncommitted = errors.New("it reads a transaction's uncommitted state; commit, and run the query again")
)

func (r *viewRecipe) add(locations map[*tensorstore.Dataset]string, o *view.Origin, withRows bool, places map[*view.Origin]int) (_ int, err error) {
	if o == nil || places[o] != 0 {
		return places[o], nil
	}
	if o.Partial {
		return 0, errPartial
	}
	step := recipeStep{Text: o.Text, Decoder: o.Decoder, Chance: o.Chance, Subqueries: map[int]recipeConst{}}
	for _, p := range o.Params {
		step.Params = append(step.Params, recipeConst{p.Result, p.Value})
	}
	for at, values := range o.Subqueries {
		if withRows {
			step.Subqueries[at] = recipeConst{values.Result, values.Value}
		}
	}
	if step.Parent, err = r.add(locations, o.Parent, withRows, places); err != nil {
		return 0, err
	}
	for _, s := range o.Sources {
		source := recipeSource{Ref: s.Ref, Commit: s.Commit}
		switch {
		case s.Origin != nil:
			source.Step, err = r.add(locations, s.Origin, withRows, places)
		case s.Version == nil:
			err = errNotAQuery
		case !s.Version.Committed():
			err = errUncommitted
		default:
			source.Location = locations[s.Version.Dataset()]
		}
		if err != nil {
			return 0, err
		}
		step.Sources = append(step.Sources, source)
	}
	r.Steps = append(r.Steps, step)
	places[o] = len(r.Steps)
	return len(r.Steps), nil
}

func (r *viewRecipe) addRows(run *run, v *view.View) (err error) {
	var outcome view.Outcome
	if err := run.selections(v, &outcome); err != nil {
		return err
	}
	r.Numbered = map[int]*recipeRows{}
	for n, rows := range outcome.Numbered {
		if r.Numbered[n], err = rowsOf(rows); err != nil {
			return err
		}
	}
	r.Selection, err = rowsOf(outcome.Selection)
	return err
}

// Remake returns the view that a recipe, which must be trusted, was made of.
func (s *Session) Remake(ctx context.Context, d *tensorstore.Dataset, encoded []byte) (_ *view.View, err error) {
	defer fault.Catch(&err)
	var r viewRecipe
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&r); err != nil {
		return nil, fmt.Errorf("the view's description cannot be read: %w", err)
	}
	origins := []*view.Origin{nil}
	for _, step := range r.Steps {
		o, err := s.originOf(ctx, d, step, origins)
		if err != nil {
			return nil, err
		}
		origins = append(origins, o)
	}
	top := origins[len(r.Steps)]
	v, err := r.replay(s.newRun(ctx, Request{}), top)
	if err != nil {
		return nil, classify(err)
	}
	out := *v
	out.Origin, out.Chance, out.Warnings = top, top.Chance, r.Warnings
	return &out, nil
}

func (s *Session) originOf(ctx context.Context, d *tensorstore.Dataset, step recipeStep, earlier []*view.Origin) (_ *view.Origin, err error) {
	o := &view.Origin{Text: step.Text, Decoder: step.Decoder, Chance: step.Chance, Parent: earlier[step.Parent], Subqueries: map[int]*expr.Const{}}
	for _, p := range step.Params {
		o.Params = append(o.Params, p.expr())
	}
	for at, values := range step.Subqueries {
		o.Subqueries[at] = new(values.expr())
	}
	for _, source := range step.Sources {
		if source.Step != 0 {
			o.Sources = append(o.Sources, view.Source{Ref: source.Ref, Origin: earlier[source.Step]})
			continue
		}
		home := d
		if source.Location != "" {
			if home, err = s.dataset(ctx, source.Location); err != nil {
				return nil, err
			}
		}
		version, err := home.Resolve(ctx, source.Commit)
		if err != nil {
			return nil, err
		}
		if version.ID() != source.Commit {
			return nil, fmt.Errorf("a branch or tag hides version %s", source.Commit)
		}
		o.Sources = append(o.Sources, view.SourceOf(source.Ref, version))
	}
	return o, nil
}

func (r *viewRecipe) replay(run *run, top *view.Origin) (*view.View, error) {
	if r.Selection != nil {
		top.Outcome = &view.Outcome{Rows: r.Rows, Columns: r.Columns, Selection: r.Selection.selection(), Numbered: map[int]view.Selection{}}
		for n, rows := range r.Numbered {
			top.Outcome.Numbered[n] = rows.selection()
		}
		if v, err := run.newReplay().view(top); !errors.Is(err, errNotKept) {
			return v, err
		}
		top.Outcome = nil
	}
	p := run.newReplay()
	v, err := p.view(top)
	switch decoder, _ := imagecodec.JPEGDecoder(); {
	case err != nil:
		return nil, err
	case p.otherDecoder != "":
		return nil, fmt.Errorf("the view was made with the JPEG decoder %q, and with %q it might have other rows", p.otherDecoder, decoder)
	case v.Len() != r.Rows:
		return nil, fmt.Errorf("the view had %s, and its query now gives %d", rowCount(r.Rows), v.Len())
	}
	return v, nil
}
