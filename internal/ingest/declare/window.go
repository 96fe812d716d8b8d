package declare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest/download"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/objstore"
)

// The window must cover what the other hosts deliver while one row runs through its time-outs.
const (
	windowRows       = 64 << 10
	windowTableBytes = 32 << 20
)

// window holds the rows whose images are on their way, and hands them on in the table's order.
type window struct {
	*pictured
	ctx     context.Context
	fetcher *fetcher
	emit    func(importer.Batch) error

	rows       []*row
	tableBytes int
	added      []column.Field // by the inner table, and not yet announced
}

// row is one of the inner table's rows, or else the skips of one of its batches.
type row struct {
	next    int64
	skipped []importer.Skip
	added   []column.Field

	number  int64            // from 1
	batch   []*column.Vector // that it is in
	index   int
	bytes   int       // of the batch, if this is its last row
	samples []*sample // by image column; nil for a NULL
}

func (t *pictured) Read(ctx context.Context, from int64, emit func(importer.Batch) error) error {
	ctx, cancel := context.WithCancel(ctx)
	w := &window{pictured: t, ctx: ctx, fetcher: newFetcher(t), emit: emit}
	defer w.fetcher.close()
	defer cancel()
	var next, number int64
	var failure error // kept from the inner table, which would blame the file that it has reached
	err := t.inner.Read(ctx, 0, func(b importer.Batch) error {
		w.added = append(w.added, b.Added...)
		if len(b.Skipped) > 0 {
			if next++; next > from {
				w.rows = append(w.rows, &row{next: next, skipped: slices.Clone(b.Skipped)})
			}
		}
		rows := rowsOf(b)
		done := int(min(max(from-next, 0), int64(rows)))
		next, number = next+int64(rows), number+int64(rows)
		if done == rows {
			return nil
		}
		batch, bytes := keep(b.Vectors)
		for i := done; i < rows; i++ {
			after := int64(rows - 1 - i)
			r := &row{next: next - after, number: number - after, batch: batch, index: i}
			if after == 0 {
				r.bytes = bytes
			}
			if failure = w.add(r); failure != nil {
				return failure
			}
		}
		return nil
	})
	err = cmp.Or(failure, err)
	for err == nil && len(w.rows) > 0 {
		err = w.handOn()
	}
	return err
}

// keep copies a batch, whose memory its table will use again.
func keep(vectors []*column.Vector) (copies []*column.Vector, bytes int) {
	for _, v := range vectors {
		v = v.Clone()
		for i, s := range v.Flat().Strs {
			v.Flat().Strs[i] = strings.Clone(s)
		}
		copies, bytes = append(copies, v), bytes+v.MemSize()
	}
	return copies, bytes
}

func (w *window) add(r *row) error {
	r.added, w.added = w.added, nil
	for _, c := range w.columns {
		var s *sample
		if value, present := c.value(r.batch, r.index); present {
			s = w.fetcher.start(w.ctx, r.next, c, value)
		}
		r.samples = append(r.samples, s)
	}
	w.rows, w.tableBytes = append(w.rows, r), w.tableBytes+r.bytes
	for len(w.rows) > 0 && (len(w.rows) >= windowRows || w.tableBytes > windowTableBytes || w.rows[0].arrived()) {
		if err := w.handOn(); err != nil {
			return err
		}
	}
	return nil
}

func (r *row) arrived() bool {
	for _, s := range r.samples {
		if s != nil {
			select {
			case <-s.done:
			default:
				return false
			}
		}
	}
	return true
}

// handOn waits for the first row and emits it.
func (w *window) handOn() error {
	r := w.rows[0]
	w.rows[0], w.rows, w.tableBytes = nil, w.rows[1:], w.tableBytes-r.bytes
	w.fetcher.queue.Want(r.next)
	for _, s := range r.samples {
		if s != nil {
			select {
			case <-s.done:
				defer s.free()
			case <-w.ctx.Done():
			}
		}
	}
	if err := w.ctx.Err(); err != nil {
		return err
	}
	b := importer.Batch{Next: r.next, Skipped: r.skipped}
	if failed := slices.IndexFunc(r.samples, func(s *sample) bool { return s != nil && s.err != nil }); failed >= 0 {
		skip, err := w.skip(r, w.columns[failed], r.samples[failed])
		if err != nil {
			return err
		}
		b.Skipped = []importer.Skip{skip}
	}
	if b.Added = r.added; b.Skipped == nil || b.Added != nil {
		var err error
		if b.Vectors, err = w.vectors(r, b.Skipped != nil); err != nil {
			return err
		}
	}
	return w.emit(b)
}

// vectors gives a row's values, or for one that is left out empty vectors.
func (w *window) vectors(r *row, leftOut bool) (vectors []*column.Vector, err error) {
	end := r.index + 1
	if leftOut {
		end = r.index
	}
	for _, v := range r.batch {
		vectors = append(vectors, v.Slice(r.index, end))
	}
	for i, c := range slices.Backward(w.columns) {
		v := column.Empty(c.Type)
		switch s := r.samples[i]; {
		case leftOut:
		case s == nil:
			v.AppendNull()
		default:
			data, err := s.body.Bytes()
			if err != nil {
				return nil, err
			}
			c.Append(v, media.Image{Info: s.info, Data: data}, s.origin())
		}
		if c.addresses {
			vectors = slices.Insert(vectors, c.index, v)
		} else {
			vectors[c.index] = v
		}
	}
	return vectors, nil
}

func (w *window) skip(r *row, c *imageColumn, s *sample) (importer.Skip, error) {
	why := fmt.Errorf("row %d: %w", r.number, s.err)
	if len(w.columns) > 1 && c.addresses {
		why = fmt.Errorf("row %d of column %q: %w", r.number, c.source, s.err)
	}
	switch {
	case errors.Is(why, download.ErrSpool) || errors.Is(why, objstore.ErrUnavailable) || errors.Is(why, fault.ErrUsage) || errors.Is(why, fault.ErrInternal):
		return importer.Skip{}, importer.InFile(s.origin(), why) // the row is not to blame
	case s.web && !w.job.SkipErrors && !errors.Is(why, download.ErrPrivate):
		return importer.Skip{}, fmt.Errorf("%w (most tables of URLs have some that fail: --on-error skip leaves those rows out and lists them)",
			importer.InFile(s.origin(), why))
	}
	return w.job.Skip(s.origin(), why)
}
