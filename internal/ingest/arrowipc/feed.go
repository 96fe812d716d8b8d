package arrowipc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/tensorql/tensorql/internal/ingest/columnar"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// Feed is a table that arrives once, in parts. Each is its length and its number of rows, in 8 bytes each, and then a whole
// IPC stream. A length of 0 ends it. The passes that settle types are served from a temporary copy of as much as they read.
type Feed struct {
	r     io.Reader
	notes *importer.Notes

	schema *arrow.Schema
	buffer bytes.Buffer
	rows   int64 // that have arrived
	ended  bool

	spool *source.Temp
	size  int64
	kept  []part
	last  bool // no pass follows this one
}

type part struct {
	data        *io.SectionReader
	first, rows int64
}

var errCutOff = errors.New("its rows stopped coming before their end")

// NewFeed reads nothing yet.
func NewFeed(r io.Reader) *Feed { return &Feed{r: r} }

// Open is an [importer.Format.Open] for one placeholder, whose size is the number of rows.
func (f *Feed) Open(ctx context.Context, j *importer.Job, files, _ []source.File) (importer.Table, error) {
	f.notes = &j.Notes
	return columnar.Open(ctx, j, files, func(io.ReaderAt, int64, *importer.Notes) (columnar.File, error) {
		if f.schema != nil {
			return f, nil
		}
		p, err := f.next()
		if err != nil {
			return nil, err
		}
		if f.ended {
			return nil, importer.Unsupported("it has no columns")
		}
		_, err = f.open(p)
		return f, err
	})
}

// LastPass says that what arrives from now on need not be kept.
func (f *Feed) LastPass() { f.last = true }

// Close removes the temporary copy.
func (f *Feed) Close() { f.spool.Discard() }

// Schema implements [columnar.File].
func (f *Feed) Schema() *arrow.Schema { return f.schema }

// Read implements [columnar.File].
func (f *Feed) Read(ctx context.Context, wanted []bool, from int64, emit func(columnar.Piece) error) error {
	read := func(p part) error {
		if p.first+p.rows <= from {
			return nil
		}
		file, err := f.open(p)
		if err != nil {
			return err
		}
		return file.Read(ctx, wanted, max(from-p.first, 0), func(piece columnar.Piece) error {
			piece.First += p.first
			piece.Done = piece.First + int64(piece.Rows.Len)
			return emit(piece)
		})
	}
	for _, p := range f.kept {
		if err := read(p); err != nil {
			return err
		}
	}
	for !f.ended {
		p, err := f.next()
		if err == nil && !f.ended {
			err = read(p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Feed) open(p part) (columnar.File, error) {
	file, err := open(p.data, p.data.Size(), f.notes)
	switch {
	case err != nil:
		return nil, err
	case f.schema == nil:
		f.schema = file.Schema()
	case !f.schema.Equal(file.Schema()):
		return nil, fmt.Errorf("its columns change at row %d", p.first)
	}
	return file, nil
}

// next takes the next part, or sets ended. One that is not kept is good until the next call.
func (f *Feed) next() (part, error) {
	var head [16]byte
	if _, err := io.ReadFull(f.r, head[:]); err != nil {
		return part{}, errCutOff
	}
	length, p := int64(le.Uint64(head[:])), part{first: f.rows, rows: int64(le.Uint64(head[8:]))}
	if f.ended = length == 0; f.ended {
		return p, nil
	}
	f.buffer.Reset()
	if n, _ := io.CopyN(&f.buffer, f.r, length); n != length {
		return p, errCutOff
	}
	f.rows += p.rows
	if f.last {
		p.data = io.NewSectionReader(bytes.NewReader(f.buffer.Bytes()), 0, length)
		return p, nil
	}
	if err := f.store(f.buffer.Bytes()); err != nil {
		return p, err
	}
	p.data = io.NewSectionReader(f.spool, f.size-length, length)
	f.kept = append(f.kept, p)
	return p, nil
}

func (f *Feed) store(data []byte) (err error) {
	if f.spool == nil {
		if f.spool, err = source.NewTemp(); err != nil {
			return err
		}
	}
	n, err := f.spool.Write(data)
	f.size += int64(n)
	return source.ScratchError(err)
}
