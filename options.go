package tensorql

import (
	"log"

	"github.com/tensorql/tensorql/internal/diskcache"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// OpenOptions tune [Open]. All but At also hold for the datasets that queries name in FROM,
// and Profile, Region and Endpoint for the targets of [Dataset.Copy] and [View.Export].
type OpenOptions struct {
	// At is a ref. The default is the branch main. Anywhere but on a branch the dataset is read-only.
	At string

	// Anonymous sends no credentials to S3, as for a public bucket.
	Anonymous bool
	// Profile, Region and Endpoint take the place of what the AWS environment and configuration files say.
	Profile, Region, Endpoint string

	// CacheDir is a folder in which to keep what is read of remote datasets. Processes may share it.
	// With neither it nor CacheSize there is no disk cache; with CacheSize alone it lies in the user's cache directory.
	CacheDir string
	// CacheSize is the cache's limit in bytes. The default is the limit that it was last given, or else 10 GiB.
	CacheSize int64

	// AllowLinks lists the folders and URL prefixes under which link tensors are followed. By default none is.
	AllowLinks []string

	// Warn is told, on any goroutine, of trouble that fails no call, such as a full disk under the cache. The default is [log.Print].
	Warn func(message string)
}

func (o OpenOptions) store() objstore.Options {
	return objstore.Options{Anonymous: o.Anonymous, Profile: o.Profile, Region: o.Region, Endpoint: o.Endpoint}
}

// unopened returns a Dataset that has only a session.
func (o OpenOptions) unopened() (*Dataset, error) {
	links, err := tensorstore.NewLinks(o.AllowLinks, o.store())
	if err != nil {
		return nil, err
	}
	access := exec.Access{Store: o.store(), Links: links}
	if o.Warn == nil {
		o.Warn = func(message string) { log.Print("tensorql: ", message) }
	}
	if o.CacheDir != "" || o.CacheSize != 0 {
		if access.Cache, err = diskcache.New(o.CacheDir, o.CacheSize, o.Warn); err != nil {
			return nil, err
		}
	}
	return &Dataset{session: exec.NewSession(access)}, nil
}

// take returns the last T among a query's arguments, and the arguments of other types.
func take[T any](args []any) (options T, rest []any) {
	for _, arg := range args {
		if o, ok := arg.(T); ok {
			options = o
		} else {
			rest = append(rest, arg)
		}
	}
	return options, rest
}

// last returns the options that count, of those that a function was given.
func last[T any](options []T) (o T) {
	if len(options) > 0 {
		o = options[len(options)-1]
	}
	return o
}
