package objstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/smithy-go/encoding/httpbinding"
)

const maxRedirects = 10

// web reads the files under a URL.
type web struct {
	*client
	base *url.URL // with the user and query, which go with each request and nowhere else
	name string

	allowRedirect func(*url.URL) error
}

func newWeb(location string, options Options) (*web, error) {
	base, err := url.Parse(location)
	if err != nil || base.Hostname() == "" {
		return nil, fmt.Errorf("cannot open %q: it is not a valid URL", Redact(location))
	}
	w := &web{base: base, name: strings.TrimRight(base.Scheme+"://"+base.Host+base.EscapedPath(), "/")}
	w.client = newClient(w, options)
	w.http.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		next.Header.Del("Referer") // it would carry the query to another host
		switch {
		case len(via) > maxRedirects:
			return redirectError{errors.New("the server redirects without end")}
		case next.URL.Scheme != "https" && (next.URL.Scheme != "http" || via[len(via)-1].URL.Scheme == "https"):
			return redirectError{fmt.Errorf("the server redirects to %q, which is not secure", Redact(next.URL.String()))}
		case w.allowRedirect != nil:
			if err := w.allowRedirect(next.URL); err != nil {
				return redirectError{err}
			}
		}
		trafficOf(next.Context()).Requests.Add(1)
		return nil
	}
	return w, nil
}

// redirectError is a redirect that is not followed.
type redirectError struct{ error }

func (e redirectError) Unwrap() error { return e.error }

func (w *web) String() string { return w.name }

func (w *web) request(ctx context.Context, c *call) (*http.Request, error) {
	if c.url != nil {
		return newRequest(ctx, c, c.url), nil
	}
	u := below(w.base, c.key)
	if c.query != nil {
		u.RawQuery = c.query.Encode()
	}
	return newRequest(ctx, c, u), nil
}

// below returns the URL of a key under a base, with nothing in it cleaned away.
func below(base *url.URL, key string) *url.URL {
	u := *base
	u.Path = strings.TrimRight(base.Path, "/") + "/" + key
	u.RawPath = strings.TrimRight(base.EscapedPath(), "/") + "/" + httpbinding.EscapePath(key, false)
	return &u
}

func newRequest(ctx context.Context, c *call, u *url.URL) *http.Request {
	r := &http.Request{Method: c.method, URL: u, Header: make(http.Header, 8)}
	for name, values := range c.header {
		r.Header[name] = values
	}
	r.Header["User-Agent"], r.Header["Accept-Encoding"] = []string{"tensorql"}, []string{"identity"}
	return r.WithContext(ctx)
}

func (w *web) refusal(c *call, r *http.Response, _ io.Reader) error {
	switch r.StatusCode {
	case http.StatusNotFound, http.StatusGone, http.StatusForbidden:
		// Many CDNs answer from their cache whatever they are asked, but not for a URL that is new to them. A signed one cannot be changed.
		if fromCache(r) && c.query == nil && c.url == nil && w.base.RawQuery == "" {
			c.query = url.Values{"fresh": {rand.Text()}}
			return errAgain
		}
		if r.StatusCode == http.StatusForbidden {
			return fmt.Errorf("%w (403 Forbidden)", ErrDeniedOrMissing)
		}
		return fmt.Errorf("%w (%d %s)", fs.ErrNotExist, r.StatusCode, http.StatusText(r.StatusCode))
	case http.StatusUnauthorized:
		return errors.New("access is denied: the server wants a valid user and password (401 Unauthorized)")
	case http.StatusRequestedRangeNotSatisfiable:
		return io.ErrUnexpectedEOF
	}
	return statusError(r.StatusCode)
}

func fromCache(r *http.Response) bool {
	return r.Header.Get("Age") != "" || strings.Contains(strings.ToLower(r.Header.Get("X-Cache")+r.Header.Get("Cf-Cache-Status")), "hit")
}

func (w *web) readOnly() error {
	return marked{fmt.Errorf("cannot write to %q: a dataset on a web server is read-only; use s3:// or a path", w), errors.ErrUnsupported}
}

// Create implements [Store].
func (w *web) Create(context.Context, string) (Upload, error) { return nil, w.readOnly() }

// Put implements [Store].
func (w *web) Put(context.Context, string, []byte) error { return w.readOnly() }

// PutIfAbsent implements [Store].
func (w *web) PutIfAbsent(context.Context, string, []byte) error {
	return marked{w.readOnly(), ErrNotWritten}
}

// Delete implements [Store].
func (w *web) Delete(context.Context, string) error { return w.readOnly() }

// List implements [Store].
func (w *web) List(context.Context, string) ([]Object, error) {
	return nil, marked{fmt.Errorf("this needs a listing of %q, and a web server is read-only and gives none; use s3:// or a path", w), errors.ErrUnsupported}
}
