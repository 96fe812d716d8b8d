package tensorstore

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/tensorql/tensorql/tensorstore/internal/wire"
)

const (
	maxSegmentRows = 1 << 20
	listLength     = 16 // nodes folded into one list, which keeps a manifest logarithmic in its segments
	maxTreeHeight  = 16
)

// node is a segment (height 0) or a stored list of lower nodes.
type node struct {
	height int
	rows   int64
	parts  []part

	list   ref        // above height 0
	rowIDs []rowIDRun // at height 0
}

// part is one tensor's share of a node.
type part struct {
	tensor int
	Summary
	table ref // at height 0
}

// rowIDRun gives consecutive rows the identities (writer, first), (writer, first+1) and so on.
type rowIDRun struct {
	writer       id
	first, count int64
}

func (r rowIDRun) format(i int64) string {
	return r.writer.String() + "-" + strconv.FormatInt(r.first+i, 10)
}

func (n *node) part(tensor int) *part {
	if tensor < len(n.parts) && n.parts[tensor].tensor == tensor {
		return &n.parts[tensor]
	}
	if i := slices.IndexFunc(n.parts, func(p part) bool { return p.tensor == tensor }); i >= 0 {
		return &n.parts[i]
	}
	return nil
}

func summarize(nodes []node, tensor int) Summary {
	s := Summary{Stats: Stats{Keys: noKeys}}
	for i := range nodes {
		s.add(nodes[i].part(tensor).Summary)
	}
	return s
}

func countRows(nodes []node) (rows int64) {
	for i := range nodes {
		rows += nodes[i].rows
	}
	return rows
}

// appendSegment adds a segment to the top of a tree. Like a carry in addition, each run of listLength
// nodes of one height becomes a list, which later versions share.
func appendSegment(nodes []node, segment node, tensors []tensor, store func([]byte) (ref, error)) ([]node, error) {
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
		folded := node{height: run[0].height + 1, rows: countRows(run), list: list}
		for _, t := range tensors {
			folded.parts = append(folded.parts, part{tensor: t.id, Summary: summarize(run, t.id)})
		}
		nodes = append(nodes[:len(nodes)-listLength], folded)
	}
	return nodes, nil
}

// walkSegments visits the segments under nodes in order. It refuses a list that it has seen,
// or a few small lists could stand for billions of segments.
func (d *Dataset) walkSegments(ctx context.Context, nodes []node, tensors []tensor, seen map[ref]bool, visit func(*node)) error {
	for i := range nodes {
		n := &nodes[i]
		if n.height == 0 {
			visit(n)
			continue
		}
		var children []node
		err := d.readMetadata(ctx, versionFolder, n.list, func(r *wire.Reader) {
			if children = decodeNodes(r, n.height-1, tensors); countRows(children) != n.rows {
				r.Fail("its segments do not add up to %d rows", n.rows)
			}
			if seen[n.list] {
				r.Fail("the version lists it twice")
			}
			seen[n.list] = true
		})
		if err == nil {
			err = d.walkSegments(ctx, children, tensors, seen, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func encodeNodes(w *wire.Writer, nodes []node) {
	w.Int(len(nodes))
	for _, n := range nodes {
		w.Int(n.height)
		w.Uint(uint64(n.rows))
		w.Int(len(n.parts))
		for _, p := range n.parts {
			w.Int(p.tensor)
			p.encode(w)
			if n.height == 0 {
				p.table.encode(w)
			}
		}
		if n.height > 0 {
			n.list.encode(w)
			continue
		}
		w.Int(len(n.rowIDs))
		for _, run := range n.rowIDs {
			w.Raw(run.writer[:])
			w.Uint(uint64(run.first))
			w.Uint(uint64(run.count))
		}
	}
}

func decodeNodes(r *wire.Reader, maxHeight int, tensors []tensor) []node {
	nodes := make([]node, r.Int(listLength*maxTreeHeight))
	for i := range nodes {
		n := &nodes[i]
		n.height, n.rows = r.Int(maxHeight), r.Size()
		n.parts = make([]part, r.Count(6))
		for k := range n.parts {
			n.parts[k] = part{tensor: r.Int(math.MaxInt32), Summary: decodeSummary(r)}
			if n.height == 0 {
				n.parts[k].table = decodeRef(r)
			}
		}
		if n.height > 0 {
			n.list = decodeRef(r)
		} else {
			n.rowIDs = decodeRowIDs(r, n.rows)
		}
		if n.rows == 0 || n.height == 0 && n.rows > maxSegmentRows {
			r.Fail("a segment has %d rows", n.rows)
		}
		for _, t := range tensors {
			if p := n.part(t.id); p == nil || !p.fits(t.Type) {
				r.Fail("a segment does not fit tensor %q", t.Name)
				break
			}
		}
	}
	return nodes
}

func decodeRowIDs(r *wire.Reader, rows int64) []rowIDRun {
	runs := make([]rowIDRun, r.Count(len(id{})))
	for i := range runs {
		r.Raw(runs[i].writer[:])
		runs[i].first, runs[i].count = r.Size(), int64(r.Int(maxSegmentRows))
		rows -= runs[i].count
	}
	if rows != 0 {
		r.Fail("a segment's row ids do not match its rows")
	}
	return runs
}
