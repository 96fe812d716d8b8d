package tensorstore

import (
	"fmt"
	"strings"

	"github.com/tensorql/tensorql/internal/fault"
)

// Policy says what a merge does about conflicts.
type Policy uint8

// The policies.
const (
	Report Policy = iota // change nothing, and return a [ConflictError]
	Ours                 // keep this branch's side of each
	Theirs               // take the other side of each

	// racing is Report for the loser of a race. Equal changes conflict too, or one of two increments would be lost.
	racing
)

// Merged is the outcome of a merge.
type Merged struct {
	UpToDate  bool       // there was nothing to merge
	Base      string     // the commit that both sides were compared with
	Conflicts []Conflict // those that the policy settled
}

// Conflict is something that both sides changed, in ways that do not combine.
type Conflict struct {
	Tensor string // "" if it is about whole rows
	Reason string
	Rows   int64
	RowIDs []string // of the first few rows
}

func (c Conflict) String() string {
	var what []string
	if c.Tensor != "" {
		what = append(what, fmt.Sprintf("tensor %q", c.Tensor))
	}
	switch {
	case c.Rows == 1:
		what = append(what, "1 row")
	case c.Rows > 1:
		what = append(what, fmt.Sprintf("%d rows", c.Rows))
	}
	return strings.Join(what, ", ") + ": " + c.Reason
}

// ConflictError lists the conflicts that stopped a merge or a commit.
type ConflictError struct{ Conflicts []Conflict }

func (e *ConflictError) Error() string {
	texts := make([]string, len(e.Conflicts))
	for i, c := range e.Conflicts {
		texts[i] = c.String()
	}
	return "conflict: " + strings.Join(texts, "; ")
}

// Is makes it a [fault.ErrConflict].
func (e *ConflictError) Is(target error) bool { return target == fault.ErrConflict }

// Merge brings in what another commit has changed since the two sides parted, and makes it a parent of the writer's.
// Rows are matched by identity, and those that only theirs added go last.
func (w *Writer) Merge(theirs *Version, policy Policy) (merged *Merged, err error) {
	if policy >= racing {
		return nil, fmt.Errorf("there is no merge policy %d", policy)
	}
	if err := w.dataset.checkOwn(w.ctx, theirs); err != nil {
		return nil, err
	}
	err = w.Try(func() error {
		merged, err = w.merge(theirs, policy)
		return err
	})
	return merged, err
}

func (w *Writer) merge(theirs *Version, policy Policy) (*Merged, error) {
	bases, err := w.basesOf(append([]*Version{w.base}, w.merged...), theirs)
	if err != nil {
		return nil, err
	}
	merged := &Merged{UpToDate: bases[0].ref == theirs.ref, Base: bases[0].ID()}
	if merged.UpToDate {
		return merged, nil
	}
	if merged.Conflicts, err = w.combineOver(bases, theirs, policy); err != nil {
		return nil, err
	}
	w.merged = append(w.merged, theirs)
	return merged, nil
}

// mergeNotes takes the notes that theirs has changed since base.
func (w *Writer) mergeNotes(base, theirs *Version) {
	for _, notes := range []map[string]string{base.notes, theirs.notes} {
		for key := range notes {
			if theirs.notes[key] != base.notes[key] {
				w.SetNote(key, theirs.notes[key])
			}
		}
	}
}
