package tensorstore

import (
	"context"

	"github.com/tensorql/tensorql/internal/column"
)

// copyRemote copies a run's tiles from the context's window, or else by way of the dataset's cache.
func (r *tileRun) copyRemote(ctx context.Context, d *Dataset, dtype column.DType) error {
	var missing []ref
	var touches []touch
	for i, t := range r.touches {
		b, err := heldFor(ctx, blockKey{chunkKey: chunkKey{d, r.chunk}, extent: r.block(i)})
		switch {
		case err != nil:
			return r.errTile(t, err)
		case b == nil:
			missing, touches = append(missing, ref{r.chunk, r.block(i)}), append(touches, t)
		default:
			if err := r.copyFetched(t, b.buffer.Data, d, dtype); err != nil {
				return err
			}
		}
	}
	for i, b := range d.obtain(ctx, missing) {
		b, err := d.await(ctx, b)
		if err != nil {
			return r.errTile(touches[i], err)
		}
		if err := r.copyFetched(touches[i], b.data, d, dtype); err != nil {
			return err
		}
	}
	return nil
}

func (r *tileRun) copyFetched(t touch, data []byte, d *Dataset, dtype column.DType) error {
	e := r.page.tileBlock(t.tile)
	if err := r.checkForm(e, data, d, dtype); err != nil {
		return r.errTile(t, err)
	}
	r.copyTile(t, data[:e.length])
	return nil
}
