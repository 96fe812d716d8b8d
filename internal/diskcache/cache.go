// Package diskcache keeps blocks of remote datasets in a folder that processes share.
//
//	FOLDER/tensorql-cache-1/ledger                             the limit and the bytes in use; also the lock
//	                       /incoming                           the one entry that is being written
//	                       /DATASET/location                   the URL of which DATASET is the hash
//	                       /DATASET/OBJECT/OFFSET-LENGTH-SUM   an entry, with ".m" after it if it is metadata
//
// Readers take no lock, and check what they read against the sum in its name, so nothing is ever synced.
// An entry whose file is read-only is pinned. The time of a dataset's or an object's folder is that of its last use.
//
// An epoch reads each block once, so evicting one sample for another would only lose hits: what was admitted stays.
// evict.go has the exceptions.
package diskcache

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"
)

const (
	rootName = "tensorql-cache-1"
	// defaultLimit is that of a cache that has never been given one.
	defaultLimit = 10 << 30
)

// Cache is one process's handle on a cache folder. It is safe for concurrent use, and needs only [Cache.Flush] at the end.
type Cache struct {
	root  string
	warn  func(string)
	limit atomic.Int64 // to put in the ledger; 0 once that is done
	off   atomic.Bool  // writing has failed
	queue queue

	// For each kind of entry, the time in nanoseconds until which there is no point in offering one.
	fullUntil [2]atomic.Int64
	damaged   sync.Map // paths of entries to write again

	turn    chan struct{}  // held with the ledger's lock, so that only one thread of a process waits for that
	victims [tiers]victims // guarded by turn
}

// New returns the cache in a folder, by default one in the user's cache directory, without touching it.
// A limit of 0 keeps the one that the cache has. If writing fails, warn is called once.
func New(folder string, limit int64, warn func(message string)) (*Cache, error) {
	if limit < 0 {
		return nil, fmt.Errorf("the cache's size cannot be negative, and is %d", limit)
	}
	if folder == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("there is no default folder for the cache, so name one: %w", err)
		}
		folder = filepath.Join(base, "tql")
	}
	root, err := filepath.Abs(filepath.Join(folder, rootName))
	if err != nil {
		return nil, err
	}
	c := &Cache{root: root, warn: warn, turn: make(chan struct{}, 1)}
	c.limit.Store(limit)
	return c, nil
}

// Folder is where the cache lies.
func (c *Cache) Folder() string { return filepath.Dir(c.root) }

func (c *Cache) cannotWrite(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the cache in %q: %w", c.Folder(), err)
}

func (c *Cache) fail(err error) {
	if !c.off.Swap(true) {
		c.warn(c.cannotWrite(err).Error() + "; nothing more is added to it")
	}
}

func (c *Cache) full(metadata bool) *atomic.Int64 {
	if metadata {
		return &c.fullUntil[1]
	}
	return &c.fullUntil[0]
}

func (c *Cache) admits(metadata bool) bool { return time.Now().UnixNano() >= c.full(metadata).Load() }
