package tensorstore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"syscall"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/wire"
)

// graph is the blocks of metadata that some names lead to, each read once however many versions share it.
// Cleaning, verifying and copying all go by it, so they agree on what a version needs.
type graph struct {
	dataset *Dataset // with no head or cache, so that everything comes from storage
	deep    bool     // also read the blocks that point to no further object

	// What the cleanups up to latest say.
	latest    ref
	records   []*block
	intact    []int64
	condemned map[id]bool

	mu     sync.Mutex
	blocks map[ref]*block
	unread []func(context.Context) error
}

// block is a manifest, a list, a root, a leaf, a bitmap, a run of row ids, a part of an index or a view, or a record.
type block struct {
	ref
	folder string
	err    error // damage, which hides what lies below
	below  []edge

	manifest *manifestInfo
	leaf     *leafInfo
}

type manifestInfo struct {
	parents []*block
	tensors []string
}

type leafInfo struct {
	leafEntry
	typ       column.Type
	pageBytes []int64 // by chunk
}

// edge leads to a block that another needs, and says which of its rows do.
type edge struct {
	*block
	start  int64  // of a node among its siblings' rows, or of a leaf among its segment's stored rows
	node   *node  // without its parts; nil below a root or a view
	tensor int    // the index of a root's tensor
	index  string // the kind of index that the block belongs to, if any
}

func (b *block) key() string { return b.object.key(b.folder) }

func newGraph(store objstore.Store, deep bool) *graph {
	return &graph{dataset: &Dataset{store: store}, deep: deep, blocks: map[ref]*block{}, condemned: map[id]bool{}}
}

// isDamage tells the loss of an object from a failure to reach it, such as a denial or a broken connection.
func isDamage(err error) bool {
	return errors.Is(err, fault.ErrCorrupt) || errors.Is(err, fault.ErrNotFound) || errors.Is(err, syscall.EIO)
}

// add returns the block at a ref. If it is new, the next read calls load for it.
func (g *graph) add(folder string, at ref, load func(context.Context, *block) error) *block {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b := g.blocks[at]; b != nil {
		return b
	}
	b := &block{ref: at, folder: folder}
	g.blocks[at] = b
	g.unread = append(g.unread, func(ctx context.Context) error {
		if b.err = load(ctx, b); isDamage(b.err) {
			return nil
		}
		return b.err
	})
	return b
}

// addEnd adds a block that leads no further, and so is read only in a deep graph.
func (g *graph) addEnd(folder string, at ref, load func(context.Context, *block) error) *block {
	return g.add(folder, at, func(ctx context.Context, b *block) error {
		if !g.deep {
			return nil
		}
		return load(ctx, b)
	})
}

