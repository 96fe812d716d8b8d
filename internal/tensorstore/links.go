package tensorstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/diskcache"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/tensorstore/internal/target"
)

const (
	// maxLinkRequests is how many targets are read at once, by all readers together.
	maxLinkRequests = 128
	// A new link's size is not known beforehand, so memory is bounded by reading those that prove large a few at a time.
	largeTargetBytes = 2 << 20
	maxLargeTargets  = 4
)

// Links makes and follows links, under the prefixes that the person who opens datasets allows. A nil one allows nothing.
type Links struct {
	guard             *target.Guard
	slots, largeSlots chan struct{}
}

// NewLinks allows links under some URLs and folders.
func NewLinks(prefixes []string, store objstore.Options) (*Links, error) {
	guard, err := target.NewGuard(prefixes, store)
	if err != nil {
		return nil, err
	}
	return &Links{guard, make(chan struct{}, maxLinkRequests), make(chan struct{}, maxLargeTargets)}, nil
}

// Close ends the connections that are idle. Links can still be followed.
func (l *Links) Close() {
	if l != nil {
		l.guard.Close()
	}
}

// Links is what the writer's dataset may link to.
func (w *Writer) Links() *Links { return w.dataset.options.Links }

func (l *Links) admit(url string) (target.Target, error) {
	if l == nil {
		return new(target.Guard).Admit(url)
	}
	return l.guard.Admit(url)
}

func (l *Links) read(ctx context.Context, t target.Target, limit int) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	meterOf(ctx).request()
	return t.Read(ctx, limit)
}

// eachLink calls f side by side for the rows of v that are not NULL, and returns the first that fails.
func eachLink(ctx context.Context, v *column.Vector, f func(ctx context.Context, row int) error) (failed int, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	err = parallel.Ordered(ctx, maxLinkRequests, v.Len, func(_, row int) (outcome struct{ error }, _ error) {
		if !v.Nulls.Get(row) {
			outcome.error = f(ctx, row)
		}
		return outcome, nil
	}, func(outcome struct{ error }) error {
		if outcome.error != nil {
			cancel() // the later rows need not be waited for
		} else {
			failed++
		}
		return outcome.error
	})
	return min(failed, v.Len-1), err
}

// Make reads the targets at some URLs as samples of the linked type t. With column.Values it returns them,
// and otherwise their records. After an error it returns the row at fault.
func (l *Links) Make(ctx context.Context, t column.Type, urls *column.Vector, detail column.Detail) (*column.Vector, int, error) {
	defer meterOf(ctx).wait()()
	v := &column.Vector{DType: t.DType, Len: urls.Len, Nulls: urls.Nulls, Layout: column.Layout{Rank: t.Rank()}, Strs: make([]string, urls.Len)}
	shapes := make([][]int, urls.Len)
	row, err := eachLink(ctx, urls, func(ctx context.Context, row int) error {
		url := urls.Strs[row]
		data, err := l.readNew(ctx, url, largeTargetBytes)
		if errors.Is(err, fault.ErrLimit) {
			select {
			case l.largeSlots <- struct{}{}:
				defer func() { <-l.largeSlots }()
			case <-ctx.Done():
				return ctx.Err()
			}
			data, err = l.readNew(ctx, url, column.MaxTargetBytes)
		}
		if err != nil {
			return err
		}
		var info imagecodec.Info
		if t.Encoded {
			if info, err = imagecodec.Check(data); err != nil {
				return fmt.Errorf("%q: %w", url, err)
			}
			shapes[row] = info.ShapeIn(t)
		}
		if v.Strs[row] = column.BytesString(data); detail != column.Values {
			v.Strs[row] = column.NewLink(url, data, info.Format).Record()
		}
		return nil
	})
	for i := 0; t.Encoded && i < v.Len; i++ {
		v.Push(i, shapes[i])
	}
	return v, row, err
}

