package tensorstore

import (
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// rowIDsName stands where a tensor's name would, for damage to the identities of rows alone.
const rowIDsName = "ROW_ID()"

// impact traces damage to the rows of one version after another.
type impact struct {
	*verifier
	ctx  context.Context
	hurt map[*block]bool

	version *block
	hits    map[string][]Affected // in version, by key
	lists   map[*block]bool       // seen in version
}

// affected returns what the damage to each object hits.
func (v *verifier) affected(ctx context.Context) (map[string][]Affected, error) {
	g, all := v.graph, map[string][]Affected{}
	names := map[*block][]string{}
	for _, key := range slices.Sorted(maps.Keys(v.newest.refs)) {
		kind, name := splitName(key)
		b, name := g.blocks[v.newest.refs[key]], string(kind)+" "+name
		if kind != ViewName || b == nil {
			names[b] = append(names[b], name)
			continue
		}
		damaged := b.err != nil
		for _, e := range b.below {
			if e.manifest != nil {
				names[e.block] = append(names[e.block], name)
			} else if e.err != nil {
				damaged = true
			}
		}
		if damaged {
			all[b.key()] = []Affected{{Names: []string{name}}}
		}
	}
	m, versions := &impact{verifier: v, ctx: ctx, hurt: map[*block]bool{}}, g.versions()
	for _, named := range []bool{true, false} {
		for _, version := range versions {
			if (names[version] != nil) != named {
				continue
			}
			for key, hits := range m.trace(version) {
				for i := range hits {
					hits[i].Names = names[version]
				}
				if named || all[key] == nil {
					all[key] = append(all[key], hits...)
				}
			}
		}
	}
	return all, ctx.Err()
}

func (m *impact) trace(version *block) map[string][]Affected {
	m.version, m.hits, m.lists = version, map[string][]Affected{}, map[*block]bool{}
	if version.err != nil {
		m.hits[version.key()] = []Affected{{Version: version.object.String()}}
	}
	m.traceNodes(version, 0)
	return m.hits
}

// isHurt reports whether there may be damage in or below a block.
func (m *impact) isHurt(b *block) bool {
	hurt, known := m.hurt[b]
	if !known {
		m.hurt[b] = false
		hurt = b.err != nil || slices.ContainsFunc(b.below, func(e edge) bool { return m.isHurt(e.block) }) ||
			slices.ContainsFunc(b.chunks(), func(chunk id) bool { return m.causes[chunk.key(chunkFolder)] != "" })
		m.hurt[b] = hurt
	}
	return hurt
}

func (m *impact) traceNodes(parent *block, start int64) {
	for _, e := range parent.below {
		if e.node == nil || !m.isHurt(e.block) || m.ctx.Err() != nil {
			continue
		}
		first, tensor := start+e.start, ""
		if e.tensor >= 0 && e.tensor < len(m.version.manifest.tensors) {
			tensor = m.version.manifest.tensors[e.tensor]
		} else if e.ref == e.node.ids.block {
			tensor = rowIDsName
		}
		switch {
		case e.index != "":
			m.traceIndex(e, tensor)
		case e.err != nil:
			m.hit(e.key(), tensor, first, first+e.node.rows)
		case e.node.height == 0:
			m.traceTable(e.block, tensor, &Segment{Start: first, End: first + e.node.rows, node: e.node})
		case !m.lists[e.block]:
			m.lists[e.block] = true
			m.traceNodes(e.block, first)
		}
	}
}

func (m *impact) traceIndex(root edge, tensor string) {
	hit := Affected{Version: m.version.object.String(), Tensor: tensor, Index: root.index}
	same := func(a Affected) bool { return a.Tensor == hit.Tensor && a.Index == hit.Index }
	for _, e := range append(slices.Clip(root.below), root) {
		if e.err != nil && !slices.ContainsFunc(m.hits[e.key()], same) {
			m.hits[e.key()] = append(m.hits[e.key()], hit)
		}
	}
}

func (m *impact) traceTable(root *block, tensor string, s *Segment) {
	h, holesErr := m.graph.holes(m.ctx, s.node)
	hit := func(key string, first int64, rows int) {
		if end := first + int64(rows); holesErr == nil && end <= s.node.stored {
			m.hit(key, tensor, s.position(h, first), s.position(h, end))
		} else {
			m.hit(key, tensor, s.Start, s.End) // nothing tells which rows are left
		}
	}
	for _, e := range root.below {
		if e.leaf == nil || !m.isHurt(e.block) {
			continue
		}
		pages, err := m.graph.pages(m.ctx, e.block)
		if err != nil {
			hit(e.key(), e.start, e.leaf.rows)
		}
		for i := range pages {
			p, chunk := &pages[i], e.leaf.chunks[pages[i].object]
			if m.badPages[ref{chunk, p.extent}] {
				hit(chunk.key(chunkFolder), e.start+int64(p.first), p.rows)
			}
		}
	}
}

func (m *impact) hit(key, tensor string, from, to int64) {
	if from == to {
		return
	}
	i := slices.IndexFunc(m.hits[key], func(a Affected) bool { return a.Tensor == tensor && a.Index == "" })
	if i < 0 {
		i = len(m.hits[key])
		m.hits[key] = append(m.hits[key], Affected{Version: m.version.object.String(), Tensor: tensor, Rows: roaring64.New()})
	}
	m.hits[key][i].Rows.AddRange(uint64(from), uint64(to))
}
