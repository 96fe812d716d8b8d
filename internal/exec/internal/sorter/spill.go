package sorter

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"slices"

	"github.com/tensorql/tensorql/internal/parallel"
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

// headOf returns the first word of a key, and whatever follows a shorter one. Keys lie in memory that has room for that.
func headOf(key []byte) uint64 { return binary.BigEndian.Uint64(key[:wordBytes]) }

// appendRecord takes the key's head apart, since most keys are no longer and a word is quicker to copy.
func appendRecord(records, key []byte, head uint64, row int64) []byte {
	records = binary.AppendUvarint(records, uint64(len(key)))
	if end := len(records) + len(key); len(key) <= wordBytes {
		records = binary.BigEndian.AppendUint64(records, head)[:end]
	} else {
		records = append(records, key...)
	}
	return binary.LittleEndian.AppendUint64(records, uint64(row))
}

// write adds the sorted items of r as a run. Fetching their keys misses the cache, so all threads do it.
func (s *spill) write(ctx context.Context, r *run, items []uint64, threads int) error {
	recordBytes := int(r.bytes) / max(1, r.rows) // a little over
	step := max(1, bufferBytes*4/max(1, recordBytes))
	return s.addRun(func(out io.Writer) error {
		return parallel.Ordered(ctx, threads, (len(items)+step-1)/step, func(_, i int) ([]byte, error) {
			return r.records(make([]byte, 0, step*recordBytes), items[i*step:min((i+1)*step, len(items))]), nil
		}, func(records []byte) error {
			_, err := out.Write(records)
			return err
		})
	})
}

// records fetches the heads of a group's keys before it copies any, so that their misses overlap.
func (r *run) records(out []byte, items []uint64) []byte {
	const group = 64
	var keys [group][]byte
	var rows [group]int64
	var heads [group]uint64
	for block := range slices.Chunk(items, group) {
		for i, item := range block {
			b, at := r.locate(item)
			keys[i], rows[i] = b.key(at), b.rows.At(at)
		}
		for i := range block {
			heads[i] = headOf(keys[i])
		}
		for i := range block {
			out = appendRecord(out, keys[i], heads[i], rows[i])
		}
	}
	return out
}

func (s *spill) addRun(produce func(io.Writer) error) (err error) {
	if s.file == nil {
		if s.file, err = rowlist.NewFile(s.dir); err != nil {
			return err
		}
	}
	from := s.file.Size()
	out := bufio.NewWriterSize(s.file, bufferBytes)
	if err = produce(out); err == nil {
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
		var record []byte
		if err := s.addRun(func(out io.Writer) error {
			return mergeRuns(ctx, file, group, func(key []byte, row int64) error {
				record = appendRecord(record[:0], key, headOf(key), row)
				_, err := out.Write(record)
				return err
			})
		}); err != nil {
			return err
		}
	}
	return nil
}
