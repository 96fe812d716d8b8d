package ui

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/inspect"
	"github.com/tensorql/tensorql/internal/lang"
)

const maxCommits = 200 // in the version picker

func (s *Server) datasets(*http.Request) (any, error) {
	return map[string]any{"names": s.catalog.Names(), "writable": s.catalog.Options().Writable}, nil
}

// history fills the pickers of versions and of saved views.
type history struct {
	Branch   string      `json:"branch"` // the one that is served, if any
	Branches []string    `json:"branches"`
	Tags     []string    `json:"tags"`
	Commits  []commit    `json:"commits"`
	Views    []savedView `json:"views"`
}

type commit struct {
	ID      string `json:"id"`
	Time    string `json:"time"`
	Message string `json:"message"`
	Expired bool   `json:"expired,omitempty"`
}

type savedView struct {
	Name string `json:"name"`
	Text string `json:"text"` // a query that opens it
}

func (s *Server) history(r *http.Request) (any, error) {
	h := history{Views: []savedView{}}
	err := s.catalog.Do(r.Context(), func(ctx context.Context) error {
		name := r.FormValue("dataset")
		d, err := s.catalog.Dataset(ctx, name)
		if err != nil {
			return err
		}
		h.Branch = d.Branch()
		if h.Branches, err = namesOf(d.Branches(ctx)); err != nil {
			return err
		}
		if h.Tags, err = namesOf(d.Tags(ctx)); err != nil {
			return err
		}
		branch := r.FormValue("at")
		if !slices.Contains(h.Branches, branch) {
			branch = ""
		}
		if h.Commits, err = commitsOf(ctx, d, branch); err != nil {
			return err
		}
		views, err := s.catalog.Views(ctx, name)
		for _, view := range views {
			h.Views = append(h.Views, savedView{view, "SELECT * FROM " + s.tableFor(name, view)})
		}
		return err
	})
	return h, err
}

// tableFor names a saved view, with its dataset only where a dataset's name would hide it.
func (s *Server) tableFor(dataset, view string) string {
	names := s.catalog.Names()
	t := &lang.Table{Name: view}
	if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, view) }) {
		t.Dataset = cmp.Or(dataset, names[0])
	}
	return lang.Format(t)
}

func namesOf(found []tensorql.Ref, err error) ([]string, error) {
	names := make([]string, len(found))
	for i, n := range found {
		names[i] = n.Name
	}
	return names, err
}

func commitsOf(ctx context.Context, d *tensorql.Dataset, ref string) ([]commit, error) {
	v, err := inspect.At(ctx, d, ref)
	if err != nil {
		return nil, err
	}
	version := inside.View(v).Whole()
	var commits []commit
	for c, err := range version.Dataset().Log(ctx, version) {
		if err != nil || len(commits) == maxCommits {
			return commits, err
		}
		commits = append(commits, commit{c.ID, c.Time.Format(time.RFC3339), export.Cut(c.Message, 80), c.Expired})
	}
	return commits, nil
}
