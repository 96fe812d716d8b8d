// Package target reads what links point to, under the prefixes that a person has allowed and nowhere else.
package target

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"slices"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// Guard is the only way to a [Target]. The zero one allows nothing.
type Guard struct {
	prefixes []address // the widest first, since it leaves symbolic links the most room
	fetcher  *objstore.Fetcher
}

// NewGuard allows what lies under some prefixes: URLs and folders.
func NewGuard(prefixes []string, o objstore.Options) (*Guard, error) {
	g := new(Guard)
	for _, text := range prefixes {
		p, err := parsePrefix(text)
		if err != nil {
			return nil, fmt.Errorf("cannot allow links under %q: %w", objstore.RedactAll(text), err)
		}
		g.prefixes = append(g.prefixes, p...)
	}
	slices.SortStableFunc(g.prefixes, func(a, b address) int { return len(a.segments) - len(b.segments) })
	g.fetcher = objstore.NewFetcher(o, func(hop *url.URL) error {
		_, err := g.Admit(hop.String())
		if err != nil {
			return fmt.Errorf("it redirects, and %w", err)
		}
		return nil
	})
	return g, nil
}

// Close ends the connections that are idle.
func (g *Guard) Close() { g.fetcher.Close() }

// Target is an address that is allowed.
type Target struct {
	guard           *Guard
	text            string
	prefix, address address
}

// Admit checks an address without touching it. A refusal is an fs.ErrPermission.
func (g *Guard) Admit(text string) (Target, error) {
	a, err := parse(text)
	if err != nil {
		return Target{}, fault.New(fs.ErrPermission, "the link to %.300q is never followed: %w", objstore.RedactAll(text), err)
	}
	for _, p := range g.prefixes {
		if p.covers(a) {
			return Target{g, text, p, a}, nil
		}
	}
	return Target{}, fault.New(fs.ErrPermission,
		"the link to %q is not allowed; if you trust it, give a prefix of it to --allow-links (OpenOptions.AllowLinks in Go, allow_links in Python)", text)
}

// Remote reports whether reading the target is a round trip.
func (t Target) Remote() bool { return t.address.scheme != "file" }

// Read returns the whole target. One of more than limit bytes is objstore.ErrTooLarge, and a missing one fs.ErrNotExist.
func (t Target) Read(ctx context.Context, limit int) ([]byte, error) {
	if !t.Remote() {
		data, err := readFile(t.prefix, t.address, limit)
		if err != nil {
			return nil, fmt.Errorf("cannot read %q: %w", t.text, err)
		}
		return data, nil
	}
	return t.guard.fetcher.Fetch(ctx, t.address.scheme+t.text[len(t.address.scheme):], int64(limit))
}
