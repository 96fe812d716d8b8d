package diskcache

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Contents is a count of entries. Bytes are as the limit counts them.
type Contents struct{ Entries, Bytes, PinnedBytes int64 }

// DatasetInfo is what a cache holds of one dataset.
type DatasetInfo struct {
	Location string
	LastUsed time.Time
	Contents
}

// Info is what a cache holds.
type Info struct {
	Limit int64
	Contents
	Datasets []DatasetInfo // by location
}

// Info looks at every entry, and changes nothing.
func (c *Cache) Info(ctx context.Context) (Info, error) {
	var r record
	if f, err := os.Open(filepath.Join(c.root, ledgerName)); err == nil {
		r, _ = readRecord(f)
		_ = f.Close()
	} else if !os.IsNotExist(err) {
		return Info{}, err
	}
	info := Info{Limit: cmp.Or(r.Limit, defaultLimit)}
	for _, dataset := range c.datasets() {
		location, _ := os.ReadFile(filepath.Join(dataset, locationName)) // only a label
		d := DatasetInfo{Location: string(location), LastUsed: lastUse(dataset)}
		for _, object := range objectsIn(dataset) {
			if err := ctx.Err(); err != nil {
				return Info{}, err
			}
			for _, e := range entriesIn(object) {
				if d.Entries, d.Bytes = d.Entries+1, d.Bytes+e.cost; e.pinned() {
					d.PinnedBytes += e.cost
				}
			}
		}
		info.Contents = Contents{info.Entries + d.Entries, info.Bytes + d.Bytes, info.PinnedBytes + d.PinnedBytes}
		info.Datasets = append(info.Datasets, d)
	}
	slices.SortFunc(info.Datasets, func(a, b DatasetInfo) int { return strings.Compare(a.Location, b.Location) })
	return info, nil
}

// Clear removes all entries, pinned ones too.
func (c *Cache) Clear(ctx context.Context) (bytes int64, err error) {
	return c.clear(ctx, c.datasets()...)
}

// Clear removes the dataset's entries, pinned ones too.
func (s *Shelf) Clear(ctx context.Context) (bytes int64, err error) {
	return s.cache.clear(ctx, s.folder)
}

func (c *Cache) clear(ctx context.Context, datasets ...string) (bytes int64, err error) {
	err = c.eachObject(ctx, datasets, func(l *ledger, object string) error {
		for _, e := range entriesIn(object) {
			if err := os.Remove(e.path); err != nil {
				return err
			}
			l.Used, bytes = l.Used-e.cost, bytes+e.cost
		}
		_ = os.Remove(object) // it stays if someone has put a file of their own there
		removeIfEmpty(filepath.Dir(object))
		return nil
	})
	return bytes, err
}

// eachObject takes the lock anew for each object, so that other processes go on writing.
func (c *Cache) eachObject(ctx context.Context, datasets []string, f func(l *ledger, object string) error) error {
	for _, dataset := range datasets {
		for _, object := range objectsIn(dataset) {
			if err := c.change(ctx, func(l *ledger) error { return f(l, object) }); err != nil {
				return c.cannotWrite(err)
			}
		}
	}
	return nil
}
