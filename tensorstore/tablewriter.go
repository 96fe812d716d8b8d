package tensorstore

import (
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/tensorstore/internal/wire"
)

const (
	maxLeafPages = 1024 // bounds the memory of a decoded leaf
	largeShare   = 8    // a sample of a page's size over this has a page to itself
)

// tableWriter writes one tensor of one segment: its pages, then the leaves and root that list them.
type tableWriter struct {
	tensor  tensor
	options *Options
	staging *staging
	encoder encoder

	pending      *column.Vector // rows that wait for a page
	pendingBytes int
	seen         map[string]string // the distinct pending strings

	chunk   *objectWriter
	chunks  []id
	leaves  []*leafDraft
	summary Summary
}

type leafDraft struct {
	rows, pages int
	stats       Stats
	entries     wire.Writer
}

func newTableWriter(t tensor, options *Options, s *staging) *tableWriter {
	return &tableWriter{
		tensor: t, options: options, staging: s,
		pending: column.Empty(t.Type), seen: map[string]string{},
		summary: Summary{Stats: Stats{Keys: noKeys}},
	}
}

// append adds rows from..to of v, and keeps none of its memory.
func (w *tableWriter) append(v *column.Vector, from, to int) error {
	if v.Rank > 0 || v.DType.IsString() {
		for row := from; row < to; row++ {
			if err := w.appendSample(v, row); err != nil {
				return err
			}
		}
		return nil
	}
	for from < to {
		n := min(to-from, w.options.PageRows-w.pending.Len)
		w.pending.Append(v, from, from+n)
		from += n
		if w.pending.Len == w.options.PageRows {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *tableWriter) appendSample(v *column.Vector, row int) error {
	switch size := sampleBytes(v, row); {
	case v.Nulls.Get(row):
		w.pending.AppendNull()
	case size >= w.options.PageBytes/largeShare:
		// Reading a large sample must not cost its neighbours' bytes.
		if err := w.flush(); err != nil {
			return err
		}
		return w.writePage(v.Slice(row, row+1))
	default:
		w.hold(v, row, size)
	}
	// A few more rows are worth it if they spare the page its padding, so that it reads as one array with the next.
	unpadded := len(w.pending.Flat().Data)%blockAlign == 0 || w.pending.Ragged() || w.pendingBytes >= w.options.PageBytes*5/4
	if w.pendingBytes >= w.options.PageBytes && unpadded || w.pending.Len >= w.options.PageRows {
		return w.flush()
	}
	return nil
}

// hold copies a small sample to the pending rows. A repeated scalar string counts once, as in a dictionary.
func (w *tableWriter) hold(v *column.Vector, row, size int) {
	flat := w.pending.Flat()
	had := len(flat.Strs)
	w.pending.Append(v, row, row+1)
	counted := v.Rank == 0 && w.encoder.plainPages == 0
	if counted {
		if known, ok := w.seen[v.Strs[row]]; ok {
			flat.Strs[had] = known
			w.pendingBytes += 2
			return
		}
	}
	for i := had; i < len(flat.Strs); i++ {
		flat.Strs[i] = strings.Clone(flat.Strs[i])
	}
	if counted {
		w.seen[flat.Strs[had]] = flat.Strs[had]
	}
	w.pendingBytes += size
}

// sampleBytes is about what a row takes in a page.
func sampleBytes(v *column.Vector, row int) int {
	if v.Elems == nil {
		return 4 + len(v.Strs[row])
	}
	from, to := v.Offset(row), v.Offset(row+1)
	if !v.DType.IsString() {
		return (to - from) * v.DType.Size()
	}
	size := 0
	for _, s := range v.Elems.Strs[from:to] {
		size += 4 + len(s)
	}
	return size
}

func (w *tableWriter) flush() error {
	if w.pending.Len == 0 {
		return nil
	}
	err := w.writePage(w.pending)
	w.pending.Reset()
	w.pendingBytes = 0
	clear(w.seen)
	return err
}

func (w *tableWriter) writePage(v *column.Vector) (err error) {
	var p page
	data := w.encoder.encode(&p, v, w.tensor.Type)
	if w.chunk != nil && w.chunk.size > 0 && w.chunk.size+int64(len(data)) > int64(w.options.ChunkBytes) {
		if err := w.chunk.close(); err != nil {
			return err
		}
		w.chunk = nil
	}
	if w.chunk == nil {
		if w.chunk, err = w.staging.create(chunkFolder); err != nil {
			return err
		}
		w.chunks = append(w.chunks, w.chunk.id)
	}
	at, err := w.chunk.write(data)
	if err != nil {
		return err
	}
	p.object, p.extent = int32(len(w.chunks)-1), at.extent
	w.list(&p)
	return nil
}

// list enters a page in the last leaf, and in the summary.
func (w *tableWriter) list(p *page) {
	if n := len(w.leaves); n == 0 || w.leaves[n-1].pages == maxLeafPages || len(w.leaves[n-1].entries.Data) >= w.options.LeafBytes {
		w.leaves = append(w.leaves, &leafDraft{stats: Stats{Keys: noKeys}})
	}
	l := w.leaves[len(w.leaves)-1]
	p.encode(&l.entries)
	l.rows += p.rows
	l.pages++
	l.stats.add(p.Stats)

	w.summary.add(Summary{Stats: p.Stats, Bytes: int64(p.length)})
	for row := 0; p.layout.Rank > 0 && row < p.rows; row++ {
		if !p.nulls.Get(row) {
			w.summary.addShape(p.layout.Shape(row))
		}
	}
}

// finish writes the page table behind the last page. At least one row must have been added.
func (w *tableWriter) finish() (part, error) {
	if err := w.flush(); err != nil {
		return part{}, err
	}
	var root wire.Writer
	root.Int(len(w.chunks))
	for _, chunk := range w.chunks {
		root.Raw(chunk[:])
	}
	root.Int(len(w.leaves))
	for _, l := range w.leaves {
		var block wire.Writer
		block.Int(l.pages)
		block.Raw(l.entries.Data)
		at, err := w.chunk.write(block.Data)
		if err != nil {
			return part{}, err
		}
		root.Int(l.rows)
		at.extent.encode(&root)
		l.stats.encode(&root)
	}
	at, err := w.chunk.write(root.Data)
	if err != nil {
		return part{}, err
	}
	return part{w.tensor.id, w.summary, at}, w.chunk.close()
}
