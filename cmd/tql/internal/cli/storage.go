package cli

import (
	"cmp"
	"os"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/objstore"
)

// StorageFlags say how to reach what is not on this machine's disks.
type StorageFlags struct {
	Anonymous  *bool    `help:"Send no credentials, as for a public bucket (TQL_ANONYMOUS=1)."`
	Profile    string   `placeholder:"NAME" help:"The AWS profile (AWS_PROFILE)."`
	Region     string   `placeholder:"NAME" help:"The bucket's region (AWS_REGION)."`
	Endpoint   string   `placeholder:"URL" help:"An S3-compatible server (AWS_ENDPOINT_URL)."`
	CacheDir   string   `placeholder:"DIR" offer:"paths" help:"Keep what is read of remote datasets in this folder (TQL_CACHE_DIR)."`
	CacheSize  size     `placeholder:"SIZE" help:"The cache's limit, at first 10GiB. Alone, it turns on a cache in the default folder (TQL_CACHE_SIZE)."`
	AllowLinks []string `placeholder:"PREFIX" offer:"paths" sep:"none" help:"Follow link tensors under this folder or URL. Repeat it for more (TQL_ALLOW_LINKS, with commas)."`
}

// readEnvironment fills in the flags that were not given. The AWS variables are left to the SDK.
func (f *StorageFlags) readEnvironment() error {
	if f.Anonymous == nil {
		text := os.Getenv("TQL_ANONYMOUS")
		anonymous, err := strconv.ParseBool(cmp.Or(text, "0"))
		if err != nil {
			return usage("TQL_ANONYMOUS is %q; set it to 1 or 0", text)
		}
		f.Anonymous = &anonymous
	}
	f.CacheDir = cmp.Or(f.CacheDir, os.Getenv("TQL_CACHE_DIR"))
	if text := os.Getenv("TQL_CACHE_SIZE"); text != "" && f.CacheSize == 0 {
		if err := f.CacheSize.UnmarshalText([]byte(text)); err != nil {
			return usage("TQL_CACHE_SIZE: %w", err)
		}
	}
	if f.AllowLinks == nil {
		f.AllowLinks = strings.FieldsFunc(os.Getenv("TQL_ALLOW_LINKS"), func(r rune) bool { return r == ',' })
	}
	return nil
}

func (f *StorageFlags) storeOptions() objstore.Options {
	return objstore.Options{Anonymous: f.Anonymous != nil && *f.Anonymous, Profile: f.Profile, Region: f.Region, Endpoint: f.Endpoint}
}

func (e *Env) openOptions() tensorql.OpenOptions {
	return tensorql.OpenOptions{
		At: e.At, Anonymous: e.storeOptions().Anonymous, Profile: e.Profile, Region: e.Region, Endpoint: e.Endpoint,
		CacheDir: e.CacheDir, CacheSize: int64(e.CacheSize), AllowLinks: e.AllowLinks,
		Warn: func(message string) { e.tell("warning", "%s", message) },
	}
}
