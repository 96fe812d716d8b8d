// Package download fetches the URLs of an untrusted table: from public addresses only, within limits of time and size,
// and many at once without crowding any host.
//
// A [Client] makes one attempt, a [Queue] decides when, and a [Spool] holds what has arrived until its turn comes.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/tensorql/tensorql/internal/fault"
)

const (
	agent        = "tensorql"
	maxRedirects = 5
)

// Options are a client's limits. None has a default.
type Options struct {
	Timeout      time.Duration // for an attempt, to the body's last byte; connecting may take half of it
	MaxBytes     int64
	Retries      int
	PerHost      int
	AllowPrivate bool
	IgnoreRobots bool
}

// IgnoresProxy reports whether the environment names a proxy that is not to be used.
func (o Options) IgnoresProxy() bool {
	return !o.AllowPrivate && cmp.Or(os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy"), os.Getenv("HTTP_PROXY"), os.Getenv("http_proxy")) != ""
}

// Client fetches http and https URLs. It is safe for concurrent use.
type Client struct {
	Options
	web    http.Client
	admit  func(netip.AddrPort) error
	silent silentHosts
}

// NewClient returns a client, which must be closed.
func NewClient(o Options) *Client {
	c := &Client{Options: o, admit: refusePrivate}
	transport := &http.Transport{
		DialContext:         (&net.Dialer{Timeout: o.Timeout / 2, Control: c.beforeConnecting}).DialContext,
		TLSHandshakeTimeout: o.Timeout / 2,
		DisableCompression:  true,      // so the size cap counts what is stored
		MaxConnsPerHost:     o.PerHost, // also for a host that others redirect to
		MaxIdleConnsPerHost: o.PerHost, MaxIdleConns: 256, IdleConnTimeout: 30 * time.Second,
		MaxResponseHeaderBytes: 256 << 10,
	}
	if o.AllowPrivate { // a proxy does the dialling itself, where nothing here can check it
		transport.Proxy = http.ProxyFromEnvironment
	}
	c.web = http.Client{Transport: transport, CheckRedirect: checkRedirect}
	return c
}

// Close ends the idle connections.
func (c *Client) Close() { c.web.CloseIdleConnections() }

// beforeConnecting sees each address that a name has resolved to, at the last moment.
func (c *Client) beforeConnecting(_, address string, _ syscall.RawConn) error {
	to, err := netip.ParseAddrPort(address)
	if err != nil || c.AllowPrivate {
		return err
	}
	return c.admit(to)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("more than %d redirects", maxRedirects)
	}
	next.Header.Del("Referer") // it would pass a signed URL on
	return nil
}

// Parse reads a web address as tables have them, with spaces left unescaped. Its error does not repeat the address.
func Parse(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return nil, errors.New("it is not a valid URL")
	}
	u.RawQuery = strings.ReplaceAll(u.RawQuery, " ", "%20")
	return u, nil
}

// HostOf is the name under which a URL counts towards a host's limit.
func HostOf(u *url.URL) string { return strings.ToLower(u.Host) }

// Get makes one attempt to copy a URL's body to w. Its errors hold no part of the URL but the host.
func (c *Client) Get(ctx context.Context, u *url.URL, w io.Writer) error {
	if err := c.silent.check(HostOf(u)); err != nil {
		return err
	}
	attempt, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	err := c.get(attempt, u, w)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if e, ok := errors.AsType[*url.Error](err); ok {
		if err = e.Err; strings.Contains(err.Error(), "Location header") {
			err = errors.New("it redirects to something that is not a valid URL")
		}
	}
	failure, _ := errors.AsType[net.Error](err)
	late := err != nil && attempt.Err() != nil
	timedOut := late || failure != nil && failure.Timeout()
	c.silent.record(HostOf(u), timedOut)
	dial, _ := errors.AsType[*net.OpError](err)
	switch {
	case dial != nil && dial.Op == "dial" && !errors.Is(err, ErrPrivate) && c.IgnoresProxy():
		return fmt.Errorf("%w; the environment's proxy is used only with --allow-private", err)
	case late:
		return passing{error: fmt.Errorf("no whole answer within %v (--timeout)", c.Timeout)}
	case timedOut:
		return passing{error: fmt.Errorf("no connection within %v, which is half of --timeout", c.Timeout/2)}
	case isBreak(err):
		return passing{error: fmt.Errorf("the connection broke: %w", err)}
	}
	return err
}

func (c *Client) get(ctx context.Context, u *url.URL, w io.Writer) error {
	header := http.Header{"User-Agent": {"Mozilla/5.0 (compatible; " + agent + ")"}, "Accept": {"image/jpeg, image/png, */*;q=0.5"}}
	reply, err := c.web.Do((&http.Request{Method: http.MethodGet, URL: u, Header: header}).WithContext(ctx))
	if err != nil {
		return err
	}
	defer reply.Body.Close() //nolint:errcheck // it was only read
	if reply.StatusCode != http.StatusOK {
		return statusError(reply)
	}
	if directive := optOut(reply.Header.Values("X-Robots-Tag")); directive != "" && !c.IgnoreRobots {
		return fmt.Errorf("its owner has opted out with X-Robots-Tag: %s", directive)
	}
	size := reply.ContentLength
	if size <= c.MaxBytes {
		size, err = io.Copy(w, io.LimitReader(reply.Body, c.MaxBytes+1))
	}
	if err == nil && size > c.MaxBytes {
		return TooLarge(c.MaxBytes)
	}
	return err
}

// TooLarge is the error for a file over the size cap.
func TooLarge(limit int64) error {
	return fault.New(fault.ErrLimit, "it is over the limit of %d bytes (--max-size)", limit)
}
