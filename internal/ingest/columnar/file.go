// Package columnar makes a table of Arrow or Parquet files: it matches their columns, and looks at the values where a schema
// leaves a type open.
package columnar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tensorql/tensorql/internal/ingest/fromarrow"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// Opener reads a file's schema. Neither it nor the File need guard against panics on the calling goroutine.
type Opener func(r io.ReaderAt, size int64, notes *importer.Notes) (File, error)

// File is an open file.
type File interface {
	Schema() *arrow.Schema
	// Read passes on the rows, a few megabytes at a time, and may leave out those before from.
	// It need read only the wanted fields. When all are wanted, it always cuts the same pieces.
	Read(ctx context.Context, wanted []bool, from int64, emit func(Piece) error) error
}

// Piece is some rows, whose memory is the taker's.
type Piece struct {
	Rows  *fromarrow.Array // a struct of the schema's fields
	First int64            // the place of its first row in the file
	Done  int64            // about how many of the file's bytes have now been read
}

// What is stored may grow to maxRatio times its size, or to anyBytes, before it counts as a decompression bomb.
const (
	maxRatio = 1000
	anyBytes = 128 << 20
)

// MostBytes is how much memory may be made of that many bytes of a file.
func MostBytes(stored int64) int64 { return max(anyBytes, min(stored, 1<<40)*maxRatio) }

// Recovered turns the panics that the libraries raise on a damaged file into errors.
func Recovered(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = importer.Corrupt("it is damaged: %.300q", fmt.Sprint(r))
		}
	}()
	return f()
}

// watched remembers a failure to read, which the libraries would pass off as damage.
type watched struct {
	io.ReaderAt
	failure atomic.Pointer[error]
}

func (w *watched) ReadAt(p []byte, at int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, at)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

// withFile opens a file for the length of a call. Its errors do not name the file.
func (t *table) withFile(ctx context.Context, f source.File, use func(File, *fromarrow.Plan) error) error {
	raw, err := f.Open(ctx)
	if err != nil {
		return err
	}
	defer importer.Close(raw)
	r := &watched{ReaderAt: raw}
	err = Recovered(func() error {
		file, err := t.open(io.NewSectionReader(r, 0, f.Size), f.Size, &t.job.Notes)
		if err != nil {
			return err
		}
		plan, err := fromarrow.NewPlan(file.Schema())
		if err != nil {
			return err
		}
		return use(file, plan)
	})
	if failure := r.failure.Load(); err != nil && failure != nil {
		return *failure
	}
	return err
}
