package tensorql

import (
	"cmp"
	"context"
	"errors"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// WarmOptions tune [View.Warm].
type WarmOptions struct {
	Progress func(done, total int64) // in bytes
}

// WarmResult says how much of a view is pinned in the disk cache: its first Rows rows, whose samples take Bytes bytes.
type WarmResult struct {
	Rows, TotalRows   int64
	Bytes, TotalBytes int64
}

// Warm fills the disk cache with the samples that the view's columns need, in the view's order, until it is full, and pins them.
// They displace what is not pinned, never age out, and take the place of the earlier pins of the view's datasets,
// so warming a view of no rows unpins those. The dataset must have been opened with a cache: see [OpenOptions].
func (v *View) Warm(ctx context.Context, options ...WarmOptions) (WarmResult, error) {
	core, cache, o := v.core(), v.dataset().session.Access.Cache, last(options)
	if cache == nil {
		return WarmResult{}, errors.New("there is no cache to warm: open the dataset with a cache folder or size (CacheDir or CacheSize in Go, cache_dir or cache_size in Python)")
	}
	w, err := tensorstore.NewWarmer(ctx, cache, core.Versions)
	if err != nil {
		return WarmResult{}, err
	}
	rows, err := v.choose(ctx, w)
	if err != nil {
		return WarmResult{}, err
	}
	err = w.Pin(ctx, func(done int64) {
		if o.Progress != nil {
			o.Progress(done, w.Kept)
		}
	})
	if err != nil {
		return WarmResult{}, err
	}
	return WarmResult{rows, core.Len(), w.Kept, w.Total}, nil
}

// choose has w keep as many of the first rows as fit, and count the rest.
func (v *View) choose(ctx context.Context, w *tensorstore.Warmer) (kept int64, err error) {
	const stride = 1 << 14
	core := v.core()
	for from, step, full := int64(0), int64(stride), false; from < core.Len(); {
		to := min(from+step, core.Len())
		rows, err := core.Rows.Map(column.Range(from, to))
		if err == nil {
			err = cmp.Or(ctx.Err(), core.LoadTables(ctx, rows))
		}
		if err == nil {
			err = core.Trace(ctx, core.Exprs, rows, func(c *tensorstore.Column, rows column.Rows) error { return w.Want(ctx, c, rows) })
		}
		switch {
		case err != nil:
			return 0, err
		case !full && w.Keep():
			from, kept = to, to
		case !full && step > 1:
			w.Retract()
			step /= 2
		default:
			w.Pass()
			from, step, full = to, stride, true
		}
	}
	return kept, nil
}
