package declare

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest/download"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// finder works out what a table's addresses mean, and reads those that are not on the web.
// They must lie under the root or a prefix that the user has allowed, as the targets of links must.
type finder struct {
	root     string       // where relative paths start, as an absolute path or a URL
	member   *source.File // or else the table, if it lies in an archive
	links    *tensorstore.Links
	maxBytes int64
	files    budget // for whole files in memory
}

// budget bounds the memory of work done side by side. What needs more than all of it runs alone.
type budget struct {
	bytes int64
	free  *semaphore.Weighted
}

func newBudget(bytes int64) budget { return budget{bytes, semaphore.NewWeighted(bytes)} }

func (b budget) with(ctx context.Context, bytes int64, work func() error) error {
	if err := b.free.Acquire(ctx, min(bytes, b.bytes)); err != nil {
		return err
	}
	defer b.free.Release(min(bytes, b.bytes))
	return work()
}

func newFinder(j *importer.Job, o importer.ColumnOptions, files []source.File) (f *finder, err error) {
	f = &finder{root: o.ImageRoot, maxBytes: o.MaxBytes, files: newBudget(64 << 20)}
	elsewhere := func(other source.File) bool {
		return other.Folder() != files[0].Folder() || other.Folder() == "" && (other.Source != files[0].Source || path.Dir(other.Inner) != path.Dir(files[0].Inner))
	}
	switch {
	case f.root != "" && !objstore.IsRemote(f.root):
		if f.root, err = filepath.Abs(f.root); err != nil {
			return nil, err
		}
	case f.root != "" || len(files) == 0 || slices.ContainsFunc(files, elsewhere):
	case files[0].Folder() != "":
		f.root = files[0].Folder()
	case files[0].Inner != "":
		f.member = &files[0]
	}
	prefixes := slices.Clone(j.AllowLinks)
	if f.root != "" && !isWebURL(f.root) {
		prefixes = append(prefixes, f.root)
	}
	f.links, err = tensorstore.NewLinks(prefixes, j.Store)
	return f, err
}

func hasScheme(address, scheme string) bool {
	return len(address) > len(scheme) && strings.EqualFold(address[:len(scheme)], scheme) && strings.HasPrefix(address[len(scheme):], "://")
}

func isWebURL(address string) bool { return hasScheme(address, "http") || hasScheme(address, "https") }

func isRelative(address string) bool {
	return !objstore.IsRemote(address) && !filepath.IsAbs(address) && !strings.HasPrefix(address, "/")
}

func (f *finder) isWeb(address string) bool {
	return isWebURL(address) || isWebURL(f.root) && isRelative(address)
}

// url parses an address that is on the web.
func (f *finder) url(address string) (*url.URL, error) {
	if !isWebURL(address) {
		address = strings.TrimSuffix(f.root, "/") + (&url.URL{Path: "/" + path.Clean(withSlashes(address))}).EscapedPath()
	}
	return download.Parse(address)
}

// withSlashes reads a relative path that was written on Windows.
func withSlashes(relative string) string { return strings.ReplaceAll(relative, `\`, "/") }

// read hands use the file at an address, and what a link to it would hold, which is "" if there can be none.
func (f *finder) read(ctx context.Context, address string, use func(file []byte, link string) error) (err error) {
	relative := isRelative(address)
	if relative && f.member != nil {
		return f.readMember(ctx, withSlashes(address), use)
	}
	if address, err = f.resolve(address); err == nil {
		err = f.readWhole(ctx, address, use)
	}
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && relative:
		return fault.New(fs.ErrNotExist, "there is no such file under %q; --image-root names another folder", f.root)
	case missing:
		return fault.New(fs.ErrNotExist, "there is no such file")
	}
	return err
}

// resolve gives the URL or the real path that an address stands for, if that is allowed.
func (f *finder) resolve(address string) (string, error) {
	switch relative := isRelative(address); {
	case strings.HasPrefix(address, "data:"):
		return "", importer.Unsupported("data: URLs are not read")
	case relative && f.root == "":
		return "", importer.Usage("the path is relative, and the table lies in no one folder; say where paths start with --image-root")
	case relative && objstore.IsRemote(f.root):
		address = strings.TrimSuffix(f.root, "/") + "/" + path.Clean(withSlashes(address))
	case relative:
		address = filepath.Join(f.root, withSlashes(address))
	case hasScheme(address, "file") && tensorstore.CheckLink(address) == nil:
		u, _ := url.Parse(address)
		address = filepath.FromSlash(u.Path)
	case !objstore.IsRemote(address):
		address = filepath.Clean(address)
	}
	if err := tensorstore.CheckLink(address); err != nil {
		return "", fmt.Errorf("it cannot be followed: %w", err)
	}
	// The file system is not asked about a path before it is allowed, nor about its target before that is.
	if f.links.Allows(address) && !objstore.IsRemote(address) {
		var err error
		if address, err = filepath.EvalSymlinks(address); err != nil {
			return "", err
		}
	}
	if !f.links.Allows(address) {
		return "", fault.New(fs.ErrPermission, "it leads to %.500q, outside the table's folder; if you trust the table, give a prefix of that to --allow-links",
			objstore.Redact(address))
	}
	return address, nil
}

// readWhole asks for more memory only as a file proves to need it.
func (f *finder) readWhole(ctx context.Context, address string, use func([]byte, string) error) error {
	most := int64(column.MaxTargetBytes)
	if objstore.IsRemote(address) {
		most = f.maxBytes
	}
	for limit := min(2<<20, most); ; limit = min(8*limit, most) {
		err := f.files.with(ctx, limit, func() error {
			file, err := f.links.Read(ctx, address, int(limit))
			if err != nil {
				return err
			}
			return use(file, address)
		})
		switch {
		case !errors.Is(err, objstore.ErrTooLarge):
			return err
		case limit == column.MaxTargetBytes:
			return fault.New(fault.ErrLimit, "the file is over the limit of 1 GiB")
		case limit == most:
			return download.TooLarge(most)
		}
	}
}

func (f *finder) readMember(ctx context.Context, relative string, use func([]byte, string) error) error {
	member, err := f.member.Sibling(ctx, path.Clean(relative))
	if err != nil {
		return err
	}
	return f.files.with(ctx, member.Size, func() error {
		file, err := media.ReadFile(ctx, new(bytes.Buffer), member)
		if err != nil {
			return err
		}
		return use(file, "")
	})
}
