package cli

import (
	"cmp"
	"strings"

	"github.com/tensorql/tensorql"
)

// originReport says what a dataset was exported from.
type originReport struct {
	Sources []sourceReport `json:"sources"`
	Queries []queryReport  `json:"queries"`
}

type sourceReport struct {
	Dataset string `json:"dataset"`
	Version string `json:"version"`
}

type queryReport struct {
	Text   string   `json:"text"`
	Params []string `json:"params,omitempty"`
	Seed   *uint64  `json:"seed,omitempty"`
	View   string   `json:"view,omitempty"`
}

// originOf returns nil for a dataset that was made in another way.
func originOf(d *tensorql.Dataset) (*originReport, error) {
	origin, err := d.Origin()
	if origin == nil {
		return nil, err
	}
	r := &originReport{[]sourceReport{}, []queryReport{}}
	for _, s := range origin.Sources {
		r.Sources = append(r.Sources, sourceReport{s.Location, s.Commit})
	}
	for _, q := range origin.Queries {
		r.Queries = append(r.Queries, queryReport{q.Text, q.Params, q.Seed, q.View})
	}
	return r, err
}

func (o *originReport) describe(line func(name, format string, args ...any)) {
	for _, s := range o.Sources {
		line("origin", "%s at %s", s.Dataset, cmp.Or(s.Version, "an uncommitted state"))
	}
	for _, q := range o.Queries {
		if q.View != "" {
			line("view", "%s, as %s", q.View, q.Text)
		} else {
			line("query", "%s", q.Text)
		}
		if len(q.Params) > 0 {
			line("params", "%s", strings.Join(q.Params, ", "))
		}
		if q.Seed != nil {
			line("seed", "%d", *q.Seed)
		}
	}
}
