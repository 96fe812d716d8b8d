package planner

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/suggest"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/tql"
)

const openDataset = "dataset"

// IsOpenDataset reports whether a name in FROM stands for the open dataset.
func IsOpenDataset(name string) bool { return strings.EqualFold(name, openDataset) }

// table returns a source that is given by name, and what its columns are qualified with.
func (p *planner) table(t *lang.Table) (plan.Node, string, error) {
	at, err := p.ref(t.At)
	if err != nil {
		return nil, "", err
	}
	if t.Dataset != "" {
		return p.qualified(t, at)
	}
	// Single quotes always mean a path, so that no view or other name can stand in for the reader's files.
	if t.Path {
		return p.path(t, at)
	}
	names := []string{openDataset}
	for _, b := range slices.Backward(p.bindings) {
		if names = append(names, b.Name); !strings.EqualFold(b.Name, t.Name) {
			continue
		}
		if t.At != nil {
			return nil, "", p.hinted(t.At, "put AT inside its query", "%q is defined by WITH, and has no versions", b.Name)
		}
		return b, b.Name, nil
	}
	if IsOpenDataset(t.Name) {
		node, err := p.dataset(t, at)
		return node, openDataset, err
	}
	views, err := p.Views("")
	if err != nil {
		return nil, "", err
	}
	if node, name, err := p.view(t, "", views); node != nil || err != nil {
		return node, name, err
	}
	switch dataset, err := p.pick(t, "dataset", t.Name, p.Datasets); {
	case err != nil:
		return nil, "", err
	case dataset != "":
		node, err := p.scanNamed(dataset, at)
		return node, dataset, err
	}
	switch dataset, err := p.holderOf(t); {
	case err != nil:
		return nil, "", err
	case dataset != "":
		return p.qualified(&lang.Table{Span: t.Span, Dataset: dataset, Name: t.Name, At: t.At}, at)
	case t.Quoted && !p.Confined:
		return p.path(t, at)
	}
	hint := "the open dataset is called dataset, and a path needs quotes: FROM " + tql.QuoteString(t.Name)
	return nil, "", p.hinted(t, cmp.Or(suggest.Near(t.Name, slices.Concat(names, views, p.Datasets)), p.datasetsHint(), hint), "no table %q", t.Name)
}

// qualified returns a saved view of one of Datasets, or that dataset itself.
func (p *planner) qualified(t *lang.Table, at string) (plan.Node, string, error) {
	dataset, err := p.pick(t, "dataset", t.Dataset, p.Datasets)
	if err != nil {
		return nil, "", err
	}
	if dataset == "" {
		hint := cmp.Or(suggest.Near(t.Dataset, p.Datasets), p.datasetsHint(), "a path needs quotes: FROM "+tql.QuoteString(t.Dataset+"."+t.Name))
		return nil, "", p.hinted(t, hint, "no dataset %q", t.Dataset)
	}
	views, err := p.Views(dataset)
	if err != nil {
		return nil, "", err
	}
	if node, name, err := p.view(t, dataset, views); node != nil || err != nil {
		return node, name, err
	}
	if !IsOpenDataset(t.Name) && !strings.EqualFold(t.Name, dataset) {
		return nil, "", p.hinted(t, suggest.Near(t.Name, append(views, openDataset)), "%q has no view %q", dataset, t.Name)
	}
	node, err := p.scanNamed(dataset, at)
	return node, t.Name, err
}

// holderOf returns the one of Datasets that has a saved view of the table's name, or "".
func (p *planner) holderOf(t *lang.Table) (holder string, _ error) {
	for _, dataset := range p.Datasets {
		switch views, err := p.Views(dataset); {
		case err != nil:
			return "", err
		case !slices.ContainsFunc(views, func(name string) bool { return strings.EqualFold(name, t.Name) }):
		case holder != "":
			hint := fmt.Sprintf("write %s.%s", tql.QuoteName(holder), tql.QuoteName(t.Name))
			return "", p.hinted(t, hint, "both %q and %q have a view %q", holder, dataset, t.Name)
		default:
			holder = dataset
		}
	}
	return holder, nil
}

