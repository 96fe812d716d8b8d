package tensorstore

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// Difference is what it takes to get from one version to another, the order of rows aside.
type Difference struct {
	Added   *roaring64.Bitmap // positions in the second
	Removed *roaring64.Bitmap // positions in the first
	Changed *roaring64.Bitmap // positions in the second, of rows that differ in a tensor that both have
	Tensors []TensorDifference
}

// TensorDifference is a tensor that was added, dropped, renamed or changed.
type TensorDifference struct {
	Before, After string            // its names; "" where it does not exist
	Changed       *roaring64.Bitmap // positions in the second version; empty if it was added or dropped

	AddedClasses, RemovedClasses []string // if both versions have it
}

// Diff compares two versions by the identity of their rows, and by value.
func Diff(ctx context.Context, a, b *Version) (*Difference, error) {
	rows, err := align(ctx, b, a)
	if err != nil {
		return nil, err
	}
	d := &Difference{Added: rows.onlyA, Removed: rows.onlyB, Changed: roaring64.New()}
	inA := matchTensors(b.tensors, a.tensors)
	for i, k := range inA {
		t := TensorDifference{After: b.tensors[i].Name, Changed: roaring64.New()}
		if k >= 0 {
			t.Before = a.tensors[k].Name
			before, after := a.tensors[k].Classes, b.tensors[i].Classes
			t.AddedClasses, t.RemovedClasses = classesNotIn(before, after), classesNotIn(after, before)
			if t.Changed, err = differing(ctx, b.columns[i], a.columns[k], rows.spans); err != nil {
				return nil, err
			}
			d.Changed.Or(t.Changed)
		}
		if t.Before != t.After || !t.Changed.IsEmpty() || t.AddedClasses != nil || t.RemovedClasses != nil {
			d.Tensors = append(d.Tensors, t)
		}
	}
	for k, t := range a.tensors {
		if !slices.Contains(inA, k) {
			d.Tensors = append(d.Tensors, TensorDifference{Before: t.Name, Changed: roaring64.New()})
		}
	}
	return d, nil
}

func classesNotIn(known, names []string) (others []string) {
	for i, id := range classIDs(known, names) {
		if id < 0 {
			others = append(others, names[i])
		}
	}
	return others
}
