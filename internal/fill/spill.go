package fill

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// spill keeps values in a temporary dataset that is never committed, and only their rows in memory.
type spill struct {
	folder  string
	dataset *tensorstore.Dataset
	writer  *tensorstore.Writer
	rows    []int64
	bytes   int
}

func newSpill(ctx context.Context, f column.Field) (*spill, error) {
	folder, err := os.MkdirTemp("", "tensorql-values-")
	if err != nil {
		return nil, spillError(err)
	}
	s := &spill{folder: folder}
	f.Classes = nil // more may be added meanwhile
	store, err := objstore.Open(folder, objstore.Options{})
	if err == nil {
		s.dataset, err = tensorstore.Prepare(ctx, store, []column.Field{f}, tensorstore.Options{})
	}
	if err != nil {
		return nil, spillError(errors.Join(err, os.RemoveAll(folder)))
	}
	s.writer = s.dataset.NewWriter(ctx)
	return s, nil
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("values that are out of storage order wait in the temporary folder: %w", err)
}

func (s *spill) add(rows []int64, values *column.Vector) error {
	s.rows, s.bytes = append(s.rows, rows...), s.bytes+weight(values)
	return spillError(s.writer.Append([]*column.Vector{values}))
}

// replay writes each row's last value, in order of row, about batchBytes at a time.
func (s *spill) replay(ctx context.Context, batchBytes int, write storeWrite) error {
	version, err := s.writer.Version()
	if err != nil {
		return spillError(err)
	}
	step := max(1, batchBytes/(s.bytes/len(s.rows)))
	for order := range slices.Chunk(winners(s.rows), step) {
		places := make([]int64, len(order))
		for i, at := range order {
			places[i] = int64(at)
		}
		err := tensorstore.Use([]*tensorstore.Dataset{s.dataset}, func() error {
			values, err := version.Columns()[0].Read(ctx, column.List(places), column.Values, nil)
			if err != nil {
				return spillError(err)
			}
			return write(column.List(pick(s.rows, order)), []*column.Vector{values.Clone()})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// close has no error to give: the values are in the dataset by now, or not wanted.
func (s *spill) close() {
	if s != nil {
		s.writer.Abort()
		_, _ = s.dataset.Close(), os.RemoveAll(s.folder)
	}
}
