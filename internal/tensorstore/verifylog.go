package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"github.com/tensorql/tensorql/internal/objstore"
)

// logSummary is what the sound entries of a log point to.
type logSummary struct {
	names    map[ref]NameKind
	cleanups map[ref]bool
}

// readLog checks the hint and every entry, and finds the newest that is sound.
func (v *verifier) readLog(ctx context.Context) (*logSummary, error) {
	d := v.dataset
	// The hint is read first, since a writer may move it past the end of a listing.
	hint, hinted, hintErr := d.readEntry(ctx, hintKey)
	if errors.Is(hintErr, objstore.ErrDeniedOrMissing) {
		hintErr = nil
	}
	if err := v.note(hintKey, hintErr); err != nil {
		return nil, err
	}
	if hintErr != nil {
		hint = entry{}
	}
	if hinted {
		v.count(0)
	}
	numbers, err := v.listLog(ctx, hint.number)
	if err != nil {
		return nil, err
	}
	log := &logSummary{names: map[ref]NameKind{}, cleanups: map[ref]bool{}}
	v.newest = hint // it stands in for its entry, should that be lost
	return log, inParallel(ctx, numbers, func(ctx context.Context, number int64) error {
		e, err := d.oldEntry(ctx, number)
		if err != nil {
			v.count(0)
			return v.note(entryKey(number), err)
		}
		v.count(int64(len(e.encode())))
		v.mu.Lock()
		defer v.mu.Unlock()
		if e.number >= v.newest.number {
			v.newest = e
		}
		if e.cleanup != (ref{}) {
			log.cleanups[e.cleanup] = true
		}
		for name, at := range e.refs {
			log.names[at], _ = splitName(name)
		}
		return nil
	})
}

// listLog returns the numbers of the entries that exist, and notes the gaps before the last or the hinted one.
func (v *verifier) listLog(ctx context.Context, hinted int64) ([]int64, error) {
	store := v.dataset.store
	objects, err := store.List(ctx, logFolder)
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, objstore.ErrDenied) {
		objects, err = v.probeLog(ctx, hinted)
	}
	if err != nil && !errors.Is(err, syscall.ENOTDIR) {
		return nil, err
	}
	var listed, numbers []int64
	for _, o := range objects {
		if number, ok := entryNumber(o.Key); ok {
			listed = append(listed, number)
		}
	}
	if hinted == 0 && !slices.Contains(listed, 1) {
		if names, _ := topNames(ctx, store); len(listed) == 0 || slices.ContainsFunc(names, isClaim) {
			return nil, whyNoDataset(ctx, store)
		}
	}
	next := int64(1)
	// fill covers the numbers before end. A listing can miss an entry that was written while it ran.
	fill := func(end int64, advice string) error {
		for ; next < end; next++ {
			_, exists, err := v.dataset.readEntry(ctx, entryKey(next))
			if !exists {
				v.causes[entryKey(next)] = "the object is missing" + andOthers(end-next-1) + advice
				return err
			}
			numbers = append(numbers, next)
		}
		return nil
	}
	for _, number := range listed {
		if err := fill(number, ""); err != nil {
			return nil, err
		}
		numbers, next = append(numbers, number), number+1
	}
	err = fill(hinted+1, fmt.Sprintf("; only %s tells of entry %d, and without it the dataset is as the entries before left it", hintKey, hinted))
	return numbers, err
}

// probeLog stands in for a listing of the log. It ends at the first gap past the hint, or at a long one before it.
func (v *verifier) probeLog(ctx context.Context, hinted int64) (found []objstore.Object, err error) {
	const longGap = 64
	p := prober{dataset: v.dataset}
	for number, gap := int64(1), 0; gap == 0 || number <= hinted && gap < longGap; number++ {
		switch _, exists, err := p.probe(ctx, number); {
		case exists: // if it is damaged, that is noted when it is read
			found, gap = append(found, objstore.Object{Key: entryKey(number)}), 0
		case err != nil:
			return nil, err
		default:
			gap++
		}
	}
	if len(found) == 0 {
		return nil, p.denial
	}
	return found, nil
}

func andOthers(n int64) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(", as are the next %d of the log", n)
}
