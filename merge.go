package tensorql

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Side is one of the two sides of a merge.
type Side string

// The sides.
const (
	Ours   Side = "ours"   // the branch that is merged into
	Theirs Side = "theirs" // the ref that is merged
)

// MergeOptions tune [Dataset.Merge].
type MergeOptions struct {
	Prefer  Side   // the side that wins conflicts; by default they are an error
	Message string // the commit's
}

// MergeResult says what a merge did.
type MergeResult struct {
	UpToDate bool       // the branch had all of the ref's commits, so nothing was committed
	Base     string     // the id of the common ancestor
	Settled  []Conflict // in favour of [MergeOptions].Prefer
}

// Conflict is a set of changes that cannot both stand.
type Conflict struct {
	Tensor string // empty if it is about whole rows
	Reason string
	Rows   int64    // how many; 0 if it is about the tensor as a whole
	RowIDs []string // ROW_ID() of the first few
}

func (c Conflict) String() string { return tensorstore.Conflict(c).String() }

// ConflictError is an [ErrConflict] that lists what clashed, in a merge or in a commit that lost a race.
type ConflictError struct {
	Conflicts []Conflict
	cause     error
}

func (e *ConflictError) Error() string { return fmt.Sprint(e.cause) }

// Is matches [ErrConflict].
func (e *ConflictError) Is(target error) bool { return target == ErrConflict }

func conflictsOf(stored []tensorstore.Conflict) (conflicts []Conflict) {
	for _, c := range stored {
		conflicts = append(conflicts, Conflict(c))
	}
	return conflicts
}

// withConflicts lets callers find the conflicts in an error without importing the store.
func withConflicts(err error) error {
	if stored, ok := errors.AsType[*tensorstore.ConflictError](err); ok {
		return &ConflictError{conflictsOf(stored.Conflicts), err}
	}
	return err
}

// Merge brings into this branch, as one commit, what a ref has changed since their common ancestor.
// It goes by row identity and cell by cell, and the ref's new rows go after the branch's.
// Unless a side is preferred, conflicts give a *[ConflictError] and nothing changes.
func (d *Dataset) Merge(ctx context.Context, ref string, options ...MergeOptions) (MergeResult, error) {
	o := last(options)
	policy, ok := map[Side]tensorstore.Policy{"": tensorstore.Report, Ours: tensorstore.Ours, Theirs: tensorstore.Theirs}[o.Prefer]
	if !ok {
		return MergeResult{}, fmt.Errorf("a merge can prefer %q or %q, not %q", Ours, Theirs, o.Prefer)
	}
	theirs, err := d.resolve(ctx, ref)
	if err != nil {
		return MergeResult{}, err
	}
	var merged *tensorstore.Merged
	err = d.change(ctx, cmp.Or(o.Message, fmt.Sprintf("Merge %s into %s", ref, d.Branch())), func(w *tensorstore.Writer) (err error) {
		merged, err = w.Merge(theirs, policy)
		return err
	})
	if err != nil {
		return MergeResult{}, err
	}
	return MergeResult{merged.UpToDate, merged.Base, conflictsOf(merged.Conflicts)}, nil
}
