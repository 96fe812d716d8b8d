package index

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// maxListed is the most rows that a value lists by their gaps. For so few, a bitmap is mostly headers.
const maxListed = 64

type postingWriter struct{ buffer bytes.Buffer }

// encode returns the payload for some rows in order, which is valid until the next call.
func (w *postingWriter) encode(rows []uint32) []byte {
	w.buffer.Reset()
	if len(rows) > maxListed {
		bitmap := roaring.BitmapOf(rows...)
		bitmap.RunOptimize()
		_, _ = bitmap.WriteTo(&w.buffer) // a buffer takes everything
		return w.buffer.Bytes()
	}
	w.buffer.Grow(binary.MaxVarintLen32 * len(rows))
	data, last := w.buffer.AvailableBuffer(), uint32(0)
	for _, row := range rows {
		data, last = binary.AppendUvarint(data, uint64(row-last)), row
	}
	return data
}

// union gathers the rows of several payloads.
type union struct {
	limit   int // every row is below it
	listed  []uint32
	bitmaps []*roaring.Bitmap
}

var errPosting = errors.New("a value's rows do not fit their count or their segment")

func (u *union) add(count int, payload []byte) (err error) {
	if count > maxListed {
		return u.addBitmap(count, payload)
	}
	row := uint64(0)
	for range count {
		gap, size := binary.Uvarint(payload)
		if size <= 0 || gap >= uint64(u.limit)-row {
			return errPosting
		}
		row, payload = row+gap, payload[size:]
		u.listed = append(u.listed, uint32(row))
	}
	return nil
}

func (u *union) addBitmap(count int, payload []byte) (err error) {
	own, bitmap := bytes.Clone(payload), roaring.New()
	defer fault.Catch(&err)
	if _, err := bitmap.FromUnsafeBytes(own); err != nil || bitmap.Validate() != nil ||
		bitmap.GetCardinality() != uint64(count) || int(bitmap.Maximum()) >= u.limit {
		return errPosting
	}
	u.bitmaps = append(u.bitmaps, bitmap)
	return nil
}

func (u *union) result() *roaring.Bitmap {
	switch {
	case len(u.listed) > u.limit/256:
		dense := column.NewBits(u.limit)
		for _, row := range u.listed {
			dense.Set(int(row))
		}
		u.bitmaps = append(u.bitmaps, roaring.FromDense(dense, true))
	case len(u.listed) > 0:
		slices.Sort(u.listed)
		u.bitmaps = append(u.bitmaps, roaring.BitmapOf(u.listed...))
	}
	if len(u.bitmaps) == 1 {
		return u.bitmaps[0]
	}
	return roaring.FastOr(u.bitmaps...)
}
