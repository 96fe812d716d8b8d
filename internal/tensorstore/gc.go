package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/tensorql/tensorql/internal/objstore"
)

// DefaultRetention is a period that outlasts most readers and writers.
const DefaultRetention = 7 * 24 * time.Hour

// maxCondemned keeps a record within the limit on a block. The next cleanup takes the rest.
const maxCondemned = maxMetadataBytes / 2 / len(id{})

// CleanOptions tune [Dataset.Clean].
type CleanOptions struct {
	// Retention is how long a version is kept after it loses its last name, and how long a writer has to commit.
	// With 0, readers of unnamed versions and writers at work may fail.
	Retention time.Duration
	// DryRun reports what would be removed, and writes nothing.
	DryRun bool
}

// Cleaned is what a cleanup did, or in a dry run would do.
type Cleaned struct {
	Objects      []objstore.Object // removed, sorted by key
	Bytes        int64
	Expired      []string // the commits that can no longer be read, oldest first
	VersionsKept int
}

// Clean removes the objects that no branch, tag or saved view has needed within the retention period.
// It is safe beside readers, writers and other cleanups. If it is cut short, the next one finishes its work.
func (d *Dataset) Clean(ctx context.Context, options CleanOptions) (*Cleaned, error) {
	if options.Retention < 0 {
		return nil, fmt.Errorf("the retention period %s is negative", options.Retention)
	}
	s := &sweep{dataset: d, cutoff: time.Now().Add(-options.Retention), commits: map[id]bool{}}
	// The listing comes before the log is read, so that whatever is committed in between is seen to be needed.
	if err := s.list(ctx); err != nil {
		return nil, err
	}
	// The store's clock dates the objects, and a clock here that runs ahead of it must not age them.
	s.cutoff = s.cutoff.Add(-objstore.ClockLead(d.store))
	var p *sweepPlan
	for {
		newest, err := d.committedEntry(ctx)
		if err != nil {
			return nil, err
		}
		if p == nil || !s.extend(ctx, p, newest) {
			p, err = s.plan(ctx, newest)
		}
		if err == nil && !options.DryRun && len(p.condemned) > 0 {
			err = d.logCleanup(ctx, newest, &p.cleanup)
		}
		switch {
		case errors.Is(err, errStalePlan) || d.overtaken(ctx, newest, err):
			continue
		case errors.Is(err, syscall.ENOSPC):
			return nil, fmt.Errorf("nothing was removed, as gc first records what it removes; free a few kilobytes elsewhere: %w", err)
		case err != nil:
			return nil, fmt.Errorf("nothing was removed: %w", err)
		case !options.DryRun:
			if err := deleteAll(ctx, d.store, p.Objects); err != nil {
				return nil, err
			}
		}
		return &p.Cleaned, nil
	}
}

var errStalePlan = errors.New("the log has grown since the cleanup was planned")

// logCleanup publishes a record, but only right after the entry that it was planned for.
func (d *Dataset) logCleanup(ctx context.Context, planned entry, record *cleanup) error {
	staged := newStaging(ctx, d.store, 1)
	defer staged.discard()
	return d.publish(ctx, staged, func(next *entry) (err error) {
		if next.number != planned.number+1 {
			return errStalePlan
		}
		next.cleanup, err = staged.put(cleanupFolder, numberedID(next.number), record.encode())
		return err
	})
}
