package tensorstore

import (
	"fmt"
	"testing"

	"github.com/tensorql/tensorql/internal/objstore"
)

// The tests in api read the fixture as a program would, and so cannot see which parts of the format it has.
func TestFixtureUsesTheWholeFormat(t *testing.T) {
	ctx, used := t.Context(), map[string]bool{}
	note := func(what string, is bool) { used[what] = used[what] || is }
	for _, name := range []string{"types", "files", "history"} {
		d := get(Open(ctx, get(objstore.NewDisk("../../api/testdata/v1/"+name+".tql")), Options{}))
		g := newGraph(d.store, true)
		must(g.readCleanups(ctx, d.last()))
		g.addEntry(d.last())
		must(g.read(ctx))
		note("a chain of cleanups", len(g.records) > 1)
		for _, b := range g.blocks {
			must(b.err)
			for _, e := range b.below {
				note("a second leaf", e.leaf != nil && e.start > 0)
				note("a list", e.node != nil && e.node.height > 0)
				note("a block of row ids", e.node != nil && e.node.ids.block != ref{})
				note("deleted rows", e.node != nil && e.node.deleted != ref{})
			}
			if b.leaf == nil {
				continue
			}
			note("a leaf over several chunks", len(b.chunks()) > 1)
			for _, p := range get(g.pages(ctx, b)) {
				note(fmt.Sprint("encoding ", p.encoding), true)
				note(fmt.Sprint("encoding ", p.encoding, " of width ", p.width), true)
				note("NULL elements", p.elemNulls)
				for _, f := range p.files {
					note("files of "+fileFormats[f.format], true)
				}
			}
		}
		for c, err := range d.Log(ctx, d.Head()) {
			must(err)
			v, err := d.Resolve(ctx, c.ID)
			for i := 0; err == nil && i < len(v.nodes); i++ {
				for _, p := range v.nodes[i].parts {
					note("a patched part", p.patched)
					for _, x := range p.indexes {
						note(x.kind.String()+" index", true)
						note("stale rows", x.staleRows > 0)
					}
				}
			}
		}
		must(d.Close())
	}
	for e := range encodingTiles + 1 {
		note(fmt.Sprint("encoding ", e), false)
	}
	for e, widths := range map[encoding][]int{encodingNarrow: {0, 1, 2, 4, 8}, encodingDictionary: {1, 2}} {
		for _, width := range widths {
			note(fmt.Sprint("encoding ", e, " of width ", width), false)
		}
	}
	for _, format := range fileFormats {
		note("files of "+format, false)
	}
	for kind := range indexKinds {
		note(kind.String()+" index", false)
	}
	for what, is := range used {
		if !is {
			t.Errorf("the fixture lacks %s", what)
		}
	}
}
