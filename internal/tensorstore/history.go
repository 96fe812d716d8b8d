package tensorstore

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"
)

// Commit describes a version.
type Commit struct {
	ID      string
	Parents []string // the branch's previous commit, then the one merged in
	Time    time.Time
	Message string
	Rows    int64
	Expired bool // cleanup has removed some of its data
}

// Log yields a version and all that it descends from, newest first.
func (d *Dataset) Log(ctx context.Context, from *Version) iter.Seq2[Commit, error] {
	return func(yield func(Commit, error) bool) {
		if !from.Committed() {
			return
		}
		newest, err := d.sync(ctx)
		expiry := d.expiryAt(newest)
		for walk := (ancestry{{ref: from.ref}}); err == nil && len(walk) > 0; {
			var v *Version
			if v, _, err = walk.next(ctx, d); err != nil {
				break
			}
			walk.add(v.parents, 0)
			c := Commit{ID: v.ID(), Time: v.time, Message: v.message, Rows: v.rows}
			for _, parent := range v.parents {
				c.Parents = append(c.Parents, parent.object.String())
			}
			if c.Expired, err = expiry.expired(ctx, v.ref.object); err == nil && !yield(c, nil) {
				return
			}
		}
		if err != nil {
			yield(Commit{}, err)
		}
	}
}

// ancestry is the commits yet to visit, oldest first. A commit is always newer than its parents,
// so by the time that it is the newest here, it has the marks of all its children.
type ancestry []marked

type marked struct {
	ref
	marks int
}

func (a *ancestry) add(commits []ref, marks int) {
	for _, at := range commits {
		i, found := slices.BinarySearchFunc(*a, at, func(m marked, at ref) int { return cmp.Compare(m.object.number(), at.object.number()) })
		if !found {
			*a = slices.Insert(*a, i, marked{ref: at})
		}
		(*a)[i].marks |= marks
	}
}

func (a *ancestry) next(ctx context.Context, d *Dataset) (*Version, int, error) {
	newest := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	v, err := d.loadVersion(ctx, newest.ref)
	return v, newest.marks, err
}

// mergeBases returns the commits that both sides descend from and no other such commit does, newest first.
// There are several only after two branches have each merged an earlier state of the other.
func (d *Dataset) mergeBases(ctx context.Context, ours, theirs []ref) (bases []*Version, err error) {
	const fromOurs, fromTheirs, fromBase = 1, 2, 4
	var walk ancestry
	walk.add(ours, fromOurs)
	walk.add(theirs, fromTheirs)
	for slices.ContainsFunc(walk, func(m marked) bool { return m.marks&fromBase == 0 }) {
		v, marks, err := walk.next(ctx, d)
		if err != nil {
			return nil, err
		}
		if marks == fromOurs|fromTheirs {
			bases, marks = append(bases, v), marks|fromBase
		}
		walk.add(v.parents, marks)
	}
	return bases, nil
}
