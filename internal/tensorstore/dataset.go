package tensorstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/diskcache"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// Options tune a dataset for one process. Only tests need to set the sizes.
type Options struct {
	// At is the branch to read and write, by default main; or a tag or commit, to read only.
	At string
	// Links follows the dataset's links. Without it none is.
	Links *Links
	// Cache, if there is one, keeps blocks of a remote dataset on disk.
	Cache *diskcache.Cache
	// Indexer builds the indexes of new segments. Without it they have none.
	Indexer Indexer

	MetadataCacheBytes int64 // default 256 MiB
	PageCacheBytes     int64 // for remote pages and tiles; default 256 MiB

	// The sizes to write. Readers take any.
	SegmentRows int
	ChunkBytes  int
	PageBytes   int
	PageRows    int
	LeafBytes   int
	TileBytes   int
	TiledFrom   int // a sample of more bytes is cut into tiles
}

func (o Options) withDefaults() Options {
	return Options{
		At:                 cmp.Or(o.At, mainBranch),
		Cache:              o.Cache,
		MetadataCacheBytes: cmp.Or(o.MetadataCacheBytes, 256<<20),
		PageCacheBytes:     cmp.Or(o.PageCacheBytes, 256<<20),
		Links:              o.Links,
		Indexer:            o.Indexer,
		SegmentRows:        min(cmp.Or(o.SegmentRows, maxSegmentRows), maxSegmentRows),
		ChunkBytes:         cmp.Or(o.ChunkBytes, 32<<20),
		PageBytes:          cmp.Or(o.PageBytes, 64<<10),
		PageRows:           min(cmp.Or(o.PageRows, 16384), maxPageRows),
		LeafBytes:          cmp.Or(o.LeafBytes, 64<<10),
		TileBytes:          cmp.Or(o.TileBytes, 512<<10),
		TiledFrom:          cmp.Or(o.TiledFrom, 16<<20),
	}
}

// Dataset is an open dataset.
type Dataset struct {
	store   objstore.Store
	mapper  objstore.Mapper  // nil if the store maps nothing
	shelf   *diskcache.Shelf // nil without a disk cache
	targets *diskcache.Shelf // the same, for the targets of links, which a local dataset may have too
	options Options
	leaves  leafCache
	blocks  blockCache
	tables  sync.Map // the roots of page tables and indexes, shared by all versions
	branch  string   // "" at a tag or commit

	mu         sync.Mutex
	newest     entry // number 0 before the first commit
	head       *Version
	headNumber int64 // of the entry in which head was seen

	// Writers that began before the first commit take turns, to tell a sibling's commit from a stranger's dataset.
	founding sync.Mutex
	founded  bool // this handle made the first commit

	users  atomic.Int64 // calls of Use, and one for being open
	closed atomic.Bool
}

func newDataset(store objstore.Store, options Options) *Dataset {
	d := &Dataset{store: store, options: options.withDefaults()}
	d.mapper, _ = store.(objstore.Mapper)
	d.leaves.budget = d.options.MetadataCacheBytes
	d.blocks.budget = d.options.PageCacheBytes
	if options.Cache != nil {
		if d.targets = options.Cache.Shelf(d.url()); d.Remote() {
			d.shelf = d.targets
		}
	}
	d.users.Store(1)
	runtime.AddCleanup(d, func(s objstore.Store) { _ = s.Close() }, store)
	return d
}

// Open opens the dataset in a store, which it then owns.
func Open(ctx context.Context, store objstore.Store, options Options) (*Dataset, error) {
	d := newDataset(store, options)
	newest, err := d.sync(ctx)
	if err != nil {
		return nil, err
	}
	if newest.number == 0 {
		return nil, whyNoDataset(ctx, store)
	}
	at := d.options.At
	if at == headName {
		at = mainBranch
	}
	if _, ok := newest.refs[BranchName.key(at)]; ok {
		d.branch = at
	}
	if d.head, err = d.resolve(ctx, newest, at); err != nil {
		return nil, err
	}
	d.headNumber = newest.number
	return d, nil
}

