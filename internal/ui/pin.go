package ui

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/view"
)

// A pin asks for a query. One that the server made names a commit for every dataset, and so gives the same result at any time.
type pin struct {
	Dataset string `json:"dataset"`
	At      string `json:"at"`
	Text    string `json:"text"`
	Seed    string `json:"seed"` // text, as JavaScript's numbers have 53 bits
	ID      string `json:"id"`   // what the result must hash to, if it is being made again
}

// pinnedText gives each dataset that a statement names the commit that it stood for.
func pinnedText(text string, statement lang.Statement, o *view.Origin) string {
	if o == nil {
		return text
	}
	var tables []*lang.Table
	var bound []string
	lang.Walk(statement, func(n lang.Node) bool {
		switch n := n.(type) {
		case *lang.Table:
			tables = append(tables, n)
		case *lang.Binding:
			bound = append(bound, strings.ToLower(n.Name))
		}
		return true
	})
	slices.SortFunc(tables, func(a, b *lang.Table) int { return b.Start - a.Start })
	for _, t := range tables {
		if t.Dataset == "" && slices.Contains(bound, strings.ToLower(t.Name)) {
			continue
		}
		if commit := commitOf(t, o.Sources); commit != "" {
			pinned := *t
			pinned.At = &lang.Literal{Kind: lang.String, Text: commit}
			text = text[:t.Start] + lang.Format(&pinned) + text[t.End:]
		}
	}
	return text
}

// commitOf returns the commit that a table stood for, or "" for a saved view, or for the query's input.
func commitOf(t *lang.Table, sources []view.Source) (commit string) {
	dataset, at := cmp.Or(t.Dataset, t.Name), ""
	if t.Dataset == "" && strings.EqualFold(t.Name, "dataset") {
		dataset = ""
	}
	if ref, ok := t.At.(*lang.Literal); ok {
		at = ref.Text
	}
	for _, s := range sources {
		if s.View != "" && strings.EqualFold(s.View, t.Name) && strings.EqualFold(s.Path, t.Dataset) {
			return ""
		}
		if s.Version != nil && s.Ref != (view.Ref{}) && s.View == "" && strings.EqualFold(s.Path, dataset) && s.At == at {
			commit = s.Commit
		}
	}
	return commit
}

// identify hashes all that a result follows from. A saved view can be replaced, so the query behind each counts too.
// The results of SHOW, DESCRIBE and EXPLAIN follow from nothing that is recorded, and are small, so they count themselves.
func identify(ctx context.Context, p pin, statement lang.Statement, v *view.View) (string, error) {
	h := sha256.New()
	fmt.Fprintf(h, "%q %q %q %q %d\n", p.Dataset, p.At, p.Text, p.Seed, v.Len())
	var err error
	if _, query := statement.(*lang.Query); !query {
		err = export.JSONL(ctx, h, v)
	}
	var commits []string
	for _, s := range v.Origin.Versions() {
		commits = append(commits, s.Commit)
	}
	slices.Sort(commits)
	fmt.Fprintln(h, commits)
	if v.Origin != nil {
		seen := map[*view.Origin]bool{}
		for _, s := range v.Origin.Sources {
			writeOrigin(h, s.Origin, seen)
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12]), err
}

func writeOrigin(w io.Writer, o *view.Origin, seen map[*view.Origin]bool) {
	if o == nil || seen[o] {
		return
	}
	seen[o] = true
	if fmt.Fprintf(w, "%q\n", o.Text); o.Chance.SeedUsed {
		fmt.Fprintln(w, o.Chance.Seed)
	}
	for _, p := range o.Params {
		fmt.Fprintf(w, "%x %q\n", p.Value.Flat().Data, p.Value.Flat().Strs)
	}
	writeOrigin(w, o.Parent, seen)
	for _, s := range o.Sources {
		writeOrigin(w, s.Origin, seen)
	}
}
