package tensorstore

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// findNewest probes forward from a known entry, or else from the hint, in growing and then shrinking steps.
// Entries are numbered without gaps and never deleted, so this needs no listing.
func (d *Dataset) findNewest(ctx context.Context, newest entry) (_ entry, err error) {
	p := prober{dataset: d}
	step, growing, known := int64(1), true, newest.number > 0
	if !known {
		var current bool
		if newest, current, err = p.followHint(ctx); err != nil {
			return newest, err
		} else if current {
			step = 0
		}
	}
	for step > 0 {
		e, ok, err := p.probe(ctx, newest.number+step)
		if err != nil {
			return newest, err
		}
		if ok {
			newest = e
		}
		if growing = growing && ok; growing {
			step *= 2
		} else {
			step /= 2
		}
	}
	switch {
	case p.denial != nil && newest.number == 0:
		return newest, p.denial
	case p.denial != nil && known: // access may have ended since the handle was opened
		_, err = d.oldEntry(ctx, newest.number)
	}
	return newest, err
}

// checkSame reads the last known entry again. Probing forward alone would take a dataset that is gone, or another in its place, for an unchanged one.
func (d *Dataset) checkSame(ctx context.Context) error {
	known := d.last()
	if known.number == 0 || d.closed.Load() {
		return nil
	}
	found, ok, err := d.readEntry(ctx, entryKey(known.number))
	if err == nil && (!ok || found.id != known.id) {
		return fault.New(fault.ErrConflict, "the dataset at %q has been removed or replaced since it was opened; open it again, or restart what serves it", d.store)
	}
	return err
}

// prober looks for entries. Servers that give no listing often deny what is missing, and it takes that for a miss.
// No commit rests on this, since only creating an entry shows that it was absent.
type prober struct {
	dataset *Dataset
	denial  error
}

func (p *prober) probe(ctx context.Context, number int64) (entry, bool, error) {
	e, ok, err := p.dataset.readEntry(ctx, entryKey(number))
	if errors.Is(err, objstore.ErrDeniedOrMissing) {
		p.denial, err = err, nil
	}
	return e, ok, err
}

// followHint returns the entry that the hint names, or a later one, and whether that is known to be the newest.
func (p *prober) followHint(ctx context.Context) (e entry, newest bool, err error) {
	d := p.dataset
	// The hint only saves probes, so an unreadable one is passed over, unless the probes would wait in vain too.
	hint, err := d.store.Get(ctx, hintKey)
	if errors.Is(err, objstore.ErrUnavailable) {
		return e, false, err
	}
	number, _, unsound := decodeEntryNumber(hint)
	if unsound != nil || number == 0 {
		return e, false, nil //nolint:nilerr // see above
	}
	var (
		ahead   sync.WaitGroup
		next    entry
		more    bool
		nextErr error
	)
	overlap := objstore.IsRemote(d.Location())
	if overlap {
		ahead.Go(func() { next, more, nextErr = p.probe(ctx, number+1) })
		ahead.Go(func() { d.guessHead(ctx, hint) })
	}
	e, ok, err := d.readEntry(ctx, entryKey(number))
	ahead.Wait()
	switch {
	case err != nil:
		return e, false, err
	case !ok:
		return e, false, d.readError(ctx, entryKey(number), fs.ErrNotExist)
	case more:
		return next, false, nextErr
	}
	return e, overlap, nextErr
}

type guessingKey struct{}

// guessHead loads the version that a handle will open at if the hint is current. Opening uses it only if the log names it too.
func (d *Dataset) guessHead(ctx context.Context, hint []byte) {
	e, err := decodeEntry(hint)
	at, ok := e.refs[BranchName.key(d.options.At)]
	if err != nil || !ok || ctx.Value(guessingKey{}) != nil { // explaining a missing manifest reads the log again
		return
	}
	version, err := d.loadVersion(context.WithValue(ctx, guessingKey{}, true), at)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil && d.head == nil {
		d.head = version
	}
}
