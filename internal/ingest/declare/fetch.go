package declare

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/ingest/download"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

const (
	maxConnections = 4096
	spoolMemory    = 48 << 20
	spoolDisk      = 2 << 30
	// untrustedPixels is the default limit for a download, and for an image that is to be decoded now.
	untrustedPixels = 64_000_000
)

// fetcher gets the images of one pass over the table ready, many at once.
type fetcher struct {
	*pictured
	client  *download.Client
	queue   *download.Queue
	spool   *download.Spool
	resizer *resizer
}

// sample is an image on its way. Once done is closed it has a body or an error.
type sample struct {
	name string // its address, or its column's name
	web  bool
	done chan struct{}

	body *download.Body // the file or the link to store
	info imagecodec.Info
	err  error
}

// origin names the sample in messages.
func (s *sample) origin() string {
	name := objstore.Redact(s.name)
	if len(name) > 500 {
		return strings.ToValidUTF8(name[:500], "") + "…"
	}
	return name
}

func (s *sample) free() {
	if s.body != nil {
		s.body.Free()
		s.body = nil
	}
}

func newFetcher(t *pictured) *fetcher {
	o := t.options
	f := &fetcher{pictured: t, spool: &download.Spool{Memory: spoolMemory}, resizer: newResizer(o)}
	f.client = download.NewClient(download.Options{
		Timeout: o.Timeout, MaxBytes: o.MaxBytes, Retries: o.Attempts - 1, PerHost: o.PerHost, AllowPrivate: o.AllowPrivate, IgnoreRobots: o.IgnoreRobots,
	})
	room := int64(spoolMemory / 2)
	if t.web { // only a slow host is worth a detour to disk
		room = spoolDisk
	}
	f.queue = download.NewQueue(o.Connections, o.PerHost, func() bool { return f.spool.Held() >= room })
	return f
}

// close must follow the end of the samples' context.
func (f *fetcher) close() {
	f.queue.Close()
	f.client.Close()
	f.finder.links.Close()
	f.spool.Close()
}

func (f *fetcher) start(ctx context.Context, order int64, c *imageColumn, value string) *sample {
	s := &sample{name: value, web: c.addresses && f.finder.isWeb(value), done: make(chan struct{})}
	task, attempt := &download.Task{Row: order}, func() error {
		return f.finder.read(ctx, value, func(file []byte, address string) error { return f.prepare(ctx, s, c, file, address) })
	}
	switch {
	case !c.addresses:
		s.name, attempt = c.source, func() error { return f.prepare(ctx, s, c, column.StringBytes(value), "") }
	case s.web:
		u, err := f.finder.url(value)
		if s.err = err; err != nil {
			close(s.done)
			return s
		}
		task.Host, attempt = download.HostOf(u), func() error { return f.download(ctx, s, c, value) }
	}
	attempts := 0
	task.Run = func() time.Duration {
		s.err, attempts = guarded(attempt), attempts+1
		wait := f.client.Again(s.err, attempts)
		if s.err != nil {
			s.free()
		}
		if wait == 0 {
			close(s.done)
		}
		return wait
	}
	f.queue.Add(task)
	return s
}

func guarded(f func() error) (err error) {
	defer fault.Catch(&err)
	return f()
}

func (f *fetcher) download(ctx context.Context, s *sample, c *imageColumn, value string) error {
	u, _ := f.finder.url(value) // parsed again, so that the rows in waiting take less memory
	if c.Linked {
		if err := tensorstore.CheckLink(linkTo(u, value)); err != nil {
			return fmt.Errorf("a link to it could never be followed: %w", err)
		}
	}
	body, err := f.spool.Fill(func(b *download.Body) error { return f.client.Get(ctx, u, b) })
	if err != nil {
		return err
	}
	s.body = body
	return f.finder.files.with(ctx, body.Size(), func() error {
		file, err := body.Bytes()
		if err != nil {
			return err
		}
		return f.prepare(ctx, s, c, file, linkTo(u, value))
	})
}

// linkTo keeps the table's own spelling of a URL where that can be followed.
func linkTo(u *url.URL, value string) string {
	if objstore.IsRemote(value) && !strings.Contains(value, " ") {
		return value
	}
	return u.String()
}

// prepare checks a file, and puts what is to be stored of it in the sample.
func (f *fetcher) prepare(ctx context.Context, s *sample, c *imageColumn, file []byte, address string) error {
	if imagecodec.Sniff(file) == "" && strings.HasPrefix(http.DetectContentType(file), "text/html") {
		return fault.New(fault.ErrCorrupt, "it is an HTML page, and not an image")
	}
	limit := f.options.MaxPixels
	if limit == 0 && (s.web || f.options.Resize > 0) {
		limit = untrustedPixels
	}
	if info, err := imagecodec.Probe(file); err == nil && limit > 0 && int64(info.Height)*int64(info.Width) > limit {
		return fault.New(fault.ErrLimit, "it is %dx%d, which is over the limit of %d pixels (--max-pixels)", info.Width, info.Height, limit)
	}
	im, err := media.CheckImage(file)
	switch {
	case err != nil:
	case c.Linked && address == "":
		err = importer.Usage("it lies in an archive, where no link can reach; unpack that, or leave out --link")
	case c.Linked:
		im, err = im.LinkTo(address)
	case f.options.Resize > 0:
		im, err = f.resizer.resize(ctx, im, c.Upright)
	}
	if err != nil {
		return err
	}
	if s.info = im.Info; s.body != nil && &im.Data[0] == &file[0] {
		return nil // the download is stored as it came
	}
	s.free()
	s.body, err = f.spool.Fill(func(b *download.Body) error {
		_, err := b.Write(im.Data)
		return err
	})
	return err
}
