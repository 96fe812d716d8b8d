package sorter

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"math/bits"
	"slices"

	"github.com/tensorql/tensorql/internal/rowlist"
)

// ended is added to the place of a run that has no more records, which then loses every tie.
const ended = 1 << 32

// A contender stands for a run's next record in a tournament.
type contender struct {
	head  uint64 // the start of the key, which settles most comparisons
	place uint64 // among the runs, which settles ties
}

// tournament is a tree of losers: a new record plays once on each level. Who wins is a coin toss, so that takes no branch.
type tournament struct {
	readers []runReader
	losers  []contender // from 1; the runs are the leaves after them
	long    bool        // some key has had more than a head
}

func mergeRuns(ctx context.Context, file *rowlist.File, runs []extent, emit emit) error {
	t := tournament{readers: make([]runReader, len(runs)), losers: make([]contender, len(runs))}
	winners := make([]contender, 2*len(runs))
	for i, run := range runs {
		t.readers[i] = runReader{file: file, extent: run}
		var err error
		if winners[len(runs)+i], err = t.advance(uint64(i)); err != nil {
			return err
		}
	}
	for node := len(runs) - 1; node > 0; node-- {
		t.losers[node] = winners[2*node]
		winners[node] = t.play(node, winners[2*node+1])
	}
	for n, winner := 0, winners[1]; winner.place < ended; n++ {
		if n%blockRows == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		place := winner.place
		err := emit(t.readers[place].key, t.readers[place].row)
		if err == nil {
			winner, err = t.advance(place)
		}
		if err != nil {
			return err
		}
		for node := (len(runs) + int(place)) / 2; node > 0; node /= 2 {
			winner = t.play(node, winner)
		}
	}
	return nil
}

// play leaves the loser at a node, and returns the winner.
func (t *tournament) play(node int, c contender) contender {
	held := t.losers[node]
	_, heldWins := bits.Sub64(held.place, c.place, 0)
	if t.long && held.head == c.head && held.place|c.place < ended {
		if order := bytes.Compare(t.readers[held.place].key, t.readers[c.place].key); order != 0 {
			heldWins = uint64(order) >> 63
		}
	}
	_, heldWins = bits.Sub64(held.head, c.head, heldWins)
	heads, places := (held.head^c.head)&-heldWins, (held.place^c.place)&-heldWins
	t.losers[node] = contender{held.head ^ heads, held.place ^ places}
	return contender{c.head ^ heads, c.place ^ places}
}

func (t *tournament) advance(place uint64) (contender, error) {
	r := &t.readers[place]
	if more, err := r.next(); !more {
		return contender{math.MaxUint64, place + ended}, err
	}
	t.long = t.long || len(r.key) > wordBytes
	return contender{headOf(r.key) & leadingBytes(len(r.key)), place}, nil
}

// runReader stands at one record of a run.
type runReader struct {
	file   *rowlist.File
	extent // not yet read
	buffer []byte
	at     int // of the next record
	key    []byte
	row    int64
}

func (r *runReader) next() (more bool, err error) {
	for {
		rest := r.buffer[r.at:]
		length, size := binary.Uvarint(rest)
		if end := size + int(length); size > 0 && end+wordBytes <= len(rest) {
			r.key, r.row, r.at = rest[size:end], int64(binary.LittleEndian.Uint64(rest[end:])), r.at+end+wordBytes
			return true, nil
		}
		switch {
		case r.from == r.to && len(rest) == 0:
			return false, nil
		case r.from == r.to || size < 0:
			return false, io.ErrUnexpectedEOF
		}
		n := int(min(r.to-r.from, int64(max(bufferBytes-len(rest), len(rest))))) // doubles for a long record
		r.buffer, r.at = slices.Grow(append(r.buffer[:0], rest...), n)[:len(rest)+n], 0
		if _, err := r.file.ReadAt(r.buffer[len(rest):], r.from); err != nil {
			return false, err
		}
		r.from += int64(n)
	}
}