// view returns nothing if the table is none of the views.
func (p *planner) view(t *lang.Table, dataset string, views []string) (plan.Node, string, error) {
	name, err := p.pick(t, "view", t.Name, views)
	switch {
	case name == "":
		return nil, "", err
	case t.At != nil:
		return nil, "", p.errorf(t.At, "the view %q is pinned to its version, and takes no AT", name)
	}
	v, err := p.Open(view.Ref{Path: dataset, View: name})
	return &plan.Scan{Name: "view " + tql.QuoteName(name), View: v}, name, err
}

// pick returns the one of some views or datasets that a name stands for, or "".
func (p *planner) pick(at lang.Node, kind, name string, names []string) (string, error) {
	switch found := matching(names, name, func(name string) string { return name }); len(found) {
	case 0:
		return "", nil
	case 1:
		return found[0], nil
	default:
		return "", p.hinted(at, "write its name in the same case", "%q could be the %s %q or %q", name, kind, found[0], found[1])
	}
}

func (p *planner) scanNamed(dataset, at string) (plan.Node, error) {
	return p.scan(tql.QuoteName(dataset), view.Ref{Path: dataset, At: at})
}

func (p *planner) datasetsHint() string {
	if len(p.Datasets) == 0 {
		return ""
	}
	names := make([]string, len(p.Datasets))
	for i, name := range p.Datasets {
		names[i] = tql.QuoteName(name)
	}
	return "FROM can name " + strings.Join(names, ", ")
}

// ref returns the text after AT, which is empty only if there is no AT.
func (p *planner) ref(at lang.Expr) (ref string, err error) {
	switch at := at.(type) {
	case nil:
		return "", nil
	case *lang.Literal:
		ref = at.Text
	case *lang.Param:
		v := p.Params[at.Index].Value
		if v.DType != column.Text || v.Rank > 0 || v.Nulls.Any() {
			return "", p.errorf(at, "AT needs the text of a branch, tag or commit, not %s", describe(v, p.Params[at.Index].Result))
		}
		ref = v.Strs[0]
	}
	if ref == "" {
		return "", p.errorf(at, "AT needs a branch, tag or commit, and this is empty")
	}
	return ref, nil
}

func (p *planner) dataset(t *lang.Table, at string) (plan.Node, error) {
	if at != "" {
		return p.scan(openDataset, view.Ref{At: at})
	}
	if p.Input == nil {
		return nil, p.errNoDataset(t)
	}
	if p.ReadInput != nil {
		p.ReadInput()
	}
	return &plan.Scan{Name: openDataset, View: p.Input}, nil
}

func (p *planner) path(t *lang.Table, at string) (plan.Node, string, error) {
	if t.Name == "" {
		return nil, "", p.errorf(t, "the path is empty")
	}
	node, err := p.scan(tql.QuoteString(objstore.Redact(t.Name)), view.Ref{Path: t.Name, At: at})
	if errors.Is(err, fault.ErrNotFound) {
		if views, _ := p.Views(""); slices.Contains(views, t.Name) {
			err = fmt.Errorf("%w; for the saved view, write FROM %s", err, tql.QuoteName(t.Name))
		} else if IsOpenDataset(t.Name) || slices.ContainsFunc(p.bindings, func(b *plan.Named) bool { return b.Name == t.Name }) {
			err = fmt.Errorf("%w; single quotes mean a path, so for the table write FROM %s", err, tql.QuoteName(t.Name))
		}
	}
	base := path.Base(objstore.Redact(t.Name))
	return node, strings.TrimSuffix(base, path.Ext(base)), err
}

func (p *planner) scan(name string, ref view.Ref) (plan.Node, error) {
	if ref.At != "" {
		name += " AT " + tql.QuoteString(ref.At)
	}
	v, err := p.Open(ref)
	if err != nil {
		return nil, fmt.Errorf("FROM %s: %w", name, err)
	}
	return &plan.Scan{Name: name, View: v}, nil
}

// FindView returns the name under which a view is saved, which may differ in case from the one written.
func FindView(name *lang.Name, env Env) (string, error) {
	views, err := env.Views("")
	if err != nil {
		return "", err
	}
	p := &planner{Env: env}
	found, err := p.pick(name, "view", name.Name, views)
	if found == "" && err == nil {
		err = fault.Mark(fault.ErrNotFound, p.hinted(name, suggest.Near(name.Name, views), "no view %q", name.Name))
	}
	return found, err
}
