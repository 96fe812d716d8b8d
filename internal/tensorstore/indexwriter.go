package tensorstore

import (
	"context"
	"errors"
	"slices"

	"github.com/tensorql/tensorql/internal/fault"
)

// Indexer knows the kinds of index.
type Indexer interface {
	// Build indexes all of a column's rows, which are the stored rows of one segment, and returns the head.
	// The column must be read inside Use.
	Build(ctx context.Context, kind IndexKind, c *Column, out *IndexWriter) (head []byte, err error)
}

// IndexWriter takes the blocks of one tensor's indexes of one kind, segment after segment. One goroutine uses it at a time.
type IndexWriter struct {
	w      *Writer
	object *objectWriter
	blocks []ref

	progress          func(done, total int64)
	done, rows, total int64
}

// Add writes a block of 1 byte to 64 MiB and returns its number, counting from 0. It does not keep the memory.
func (x *IndexWriter) Add(block []byte) (int, error) {
	if len(block) > maxIndexBlockBytes {
		return 0, fault.New(fault.ErrLimit, "a block of an index takes %d bytes, and the limit is %d", len(block), maxIndexBlockBytes)
	}
	if len(block) == 0 {
		return 0, errors.New("a block of an index cannot be empty")
	}
	at, err := x.write(block)
	x.blocks = append(x.blocks, at)
	return len(x.blocks) - 1, err
}

// Progress says what share of the segment's work is done.
func (x *IndexWriter) Progress(share float64) {
	if x.progress != nil {
		x.progress(x.done+int64(min(share, 1)*float64(x.rows)), x.total)
	}
}

func (x *IndexWriter) write(block []byte) (at ref, err error) {
	if x.object != nil && x.object.size >= int64(x.w.dataset.options.ChunkBytes) {
		err = x.close()
	}
	if err == nil && x.object == nil {
		x.object, err = x.w.staging.create(chunkFolder, newID())
	}
	if err != nil {
		return ref{}, err
	}
	return x.object.write(block)
}

func (x *IndexWriter) close() error {
	object := x.object
	if x.object = nil; object == nil {
		return nil
	}
	return object.close()
}

// build indexes a tensor in one segment. Deleted rows are included, since a merge may give the part to a segment that has them.
func (x *IndexWriter) build(t tensor, n *node, tensorIndex int, kind IndexKind) (partIndex, error) {
	x.blocks, x.rows = nil, n.stored
	x.Progress(0)
	head, err := x.w.dataset.options.Indexer.Build(x.w.ctx, kind, x.w.dataset.storedColumn(t, n.stored, n.parts[tensorIndex]), x)
	if err != nil {
		return partIndex{}, err
	}
	built := partIndex{kind: kind}
	if built.root, err = x.write((&indexRoot{head: head, blocks: x.blocks}).encode()); err != nil {
		return partIndex{}, err
	}
	for _, b := range slices.Concat(x.blocks, []ref{built.root}) {
		built.bytes += int64(b.padded())
	}
	x.Progress(1)
	x.done += n.stored
	return built, nil
}
