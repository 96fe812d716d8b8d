package tensorql

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Commit describes one version of a dataset.
type Commit struct {
	ID      string
	Parents []string // two for a merge, ours first
	Time    time.Time
	Message string
	Rows    int64
	Expired bool // [Dataset.GC] has removed some of its data, so it cannot be read
}

// Ref is a branch or a tag.
type Ref struct {
	Name   string
	Commit string // the id of the version that it stands for
}

func (d *Dataset) resolve(ctx context.Context, ref string) (*tensorstore.Version, error) {
	if ref == "" {
		return d.store.Head(), nil
	}
	return d.store.Resolve(ctx, ref)
}

// Resolve returns the id of the commit that a ref stands for now.
func (d *Dataset) Resolve(ctx context.Context, ref string) (string, error) {
	v, err := d.resolve(ctx, ref)
	if err != nil {
		return "", err
	}
	return v.ID(), nil
}

// Log yields the version that the dataset stands at and all its ancestors, newest first.
func (d *Dataset) Log(ctx context.Context) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		for c, err := range d.store.Log(ctx, d.store.Head()) {
			if !yield(Commit{c.ID, c.Parents, c.Time, c.Message, c.Rows, c.Expired}, err) {
				return
			}
		}
	}
}

// Branches lists the branches, in order of name.
func (d *Dataset) Branches(ctx context.Context) ([]Ref, error) {
	return d.names(ctx, tensorstore.BranchName)
}

// Tags lists the tags, in order of name.
func (d *Dataset) Tags(ctx context.Context) ([]Ref, error) { return d.names(ctx, tensorstore.TagName) }

func (d *Dataset) names(ctx context.Context, kind tensorstore.NameKind) ([]Ref, error) {
	names, err := d.store.Names(ctx, kind)
	return mapped(len(names), func(i int) Ref { return Ref{names[i].Name, names[i].Commit} }), err
}

// CreateBranch starts a branch at a ref. To write to it, [Open] the dataset there. A name that is taken is an [ErrConflict].
func (d *Dataset) CreateBranch(ctx context.Context, name, at string) error {
	return d.createName(ctx, tensorstore.BranchName, name, at)
}

// CreateTag names the version at a ref, and keeps it from [Dataset.GC]. A name that is taken is an [ErrConflict].
func (d *Dataset) CreateTag(ctx context.Context, name, at string) error {
	return d.createName(ctx, tensorstore.TagName, name, at)
}

func (d *Dataset) createName(ctx context.Context, kind tensorstore.NameKind, name, at string) error {
	v, err := d.resolve(ctx, at)
	if err != nil {
		return err
	}
	return d.store.CreateName(ctx, kind, name, v)
}

// DeleteBranch removes a branch other than main. Its versions stay until [Dataset.GC] finds them unused.
func (d *Dataset) DeleteBranch(ctx context.Context, name string) error {
	return d.store.DeleteName(ctx, tensorstore.BranchName, name)
}

// DeleteTag removes a tag.
func (d *Dataset) DeleteTag(ctx context.Context, name string) error {
	return d.store.DeleteName(ctx, tensorstore.TagName, name)
}

// RevertOptions tune [Dataset.Revert].
type RevertOptions struct {
	Message string // the commit's
}

// Revert makes a new commit with the rows and tensors of a ref. The commits since stay in the log.
// "HEAD~1" undoes the last commit. If the ref is the current version, nothing is committed.
func (d *Dataset) Revert(ctx context.Context, ref string, options ...RevertOptions) error {
	to, err := d.resolve(ctx, ref)
	if err != nil {
		return err
	}
	return d.change(ctx, cmp.Or(last(options).Message, fmt.Sprintf("Revert to %.8s", to.ID())), func(w *tensorstore.Writer) error { return w.Revert(to) })
}

// change commits what edit does, if that is anything.
func (d *Dataset) change(ctx context.Context, message string, edit func(*tensorstore.Writer) error) error {
	w := d.store.NewWriter(ctx)
	defer w.Abort()
	if err := edit(w); err != nil || !w.Changed() {
		return withConflicts(err)
	}
	_, err := w.Commit(message)
	return withConflicts(err)
}
