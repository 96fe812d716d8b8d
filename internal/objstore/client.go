package objstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// The shares of a client's patience that its waits take. The comments are for the default of a minute.
const (
	firstPauseShare = 2400 // 25 ms before the first retry, doubling
	maxPauseShare   = 40   // to 1.5 s
	readStallShare  = 30   // 2 s of silence ends a read, doubling
	minStallShare   = 120  // or as little as 0.5 s, once the link is known to be fast
	writeStallShare = 6    // 10 s ends a write, which the server has to make durable
	strangerShare   = 20   // 3 s for a host that has never answered
	muteShare       = 6    // 10 s if it at least takes connections
	tidyShare       = 12   // 5 s to remove a leftover
)

const maxIdleConnections = 1024

// answered holds the hosts that have answered this process. Their silence is an outage, and another's more likely a typo.
var answered sync.Map

// dialect is what S3 and web servers do differently.
type dialect interface {
	// request addresses and signs one attempt at a call.
	request(ctx context.Context, c *call) (*http.Request, error)
	// refusal explains a response that is no success.
	refusal(c *call, r *http.Response, body io.Reader) error
	String() string
}

// call is one operation, over all its attempts.
type call struct {
	method, key string
	url         *url.URL // if set, where a web server has the key
	query       url.Values
	header      http.Header
	body        *spool
	// receive, if set, reads a successful response. It may change the call for the next attempt.
	receive func(r *http.Response, body io.Reader) error

	route           *route // of the latest attempt on S3
	stalls, detours int
	unsure          bool // a failed attempt may have taken effect, or may yet
}

// transient is a failure that another attempt may not meet. It hides its cause from errors.Is,
// since a connection's unexpected end must not pass for an object's.
type transient struct{ error }

// errAgain asks for another attempt at once: the last one got somewhere.
var errAgain = errors.New("try again")

// client sends the calls of a remote store, and is the one place where they are retried.
type client struct {
	dialect
	http      http.Client
	transport *http.Transport
	patience  time.Duration
	latency   latency
	clockLead atomic.Int64
}

func newClient(d dialect, options Options) *client {
	c := &client{dialect: d, patience: cmp.Or(options.Patience, time.Minute)}
	// With a dialer of its own the transport keeps to HTTP/1.1, whose many connections outrun HTTP/2's one.
	c.transport = &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: c.patience / 2}).DialContext,
		TLSClientConfig:     &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		TLSHandshakeTimeout: c.patience / 2,
		DisableCompression:  true,
		MaxIdleConnsPerHost: maxIdleConnections,
		IdleConnTimeout:     time.Minute,
		ReadBufferSize:      16 << 10,
	}
	c.http.Transport = cmp.Or[http.RoundTripper](options.transport, c.transport)
	return c
}

// Close implements [Store].
func (c *client) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}

// do makes attempts at a call until one settles it, or patience runs out.
func (c *client) do(ctx context.Context, call *call) error {
	var began time.Time // of the failures, as an attempt may well have spent minutes on a transfer
	pause := c.patience / firstPauseShare
	for attempts := 1; ctx.Err() == nil; attempts++ {
		if attempts > 1 {
			trafficOf(ctx).Retries.Add(1)
		}
		patience, err := c.attempt(ctx, call)
		if attempts == 1 {
			began = time.Now()
		}
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errAgain):
			began, pause = time.Now(), c.patience/firstPauseShare
			continue
		case !errors.As(err, new(transient)):
			return c.failure(call, err)
		case time.Since(began) >= patience:
			return c.failure(call, fmt.Errorf("%w after %d attempts in %s: %w", ErrUnavailable, attempts, time.Since(began).Round(time.Second/10), err))
		}
		select {
		case <-time.After(pause/2 + rand.N(1+pause)):
		case <-ctx.Done():
		}
		pause = min(2*pause, c.patience/maxPauseShare)
	}
	return ctx.Err()
}

func (c *client) failure(call *call, err error) error {
	verb, place := "write", c.String()
	switch {
	case errors.Is(err, errNoBucket): // the key and the operation are beside the point
		return fmt.Errorf("cannot reach %q: %w", place, err)
	case call.query.Has("list-type"):
		verb = "list"
	case call.method == http.MethodGet:
		verb = "read"
	case call.method == http.MethodDelete:
		verb = "delete"
	}
	if call.key != "" && !IsTemporary(call.key) {
		place += "/" + call.key
	}
	return fmt.Errorf("cannot %s %q: %w", verb, place, err)
}

// attempt also returns how long its failure is worth retrying.
func (c *client) attempt(ctx context.Context, call *call) (time.Duration, error) {
	request, err := c.request(ctx, call)
	if err != nil {
		return c.patience, err
	}
	var connected atomic.Bool
	host := request.URL.Host
	_, known := answered.Load(host)
	if !known {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	}
	ctx, watch := newWatchdog(ctx, c.stallLimit(call))
	defer watch.stop()
	request = request.WithContext(ctx)
	if call.body != nil && call.body.size > 0 {
		request.Body = io.NopCloser(watched{call.body.reader(), watch, nil})
	}
	response, err := c.send(request)
	if err == nil {
		if !known {
			answered.Store(host, true)
		}
		err = c.receive(call, response, watched{response.Body, watch, &trafficOf(ctx).Bytes})
	} else {
		var dial *net.OpError
		call.unsure = call.unsure || !errors.As(err, &dial) || dial.Op != "dial"
		err = sendError(err)
	}
	stalled := errors.Is(context.Cause(ctx), errStalled)
	if stalled {
		call.stalls++
	}
	switch {
	case known || response != nil || !errors.As(err, new(transient)):
		return c.patience, err
	case stalled && connected.Load():
		return c.patience / muteShare, transient{fmt.Errorf("%s takes connections but does not answer", host)}
	}
	return c.patience / strangerShare, transient{fmt.Errorf("%s has never answered; check the address and the network: %w", host, err)}
}

func (c *client) stallLimit(call *call) time.Duration {
	limit := c.patience / writeStallShare
	if call.method == http.MethodGet {
		limit = c.latency.allowance(c.patience/minStallShare, c.patience/readStallShare)
	}
	return min(limit<<min(call.stalls, 8), c.patience/2)
}

func (c *client) receive(call *call, r *http.Response, body io.Reader) (err error) {
	defer r.Body.Close() //nolint:errcheck // it was only read
	switch {
	case r.StatusCode/100 != 2:
		call.unsure = call.unsure || r.StatusCode/100 == 5
		err = c.refusal(call, r, body)
	case call.receive != nil:
		if err = call.receive(r, body); err != nil || r.ContentLength >= 0 {
			return err
		}
	}
	// A connection is used again only after its body has been read to the end.
	_, _ = io.CopyN(io.Discard, body, 4<<10)
	return err
}

// sendError leaves out the URL, which may be signed.
func sendError(err error) error {
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(redirectError)) {
		return err
	}
	return transient{err}
}

// statusError describes a response by its status alone.
func statusError(status int) error {
	err := fmt.Errorf("the server answered %d %s", status, http.StatusText(status))
	if status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status/100 == 5 && status != http.StatusNotImplemented {
		return transient{err}
	}
	return err
}

// Grace returns a context for work that should outlast ctx, such as tidying up, but only by moments.
func Grace(ctx context.Context) (context.Context, context.CancelFunc) {
	const grace = 5 * time.Second
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return later, func() {
		stop()
		cancel()
	}
}
