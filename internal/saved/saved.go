// Package saved is the stored form of a saved view: a small definition to list it by, and a body to load it from.
// docs/format.md specifies the bytes. They come from a dataset, so nothing in them is trusted.
package saved

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/internal/wire"
)

const (
	formatVersion = 1
	maxSteps      = 1000    // queries that lead to one view
	maxShownQuery = 2 << 10 // bytes
)

// Definition is what a listing shows of a saved view.
type Definition struct {
	Rows     int64
	Query    string // the last one, cut short if it is long
	Seed     uint64
	SeedUsed bool
}

// Spill is where a list of rows goes once it is over a budget of bytes.
type Spill struct {
	Budget int64
	Dir    string
}

// Encode returns the stored form of an origin that has an outcome, and all of whose versions are of one dataset.
func Encode(name string, o *view.Origin) (tensorstore.SavedView, []byte, error) {
	e := &encoder{places: map[*view.Origin]int{}}
	if e.order(o); len(e.steps) > maxSteps {
		return tensorstore.SavedView{}, nil, fault.New(fault.ErrLimit, "the view was made by %d queries, one over the other; the limit is %d", len(e.steps), maxSteps)
	}
	e.Int(len(e.steps))
	for _, step := range e.steps {
		if err := e.step(step); err != nil {
			return tensorstore.SavedView{}, nil, err
		}
	}
	var definition writer
	definition.Int(formatVersion)
	definition.Uint(uint64(o.Outcome.Rows))
	if len(o.Text) > maxShownQuery {
		definition.Text(strings.ToValidUTF8(o.Text[:maxShownQuery], "") + "...")
	} else {
		definition.Text(o.Text)
	}
	definition.Uint(o.Chance.Seed)
	definition.Bool(o.Chance.SeedUsed)
	return tensorstore.SavedView{Name: name, Versions: e.versions, Definition: definition.Data}, e.Data, nil
}

type encoder struct {
	writer
	steps    []*view.Origin
	places   map[*view.Origin]int // in steps, from 1
	versions []*tensorstore.Version
}

// order lists each query after those that it reads.
func (e *encoder) order(o *view.Origin) {
	if o == nil || e.places[o] > 0 {
		return
	}
	e.order(o.Parent)
	for _, s := range o.Sources {
		e.order(s.Origin)
	}
	e.steps = append(e.steps, o)
	e.places[o] = len(e.steps)
}

func (e *encoder) step(o *view.Origin) error {
	e.Text(o.Text)
	e.Int(len(o.Params))
	for i := range o.Params {
		e.constant(&o.Params[i])
	}
	e.Uint(o.Chance.Seed)
	e.Bool(o.Chance.SeedUsed)
	e.Uint(uint64(o.Chance.SeedUses))
	e.Text(o.Decoder)
	e.Int(e.places[o.Parent])
	e.Int(len(o.Sources))
	for _, s := range o.Sources {
		e.Text(s.Path)
		e.Text(s.At)
		e.Text(s.View)
		if s.View != "" {
			e.Int(e.places[s.Origin])
			continue
		}
		i := slices.IndexFunc(e.versions, func(v *tensorstore.Version) bool { return v.ID() == s.Commit })
		if i < 0 {
			i, e.versions = len(e.versions), append(e.versions, s.Version)
		}
		e.Int(i + 1)
	}
	e.Int(len(o.Subqueries))
	for _, at := range slices.Sorted(maps.Keys(o.Subqueries)) {
		e.Int(at)
		e.constant(o.Subqueries[at])
	}
	if e.Bool(o.Outcome != nil); o.Outcome == nil {
		return nil
	}
	return e.outcome(o.Outcome)
}

func (e *encoder) outcome(o *view.Outcome) error {
	e.Uint(uint64(o.Rows))
	e.Texts(o.Columns)
	if e.Bool(o.Selection != nil); o.Selection == nil {
		e.Raw(o.Fingerprint[:])
		return nil
	}
	e.Int(len(o.Numbered))
	for _, nth := range slices.Sorted(maps.Keys(o.Numbered)) {
		e.Int(nth)
		if err := e.selection(o.Numbered[nth]); err != nil {
			return err
		}
	}
	return e.selection(o.Selection)
}

