package tensorql

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Diff is what differs between two versions. Its bitmaps hold [Position]s, and belong to the caller.
type Diff struct {
	From, To string            // the commit ids
	Added    *roaring64.Bitmap // positions in To
	Removed  *roaring64.Bitmap // positions in From
	Changed  *roaring64.Bitmap // positions in To, of rows that both have
	Tensors  []TensorDiff      // those that differ
}

// TensorDiff is a tensor that was added, dropped, renamed or changed.
type TensorDiff struct {
	Before, After string            // its names; empty in the version that lacks it
	Changed       *roaring64.Bitmap // positions in To

	AddedClasses, RemovedClasses []string // of a class label that both versions have
}

// Diff compares the versions at two refs. Rows are matched by identity and labels by name, so compaction is no change.
func (d *Dataset) Diff(ctx context.Context, from, to string) (Diff, error) {
	a, err := d.resolve(ctx, from)
	if err != nil {
		return Diff{}, err
	}
	b, err := d.resolve(ctx, to)
	if err != nil {
		return Diff{}, err
	}
	found, err := tensorstore.Diff(ctx, a, b)
	if err != nil {
		return Diff{}, err
	}
	diff := Diff{From: a.ID(), To: b.ID(), Added: found.Added, Removed: found.Removed, Changed: found.Changed}
	for _, t := range found.Tensors {
		diff.Tensors = append(diff.Tensors, TensorDiff(t))
	}
	return diff, nil
}
