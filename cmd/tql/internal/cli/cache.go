package cli

import (
	"context"
	"path/filepath"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/diskcache"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/objstore"
)

// Cache groups the commands of the disk cache.
type Cache struct {
	Info  CacheInfo  `cmd:"" help:"Say what the disk cache holds."`
	Warm  CacheWarm  `cmd:"" help:"Fill the cache with a query's rows, in order, and pin them."`
	Clear CacheClear `cmd:"" help:"Empty the cache, or unpin what it holds."`
}

// Help gives examples.
func (*Cache) Help() string {
	return `Examples:

    tql cache warm "SELECT *" -d s3://bucket/photos
    tql cache info`
}

// cache returns the cache that the flags name, or else the default one.
func (e *Env) cache() (*diskcache.Cache, error) {
	return diskcache.New(e.CacheDir, int64(e.CacheSize), e.openOptions().Warn)
}

// CacheInfo describes the cache.
type CacheInfo struct{}

// Help gives examples.
func (*CacheInfo) Help() string {
	return `Examples:

    tql cache info
    tql cache info --cache-dir cache --json`
}

type cacheContents struct {
	Entries     int64 `json:"entries"`
	Bytes       int64 `json:"bytes"`
	PinnedBytes int64 `json:"pinned_bytes"`
}

type cacheReport struct {
	Folder string `json:"folder"`
	Limit  int64  `json:"limit"`
	cacheContents
	Datasets []cachedDataset `json:"datasets"`
}

type cachedDataset struct {
	Dataset string `json:"dataset"`
	cacheContents
	LastUsed time.Time `json:"last_used"`
}

func (*CacheInfo) whyNoAt() string { return "the cache serves every version" }

// Run implements the command.
func (*CacheInfo) Run(ctx context.Context, env *Env) error {
	cache, err := env.cache()
	if err != nil {
		return err
	}
	info, err := cache.Info(ctx)
	if err != nil {
		return err
	}
	r := cacheReport{cache.Folder(), info.Limit, cacheContents(info.Contents), []cachedDataset{}}
	for _, d := range info.Datasets {
		r.Datasets = append(r.Datasets, cachedDataset{d.Location, cacheContents(d.Contents), d.LastUsed.UTC().Truncate(time.Second)})
	}
	return env.show(r)
}

func (r cacheReport) String() string {
	s := linef("%s: %s of %s used, %s pinned", r.Folder, export.Size(r.Bytes), export.Size(r.Limit), export.Size(r.PinnedBytes))
	for _, d := range r.Datasets {
		s += linef("  %s: %s in %s, %s pinned, last used %s", d.Dataset, export.Size(d.Bytes), export.Count(d.Entries, "block"),
			export.Size(d.PinnedBytes), d.LastUsed.Local().Format("2006-01-02 15:04"))
	}
	return s
}

// CacheWarm pins a view's first rows.
type CacheWarm struct {
	Text string `arg:"" name:"query" help:"The rows and columns to keep nearby, the most wanted first."`
	QueryFlags
}

// Help gives an example.
func (*CacheWarm) Help() string {
	return `It stops when the cache is full. The pins replace the dataset's earlier ones; tql cache clear --pins lifts them. Example:

    tql cache warm "SELECT image, label WHERE label < 5" -d s3://bucket/photos --cache-size 50GB`
}

type warmReport struct {
	Folder     string  `json:"folder"`
	Rows       int64   `json:"rows"`
	TotalRows  int64   `json:"total_rows"`
	Bytes      int64   `json:"bytes"`
	TotalBytes int64   `json:"total_bytes"`
	Seconds    float64 `json:"seconds"`
}

// Run implements the command.
func (c *CacheWarm) Run(ctx context.Context, env *Env) error {
	began, unnamed := time.Now(), env.CacheDir == "" && env.CacheSize == 0
	cache, err := env.cache()
	if err != nil {
		return err
	}
	env.CacheDir = cache.Folder()
	s, err := c.open(ctx, env, tensorql.QueryOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer s.close()
	v, err := s.query(ctx, c.Text)
	if err != nil {
		return err
	}
	progress, erase := progressBar("warming", true)
	r, err := v.Warm(ctx, tensorql.WarmOptions{Progress: progress})
	if erase(); err != nil {
		return err
	}
	if unnamed {
		env.tell("note", "other commands use this cache when they are given --cache-dir %s", shellWord(cache.Folder()))
	}
	return env.show(warmReport{cache.Folder(), r.Rows, r.TotalRows, r.Bytes, r.TotalBytes, time.Since(began).Seconds()})
}

func (r warmReport) String() string {
	return linef("Pinned %d of %s (%s of %s) in %s in %s", r.Rows, export.Count(r.TotalRows, "row"),
		export.Size(r.Bytes), export.Size(r.TotalBytes), r.Folder, export.Seconds(r.Seconds))
}

// CacheClear empties the cache.
type CacheClear struct {
	Pins bool `help:"Only unpin, and remove nothing."`
}

// Help gives examples.
func (*CacheClear) Help() string {
	return `With -d it touches that dataset's part alone. Examples:

    tql cache clear
    tql cache clear --pins -d s3://bucket/photos`
}

type clearReport struct {
	Folder        string `json:"folder"`
	RemovedBytes  int64  `json:"removed_bytes"`
	UnpinnedBytes int64  `json:"unpinned_bytes"`

	pins bool
}

func (*CacheClear) whyNoAt() string { return "the cache serves every version" }

// Run implements the command.
func (c *CacheClear) Run(ctx context.Context, env *Env) error {
	cache, err := env.cache()
	if err != nil {
		return err
	}
	var part interface {
		Unpin(context.Context) (int64, error)
		Clear(context.Context) (int64, error)
	} = cache
	if env.Dataset != "" {
		name, err := env.nameInCache()
		if err != nil {
			return err
		}
		part = cache.Shelf(name)
	}
	r := clearReport{Folder: cache.Folder(), pins: c.Pins}
	if c.Pins {
		r.UnpinnedBytes, err = part.Unpin(ctx)
	} else {
		r.RemovedBytes, err = part.Clear(ctx)
	}
	if err != nil {
		return err
	}
	return env.show(r)
}

// nameInCache is the dataset's URL, or for a local one, which has the targets of its links there, its absolute path.
func (e *Env) nameInCache() (string, error) {
	if !objstore.IsRemote(e.Dataset) {
		return filepath.Abs(e.Dataset)
	}
	store, err := objstore.Open(e.Dataset, e.storeOptions())
	if err != nil {
		return "", err
	}
	return store.String(), store.Close()
}

func (r clearReport) String() string {
	if r.pins {
		return linef("Unpinned %s in %s", export.Size(r.UnpinnedBytes), r.Folder)
	}
	return linef("Removed %s from %s", export.Size(r.RemovedBytes), r.Folder)
}
