package text

import (
	"context"
	"errors"
	"io"
	"slices"

	"golang.org/x/text/encoding"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/frompath"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/ingest/text/cell"
	"github.com/tensorql/tensorql/internal/ingest/text/scan"
)

// batchCells bounds a batch whose rows are mostly NULL, and so take more room than their text.
const batchCells = 1 << 20

var errChanged = errors.New("the file changed while it was being imported")

// table is the files of one import. Its offsets count the bytes of their text, as UTF-8.
type table struct {
	*importer.Job
	options   *cell.Options
	encoding  encoding.Encoding
	delimiter byte
	asked     map[string]cell.Wish
	spelled   map[string][]int // the dataset's columns, by their names in lower case

	loose bool // files may lack each other's columns

	surveyed, size int64 // stored bytes
	sheets         []sheet
	root           *node
	readings       []cell.Reading
	fields         []column.Field // one for each reading
	derived        []frompath.Column
}

// sheet is a file that has been through the first pass.
type sheet struct {
	source.File
	syntax
	position     int   // among the files, of which the empty ones have no sheet
	root         *node // its columns, under the names and in the order that it has for them
	head, length int64 // where its rows start and end
	line         int64 // on which they start
}

func (t *table) Schema() []column.Field { return slices.Concat(t.fields, frompath.Fields(t.derived)) }

func (t *table) Extent() (n int64) {
	for _, s := range t.sheets {
		n += s.length
	}
	return n
}

func (t *table) Read(ctx context.Context, from int64, emit func(importer.Batch) error) error {
	var base int64
	for _, s := range t.sheets {
		if base+s.length > from {
			if err := t.readSheet(ctx, s, base, from, emit); err != nil {
				return err
			}
		}
		base += s.length
	}
	return nil
}

func (t *table) readSheet(ctx context.Context, s sheet, base, from int64, emit func(importer.Batch) error) error {
	in, err := openInput(ctx, s.File, t.encoding)
	if err != nil {
		return err
	}
	defer importer.Close(in.stored)
	if _, err := io.CopyN(io.Discard, in.decoded, s.head); err != nil {
		return importer.InFile(s.Path, err)
	}
	in.offset, in.line = s.head, s.line
	err = eachPiece(ctx, in, s.syntax, func(p *piece) (*batch, error) {
		if p.Text == "" || base+p.offset+int64(len(p.Text)) <= from {
			return nil, nil
		}
		b := &batch{table: t, file: s.position, root: s.root, piece: p, source: s.rows(p), base: base, left: scan.CountLines(p.Text) + 1}
		return b, b.fill()
	}, func(b *batch) error {
		for b != nil {
			if err := emit(b.out); err != nil || b.source.end() == len(b.piece.Text) {
				return err
			}
			if err := b.fill(); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && in.offset != s.length {
		return importer.InFile(s.Path, errChanged)
	}
	return err
}

// batch converts a piece, in one part or several.
type batch struct {
	table  *table
	file   int
	root   *node
	piece  *piece
	source rows
	base   int64
	left   int // about how many rows are still to come

	builders []cell.Builder
	rows     int
	out      importer.Batch
}

// fill converts the next part.
func (b *batch) fill() error {
	readings := b.table.readings
	most := max(1, min(importer.BatchRows, batchCells/max(len(readings), 1)))
	b.builders, b.rows, b.out = make([]cell.Builder, len(readings)), 0, importer.Batch{}
	for i := range readings {
		b.builders[i] = readings[i].Builder(max(0, min(most, b.left)))
	}
	var bad column.Bits
	for b.rows+len(b.out.Skipped) < most {
		step, err := b.source.next()
		if step == finished {
			break
		}
		if step == goodRow {
			if err = b.source.convert(b.root, b); err != nil {
				bad.Set(b.rows)
			}
			b.endRow()
		}
		if step == broken || errors.Is(err, errChanged) {
			return importer.InFile(b.piece.Path, errChanged)
		}
		if err != nil {
			skip, err := b.table.Skip(b.piece.Path, b.piece.onLine(err))
			if err != nil {
				return err
			}
			b.out.Skipped = append(b.out.Skipped, skip)
		}
	}
	b.finish(bad)
	return nil
}

// endRow makes NULL what the row lacks.
func (b *batch) endRow() {
	b.rows++
	for i := range b.builders {
		if v := b.builders[i].Vector; v.Len < b.rows {
			v.AppendNull()
		}
	}
}

func (b *batch) finish(bad column.Bits) {
	var good []int
	for row := 0; bad != nil && row < b.rows; row++ {
		if !bad.Get(row) {
			good = append(good, row)
		}
	}
	for i := range b.builders {
		v := b.builders[i].Vector
		if bad != nil {
			v = v.Take(good)
		}
		b.out.Vectors = append(b.out.Vectors, v)
	}
	kept := b.rows
	if bad != nil {
		kept = len(good)
	}
	for _, d := range b.table.derived {
		b.out.Vectors = append(b.out.Vectors, d.Rows(b.file, kept))
	}
	b.left -= b.rows
	b.out.Next = b.base + b.piece.offset + int64(b.source.end())
}
