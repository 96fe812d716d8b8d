package rowlist

import (
	"errors"

	"github.com/tensorql/tensorql/internal/column"
)

// bufferRows is how many rows are gathered for one write, once the list is on disk.
const bufferRows = 8 << 10

var errSpent = errors.New("the row list was already finished or discarded")

// Builder makes a [List], in memory while that fits its budget. It is not safe for concurrent use.
type Builder struct {
	limit   int64 // the most rows to hold in memory
	tempDir string
	rows    []int64 // those not in the file
	file    *File
	err     error
}

// NewBuilder returns a builder that moves to a file in tempDir (or the system's folder, if that is empty)
// past budget bytes. A budget of zero sets no limit.
func NewBuilder(budget int64, tempDir string) *Builder {
	if budget == 0 {
		budget = 1 << 62
	}
	return &Builder{limit: budget / entryBytes, tempDir: tempDir}
}

// Append copies rows to the end of the list. After an error the builder holds nothing, and repeats it.
func (b *Builder) Append(rows []int64) error {
	if b.err != nil {
		return b.err
	}
	need := int64(len(b.rows) + len(rows))
	if need > b.limit {
		return b.flush(rows)
	}
	if need > int64(cap(b.rows)) {
		// Not left to append, whose spare room could pass the budget.
		b.rows = append(make([]int64, 0, min(max(need, 2*int64(cap(b.rows))), b.limit)), b.rows...)
	}
	b.rows = append(b.rows, rows...)
	return nil
}

// flush writes the rows held, and then more.
func (b *Builder) flush(more []int64) (err error) {
	held := b.rows
	b.rows = b.rows[:0]
	if b.file == nil {
		if b.file, err = NewFile(b.tempDir); err != nil {
			return b.stop(err)
		}
		b.rows, b.limit = nil, bufferRows
	}
	for _, rows := range [][]int64{held, more} {
		if _, err := b.file.Write(column.BytesOf(rows)); err != nil {
			return b.stop(err)
		}
	}
	return nil
}

// Finish returns the list, and ends the use of the builder.
func (b *Builder) Finish() (*List, error) {
	if b.err != nil {
		return nil, b.err
	}
	list := Of(b.rows)
	if b.file != nil {
		if err := b.flush(nil); err != nil {
			return nil, err
		}
		b.file.mapAll()
		list = &List{file: b.file, to: b.file.Size() / entryBytes}
	}
	*b = Builder{err: errSpent}
	return list, nil
}

// Discard frees what the builder holds. It does nothing after Finish, so it can be deferred.
func (b *Builder) Discard() { _ = b.stop(errSpent) }

func (b *Builder) stop(err error) error {
	if b.file != nil {
		b.file.Close()
	}
	*b = Builder{err: err}
	return err
}
