package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// CopyOptions tune [Dataset.CopyTo].
type CopyOptions struct {
	// Progress, if set, is told how many bytes are done. Calls do not overlap.
	Progress func(done, total int64)
}

// Copied counts what a copy wrote.
type Copied struct {
	Objects int
	Bytes   int64
}

// CopyTo copies the dataset as of its newest log entry, with its history, names and saved views, and checks all that it copies.
// The target must be vacant or hold an unfinished copy, and is no dataset until the copy is complete. The caller closes it.
func (d *Dataset) CopyTo(ctx context.Context, target objstore.Store, options CopyOptions) (Copied, error) {
	if objstore.Within(target, d.store) {
		return Copied{}, fault.New(fault.ErrConflict, "cannot copy to %q: it lies inside the dataset", target)
	}
	if newest, err := d.committedEntry(ctx); err != nil || releaseIfComplete(ctx, target, newest) {
		return Copied{}, err
	}
	t, err := claimTarget(ctx, target)
	if err != nil {
		return Copied{}, err
	}
	for {
		newest, c := d.last(), &copier{from: newGraph(d.store, true), to: t, options: options}
		if err = t.clear(ctx); err == nil {
			err = c.run(ctx, newest)
		}
		if d.overtaken(ctx, newest, err) {
			continue
		}
		ctx, cancel := context.WithoutCancel(ctx), func() {}
		if objstore.IsRemote(target.String()) { // what is left, the next copy clears
			ctx, cancel = context.WithTimeout(ctx, 2*tidyTime)
		}
		if err == nil || !errors.Is(err, errUnclear) && t.clear(ctx) == nil {
			_ = t.Delete(ctx, t.claim) // in a dataset, a cleanup removes it
		}
		cancel()
		if err != nil {
			return Copied{}, err
		}
		return Copied{int(c.objects.Load()), c.bytes.Load()}, nil
	}
}

// copier is one attempt at a copy.
type copier struct {
	from           *graph
	to             *copyTarget
	options        CopyOptions
	objects, bytes atomic.Int64
}

func (c *copier) run(ctx context.Context, newest entry) error {
	err := c.survey(ctx, newest)
	if err == nil {
		err = c.from.dataset.scanAll(ctx, c.from.holdings(), c.options.Progress, c.copyObject)
	}
	if err != nil {
		return err
	}
	return c.copyLog(ctx, newest)
}

// survey finds all that the dataset held at a log entry.
func (c *copier) survey(ctx context.Context, newest entry) error {
	g := c.from
	if err := g.readCleanups(ctx, newest); err != nil {
		return err
	}
	err := inParallel(ctx, entryNumbers(1, newest.number), func(ctx context.Context, number int64) error {
		e, err := c.from.dataset.oldEntry(ctx, number)
		g.addEntry(e)
		return err
	})
	if err == nil {
		err = g.read(ctx)
	}
	if err != nil {
		return err
	}
	for _, b := range g.blocks {
		if b.err != nil {
			return b.err
		}
	}
	return nil
}

// copyObject writes an object's blocks where they were. Bytes that no version uses cannot be checked, so they become zeros.
func (c *copier) copyObject(ctx context.Context, s *scanner, h *holding) error {
	units, err := c.from.units(ctx, h, func(_ string, err error) error { return err })
	if err != nil {
		return err
	}
	upload, err := c.to.Create(ctx, h.key())
	if err != nil {
		return err
	}
	// The writer gathers small blocks into large writes.
	w := &objectWriter{staging: &staging{writeBytes: maxWriteBytes}, upload: upload}
	err = s.read(ctx, h.key(), units, func(one unit, data []byte, err error) error {
		if err != nil {
			return err
		}
		for err == nil && w.size < one.offset {
			err = w.append(make([]byte, min(one.offset-w.size, directBytes)))
		}
		if err != nil {
			return err
		}
		return w.append(data[min(w.size-one.offset, int64(len(data))):]) // only forged blocks overlap
	})
	if err == nil {
		err = w.flush()
	}
	if err != nil {
		upload.Abort()
		return err
	}
	c.count(w.size)
	return upload.Commit()
}

// copyLog writes the first entry last: without it and the hint, nobody finds the others.
func (c *copier) copyLog(ctx context.Context, newest entry) error {
	err := inParallel(ctx, entryNumbers(2, newest.number), func(ctx context.Context, number int64) error {
		e, err := c.from.dataset.oldEntry(ctx, number)
		if err != nil {
			return err
		}
		data := e.encode()
		c.count(int64(len(data)))
		return c.to.PutIfAbsent(ctx, entryKey(number), data)
	})
	if err != nil {
		return err
	}
	first, err := c.from.dataset.oldEntry(ctx, 1)
	if err == nil {
		err = c.to.checkClaim(ctx)
	}
	if err != nil {
		return err
	}
	switch won, err := (&Dataset{store: c.to.Store}).appendEntry(ctx, first); {
	case err != nil:
		return fmt.Errorf("cannot finish the copy at %q: %w", c.to, err)
	case !won:
		return errExists(c.to)
	}
	c.count(int64(len(first.encode())))
	_ = c.to.Put(ctx, hintKey, newest.encode())
	return nil
}

func (c *copier) count(bytes int64) {
	c.objects.Add(1)
	c.bytes.Add(bytes)
}

func entryNumbers(first, last int64) (numbers []int64) {
	for n := first; n <= last; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}
