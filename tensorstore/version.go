package tensorstore

import (
	"context"
	"fmt"
	"sort"
	"sync/atomic"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

// Version is the dataset as one commit left it. It never changes. Its rows are numbered from 0.
type Version struct {
	dataset *Dataset
	ref     ref // zero before the first commit
	manifest
	rows     int64
	columns  []*Column
	segments atomic.Pointer[[]Segment]
}

// Segment is a run of up to 2^20 rows that were written together.
type Segment struct {
	Start, End int64
	node       *node
	tables     []atomic.Pointer[table] // by column, filled on first use
}

func (d *Dataset) loadVersion(ctx context.Context, at ref) (*Version, error) {
	var m manifest
	if err := d.readMetadata(ctx, versionFolder, at, m.decode); err != nil {
		return nil, err
	}
	return newVersion(d, at, m), nil
}

func newVersion(d *Dataset, at ref, m manifest) *Version {
	v := &Version{dataset: d, ref: at, manifest: m, rows: countRows(m.nodes)}
	for i, t := range m.tensors {
		v.columns = append(v.columns, newColumn(v, i, t))
	}
	return v
}

// Dataset is the dataset that v belongs to.
func (v *Version) Dataset() *Dataset { return v.dataset }

// ID names the commit.
func (v *Version) ID() string { return v.ref.object.String() }

// Time is when the commit was made.
func (v *Version) Time() time.Time { return v.time }

// Message is what the writer said of the commit.
func (v *Version) Message() string { return v.message }

// Rows is the number of rows.
func (v *Version) Rows() int64 { return v.rows }

// Columns returns the tensors, in schema order.
func (v *Version) Columns() []*Column { return v.columns }

// Schema returns the tensors as they were declared.
func (v *Version) Schema() []column.Field {
	fields := make([]column.Field, len(v.tensors))
	for i, t := range v.tensors {
		fields[i] = t.Field
	}
	return fields
}

// Segments returns the segments in order, reading their lists on first use.
func (v *Version) Segments(ctx context.Context) ([]Segment, error) {
	if loaded := v.segments.Load(); loaded != nil {
		return *loaded, nil
	}
	var segments []Segment
	var start int64
	err := v.dataset.walkSegments(ctx, v.nodes, v.tensors, map[ref]bool{}, func(n *node) {
		segments = append(segments, Segment{start, start + n.rows, n, make([]atomic.Pointer[table], len(v.tensors))})
		start += n.rows
	})
	if err != nil {
		return nil, err
	}
	v.segments.CompareAndSwap(nil, &segments)
	return *v.segments.Load(), nil
}

func findSegment(segments []Segment, row int64) *Segment {
	return &segments[sort.Search(len(segments), func(i int) bool { return row < segments[i].End })]
}

func (v *Version) errOutside(row int64) error {
	return fmt.Errorf("row %d is outside the dataset's %d", row, v.rows)
}

// RowIDs returns the identity of each row as text, which no other row of any dataset has.
func (v *Version) RowIDs(ctx context.Context, rows column.Rows) (*column.Vector, error) {
	segments, err := v.Segments(ctx)
	if err != nil {
		return nil, err
	}
	ids := column.New(column.Text, rows.Len())
	for i := range ids.Len {
		row := rows.At(i)
		if row < 0 {
			ids.Nulls.Set(i)
			continue
		}
		if row >= v.rows {
			return nil, v.errOutside(row)
		}
		s := findSegment(segments, row)
		row -= s.Start
		for _, run := range s.node.rowIDs {
			if row < run.count {
				ids.Strs[i] = run.format(row)
				break
			}
			row -= run.count
		}
	}
	return ids, nil
}