// read loads what has been added, and all that it leads to. Damage does not stop it, but stays with its block.
func (g *graph) read(ctx context.Context) error {
	for len(g.unread) > 0 {
		level := g.unread
		g.unread = nil
		if err := inParallel(ctx, level, func(ctx context.Context, load func(context.Context) error) error { return load(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

// readCleanups learns what had expired by an entry. It comes before any name is added.
func (g *graph) readCleanups(ctx context.Context, e entry) error {
	g.latest = e.cleanup
	for at := e.cleanup; at != (ref{}); {
		c, err := g.dataset.readCleanup(ctx, at)
		b := &block{ref: at, folder: cleanupFolder, err: err}
		if g.blocks[at], g.records = b, append(g.records, b); err != nil {
			return err
		}
		if at == e.cleanup {
			g.intact = c.intact
		}
		for _, object := range c.condemned {
			g.condemned[object] = true
		}
		at = c.previous
	}
	return nil
}

func (g *graph) expired(version id) bool {
	_, intact := slices.BinarySearch(g.intact, version.number())
	return !intact && version.number() <= g.latest.object.number()
}

// addEntry returns the versions and views that an entry names, but for those that have since been cleaned up.
func (g *graph) addEntry(e entry) (named []*block) {
	for name, at := range e.refs {
		kind, _ := splitName(name)
		if b := g.addNamed(kind, at); b != nil {
			named = append(named, b)
		}
	}
	return named
}

func (g *graph) addNamed(kind NameKind, at ref) *block {
	switch {
	case kind == ViewName && !g.condemned[at.object]:
		return g.addView(at)
	case kind != ViewName && !g.expired(at.object):
		return g.addVersion(at)
	}
	return nil
}

func (g *graph) addView(at ref) *block {
	return g.add(viewFolder, at, func(ctx context.Context, b *block) error {
		var view viewRecord
		if err := g.dataset.readMetadata(ctx, viewFolder, at, view.decode); err != nil {
			return err
		}
		for _, pinned := range view.versions {
			if !g.expired(pinned.object) {
				b.below = append(b.below, edge{block: g.addVersion(pinned)})
			}
		}
		b.below = append(b.below, edge{block: g.addOpaque(viewFolder, ref{at.object, view.selection})})
		return nil
	})
}

// addVersion adds a manifest with its ancestors. Of one that has expired, nothing else is left.
func (g *graph) addVersion(at ref) *block {
	return g.add(versionFolder, at, func(ctx context.Context, b *block) error {
		b.manifest = new(manifestInfo)
		v, err := g.dataset.loadVersion(ctx, at)
		if err != nil {
			return err
		}
		for _, parent := range v.parents {
			b.manifest.parents = append(b.manifest.parents, g.addVersion(parent))
		}
		if !g.expired(at.object) {
			for _, t := range v.tensors {
				b.manifest.tensors = append(b.manifest.tensors, t.Name)
			}
			g.addNodes(b, v.nodes, v.tensors)
		}
		return nil
	})
}

func (g *graph) addNodes(parent *block, nodes []node, tensors []tensor) {
	var start int64
	for _, whole := range nodes {
		n := &node{height: whole.height, rows: whole.rows, stored: whole.stored, list: whole.list, deleted: whole.deleted}
		link := func(b *block, tensor int) {
			parent.below = append(parent.below, edge{block: b, start: start, node: n, tensor: tensor})
		}
		if n.height > 0 {
			link(g.addList(n, tensors), -1)
		}
		for i := 0; n.height == 0 && i < len(tensors); i++ {
			link(g.addRoot(whole.parts[i].table, tensors[i].Type, int(n.stored)), i)
			for _, x := range whole.parts[i].indexes {
				for _, b := range g.addIndex(x, n.stored) {
					parent.below = append(parent.below, edge{b, start, n, i, x.kind.String()})
				}
			}
		}
		if n.ids.block = whole.ids.block; n.ids.block != (ref{}) {
			link(g.addEnd(chunkFolder, n.ids.block, func(ctx context.Context, b *block) error {
				return g.dataset.readMetadata(ctx, chunkFolder, b.ref, func(r *wire.Reader) { decodeRuns(r, n.stored) })
			}), -1)
		}
		if n.deleted != (ref{}) {
			link(g.addEnd(chunkFolder, n.deleted, func(ctx context.Context, _ *block) error {
				_, err := g.holes(ctx, n)
				return err
			}), -1)
		}
		start += n.rows
	}
}

func (g *graph) holes(ctx context.Context, n *node) (*holes, error) {
	return (&Version{dataset: g.dataset}).holes(ctx, &Segment{node: n, loadedParts: new(loadedParts)})
}

func (g *graph) addList(n *node, tensors []tensor) *block {
	return g.add(versionFolder, n.list, func(ctx context.Context, b *block) error {
		var children []node
		err := g.dataset.readMetadata(ctx, versionFolder, n.list, func(r *wire.Reader) {
			children = decodeNodes(r, n.height-1, tensors)
			if rows, stored := countRows(children); rows != n.rows || stored != n.stored {
				r.Fail("its segments do not add up to %d rows", n.rows)
			}
		})
		if err == nil {
			g.addNodes(b, children, tensors)
		}
		return err
	})
}

func (g *graph) addRoot(at ref, typ column.Type, rows int) *block {
	return g.add(chunkFolder, at, func(ctx context.Context, b *block) error {
		var t table
		if err := g.dataset.readMetadata(ctx, chunkFolder, at, func(r *wire.Reader) { t.decode(r, typ, rows) }); err != nil {
			return err
		}
		for i := range t.leaves {
			b.below = append(b.below, edge{block: g.addLeaf(t.leaves[i].leafEntry, typ), start: int64(t.leaves[i].first)})
		}
		return nil
	})
}

// addIndex returns an index's root, and its bitmap of updated rows if it has one.
func (g *graph) addIndex(x partIndex, stored int64) []*block {
	blocks := []*block{g.add(chunkFolder, x.root, func(ctx context.Context, b *block) error {
		var root indexRoot
		if err := g.dataset.readMetadata(ctx, chunkFolder, x.root, root.decode); err != nil {
			return err
		}
		for _, at := range root.blocks {
			b.below = append(b.below, edge{block: g.addOpaque(chunkFolder, at)})
		}
		return nil
	})}
	if x.staleRows == 0 {
		return blocks
	}
	return append(blocks, g.addEnd(chunkFolder, x.stale, func(ctx context.Context, _ *block) error {
		_, err := g.dataset.readStale(ctx, x, stored)
		return err
	}))
}

// addOpaque adds a block of which only the checksum can be checked.
func (g *graph) addOpaque(folder string, at ref) *block {
	return g.addEnd(folder, at, func(ctx context.Context, b *block) error {
		_, err := g.dataset.readBlock(ctx, b.key(), b.extent)
		return err
	})
}

func (g *graph) addLeaf(e leafEntry, typ column.Type) *block {
	return g.add(chunkFolder, e.at, func(ctx context.Context, b *block) error {
		if b.leaf = (&leafInfo{leafEntry: e, typ: typ}); !g.deep {
			return nil
		}
		pages, err := g.pages(ctx, b)
		if err != nil {
			return err
		}
		b.leaf.pageBytes = make([]int64, len(e.chunks))
		for i := range pages {
			b.leaf.pageBytes[pages[i].object] += int64(pages[i].padded())
		}
		return nil
	})
}

// pages reads a leaf, with rows counted from its first. The graph does not keep pages, which would take memory in step with the data.
func (g *graph) pages(ctx context.Context, b *block) ([]page, error) {
	l, slot := new(leaf), &leafSlot{leafEntry: b.leaf.leafEntry}
	if err := g.dataset.readMetadata(ctx, chunkFolder, b.ref, func(r *wire.Reader) { l.decode(r, b.leaf.typ, slot) }); err != nil {
		return nil, err
	}
	pages, err := l.decodeAll(b.leaf.typ, slot)
	if err != nil {
		return nil, g.dataset.malformed(chunkFolder, b.ref, err)
	}
	return pages, nil
}

// versions returns the manifests, newest first, and so each before its parents.
func (g *graph) versions() []*block {
	all := slices.DeleteFunc(slices.Collect(maps.Values(g.blocks)), func(b *block) bool { return b.manifest == nil })
	slices.SortFunc(all, func(a, b *block) int { return cmp.Compare(b.object.number(), a.object.number()) })
	return all
}

// chunks returns the objects that hold a leaf's pages.
func (b *block) chunks() []id {
	if b.leaf == nil {
		return nil
	}
	return b.leaf.chunks
}

// oldEntry reads an entry that must exist.
func (d *Dataset) oldEntry(ctx context.Context, number int64) (entry, error) {
	e, ok, err := d.readEntry(ctx, entryKey(number))
	if err == nil && !ok {
		err = d.readError(ctx, entryKey(number), fs.ErrNotExist)
	}
	return e, err
}

// committedEntry is sync for a dataset that must have been committed to.
func (d *Dataset) committedEntry(ctx context.Context) (entry, error) {
	newest, err := d.sync(ctx)
	if err == nil && newest.number == 0 {
		err = whyNoDataset(ctx, d.store)
	}
	return newest, err
}

// overtaken reports whether work on the dataset as of an entry failed because a later cleanup removed something.
func (d *Dataset) overtaken(ctx context.Context, e entry, err error) bool {
	if !errors.Is(err, fault.ErrNotFound) {
		return false
	}
	newest, err := d.sync(ctx)
	return err == nil && newest.cleanup != e.cleanup
}
