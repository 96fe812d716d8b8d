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
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// Options tune a dataset for one process. The zero value is right outside tests.
type Options struct {
	MetadataCacheBytes int64 // default 256 MiB

	// The sizes to write. Readers take any.
	SegmentRows int
	ChunkBytes  int
	PageBytes   int
	PageRows    int
	LeafBytes   int
}

func (o Options) withDefaults() Options {
	return Options{
		MetadataCacheBytes: cmp.Or(o.MetadataCacheBytes, 256<<20),
		SegmentRows:        min(cmp.Or(o.SegmentRows, maxSegmentRows), maxSegmentRows),
		ChunkBytes:         cmp.Or(o.ChunkBytes, 32<<20),
		PageBytes:          cmp.Or(o.PageBytes, 64<<10),
		PageRows:           min(cmp.Or(o.PageRows, 16384), maxPageRows),
		LeafBytes:          cmp.Or(o.LeafBytes, 64<<10),
	}
}

// Dataset is an open dataset.
type Dataset struct {
	store   objstore.Store
	mapper  objstore.Mapper // nil if the store maps nothing
	options Options
	leaves  leafCache
	tables  sync.Map // ref to *table, shared by all versions

	mu     sync.Mutex
	newest entry // number 0 before the first commit
	head   *Version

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
	d.users.Store(1)
	runtime.AddCleanup(d, func(s objstore.Store) { _ = s.Close() }, store)
	return d
}

// Open opens the dataset in a store, which it then owns.
func Open(ctx context.Context, store objstore.Store, options Options) (*Dataset, error) {
	d := newDataset(store, options)
	if err := d.Refresh(ctx); err != nil {
		return nil, err
	}
	if d.head == nil {
		return nil, whyNoDataset(ctx, store)
	}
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
	if err := d.Refresh(ctx); err != nil {
		return nil, err
	}
	if d.head != nil {
		return nil, errExists(store)
	}
	if err := checkVacant(ctx, store); err != nil {
		return nil, err
	}
	d.head = newVersion(d, ref{}, manifest{tensors: tensors, nextTensor: len(tensors)})
	return d, nil
}

func errExists(store objstore.Store) error {
	return fault.New(fault.ErrConflict, "there is already a dataset at %q", store)
}

// Location is the path or URL that the dataset was opened with.
func (d *Dataset) Location() string { return d.store.String() }

// Head is the newest version that this handle has seen.
func (d *Dataset) Head() *Version {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.head
}

// Refresh moves Head to the newest version.
func (d *Dataset) Refresh(ctx context.Context) error {
	if d.closed.Load() {
		return fault.ErrClosed
	}
	known, _ := d.state()
	newest, err := d.findNewest(ctx, known)
	if err != nil || newest.number == known.number {
		return err
	}
	head, err := d.loadVersion(ctx, newest.refs[mainBranch])
	if err == nil {
		d.advance(newest, head)
	}
	return err
}

func (d *Dataset) state() (entry, *Version) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.newest, d.head
}

func (d *Dataset) advance(e entry, head *Version) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if e.number > d.newest.number {
		d.newest, d.head = e, head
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
