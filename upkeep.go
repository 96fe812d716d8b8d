package tensorql

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// CompactOptions tune [Dataset.Compact].
type CompactOptions struct {
	Message string // the commit's
}

// CompactResult says what a compaction did.
type CompactResult struct {
	SegmentsBefore, SegmentsAfter int
	RowsPurged                    int64 // deleted rows that are no longer stored in the new version
	BytesWritten                  int64
}

// Compact joins small segments and leaves out deleted rows, in one commit, or in none if there is nothing to do.
// Rows keep their order and identity. Older versions keep their data until [Dataset.GC].
func (d *Dataset) Compact(ctx context.Context, options ...CompactOptions) (CompactResult, error) {
	var c tensorstore.Compacted
	err := d.change(ctx, cmp.Or(last(options).Message, "Compact"), func(w *tensorstore.Writer) (err error) {
		c, err = w.Compact()
		return err
	})
	if err != nil {
		return CompactResult{}, err
	}
	return CompactResult{c.SegmentsBefore, c.SegmentsAfter, c.RowsPurged, c.BytesWritten}, nil
}

// GCOptions tune [Dataset.GC].
type GCOptions struct {
	// Retention is how long readers and unfinished writers are safe. If it is nil it is 7 days.
	Retention *time.Duration
	// DryRun only reports.
	DryRun bool
}

// GCResult says what a cleanup removed, or in a dry run would remove.
type GCResult struct {
	Objects      []Object
	Bytes        int64
	Expired      []string // the ids of the commits that can no longer be read
	VersionsKept int
}

// Object is a file of a dataset.
type Object struct {
	Key   string // its path inside the dataset
	Bytes int64
}

// GC removes the data that no branch, tag or saved view has used at any time in the retention period.
// An older version that needs some of it expires: it stays in the log, and reading it is an [ErrNotFound].
func (d *Dataset) GC(ctx context.Context, options ...GCOptions) (GCResult, error) {
	o := last(options)
	clean := tensorstore.CleanOptions{Retention: tensorstore.DefaultRetention, DryRun: o.DryRun}
	if o.Retention != nil {
		clean.Retention = *o.Retention
	}
	c, err := d.store.Clean(ctx, clean)
	if err != nil {
		return GCResult{}, err
	}
	objects := mapped(len(c.Objects), func(i int) Object { return Object{c.Objects[i].Key, c.Objects[i].Size} })
	return GCResult{objects, c.Bytes, c.Expired, c.VersionsKept}, nil
}

// CopyOptions tune [Dataset.Copy].
type CopyOptions struct {
	Progress func(done, total int64) // in bytes
}

// CopyResult says how much was copied.
type CopyResult struct {
	Objects int
	Bytes   int64
}

// Copy writes the dataset, with its history, branches, tags and saved views, to a folder or an s3:// prefix that is missing or empty.
// To copy one version alone, see [View.Export].
func (d *Dataset) Copy(ctx context.Context, location string, options ...CopyOptions) (CopyResult, error) {
	target, err := d.session.Access.Target(location)
	if err != nil {
		return CopyResult{}, err
	}
	c, err := d.store.CopyTo(ctx, target, tensorstore.CopyOptions{Progress: last(options).Progress})
	if err = errors.Join(err, target.Close()); err != nil {
		return CopyResult{}, err
	}
	return CopyResult{c.Objects, c.Bytes}, nil
}

// VerifyOptions tune [Verify].
type VerifyOptions struct {
	Open     OpenOptions             // how to reach S3; no cache is used, and every version is checked
	Progress func(done, total int64) // in bytes
}

// VerifyResult says what was checked, and what is wrong.
type VerifyResult struct {
	Objects, Versions int
	Bytes             int64
	Damage            []Damage // empty if the dataset is sound
}

// Damage is an object that is missing or not as it was written.
type Damage struct {
	Object   string // its path inside the dataset
	Cause    string
	Affects  []Affected
	Harmless bool // the object only saves time, and nothing is lost without it
}

// Affected is the part of a version that damage makes unreadable.
type Affected struct {
	Version string
	Names   []string          // what stands for that version, such as "branch main" or "view cats"
	Tensor  string            // empty for all
	Rows    *roaring64.Bitmap // positions in Version; nil if the damage is not about rows
	Index   string            // value, text or vector, if only that index on Tensor is hit and no row is lost
}

// Verify reads all of a dataset, in every version that has not expired, and checks it against its checksums.
// It works where [Open] fails. Damage is in the result; an error means that the check could not be made.
func Verify(ctx context.Context, location string, options ...VerifyOptions) (VerifyResult, error) {
	store, err := objstore.Open(location, last(options).Open.store())
	if err != nil {
		return VerifyResult{}, err
	}
	v, err := tensorstore.Verify(ctx, store, tensorstore.VerifyOptions{Progress: last(options).Progress})
	if err = errors.Join(err, store.Close()); err != nil {
		return VerifyResult{}, err
	}
	result := VerifyResult{Objects: v.Objects, Versions: v.Versions, Bytes: v.Bytes}
	for _, d := range v.Damage {
		affects := mapped(len(d.Affects), func(i int) Affected { return Affected(d.Affects[i]) })
		result.Damage = append(result.Damage, Damage{d.Object, d.Cause, affects, d.Harmless})
	}
	return result, nil
}