func (l *Links) readNew(ctx context.Context, url string, limit int) ([]byte, error) {
	at, err := l.admit(url)
	if err != nil {
		return nil, err
	}
	data, err := l.read(ctx, at, limit)
	switch {
	case errors.Is(err, objstore.ErrTooLarge):
		return nil, fault.New(fault.ErrLimit, "%q is over the limit of 1 GiB for a link's target", url)
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.ErrNotFound, "there is nothing at %q", url)
	case err != nil:
		return nil, err
	}
	return data, nil
}

// Follow returns the samples that a linked column's records stand for. They were read from the given rows.
func (c *Column) Follow(ctx context.Context, rows column.Rows, records *column.Vector) (*column.Vector, error) {
	defer meterOf(ctx).wait()()
	v := *records
	v.Strs = make([]string, v.Len)
	row, err := eachLink(ctx, records, func(ctx context.Context, row int) (err error) {
		if ahead := linkAhead(ctx, c, records.Strs[row]); ahead != nil {
			v.Strs[row], err = ahead.wait(ctx)
		} else {
			v.Strs[row], err = c.follow(ctx, records.Strs[row])
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("tensor %q, row %d: %w", c.Name, rows.At(row), err)
	}
	return &v, nil
}

// admit checks that a record is sound, and that its target is allowed.
func (c *Column) admit(record string) (column.Link, target.Target, error) {
	l, err := column.ParseLink(record)
	if err != nil {
		return l, target.Target{}, fault.Mark(fault.ErrCorrupt, err)
	}
	at, err := c.version.dataset.options.Links.admit(l.URL)
	return l, at, err
}

// follow returns a record's target. Even one that the disk cache has must be allowed.
func (c *Column) follow(ctx context.Context, record string) (string, error) {
	want, at, err := c.admit(record)
	if err != nil {
		return "", err
	}
	d, meter := c.version.dataset, meterOf(ctx)
	var key diskcache.Key
	cached := d.targets != nil && at.Remote()
	if cached {
		key = diskcache.DigestKey(want.Sum, want.Size)
		if data := make([]byte, want.Size); d.targets.Get(key, data) {
			meter.cacheHit(len(data))
			meter.tensor(c.Name, len(data), 0)
			return column.BytesString(data), nil
		}
		meter.cacheMiss()
	}
	data, err := d.options.Links.readSame(ctx, at, want)
	if err == nil && cached {
		d.targets.Put(key, data)
	}
	meter.tensor(c.Name, len(data), 0)
	return column.BytesString(data), err
}

// readSame returns the very bytes that a link was made of, or an error.
func (l *Links) readSame(ctx context.Context, at target.Target, want column.Link) ([]byte, error) {
	data, err := l.read(ctx, at, want.Size)
	const changed = "%q has changed since it was linked: "
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fault.New(fault.ErrGone, "%q has gone since it was linked", want.URL)
	case errors.Is(err, objstore.ErrTooLarge):
		return nil, fault.New(fault.ErrCorrupt, changed+"it had %d bytes, and now has more", want.URL, want.Size)
	case err != nil:
		return nil, err
	case len(data) != want.Size:
		return nil, fault.New(fault.ErrCorrupt, changed+"it had %d bytes, and now has %d", want.URL, want.Size, len(data))
	case sha256.Sum256(data) != want.Sum:
		return nil, fault.New(fault.ErrCorrupt, changed+"its SHA-256 is no longer %x", want.URL, want.Sum)
	}
	return data, nil
}

// surveyLinks gives a page of links the range of its targets' sizes as keys, so that readers can pace themselves.
func surveyLinks(records *column.Vector) column.KeyRange {
	keys := noKeys
	for _, record := range records.Strs {
		if l, err := column.ParseLink(record); err == nil {
			keys.Lo, keys.Hi = min(keys.Lo, uint64(l.Size)), max(keys.Hi, uint64(l.Size))
		}
	}
	return keys
}

// TargetBytes is roughly the size of the targets of a linked column.
func (c *Column) TargetBytes() float64 {
	if keys := c.Summary.Keys; keys.Lo <= keys.Hi {
		return float64(min(keys.Lo/2+keys.Hi/2, column.MaxTargetBytes))
	}
	return 0
}
