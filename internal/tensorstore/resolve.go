package tensorstore

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql/internal/fault"
)

const minPrefixDigits = 4

// Resolve returns the version that a branch, a tag, a commit id or its first digits, or HEAD names now.
// A following ~N goes back N commits, by first parents.
func (d *Dataset) Resolve(ctx context.Context, name string) (*Version, error) {
	newest, err := d.sync(ctx)
	if err != nil {
		return nil, err
	}
	return d.resolve(ctx, newest, name)
}

func (d *Dataset) resolve(ctx context.Context, newest entry, text string) (*Version, error) {
	name, digits, stepped := strings.Cut(text, "~")
	steps, err := strconv.ParseUint(digits, 10, 63)
	switch {
	case !stepped:
	case digits == "":
		steps = 1
	case err != nil:
		return nil, fault.New(fault.ErrNotFound, "no version %q: what follows ~ is a number of commits, as in main~2", text)
	}
	at, err := d.findCommit(ctx, newest, name)
	if err != nil {
		return nil, err
	}
	for step := uint64(0); ; step++ {
		v, err := d.loadVersion(ctx, at)
		switch {
		case err != nil:
			return nil, err
		case step == steps && newest.refersTo(at.object) == at: // what has a name is whole
			return v, nil
		case step == steps:
			return v, d.expiryAt(newest).check(ctx, at.object)
		case len(v.parents) == 0:
			return nil, fault.New(fault.ErrNotFound, "no version %q: the first commit is %s~%d", text, name, step)
		}
		at = v.parents[0]
	}
}

func (d *Dataset) findCommit(ctx context.Context, newest entry, name string) (ref, error) {
	if name == headName {
		if head := d.Head(); head != nil {
			return head.ref, nil
		}
		name = mainBranch
	}
	for _, kind := range []NameKind{BranchName, TagName} {
		if at, ok := newest.refs[kind.key(name)]; ok {
			return at, nil
		}
	}
	switch commits, err := d.commitsStartingWith(ctx, newest, name); {
	case err != nil:
		return ref{}, err
	case len(commits) == 0:
		return ref{}, newest.errNoName("branch, tag or commit", name, BranchName, TagName)
	case len(commits) > 1:
		return ref{}, fault.New(fault.ErrNotFound, "%q starts both %s and %s; give more digits", name, commits[0].object, commits[1].object)
	default:
		return commits[0], nil
	}
}

func (d *Dataset) commitsStartingWith(ctx context.Context, newest entry, prefix string) (commits []ref, err error) {
	candidates, err := d.idsStartingWith(ctx, strings.ToLower(prefix))
	for i := 0; err == nil && i < len(candidates); i++ {
		var at ref
		if at, err = d.committed(ctx, newest, candidates[i]); at != (ref{}) {
			commits = append(commits, at)
		}
	}
	return commits, err
}

// idsStartingWith returns ids of version objects. A whole id needs no listing.
func (d *Dataset) idsStartingWith(ctx context.Context, prefix string) (ids []id, err error) {
	if whole, ok := parseID(prefix); ok {
		return []id{whole}, nil
	}
	if len(prefix) < minPrefixDigits || strings.Trim(prefix, "0123456789abcdef") != "" {
		return nil, nil
	}
	objects, err := d.store.List(ctx, versionFolder)
	for _, object := range objects {
		name := strings.TrimPrefix(object.Key, versionFolder+"/")
		if i, ok := parseID(name); ok && strings.HasPrefix(name, prefix) {
			ids = append(ids, i)
		}
	}
	return ids, err
}

// committed returns the manifest in a version object, or zero if the entry that it was written for is another's.
func (d *Dataset) committed(ctx context.Context, newest entry, version id) (ref, error) {
	number := version.number()
	if number < 1 || number > newest.number {
		return ref{}, nil
	}
	e, ok, err := d.readEntry(ctx, entryKey(number))
	if err == nil && !ok {
		err = d.corrupt(entryKey(number), errors.New("the object is missing"))
	}
	return e.refersTo(version), err
}

// refersTo returns the entry's ref into an object, or zero.
func (e entry) refersTo(object id) ref {
	for _, at := range e.refs {
		if at.object == object {
			return at
		}
	}
	return ref{}
}

// checkOwn refuses a version that is not a commit of this dataset. It may come from another handle.
func (d *Dataset) checkOwn(ctx context.Context, v *Version) error {
	if !v.Committed() {
		return fault.New(fault.ErrConflict, "the version is not committed yet")
	}
	if v.dataset == d {
		return nil
	}
	newest, err := d.sync(ctx)
	if err != nil {
		return err
	}
	at, err := d.committed(ctx, newest, v.ref.object)
	if err == nil && at != v.ref {
		err = fault.New(fault.ErrNotFound, "commit %s belongs to another dataset than %q", v.ID(), d.store)
	}
	return err
}
