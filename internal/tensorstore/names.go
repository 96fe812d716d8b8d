package tensorstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/suggest"
)

// NameKind is what a name in the log stands for.
type NameKind string

// The kinds of name. Branches and tags share one set of names, and views have their own.
const (
	BranchName NameKind = "branch"
	TagName    NameKind = "tag"
	ViewName   NameKind = "view"
)

const (
	headName     = "HEAD"
	maxNameBytes = 255
)

func (k NameKind) key(name string) string { return string(k) + "/" + name }

func splitName(key string) (NameKind, string) {
	kind, name, _ := strings.Cut(key, "/")
	return NameKind(kind), name
}

// Name is a branch, a tag or a saved view.
type Name struct {
	Name   string
	Commit string // "" for a view
}

// names returns an entry's names of the given kinds, sorted.
func (e entry) names(kinds ...NameKind) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(e.refs)) {
		if kind, name := splitName(key); slices.Contains(kinds, kind) {
			names = append(names, name)
		}
	}
	return names
}

func (e entry) errNoName(what, name string, kinds ...NameKind) error {
	text := fmt.Sprintf("no %s %q; %s", what, name, suggest.Near(name, e.names(kinds...)))
	return fault.New(fault.ErrNotFound, "%s", strings.TrimSuffix(text, "; "))
}

// Names lists the names of one kind that are in force now, sorted.
func (d *Dataset) Names(ctx context.Context, kind NameKind) ([]Name, error) {
	newest, err := d.sync(ctx)
	if err != nil {
		return nil, err
	}
	var names []Name
	for _, name := range newest.names(kind) {
		n := Name{Name: name}
		if kind != ViewName {
			n.Commit = newest.refs[kind.key(name)].object.String()
		}
		names = append(names, n)
	}
	return names, nil
}

// checkName keeps out what would read as something else. Names never become paths.
func checkName(kind NameKind, name string) error {
	_, isCommit := parseID(name)
	var why string
	switch {
	case kind != BranchName && kind != TagName && kind != ViewName:
		return fault.New(fault.ErrBadQuery, "%.300q is no kind of name", kind)
	case name == "" || len(name) > maxNameBytes:
		why = fmt.Sprintf("a name has 1 to %d bytes", maxNameBytes)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) || name != strings.TrimSpace(name):
		why = "a name is UTF-8, with no control character and no space at either end"
	case kind == ViewName && strings.EqualFold(name, "dataset"):
		why = "in a query that is the open dataset"
	case kind == ViewName:
	case name == headName || isCommit || strings.Contains(name, "~"):
		why = "HEAD, commit ids and ~ already name versions"
	case name[0] == '-':
		why = "it would read as a flag"
	}
	if why == "" {
		return nil
	}
	return fault.New(fault.ErrBadQuery, "a %s cannot be called %.300q: %s", kind, name, why)
}

// CreateName makes a branch or tag for a version.
func (d *Dataset) CreateName(ctx context.Context, kind NameKind, name string, v *Version) error {
	if kind != BranchName && kind != TagName {
		return fmt.Errorf("a version cannot be named as a %s", kind)
	}
	if err := checkName(kind, name); err != nil {
		return err
	}
	newest, err := d.sync(ctx)
	if err != nil {
		return err
	}
	// A name wins over the digits of an id, so it would hide that commit.
	if commits, err := d.commitsStartingWith(ctx, newest, name); err != nil {
		return err
	} else if len(commits) > 0 {
		return fault.New(fault.ErrBadQuery, "a %s cannot be called %q: that already names commit %s", kind, name, commits[0].object)
	}
	if err := d.checkOwn(ctx, v); err != nil {
		return err
	}
	return d.publish(ctx, nil, func(next *entry) error {
		for _, other := range []NameKind{BranchName, TagName} {
			if _, taken := next.refs[other.key(name)]; taken {
				return fault.New(fault.ErrConflict, "there is already a %s %q", other, name)
			}
		}
		next.refs[kind.key(name)] = v.ref
		return d.expiryAt(*next).check(ctx, v.ref.object)
	})
}

// DeleteName removes a branch, tag or saved view. What only it kept can be cleaned up after the retention period.
func (d *Dataset) DeleteName(ctx context.Context, kind NameKind, name string) error {
	if kind == BranchName && name == mainBranch {
		return fault.New(fault.ErrConflict, "the main branch cannot be deleted")
	}
	if _, err := d.sync(ctx); err != nil {
		return err
	}
	return d.publish(ctx, nil, func(next *entry) error {
		if _, ok := next.refs[kind.key(name)]; !ok {
			return next.errNoName(string(kind), name, kind)
		}
		delete(next.refs, kind.key(name))
		return nil
	})
}
