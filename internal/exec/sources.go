package exec

import (
	"maps"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

var errNoDataset = fault.New(fault.ErrNotFound, "no dataset is open")

// sources finds what one statement names, and notes it for the result's origin.
type sources struct {
	r        *run
	chance   *chance
	origin   view.Origin
	named    map[view.Ref]*view.View // so that a branch which moves meanwhile is read at one commit
	warnings []string
}

func newSources(r *run) *sources {
	return &sources{
		r: r, chance: newChance(r.Request), named: map[view.Ref]*view.View{},
		origin: view.Origin{Text: r.Text, Params: r.Params, Subqueries: map[int]*expr.Const{}},
	}
}

func (s *sources) env() planner.Env {
	env := planner.Env{
		Text: s.r.Text, Input: s.r.Input, Params: s.r.Params, Functions: s.r.session.Functions, Links: s.r.session.Access.Links, RulesOff: s.r.RulesOff,
		Seed: s.chance.use, Values: s.r.values, Open: s.open, Views: s.views, ReadInput: s.readInput,
		Remember: func(at int, values *expr.Const) { s.origin.Subqueries[at] = values },
		Datasets: slices.Sorted(maps.Keys(s.r.Datasets)), Confined: s.r.Confined,
	}
	for _, name := range env.Datasets {
		if s.r.Datasets[name].Dataset == s.r.Dataset {
			env.Name = name
		}
	}
	return env
}

func (s *sources) readInput() {
	input := s.r.Input
	if s.named[view.Ref{}] != nil {
		return
	}
	s.named[view.Ref{}] = input
	s.warn(input.Warnings)
	if version := input.Whole(); version != nil {
		s.origin.Sources = append(s.origin.Sources, view.SourceOf(view.Ref{}, version))
	} else if s.origin.Parent = input.Origin; input.Origin == nil {
		s.origin.Sources = append(s.origin.Sources, view.Source{})
	}
}

func (s *sources) warn(warnings []string) {
	for _, w := range warnings {
		if !slices.Contains(s.warnings, w) {
			s.warnings = append(s.warnings, w)
		}
	}
}

// views leaves out the saved views that the caller's own names hide, so that a dataset cannot stand in for those.
func (s *sources) views(dataset string) ([]string, error) {
	if dataset != "" {
		return s.savedViews(s.r.Datasets[dataset].Dataset)
	}
	given := slices.Sorted(maps.Keys(s.r.Views))
	hiding := slices.AppendSeq(slices.Clone(given), maps.Keys(s.r.Datasets))
	names, err := s.savedViews(s.r.Dataset)
	return append(given, slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(hiding, func(other string) bool { return strings.EqualFold(name, other) })
	})...), err
}

func (s *sources) savedViews(d *tensorstore.Dataset) (names []string, err error) {
	if d == nil {
		return nil, nil
	}
	found, err := d.Names(s.r.ctx, tensorstore.ViewName)
	for _, n := range found {
		names = append(names, n.Name)
	}
	return names, err
}

func (s *sources) view(ref view.Ref) (*view.View, error) {
	if ref.Path != "" {
		home := s.r.Datasets[ref.Path]
		return home.Session.newRun(s.r.ctx, s.r.Request).load(home.Dataset, ref.View)
	}
	if v := s.r.Views[ref.View]; v != nil {
		return v, nil
	}
	return s.r.load(s.r.Dataset, ref.View)
}

func (s *sources) open(ref view.Ref) (*view.View, error) {
	if v := s.named[ref]; v != nil {
		return v, nil
	}
	if ref.View != "" {
		v, err := s.view(ref)
		if err != nil {
			return nil, err
		}
		s.chance.follow(v)
		s.warn(v.Warnings)
		s.named[ref], s.origin.Sources = v, append(s.origin.Sources, view.Source{Ref: ref, Origin: v.Origin})
		return v, nil
	}
	version, err := s.version(ref)
	if err != nil {
		return nil, err
	}
	s.named[ref], s.origin.Sources = view.OfVersion(version), append(s.origin.Sources, view.SourceOf(ref, version))
	return s.named[ref], nil
}

func (s *sources) version(ref view.Ref) (*tensorstore.Version, error) {
	switch named := s.r.Datasets[ref.Path].Dataset; {
	case ref.Path == "":
	case named != nil && ref.At != "":
		return named.Resolve(s.r.ctx, ref.At)
	case named != nil && named == s.r.Dataset && s.r.Input != nil && s.r.Input.Whole() != nil:
		return s.r.Input.Whole(), nil // one statement reads one version under both names
	case named != nil:
		if err := named.Refresh(s.r.ctx); err != nil {
			return nil, err
		}
		return named.Head(), nil
	case s.r.Confined:
		return nil, fault.New(fault.ErrBadQuery, "paths and URLs cannot be read here, only the datasets that are offered by name")
	default:
		return s.r.session.open(s.r.ctx, ref.Path, ref.At)
	}
	if s.r.Dataset == nil {
		return nil, errNoDataset
	}
	if s.r.Input != nil && s.r.Input.Whole() == nil {
		return nil, fault.New(fault.ErrBadQuery, "here dataset stands for a view, which has no other versions; query the dataset itself")
	}
	return s.r.Dataset.Resolve(s.r.ctx, ref.At)
}

// stamp records in a result how it came about.
func (s *sources) stamp(v *view.View) *view.View {
	out, origin := *v, s.origin
	out.Chance, out.Origin, out.Warnings, out.IsPlan, out.Report = s.chance.result(), &origin, s.warnings, false, ""
	origin.Chance = out.Chance
	if s.r.decodes {
		origin.Decoder, _ = imagecodec.JPEGDecoder()
	}
	return &out
}
