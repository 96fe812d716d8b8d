package tensorql

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/view"
)

// originNote is the key of an [Origin], as JSON, in a version's notes.
const originNote = "origin"

// Origin says where a materialised dataset came from.
type Origin struct {
	Sources []OriginSource `json:"sources"`
	Queries []OriginQuery  `json:"queries"` // those that made the view's inputs, and last its own
}

// OriginSource is a version that a query read.
type OriginSource struct {
	Location string `json:"location"` // a URL or an absolute path
	Commit   string `json:"commit"`   // empty for a transaction's uncommitted state
}

// OriginQuery is one of the queries that led to a view. Long texts and parameters are cut short, and then end in "…".
type OriginQuery struct {
	Text   string   `json:"text"`
	Params []string `json:"params,omitempty"` // as JSON; a large tensor as its type and shape
	Seed   *uint64  `json:"seed,omitempty"`   // nil if nothing was random
	View   string   `json:"view,omitempty"`   // the name that later queries know its result by, if it was saved
}

// Origin returns what [View.Export] recorded, or nil for a dataset that was made in another way.
func (d *Dataset) Origin() (*Origin, error) {
	note, ok := d.store.Head().Notes()[originNote]
	if !ok {
		return nil, nil
	}
	o := new(Origin)
	if err := json.Unmarshal([]byte(note), o); err != nil {
		return nil, fault.New(ErrCorrupt, "the dataset's note of its origin cannot be read: %w", err)
	}
	return o, nil
}

func originOf(v *view.View) Origin {
	o := Origin{Sources: []OriginSource{}, Queries: []OriginQuery{}}
	for _, s := range v.Origin.Versions() {
		if absolute, err := filepath.Abs(s.Location); err == nil && !strings.Contains(s.Location, "://") {
			s.Location = absolute
		}
		o.Sources = append(o.Sources, OriginSource{s.Location, s.Commit})
	}
	o.addQueries(v.Origin, "", map[*view.Origin]bool{})
	return o
}

func (o *Origin) addQueries(made *view.Origin, name string, seen map[*view.Origin]bool) {
	const maxText = 16 << 10 // every later version carries the note
	if made == nil || seen[made] {
		return
	}
	seen[made] = true
	o.addQueries(made.Parent, "", seen)
	for _, s := range made.Sources {
		o.addQueries(s.Origin, s.View, seen)
	}
	q := OriginQuery{Text: export.Cut(strings.TrimSpace(made.Text), maxText), View: name}
	if made.Chance.SeedUsed {
		q.Seed = new(made.Chance.Seed)
	}
	for _, p := range made.Params {
		q.Params = append(q.Params, export.Brief(p.Result, p.Value))
	}
	o.Queries = append(o.Queries, q)
}
