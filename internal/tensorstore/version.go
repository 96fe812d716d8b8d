package tensorstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

// Version is the dataset as one commit left it. It never changes. Its rows are numbered from 0.
type Version struct {
	dataset *Dataset
	ref     ref // zero unless it is committed
	manifest
	rows, stored int64
	columns      []*Column
	tree         atomic.Pointer[tree]
}

// tree is what a version's nodes stand for.
type tree struct {
	segments []Segment
	lists    map[ref]bool
}

// Segment is a run of up to 2^20 rows that are stored together.
type Segment struct {
	Start, End int64
	first      int64 // the stored rows before it
	node       *node
	*loadedParts
}

// loadedParts are filled on first use.
type loadedParts struct {
	tables  []atomic.Pointer[table] // by column
	holes   atomic.Pointer[holes]
	runs    atomic.Pointer[[]rowIDRun]
	indexes sync.Map // to *Index
}

// limit is the stored row after the segment's last.
func (s *Segment) limit() int64 { return s.first + s.node.stored }

func (d *Dataset) loadVersion(ctx context.Context, at ref) (*Version, error) {
	if head := d.Head(); head != nil && head.ref == at {
		return head, nil
	}
	var m manifest
	err := d.readMetadata(ctx, versionFolder, at, func(r *wire.Reader) {
		m.decode(r)
		if slices.ContainsFunc(m.parents, func(p ref) bool { return p.object.number() >= at.object.number() }) {
			r.Fail("it is no newer than its parent")
		}
	})
	if err != nil {
		return nil, err
	}
	return newVersion(d, at, m), nil
}

func newVersion(d *Dataset, at ref, m manifest) *Version {
	v := &Version{dataset: d, ref: at, manifest: m}
	v.rows, v.stored = countRows(m.nodes)
	for i, t := range m.tensors {
		v.columns = append(v.columns, newColumn(v, i, t))
	}
	return v
}

// Committed is false for the state of a writer, which has no id.
func (v *Version) Committed() bool { return v.ref != ref{} }

// Notes returns what writers have recorded about the dataset, such as where it came from.
func (v *Version) Notes() map[string]string { return maps.Clone(withIncluded(v.notes, nil)) }

// StoredRows is the number of rows, and of the deleted rows that compaction would remove from among them.
func (v *Version) StoredRows() int64 { return v.stored }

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
func (v *Version) Schema() []column.Field { return fieldsOf(v.tensors) }

// Segments returns the segments in order, reading their lists on first use.
func (v *Version) Segments(ctx context.Context) ([]Segment, error) {
	if loaded := v.tree.Load(); loaded != nil {
		return loaded.segments, nil
	}
	if err := v.dataset.once(ctx, v, func() bool { return v.tree.Load() != nil }, func() error { return v.readTree(ctx) }); err != nil {
		return nil, err
	}
	return v.tree.Load().segments, nil
}

func (v *Version) readTree(ctx context.Context) error {
	t := &tree{lists: map[ref]bool{}}
	nodes, err := v.dataset.unfold(ctx, v.nodes, v.tensors, t.lists)
	if err != nil {
		return err
	}
	var start, first int64
	for _, n := range nodes {
		loaded := &loadedParts{tables: make([]atomic.Pointer[table], len(v.tensors))}
		t.segments = append(t.segments, Segment{start, start + n.rows, first, n, loaded})
		start, first = start+n.rows, first+n.stored
	}
	v.tree.CompareAndSwap(nil, t)
	return nil
}

// segmentNodes returns a copy of each segment's node, to build another version from.
func (v *Version) segmentNodes(ctx context.Context) ([]node, error) {
	segments, err := v.Segments(ctx)
	nodes := make([]node, len(segments))
	for i, s := range segments {
		nodes[i] = *s.node
		nodes[i].parts = slices.Clone(s.node.parts)
	}
	return nodes, err
}

// segmentOf returns the segment that holds a row, and its holes.
func (v *Version) segmentOf(ctx context.Context, row int64) (*Segment, *holes, error) {
	if row < 0 || row >= v.rows {
		return nil, nil, v.errOutside(row)
	}
	segments, err := v.Segments(ctx)
	if err != nil {
		return nil, nil, err
	}
	s := findSegment(segments, row)
	h, err := v.holes(ctx, s)
	return s, h, err
}

// findSegment returns the segment that holds a row of the version.
func findSegment(segments []Segment, row int64) *Segment {
	return &segments[sort.Search(len(segments), func(i int) bool { return row < segments[i].End })]
}

// findStored returns the segment that holds a stored row.
func findStored(segments []Segment, row int64) *Segment {
	return &segments[sort.Search(len(segments), func(i int) bool { return row < segments[i].first })-1]
}

func (v *Version) errOutside(row int64) error {
	return fmt.Errorf("row %d is outside the dataset's %d", row, v.rows)
}
