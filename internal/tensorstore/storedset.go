package tensorstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// encodeRowSet gives the block for some of a segment's stored rows, such as the deleted.
func encodeRowSet(rows column.Bits) ([]byte, error) {
	bitmap := roaring.FromDense(rows, true)
	bitmap.RunOptimize()
	return bitmap.ToBytes()
}

// decodeRowSet expects count rows, which is not 0, below stored.
func decodeRowSet(data []byte, count, stored int64) (_ column.Bits, err error) {
	defer fault.Catch(&err)
	bitmap := roaring.New()
	read, err := bitmap.ReadFrom(bytes.NewReader(data))
	if err != nil || bitmap.Validate() != nil {
		return nil, errors.New("is malformed")
	}
	if read != int64(len(data)) || int64(bitmap.GetCardinality()) != count || int64(bitmap.Maximum()) >= stored {
		return nil, errors.New("does not fit its segment")
	}
	rows := column.NewBits(int(stored))
	bitmap.WriteDenseTo(rows)
	return rows, nil
}

func (d *Dataset) readRowSet(ctx context.Context, at ref, which string, count, stored int64) (column.Bits, error) {
	key := at.object.key(chunkFolder)
	data, err := d.readBlock(asMetadata(ctx), key, at.extent)
	if err != nil {
		return nil, err
	}
	meterOf(ctx).metadata(len(data))
	rows, err := decodeRowSet(data, count, stored)
	if err != nil {
		return nil, d.corrupt(key, fmt.Errorf("its bitmap of %s rows %s", which, err.Error())) // of no other kind, even after a panic
	}
	return rows, nil
}