// Prepare readies a new dataset in a store, which it then owns. The dataset exists from its first commit,
// so a failed first write leaves none.
func Prepare(ctx context.Context, store objstore.Store, schema []column.Field, options Options) (*Dataset, error) {
	tensors, err := newSchema(schema)
	if err != nil {
		return nil, err
	}
	d := newDataset(store, options)
	if newest, err := d.sync(ctx); err != nil {
		return nil, err
	} else if newest.number > 0 {
		return nil, errExists(store)
	}
	if err := checkVacant(ctx, store); err != nil {
		return nil, err
	}
	d.branch, d.head = mainBranch, newVersion(d, ref{}, manifest{tensors: tensors})
	return d, nil
}

func errExists(store objstore.Store) error {
	return fault.New(fault.ErrConflict, "there is already a dataset at %q", store)
}

// Location is the path or URL that the dataset was opened with.
func (d *Dataset) Location() string { return d.store.String() }

// Branch is the branch that the handle reads and writes, or "" if it stands at a tag or commit.
func (d *Dataset) Branch() string { return d.branch }

// Head is the version that the handle stands at. Its own commits move it, and Refresh does.
func (d *Dataset) Head() *Version {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.head
}

// Refresh moves Head to the newest version of its branch.
func (d *Dataset) Refresh(ctx context.Context) error {
	if err := d.checkSame(ctx); err != nil {
		return err
	}
	newest, err := d.sync(ctx)
	if err != nil || d.branch == "" || newest.number == 0 {
		return err
	}
	head, err := d.branchHead(ctx, newest)
	if err == nil {
		d.advance(newest.number, head)
	}
	return err
}

// StandAt moves the handle to a ref and leaves it on its branch, as if it had been opened when that was the newest version.
func (d *Dataset) StandAt(ctx context.Context, name string) error {
	version, err := d.Resolve(ctx, name)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.headNumber, d.head = 0, version
	return nil
}

// branchHead returns the version that an entry has for the handle's branch.
func (d *Dataset) branchHead(ctx context.Context, e entry) (*Version, error) {
	at, ok := e.refs[BranchName.key(d.branch)]
	if !ok {
		return nil, fault.New(fault.ErrConflict, "branch %q has been deleted", d.branch)
	}
	return d.loadVersion(ctx, at)
}

func (d *Dataset) advance(number int64, head *Version) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if number > d.headNumber {
		d.headNumber, d.head = number, head
	}
}

// sync finds the newest entry of the log.
func (d *Dataset) sync(ctx context.Context) (entry, error) {
	if d.closed.Load() {
		return entry{}, fault.ErrClosed
	}
	newest, err := d.findNewest(ctx, d.last())
	if err == nil {
		d.see(newest)
	}
	return newest, err
}

// last is the newest entry that the handle has seen.
func (d *Dataset) last() entry {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.newest
}

func (d *Dataset) see(e entry) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e.number > d.newest.number {
		d.newest = e
	}
}

// Close frees the dataset's mappings, as soon as the reads in progress end. Later reads fail.
func (d *Dataset) Close() error {
	if d.closed.Swap(true) {
		return nil
	}
	return d.release()
}

func (d *Dataset) hold() bool {
	for {
		n := d.users.Load()
		if n == 0 || d.closed.Load() {
			return false
		}
		if d.users.CompareAndSwap(n, n+1) {
			return true
		}
	}
}

func (d *Dataset) release() error {
	if d.users.Add(-1) > 0 {
		return nil
	}
	return d.store.Close()
}

// Use runs f on this goroutine with the datasets' mappings kept in place, and turns a fault on one into an error.
func Use(datasets []*Dataset, f func() error) error {
	for _, d := range datasets {
		if !d.hold() {
			return fault.ErrClosed
		}
		defer d.release() //nolint:errcheck // a failure to unmap is of no use to a reader
	}
	return fault.Guard(func(addr uintptr) error {
		for _, d := range datasets {
			if d.mapper == nil {
				continue
			}
			if key, ok := d.mapper.KeyAt(addr); ok {
				return d.corrupt(key, errors.New("the file shrank or became unreadable while in use"))
			}
		}
		return fmt.Errorf("memory fault at address %#x", addr)
	}, f)
}
