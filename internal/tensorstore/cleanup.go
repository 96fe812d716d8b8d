package tensorstore

import (
	"context"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/wire"
)

// cleanup is the record of a cleanup, which enters the log before anything is deleted.
// Its object has a numbered id.
type cleanup struct {
	previous  ref     // zero for the first
	intact    []int64 // in order, the entry numbers of the versions so far that are still whole; the others have expired
	condemned []id
}

func (c *cleanup) encode() []byte {
	var w wire.Writer
	c.previous.encodeOptional(&w)
	w.Int(len(c.intact))
	var last int64
	for _, number := range c.intact {
		w.Uint(uint64(number - last))
		last = number
	}
	w.Int(len(c.condemned))
	for _, object := range c.condemned {
		w.Raw(object[:])
	}
	return w.Data
}

func (c *cleanup) decode(r *wire.Reader, number int64) {
	if c.previous = decodeOptionalRef(r); c.previous.object.number() >= number {
		r.Fail("it is no newer than the cleanup before it")
	}
	c.intact = make([]int64, r.Count(1))
	var last int64
	for i := range c.intact {
		last += int64(r.Int(int(number - last)))
		c.intact[i] = last
	}
	c.condemned = make([]id, r.Count(len(id{})))
	for i := range c.condemned {
		r.Raw(c.condemned[i][:])
	}
}

func (d *Dataset) readCleanup(ctx context.Context, at ref) (*cleanup, error) {
	c := new(cleanup)
	return c, d.readMetadata(ctx, cleanupFolder, at, func(r *wire.Reader) { c.decode(r, at.object.number()) })
}

// expiry tells which versions had expired by the time of a log entry. It reads the record once, and only if it must.
type expiry struct {
	dataset *Dataset
	at      ref
	record  *cleanup
}

func (d *Dataset) expiryAt(e entry) *expiry { return &expiry{dataset: d, at: e.cleanup} }

func (x *expiry) expired(ctx context.Context, version id) (bool, error) {
	if version.number() > x.at.object.number() {
		return false, nil
	}
	if x.record == nil {
		record, err := x.dataset.readCleanup(ctx, x.at)
		if err != nil {
			return false, err
		}
		x.record = record
	}
	_, intact := slices.BinarySearch(x.record.intact, version.number())
	return !intact, nil
}

// check refuses a version that has expired.
func (x *expiry) check(ctx context.Context, version id) error {
	expired, err := x.expired(ctx, version)
	if expired {
		return errExpired("commit " + version.String())
	}
	return err
}

func errExpired(what string) error {
	return fault.New(fault.ErrNotFound, "version expired: gc has removed %s; a tag or a saved view keeps a version for good", what)
}

// condemnedSince returns one of the keys that a cleanup after since, and up to latest, has condemned; or "".
func (d *Dataset) condemnedSince(ctx context.Context, since, latest ref, keys []string) (string, error) {
	if since == latest {
		return "", nil
	}
	wanted := map[id]string{}
	for _, key := range keys {
		_, name, _ := strings.Cut(key, "/")
		if object, ok := parseID(name); ok {
			wanted[object] = key
		}
	}
	for at := latest; len(wanted) > 0 && at.object.number() > since.object.number(); {
		c, err := d.readCleanup(ctx, at)
		if err != nil {
			return "", err
		}
		for _, object := range c.condemned {
			if key, ok := wanted[object]; ok {
				return key, nil
			}
		}
		at = c.previous
	}
	return "", nil
}

// checkSpared refuses an entry that would need what a cleanup has condemned: a staged object, or part of an older version.
func (d *Dataset) checkSpared(ctx context.Context, next *entry, since ref, staged []string, versions ...*Version) error {
	key, err := d.condemnedSince(ctx, since, next.cleanup, staged)
	if key != "" {
		return fault.New(fault.ErrConflict, "gc removed %s before it was committed; write again, and give gc a retention longer than any write takes", key)
	}
	expiry := d.expiryAt(*next)
	for i := 0; err == nil && i < len(versions); i++ {
		err = expiry.check(ctx, versions[i].ref.object)
	}
	return err
}

// wasCleaned reports whether a missing object was removed on purpose.
func (d *Dataset) wasCleaned(ctx context.Context, key string) bool {
	if folder, _, _ := strings.Cut(key, "/"); folder == logFolder || folder == cleanupFolder {
		return false
	}
	newest, err := d.sync(ctx)
	if err != nil {
		return false
	}
	found, _ := d.condemnedSince(ctx, ref{}, newest.cleanup, []string{key})
	return found != ""
}
