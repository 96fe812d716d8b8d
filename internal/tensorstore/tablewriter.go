package tensorstore

import (
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

const (
	maxLeafPages = 1024 // bounds the memory of a decoded leaf
	largeShare   = 8    // a sample of a page's size over this has a page to itself
)

// tableWriter writes one tensor, segment by segment: its pages, then the leaves and root that list them.
type tableWriter struct {
	tensor  tensor
	options *Options
	staging *staging
	encoder encoder

	pending      *column.Vector // rows that wait for a page
	pendingBytes int
	seen         map[string]string // the distinct pending strings
	nulls        *column.Vector    // made on first use

	chunk  *objectWriter
	leaves []*leafDraft
	entry  wire.Writer // scratch
}

// leafDraft is a leaf to write, unless it has a place already.
type leafDraft struct {
	leafEntry
	pages   int
	entries wire.Writer
}

func newTableWriter(t tensor, options *Options, s *staging) *tableWriter {
	return &tableWriter{
		tensor: t, options: options, staging: s,
		pending: column.Empty(t.Type), seen: map[string]string{},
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
	case size >= w.options.PageBytes/largeShare || size > w.options.TiledFrom && tileable(w.tensor.Type):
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

func (w *tableWriter) writePage(v *column.Vector) error {
	var p page
	data := w.encoder.encode(&p, v, w.tensor.Type)
	if err := w.makeRoom(len(data)); err != nil {
		return err
	}
	at, err := w.writeData(&p, data)
	if err != nil {
		return err
	}
	p.extent = at
	w.list(p, w.chunk.id)
	return nil
}

// writeData adds a page's data to the chunk, in tiles if it is one large sample.
func (w *tableWriter) writeData(p *page, data []byte) (extent, error) {
	if tileable(w.tensor.Type) && p.rows == 1 && !p.elemNulls && len(data) > w.options.TiledFrom {
		p.encoding, p.tiles = encodingTiles, newTiling(p.layout.Shape(0), w.tensor.DType.Size(), w.options.TileBytes)
		return p.tiles.write(w.chunk, data)
	}
	at, err := w.chunk.write(data)
	return at.extent, err
}

// makeRoom sees to it that there is an open chunk that can take a page of the given size.
func (w *tableWriter) makeRoom(size int) (err error) {
	if w.chunk != nil && size > 0 && w.chunk.size > 0 && w.chunk.size+int64(size) > int64(w.options.ChunkBytes) {
		if err := w.close(); err != nil {
			return err
		}
	}
	if w.chunk == nil {
		w.chunk, err = w.staging.create(chunkFolder, newID())
	}
	return err
}

// keepPage lists a page that is stored already.
func (w *tableWriter) keepPage(p *page, chunk id) error {
	err := w.flush()
	w.list(*p, chunk)
	return err
}

// keepLeaf lists a leaf that is stored already.
func (w *tableWriter) keepLeaf(e leafEntry) error {
	err := w.flush()
	w.leaves = append(w.leaves, &leafDraft{leafEntry: e})
	return err
}

// list enters a page in the last leaf.
func (w *tableWriter) list(p page, chunk id) {
	var l *leafDraft
	if n := len(w.leaves); n > 0 {
		l = w.leaves[n-1]
	}
	if l == nil || l.at != (ref{}) || l.pages == maxLeafPages || len(l.entries.Data) >= w.options.LeafBytes {
		l = &leafDraft{leafEntry: leafEntry{Summary: emptySummary()}}
		w.leaves = append(w.leaves, l)
	}
	if p.object = int32(slices.Index(l.chunks, chunk)); p.object < 0 {
		p.object, l.chunks = int32(len(l.chunks)), append(l.chunks, chunk)
	}
	w.entry.Data = w.entry.Data[:0]
	p.encode(&w.entry)
	l.entries.Bytes(w.entry.Data)
	l.rows += p.rows
	l.pages++
	l.add(Summary{Stats: p.Stats, Bytes: int64(p.length)})
	for row := 0; p.layout.Rank > 0 && row < p.rows; row++ {
		if !p.nulls.Get(row) {
			l.addShape(p.layout.Shape(row))
		}
	}
}

// summary describes the pages listed so far.
func (w *tableWriter) summary() Summary {
	s := emptySummary()
	for _, l := range w.leaves {
		s.add(l.Summary)
	}
	return s
}

// finish ends a segment of at least one row, by writing its page table behind the last page.
func (w *tableWriter) finish() (_ part, err error) {
	if err = w.flush(); err == nil {
		err = w.makeRoom(0)
	}
	if err != nil {
		return part{}, err
	}
	var root wire.Writer
	root.Int(len(w.leaves))
	for _, l := range w.leaves {
		if l.at == (ref{}) {
			var block wire.Writer
			block.Int(l.pages)
			block.Raw(l.entries.Data)
			if l.at, err = w.chunk.write(block.Data); err != nil {
				return part{}, err
			}
		}
		l.encode(&root)
	}
	p := part{Summary: w.summary()}
	w.leaves = nil
	p.table, err = w.chunk.write(root.Data)
	return p, err
}

// close ends the open chunk.
func (w *tableWriter) close() error {
	chunk := w.chunk
	if w.chunk = nil; chunk == nil {
		return nil
	}
	return chunk.close()
}
