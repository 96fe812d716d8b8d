package tensorstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/diskcache"
	"github.com/tensorql/tensorql/internal/parallel"
)

// warmLinks are the remote targets that a [Warmer] has chosen, and then those that it has on trial.
type warmLinks struct {
	list []warmLink
	kept int
	seen map[warmTarget]bool
}

type warmLink struct {
	column.Link
	of  *Column
	row int64
}

type warmTarget struct {
	location string
	sum      [sha256.Size]byte
}

func (l warmLink) target() warmTarget      { return warmTarget{l.of.version.dataset.url(), l.Sum} }
func (l warmLink) cacheKey() diskcache.Key { return diskcache.DigestKey(l.Sum, l.Size) }
func (l warmLink) shelf() *diskcache.Shelf { return l.of.version.dataset.targets }

func (l warmLink) blame(err error) error {
	return fmt.Errorf("tensor %q, row %d: %w", l.of.Name, l.row, err)
}

// HasLinks reports whether one of the version's tensors is linked.
func (v *Version) HasLinks() bool {
	return slices.ContainsFunc(v.Columns(), func(c *Column) bool { return c.Linked })
}

// wantLinks puts on trial the targets of rows of a column, if it is linked.
func (w *Warmer) wantLinks(ctx context.Context, c *Column, rows column.Rows) error {
	d := c.version.dataset
	if !c.Linked || d.targets == nil {
		return nil
	}
	if w.links.seen == nil {
		w.links.seen = map[warmTarget]bool{}
	}
	return Use([]*Dataset{d}, func() error {
		records, err := c.Read(ctx, rows, column.Values, nil)
		for i := 0; err == nil && i < records.Len; i++ {
			if records.Nulls.Get(i) {
				continue
			}
			l := warmLink{of: c, row: rows.At(i)}
			link, at, err := c.admit(records.Strs[i])
			if err != nil {
				return l.blame(err)
			}
			if l.Link = link; at.Remote() && !w.links.seen[l.target()] {
				w.links.list, w.links.seen[l.target()] = append(w.links.list, l), true
				w.trial += l.cacheKey().Cost()
			}
		}
		return err
	})
}

func (w *warmLinks) keep() { w.kept = len(w.list) }
func (w *warmLinks) pass() { w.list = w.list[:w.kept] }

func (w *warmLinks) retract() {
	for _, l := range w.list[w.kept:] {
		delete(w.seen, l.target())
	}
	w.pass()
}

// pinHeld pins the chosen targets that the cache has, and leaves the others on the list. It returns their bytes.
func (w *warmLinks) pinHeld(ctx context.Context) (bytes int64, err error) {
	byShelf := map[*diskcache.Shelf][]warmLink{}
	for _, l := range w.list[:w.kept] {
		byShelf[l.shelf()] = append(byShelf[l.shelf()], l)
	}
	w.list = nil
	for shelf, all := range byShelf {
		for links := range slices.Chunk(all, warmStride) {
			keys := make([]diskcache.Key, len(links))
			for i, l := range links {
				keys[i] = l.cacheKey()
			}
			absent, err := shelf.PinHeld(ctx, keys)
			if err != nil {
				return 0, err
			}
			for _, i := range absent {
				w.list, bytes = append(w.list, links[i]), bytes+keys[i].Cost()
			}
		}
	}
	return bytes, nil
}

// pin fetches and pins what pinHeld left. It tells of each target's bytes, one call at a time.
func (w *warmLinks) pin(ctx context.Context, pinned func(bytes int64)) error {
	var mu sync.Mutex
	return parallel.Each(ctx, warmRequests, len(w.list), func(i int) error {
		l := w.list[i]
		links := l.of.version.dataset.options.Links
		at, err := links.admit(l.URL)
		if err != nil {
			return l.blame(err)
		}
		data, err := links.readSame(ctx, at, l.Link)
		if err != nil {
			return l.blame(err)
		}
		all, err := l.shelf().Pin(ctx, []diskcache.Key{l.cacheKey()}, [][]byte{data})
		if err == nil && !all {
			err = errors.New("the cache lost room while it was being warmed; warm it again")
		}
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			pinned(l.cacheKey().Cost())
		}
		return err
	})
}
