package tensorstore

import (
	"context"
	"slices"
	"sort"
	"strconv"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

// maxInlineRuns keeps nodes small. Only compaction makes a segment of more than one run.
const maxInlineRuns = 8

// rowIDs are the identities of a segment's stored rows: a few runs, or else a block of them in chunks/.
type rowIDs struct {
	runs  []rowIDRun
	block ref
}

// rowIDRun gives the rows from at onwards the identities (writer, first), (writer, first+1) and so on.
type rowIDRun struct {
	writer       id
	first, count int64
	at           int64 // not stored
}

// appendRun adds a run that follows the others, as part of the last if it continues that.
func appendRun(runs []rowIDRun, run rowIDRun) []rowIDRun {
	if n := len(runs); n > 0 && runs[n-1].writer == run.writer && runs[n-1].first+runs[n-1].count == run.first {
		runs[n-1].count += run.count
		return runs
	}
	return append(runs, run)
}

func (ids *rowIDs) encode(w *wire.Writer) {
	if ids.block.encodeOptional(w); ids.block == (ref{}) {
		encodeRuns(w, ids.runs)
	}
}

func (ids *rowIDs) decode(r *wire.Reader, rows int64) {
	if ids.block = decodeOptionalRef(r); ids.block == (ref{}) {
		ids.runs = decodeRuns(r, rows)
	}
}

// encodeRuns takes two or three bytes for a run that only deleted rows part from the one before.
func encodeRuns(w *wire.Writer, runs []rowIDRun) {
	w.Int(len(runs))
	var last rowIDRun
	for i, run := range runs {
		if gap := run.first - last.first - last.count; i > 0 && run.writer == last.writer && gap > 0 {
			w.Uint(uint64(gap))
		} else {
			w.Int(0)
			w.Raw(run.writer[:])
			w.Uint(uint64(run.first))
		}
		w.Uint(uint64(run.count))
		last = run
	}
}

func decodeRuns(r *wire.Reader, rows int64) []rowIDRun {
	runs := make([]rowIDRun, r.Count(2))
	var run rowIDRun
	for i := range runs {
		if gap := r.Size(); gap > 0 {
			run.first += run.count + gap
		} else {
			r.Raw(run.writer[:])
			run.first = r.Size()
		}
		run.at += run.count
		if run.count = int64(r.Int(maxSegmentRows)); run.count == 0 || run.first > maxRows {
			r.Fail("a run of row ids is empty or too far on")
		}
		runs[i] = run
	}
	if run.at+run.count != rows {
		r.Fail("a segment's row ids do not match its rows")
	}
	return runs
}

// runs returns the identities of a segment's stored rows, reading them on first use.
func (v *Version) runs(ctx context.Context, s *Segment) (runs []rowIDRun, err error) {
	if s.node.ids.block == (ref{}) {
		return s.node.ids.runs, nil
	}
	if loaded := s.runs.Load(); loaded != nil {
		return *loaded, nil
	}
	err = v.dataset.readMetadata(ctx, chunkFolder, s.node.ids.block, func(r *wire.Reader) { runs = decodeRuns(r, s.node.stored) })
	if err != nil {
		return nil, err
	}
	s.runs.Store(&runs)
	return runs, nil
}

// liveRuns adds the identities of the rows that a segment has left, each run at its position in the version.
func (v *Version) liveRuns(ctx context.Context, s *Segment, live []rowIDRun) ([]rowIDRun, error) {
	runs, err := v.runs(ctx, s)
	if err != nil {
		return nil, err
	}
	h, err := v.holes(ctx, s)
	if err != nil {
		return nil, err
	}
	at := s.Start
	live = slices.Grow(live, len(runs)+int(min(s.node.rows, s.node.stored-s.node.rows)))
	for _, run := range runs {
		start := s.first + run.at
		for from, to := range s.stretches(h, start, start+run.count) {
			live, at = append(live, rowIDRun{run.writer, run.first + from - start, to - from, at}), at+to-from
		}
	}
	return live, nil
}

// allLiveRuns is liveRuns for several segments, whose identities and holes it reads side by side.
func (v *Version) allLiveRuns(ctx context.Context, segments []*Segment) (live []rowIDRun, err error) {
	err = v.dataset.sideBySide(ctx, 2*len(segments), func(i int) (err error) {
		if i%2 == 0 {
			_, err = v.runs(ctx, segments[i/2])
		} else {
			_, err = v.holes(ctx, segments[i/2])
		}
		return err
	})
	for i := 0; err == nil && i < len(segments); i++ {
		live, err = v.liveRuns(ctx, segments[i], live)
	}
	return live, err
}

// RowIDs returns the identity of each row as text. Updates, compaction and merges keep it, and no other row has it.
func (v *Version) RowIDs(ctx context.Context, rows column.Rows) (*column.Vector, error) {
	ids := column.New(column.Text, rows.Len())
	for i := range ids.Len {
		row := rows.At(i)
		if row < 0 {
			ids.Nulls.Set(i)
			continue
		}
		s, h, err := v.segmentOf(ctx, row)
		if err != nil {
			return nil, err
		}
		runs, err := v.runs(ctx, s)
		if err != nil {
			return nil, err
		}
		row = s.place(h, row) - s.first
		run := runs[sort.Search(len(runs), func(k int) bool { return row < runs[k].at })-1]
		ids.Strs[i] = run.writer.String() + "-" + strconv.FormatInt(run.first+row-run.at, 10)
	}
	return ids, nil
}
