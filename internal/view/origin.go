package view

import (
	"slices"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Origin is the query that made a view, with all that is needed to make it again. It never changes.
type Origin struct {
	Text    string
	Params  []expr.Const
	Chance  Chance  // of the result
	Decoder string  // the JPEG decoder in use, if the query computed on pixels
	Parent  *Origin // made the view that the query ran on; nil if that was a whole version, or was not read

	// Sources are what the query named, in order of first mention.
	Sources []Source
	// Subqueries are the values of those used as values, by where they start in Text.
	Subqueries map[int]*expr.Const
	// Outcome is set for the query of a saved view.
	Outcome *Outcome
	// Partial means that the view is only a part of the query's result, so the origin cannot make it again.
	Partial bool
}

// Ref is how a query names a source. The zero value is the query's input.
type Ref struct {
	Path string // as written in FROM, or the name that the caller gave a dataset; empty for the open dataset and its views
	At   string // the version after AT, if any
	View string // the name of a saved view, or of one that the caller gave
}

// Source is what a [Ref] stood for: a version or a saved view. It is neither for an input that no query over data made.
type Source struct {
	Ref

	Version  *tensorstore.Version
	Location string // of its dataset, as that was opened
	Commit   string // empty for a transaction's uncommitted state

	Origin *Origin // of a saved view
}

// SourceOf returns a version as a source.
func SourceOf(ref Ref, v *tensorstore.Version) Source {
	return Source{Ref: ref, Version: v, Location: v.Dataset().Location(), Commit: CommitOf(v)}
}

// Outcome is what a saved view records of its query's result.
type Outcome struct {
	Rows    int64
	Columns []string // each one's name and type

	// Selection is the rows, if they come from one version. They are rows of the last of Numbered, or else of the version.
	Selection Selection
	// Numbered holds the rows of each numbering that a column depends on, by its [View.Numberings].
	Numbered map[int]Selection
	// Fingerprint stands in for Selection in groups, joins and unions, which are computed again and compared.
	Fingerprint [16]byte
}

// Versions returns each dataset version that the query read, directly or through other views.
func (o *Origin) Versions() []Source {
	var found []Source
	seen := map[*Origin]bool{}
	var visit func(*Origin)
	visit = func(o *Origin) {
		if o == nil || seen[o] {
			return
		}
		seen[o] = true
		visit(o.Parent)
		for _, s := range o.Sources {
			visit(s.Origin)
			same := func(t Source) bool { return t.Location == s.Location && t.Commit == s.Commit }
			if s.Version != nil && !slices.ContainsFunc(found, same) {
				found = append(found, s)
			}
		}
	}
	visit(o)
	return found
}
