package tensorstore

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/wire"
)

// FormatVersion is the version of the format that this build reads and writes.
const FormatVersion = 1

const (
	magic      = "TQLD"
	logFolder  = "log"
	hintKey    = logFolder + "/hint"
	mainBranch = "main"

	backOffAttempts = 8
	maxBackOff      = time.Second
	// tidyTime bounds a call whose failure is harmless, so that an outage does not hold up an answer.
	tidyTime = 5 * time.Second
)

// entry is one step of the log. It lists every name in force, so the newest entry is all that opening needs.
type entry struct {
	number  int64
	id      id // tells a writer its own entry from a rival's
	time    time.Time
	cleanup ref            // the record of the latest cleanup, if there has been one
	refs    map[string]ref // such as "branch/main" to a manifest, or "view/cats" to a saved view
}

func entryKey(number int64) string { return fmt.Sprintf("%s/%020d", logFolder, number) }

func (e entry) encode() []byte {
	var w wire.Writer
	w.Raw([]byte(magic))
	w.Int(FormatVersion)
	w.Texts(nil) // features
	w.Uint(uint64(e.number))
	w.Raw(e.id[:])
	w.Fixed(uint64(e.time.UnixMicro()))
	e.cleanup.encodeOptional(&w)
	w.Int(len(e.refs))
	for _, name := range slices.Sorted(maps.Keys(e.refs)) {
		w.Text(name)
		e.refs[name].encode(&w)
	}
	w.Fixed(xxh3.Hash(w.Data))
	return w.Data
}

// tooNewError is a sound entry that a later release wrote.
type tooNewError struct{ needs string }

func (e tooNewError) Error() string {
	return "it needs " + e.needs + ", which this release of TensorQL does not have; upgrade to open it"
}

// decodeEntryNumber checks an entry, and reads it as far as its number.
func decodeEntryNumber(data []byte) (int64, *wire.Reader, error) {
	end := len(data) - 8
	if end < len(magic) || !bytes.HasPrefix(data, []byte(magic)) {
		return 0, nil, errors.New("it does not start as a log entry does")
	}
	if xxh3.Hash(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return 0, nil, errors.New("its checksum does not match")
	}
	r := wire.NewReader(data[len(magic):end])
	if version := r.Int(math.MaxInt32); version > FormatVersion {
		return 0, nil, tooNewError{fmt.Sprintf("format version %d", version)}
	} else if version == 0 {
		r.Fail("there is no format version 0")
	}
	if features := r.Texts(); len(features) > 0 && !r.Failed() {
		return 0, nil, tooNewError{fmt.Sprintf("the feature %q", features[0])}
	}
	return r.Size(), r, nil
}

func decodeEntry(data []byte) (e entry, err error) {
	var r *wire.Reader
	if e.number, r, err = decodeEntryNumber(data); err != nil {
		return e, err
	}
	r.Raw(e.id[:])
	e.time, e.cleanup = decodeTime(r), decodeOptionalRef(r)
	names := r.Count(len(id{}))
	e.refs = make(map[string]ref, names)
	last := ""
	for range names {
		name := r.Text()
		if err := checkName(splitName(name)); err != nil {
			r.Fail("%v", err)
		} else if name <= last {
			r.Fail("its names are out of order, or %q is listed twice", name)
		}
		e.refs[name], last = decodeRef(r), name
	}
	if _, ok := e.refs[BranchName.key(mainBranch)]; !ok {
		r.Fail("it has no main branch")
	}
	return e, r.Finish()
}

// readEntry reports whether the object at key exists, and what it holds.
func (d *Dataset) readEntry(ctx context.Context, key string) (entry, bool, error) {
	data, err := d.store.Get(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}, false, nil
	}
	if err != nil {
		return entry{}, false, err
	}
	e, err := decodeEntry(data)
	if err == nil && key != hintKey && key != entryKey(e.number) {
		err = fmt.Errorf("it calls itself entry %d", e.number)
	}
	switch {
	case errors.As(err, new(tooNewError)):
		return e, true, fmt.Errorf("cannot open %q: %w", d.store, err)
	case err != nil:
		return e, true, d.corrupt(key, err)
	}
	return e, true, nil
}

// publish appends the entry that change makes of the newest one, and starts over whenever another writer takes its number.
// Unless it is sure to have failed, it gives up the staged objects to the dataset.
func (d *Dataset) publish(ctx context.Context, staged *staging, change func(next *entry) error) error {
	if err := d.checkSame(ctx); err != nil {
		return err
	}
	for losses := 0; ; losses++ {
		last, began := d.last(), time.Now()
		next := entry{number: last.number + 1, id: newID(), cleanup: last.cleanup, refs: map[string]ref{}}
		maps.Copy(next.refs, last.refs)
		if err := change(&next); err != nil {
			return err
		}
		if _, ok := next.refs[BranchName.key(mainBranch)]; !ok {
			return fault.New(fault.ErrConflict, "nothing has been committed to %q yet", d.store)
		}
		// Cleanup takes the log to be in order of time, whatever the writers' clocks say.
		if next.time = now(); next.time.Before(last.time) {
			next.time = last.time
		}
		won, err := d.appendEntry(ctx, next)
		if staged != nil && (won || errors.Is(err, errUnclear)) {
			staged.keep()
		}
		if won {
			d.see(next)
		}
		if won || err != nil {
			return err
		}
		if losses > 0 { // a first loss mostly shows that the handle was behind
			backOff(ctx, time.Since(began))
		}
		if _, err := d.sync(ctx); err != nil {
			return err
		}
	}
}

// backOff waits a random time of a few attempts, so that the losers of a race do not all meet again.
// It does not grow with the losses, or whoever had lost most would be the least likely to win.
func backOff(ctx context.Context, attempt time.Duration) {
	select {
	case <-time.After(rand.N(1 + min(backOffAttempts*attempt, maxBackOff))):
	case <-ctx.Done():
	}
}

// errUnclear marks a commit that may have landed, and whose objects must therefore stay.
var errUnclear = errors.New("the commit may or may not have landed; open the dataset to see")

// appendEntry reports whether e became part of the log. It does not if another writer took its number.
func (d *Dataset) appendEntry(ctx context.Context, e entry) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	// From here on, stopping at once would only leave the outcome unknown.
	ctx, cancel := objstore.Grace(ctx)
	defer cancel()
	data := e.encode()
	if len(data) > objstore.MaxGet {
		return false, fault.New(fault.ErrLimit, "%d branches, tags and views are more than a log entry can list; delete some", len(e.refs))
	}
	if putErr := d.store.PutIfAbsent(ctx, entryKey(e.number), data); putErr != nil {
		if errors.Is(putErr, objstore.ErrNotWritten) {
			return false, putErr
		}
		// Even "it exists" may be the answer to a retry of our own request, by us or by a proxy.
		found, ok, err := d.readEntry(ctx, entryKey(e.number))
		switch {
		case errors.As(err, new(tooNewError)):
			return false, err // not ours, then
		case err != nil || errors.Is(putErr, objstore.ErrNotDurable):
			return false, fmt.Errorf("%w: %w", errUnclear, errors.Join(putErr, err))
		case !ok && objstore.IsRemote(d.Location()): // a request that timed out may still arrive
			return false, fmt.Errorf("%w: %w", errUnclear, putErr)
		case !ok:
			return false, putErr
		case found.id != e.id:
			return false, nil
		}
	}
	ctx, cancel = context.WithTimeout(ctx, tidyTime)
	defer cancel()
	_ = d.store.Put(ctx, hintKey, data)
	return true, nil
}
