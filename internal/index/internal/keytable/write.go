// Package keytable is a sorted table from keys to counted payloads, kept in an index's blocks.
// Its directory lies in the index's head, so that a key is one read away.
package keytable

import (
	"encoding/binary"

	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/wire"
)

// blockBytes keeps the search within a block to a few microseconds. A larger entry has a block of its own.
const blockBytes = 16 << 10

// Writer writes a table. Other blocks may be added to its output meanwhile.
type Writer struct {
	out   *tensorstore.IndexWriter
	table Table
	open  span
	data  []byte
	last  []byte
}

// NewWriter starts a table.
func NewWriter(out *tensorstore.IndexWriter) *Writer { return &Writer{out: out} }

// Add adds a key that is greater than all before. It keeps no memory of the caller's.
func (w *Writer) Add(key []byte, count int, payload []byte) error {
	if len(w.data)+len(payload) > blockBytes {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if w.open.entries == 0 {
		w.open.first = string(key)
	}
	shared := 0
	for shared < min(len(key), len(w.last)) && key[shared] == w.last[shared] {
		shared++
	}
	for _, n := range [...]int{shared, len(key) - shared, count, len(payload)} {
		w.data = binary.AppendUvarint(w.data, uint64(n))
	}
	w.data = append(append(w.data, key[shared:]...), payload...)
	w.last = append(w.last[:0], key...)
	w.open.entries, w.open.count = w.open.entries+1, w.open.count+int64(count)
	return nil
}

func (w *Writer) flush() (err error) {
	if w.open.entries == 0 {
		return nil
	}
	w.open.block, err = w.out.Add(w.data)
	w.table.spans, w.open, w.data, w.last = append(w.table.spans, w.open), span{}, w.data[:0], w.last[:0]
	return err
}

// Finish writes the last block, and the directory to a head.
func (w *Writer) Finish(head *wire.Writer) error {
	if err := w.flush(); err != nil {
		return err
	}
	head.Int(len(w.table.spans))
	for _, s := range w.table.spans {
		head.Text(s.first)
		head.Int(s.block)
		head.Int(s.entries)
		head.Uint(uint64(s.count))
	}
	return nil
}
