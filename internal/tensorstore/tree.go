package tensorstore

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql/internal/wire"
)

const (
	maxSegmentRows = 1 << 20
	listLength     = 16 // nodes folded into one list, which keeps a manifest logarithmic in its segments
	maxTreeHeight  = 16
	maxRows        = 1 << 54 // of a node, so that the sum of a list cannot overflow
)

// node is a segment (height 0) or a stored list of lower nodes.
type node struct {
	height int
	rows   int64
	stored int64  // the rows, and those deleted from among them
	parts  []part // one for each tensor, in schema order

	list    ref    // above height 0
	ids     rowIDs // at height 0
	deleted ref    // of a bitmap in chunks/, at height 0 if stored is more than rows
}

// part is one tensor's share of a node.
type part struct {
	Summary
	table   ref  // at height 0
	patched bool // an update has left pages in its chunks that it no longer lists
	indexes []partIndex
}

// sameStoredRows reports whether two segments hold the same rows in the same places, whichever of them each has deleted.
func sameStoredRows(a, b *node) bool {
	return a.stored == b.stored && a.ids.block == b.ids.block && slices.Equal(a.ids.runs, b.ids.runs)
}

func summarize(nodes []node, index int) Summary {
	s := emptySummary()
	for i := range nodes {
		s.add(nodes[i].parts[index].Summary)
	}
	return s
}

func countRows(nodes []node) (rows, stored int64) {
	for i := range nodes {
		rows, stored = rows+nodes[i].rows, stored+nodes[i].stored
	}
	return rows, stored
}

// appendSegment adds a segment to the top of a tree. Like a carry in addition, each run of listLength
// nodes of one height becomes a list, which later versions share.
func appendSegment(nodes []node, segment node, store func([]byte) (ref, error)) ([]node, error) {
	nodes = append(slices.Clip(nodes), segment)
	for len(nodes) >= listLength {
		run := nodes[len(nodes)-listLength:]
		if run[0].height != run[listLength-1].height {
			break
		}
		var w wire.Writer
		encodeNodes(&w, run)
		list, err := store(w.Data)
		if err != nil {
			return nil, err
		}
		folded := node{height: run[0].height + 1, list: list}
		folded.rows, folded.stored = countRows(run)
		for i := range segment.parts {
			folded.parts = append(folded.parts, part{Summary: summarize(run, i)})
		}
		nodes = append(nodes[:len(nodes)-listLength], folded)
	}
	return nodes, nil
}

// unfold returns the segments under nodes in order, reading the lists of each level side by side.
// It refuses a list that it has seen, or a few small lists could stand for billions of segments.
func (d *Dataset) unfold(ctx context.Context, nodes []node, tensors []tensor, seen map[ref]bool) ([]*node, error) {
	level := appendPointers(nil, nodes)
	for slices.ContainsFunc(level, func(n *node) bool { return n.height > 0 }) {
		repeated, children := make([]bool, len(level)), make([][]node, len(level))
		for i, n := range level {
			if n.height > 0 {
				repeated[i], seen[n.list] = seen[n.list], true
			}
		}
		err := d.sideBySide(ctx, len(level), func(i int) error {
			n := level[i]
			if n.height == 0 {
				return nil
			}
			return d.readMetadata(ctx, versionFolder, n.list, func(r *wire.Reader) {
				children[i] = decodeNodes(r, n.height-1, tensors)
				if rows, stored := countRows(children[i]); rows != n.rows || stored != n.stored {
					r.Fail("its segments do not add up to %d rows", n.rows)
				}
				if repeated[i] {
					r.Fail("the version lists it twice")
				}
			})
		})
		if err != nil {
			return nil, err
		}
		var next []*node
		for i, n := range level {
			if next = appendPointers(next, children[i]); n.height == 0 {
				next = append(next, n)
			}
		}
		level = next
	}
	return level, nil
}

func appendPointers(pointers []*node, nodes []node) []*node {
	for i := range nodes {
		pointers = append(pointers, &nodes[i])
	}
	return pointers
}

func encodeNodes(w *wire.Writer, nodes []node) {
	w.Int(len(nodes))
	for _, n := range nodes {
		w.Int(n.height)
		w.Uint(uint64(n.rows))
		w.Uint(uint64(n.stored - n.rows))
		for _, p := range n.parts {
			p.encode(w)
			if n.height == 0 {
				p.table.encode(w)
				w.Bool(p.patched)
				encodePartIndexes(w, p.indexes)
			}
		}
		if n.height > 0 {
			n.list.encode(w)
			continue
		}
		if n.ids.encode(w); n.stored > n.rows {
			n.deleted.encode(w)
		}
	}
}

func decodeNodes(r *wire.Reader, maxHeight int, tensors []tensor) []node {
	nodes := make([]node, r.Int(listLength*maxTreeHeight))
	for i := 0; i < len(nodes) && !r.Failed(); i++ {
		n := &nodes[i]
		n.height, n.rows = r.Int(maxHeight), r.Size()
		if n.stored = n.rows + r.Size(); n.rows == 0 || n.height == 0 && n.stored > maxSegmentRows || n.stored > maxRows {
			r.Fail("a segment has %d rows", n.stored)
		}
		n.parts = make([]part, len(tensors))
		for k, t := range tensors {
			p := &n.parts[k]
			if p.Summary = decodeSummary(r); !p.fits(t.Type) {
				r.Fail("a segment does not fit tensor %q", t.Name)
			}
			if n.height == 0 {
				p.table, p.patched, p.indexes = decodeRef(r), r.Bool(), decodePartIndexes(r, n.stored)
			}
		}
		if n.height > 0 {
			n.list = decodeRef(r)
			continue
		}
		if n.ids.decode(r, n.stored); n.stored > n.rows {
			n.deleted = decodeRef(r)
		}
	}
	if r.Failed() {
		return nil
	}
	return nodes
}