// ReadDefinition decodes the definition of a saved view.
func ReadDefinition(v *tensorstore.SavedView) (Definition, error) {
	r := &reader{wire.NewReader(v.Definition)}
	if version := r.Uint(); !r.Failed() && version != formatVersion {
		return Definition{}, fault.New(errors.ErrUnsupported, "view %q has format version %d, and this build reads version %d; upgrade TensorQL", v.Name, version, formatVersion)
	}
	d := Definition{Rows: r.row(), Query: r.Text(), Seed: r.Uint(), SeedUsed: r.Bool()}
	return d, Damaged(v.Name, r.Finish())
}

// Decode undoes [Encode].
func Decode(v *tensorstore.SavedView, body []byte, spill Spill) (*view.Origin, error) {
	definition, err := ReadDefinition(v)
	if err != nil {
		return nil, err
	}
	d := &decoder{reader: reader{wire.NewReader(body)}, versions: v.Versions, spill: spill}
	for n := d.upTo(maxSteps, "the number of queries"); n > 0 && !d.Failed(); n-- {
		d.steps = append(d.steps, d.step())
	}
	if err := d.Finish(); err != nil {
		return nil, Damaged(v.Name, err)
	}
	if len(d.steps) > 0 {
		if last := d.steps[len(d.steps)-1]; last.Outcome != nil && last.Outcome.Rows == definition.Rows {
			return last, nil
		}
	}
	return nil, Damaged(v.Name, fmt.Errorf("its body does not hold the %d rows of its definition", definition.Rows))
}

type decoder struct {
	reader
	steps    []*view.Origin
	versions []*tensorstore.Version
	spill    Spill
}

// pick reads a place in a list, counted from 1, where 0 stands for none.
func pick[T any](r *reader, list []*T, what string) *T {
	if i := r.upTo(len(list), what); i > 0 {
		return list[i-1]
	}
	return nil
}

func (d *decoder) step() *view.Origin {
	o := &view.Origin{Text: d.Text(), Subqueries: map[int]*expr.Const{}}
	d.each(func() {
		param := d.constant()
		if o.Params = append(o.Params, *param); param.Value.Len != 1 {
			d.fail(fmt.Errorf("a parameter has %d values", param.Value.Len))
		}
	})
	o.Chance = view.Chance{Seed: d.Uint(), SeedUsed: d.Bool(), SeedUses: d.row()}
	o.Decoder, o.Parent = d.Text(), pick(&d.reader, d.steps, "an earlier query")
	d.each(func() { o.Sources = append(o.Sources, d.source()) })
	d.each(func() {
		at := d.upTo(len(o.Text), "the place of a subquery")
		o.Subqueries[at] = d.constant()
	})
	if d.Bool() {
		o.Outcome = d.outcome()
	}
	return o
}

func (d *decoder) source() view.Source {
	ref := view.Ref{Path: d.Text(), At: d.Text(), View: d.Text()}
	if ref.View != "" {
		if o := pick(&d.reader, d.steps, "an earlier query"); o != nil {
			return view.Source{Ref: ref, Origin: o}
		}
	} else if v := pick(&d.reader, d.versions, "a version"); v != nil {
		return view.SourceOf(ref, v)
	}
	d.fail(errors.New("a source stands for nothing"))
	return view.Source{}
}

func (d *decoder) outcome() *view.Outcome {
	o := &view.Outcome{Rows: d.row(), Columns: d.Texts()}
	if !d.Bool() {
		copy(o.Fingerprint[:], d.Take(len(o.Fingerprint)))
		return o
	}
	o.Numbered = map[int]view.Selection{}
	d.each(func() {
		nth := d.upTo(math.MaxInt32, "a numbering")
		o.Numbered[nth] = d.selection(d.spill)
	})
	if o.Selection = d.selection(d.spill); o.Selection.Len() != o.Rows {
		d.fail(fmt.Errorf("it selects %d rows, and records %d", o.Selection.Len(), o.Rows))
	}
	return o
}

// localError is a failure of this machine, such as a full disk, while reading a view that may well be sound.
type localError struct{ error }

func notDamage(err error) error {
	if err == nil {
		return nil
	}
	return localError{err}
}

// Damaged returns the error for a saved view whose stored form is wrong, or nil for no cause.
func Damaged(name string, cause error) error {
	if local := new(localError); errors.As(cause, local) || cause == nil {
		return local.error
	}
	return fault.New(fault.ErrCorrupt, "view %q is damaged: %v", name, cause)
}
