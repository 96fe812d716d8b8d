package sorter

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/tensorql/tensorql/internal/rowlist"
)

const (
	bufferBytes = 32 << 10 // for each run being read or written
	minFanIn    = 8
	maxFanIn    = 1024
)

// spill holds sorted runs, end to end in one file and in input order.
// A run is a series of records: a uvarint, a normal key of that length, and the payload in eight bytes.
type spill struct {
	dir     string
	file    *rowlist.File
	runs    []extent
	written int64
}

type extent struct{ from, to int64 }

// emit receives rows in order. The key is valid only during the call.
type emit func(key []byte, row int64) error

func (s *spill) close() {
	if s.file != nil {
		s.file.Close()
	}
	s.file, s.runs = nil, nil
}

// write adds the sorted items of r as a run.
func (s *spill) write(ctx context.Context, r *run, items []uint64) error {
	return s.addRun(func(emit emit) error {
		for block := range slices.Chunk(items, blockRows) {
			if err := ctx.Err(); err != nil {
				return err
			}
			for _, item := range block {
				b, at := r.locate(item)
				if err := emit(b.key(at), b.rows.At(at)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (s *spill) addRun(produce func(emit) error) (err error) {
	if s.file == nil {
		if s.file, err = rowlist.NewFile(s.dir); err != nil {
			return err
		}
	}
	from := s.file.Size()
	out := bufio.NewWriterSize(s.file, bufferBytes)
	err = produce(func(key []byte, row int64) error {
		record := append(binary.AppendUvarint(out.AvailableBuffer(), uint64(len(key))), key...)
		_, err := out.Write(binary.LittleEndian.AppendUint64(record, uint64(row)))
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	s.runs = append(s.runs, extent{from, s.file.Size()})
	s.written += s.file.Size() - from
	return err
}

// merge joins the runs into a list. Half of the budget goes to buffers, and half to the list.
func (s *spill) merge(ctx context.Context, o Options) (*rowlist.List, error) {
	fanIn := int(min(max(o.Budget/2/bufferBytes, minFanIn), maxFanIn))
	for len(s.runs) > fanIn {
		if err := s.mergeGroups(ctx, fanIn); err != nil {
			return nil, err
		}
	}
	budget := max(o.Budget/2, 1)
	if o.Rows*wordBytes > budget {
		budget = 1 // it would only be moved later
	}
	list := rowlist.NewBuilder(budget, s.dir)
	defer list.Discard()
	block := make([]int64, 0, blockRows)
	err := mergeRuns(ctx, s.file, s.runs, func(_ []byte, row int64) error {
		if block = append(block, row); len(block) < blockRows {
			return nil
		}
		block = block[:0]
		return list.Append(block[:blockRows])
	})
	if err == nil {
		err = list.Append(block)
	}
	if err != nil {
		return nil, err
	}
	return list.Finish()
}

// mergeGroups joins every fanIn runs into one, in a new file.
func (s *spill) mergeGroups(ctx context.Context, fanIn int) error {
	file, runs := s.file, s.runs
	defer file.Close()
	s.file, s.runs = nil, nil
	for group := range slices.Chunk(runs, fanIn) {
		if err := s.addRun(func(emit emit) error { return mergeRuns(ctx, file, group, emit) }); err != nil {
			return err
		}
	}
	return nil
}

func mergeRuns(ctx context.Context, file *rowlist.File, runs []extent, emit emit) error {
	readers := heap[*runReader]{before: (*runReader).before}
	for i, run := range runs {
		size := run.to - run.from
		r := &runReader{place: i, in: bufio.NewReaderSize(io.NewSectionReader(file, run.from, size), int(min(size, bufferBytes)))}
		if more, err := r.next(); err != nil {
			return err
		} else if more {
			readers.push(r)
		}
	}
	for n := 0; len(readers.items) > 0; n++ {
		if n%blockRows == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		r := readers.items[0]
		if err := emit(r.key, r.row); err != nil {
			return err
		}
		switch more, err := r.next(); {
		case err != nil:
			return err
		case more:
			readers.replaceTop(r)
		default:
			readers.pop()
		}
	}
	return nil
}

// runReader stands at one record of a run.
type runReader struct {
	in    *bufio.Reader
	place int    // among the runs, which settles ties
	head  uint64 // the start of the key, which settles most comparisons
	key   []byte
	row   int64
}

func (r *runReader) next() (more bool, err error) {
	length, err := binary.ReadUvarint(r.in)
	if err == io.EOF { //nolint:errorlint // a wrapped EOF is a file cut short, not the end of the run
		return false, nil
	} else if err != nil {
		return false, err
	}
	n := int(length)
	record := slices.Grow(r.key[:0], n+wordBytes)[:n+wordBytes]
	if _, err := io.ReadFull(r.in, record); err != nil {
		return false, err
	}
	r.head = binary.BigEndian.Uint64(record) & leadingBytes(n)
	r.key, r.row = record[:n], int64(binary.LittleEndian.Uint64(record[n:]))
	return true, nil
}

func (r *runReader) before(other *runReader) bool {
	if r.head != other.head {
		return r.head < other.head
	}
	return cmp.Or(bytes.Compare(r.key, other.key), r.place-other.place) < 0
}
