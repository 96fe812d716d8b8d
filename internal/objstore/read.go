package objstore

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
)

// Get implements [Store]. It asks caches on the way for a fresh answer, since an object that was missing may be there now.
func (c *client) Get(ctx context.Context, key string) ([]byte, error) {
	return c.whole(ctx, &call{method: http.MethodGet, key: key, header: http.Header{"Cache-Control": {"no-cache"}}}, MaxGet)
}

func (c *client) whole(ctx context.Context, call *call, limit int64) (data []byte, err error) {
	call.receive = func(r *http.Response, body io.Reader) (err error) {
		if r.StatusCode != http.StatusOK {
			return statusError(r.StatusCode)
		}
		if body, err = plainBody(r, body); err == nil {
			data, err = readAll(r, body, limit)
		}
		return err
	}
	err = c.do(ctx, call)
	return data, err
}

func readAll(r *http.Response, body io.Reader, limit int64) ([]byte, error) {
	var all bytes.Buffer
	if r.ContentLength <= limit {
		all.Grow(int(min(max(0, r.ContentLength), MaxGet)) + bytes.MinRead)
		if _, err := all.ReadFrom(io.LimitReader(body, limit+1)); err != nil {
			return nil, cutShort(err)
		}
	}
	if max(r.ContentLength, int64(all.Len())) > limit {
		return nil, fmt.Errorf("%w: it has more than the %d bytes that it may", ErrTooLarge, limit)
	}
	return all.Bytes(), nil
}

func cutShort(err error) error { return transient{fmt.Errorf("the answer broke off: %w", err)} }

// plainBody refuses what is not an object's own bytes.
func plainBody(r *http.Response, body io.Reader) (io.Reader, error) {
	if coding := r.Header.Get("Content-Encoding"); coding != "" && coding != "identity" && coding != "aws-chunked" {
		return nil, fmt.Errorf("the server sent it in the encoding %q; it must send files as they are", coding)
	}
	if r.StatusCode != http.StatusOK || !strings.HasPrefix(r.Header.Get("Content-Type"), "text/html") {
		return body, nil
	}
	// Some hosts call every file without an extension HTML.
	buffered := bufio.NewReader(body)
	start, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, cutShort(err)
	}
	if bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("<")) {
		return nil, errors.New("the server answered with a web page, such as a login or error page, instead of the file or a 404")
	}
	return buffered, nil
}

// ReadAt implements [Store].
func (c *client) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	return c.Scatter(ctx, key, [][]byte{p}, offset)
}

// Scatter implements [scatterer]. After a body is cut short it asks only for the rest.
func (c *client) Scatter(ctx context.Context, key string, parts [][]byte, offset int64) error {
	r := &rangeRead{call: call{method: http.MethodGet, key: key, header: http.Header{}}, parts: parts, at: offset, end: offset}
	for _, p := range parts {
		r.end += int64(len(p))
	}
	if r.end == offset {
		return ctx.Err()
	}
	r.ask()
	r.call.receive = r.receive
	return c.do(ctx, &r.call)
}

// rangeRead is a read of the bytes from at to end, into parts but for the filled start of the first.
type rangeRead struct {
	call    call
	parts   [][]byte
	filled  int
	at, end int64
	etag    string // of the object that the bytes so far came from
}

func (r *rangeRead) ask() {
	r.call.header["Range"] = []string{"bytes=" + strconv.FormatInt(r.at, 10) + "-" + strconv.FormatInt(r.end-1, 10)}
}

func (r *rangeRead) receive(response *http.Response, body io.Reader) error {
	body, err := plainBody(response, body)
	if err != nil {
		return err
	}
	from, to, size, err := r.extent(response)
	etag := response.Header.Get("Etag")
	switch {
	case err != nil:
		return err
	case r.etag != "" && etag != "" && etag != r.etag:
		return errors.New("it was replaced while it was being read")
	case size >= 0 && size < r.end:
		return io.ErrUnexpectedEOF
	}
	before := r.at
	if _, err = io.CopyN(io.Discard, body, r.at-from); err == nil {
		err = r.fill(body, min(to, r.end))
	}
	switch {
	case r.at == r.end:
		return nil
	case size < 0 && response.StatusCode == http.StatusOK && len(response.TransferEncoding) > 0 && errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF // only a chunked body marks its true end
	case r.at == before:
		return cutShort(err)
	}
	r.etag = etag
	r.ask()
	return errAgain
}

// extent returns the bytes of the object that a response holds, and the object's size or -1.
func (r *rangeRead) extent(response *http.Response) (from, to, size int64, err error) {
	if response.StatusCode == http.StatusOK { // the server ignores ranges
		return 0, r.end, response.ContentLength, nil
	}
	header := response.Header.Get("Content-Range")
	span, total, _ := strings.Cut(strings.TrimPrefix(header, "bytes "), "/")
	first, last, _ := strings.Cut(span, "-")
	from, fromErr := strconv.ParseInt(first, 10, 64)
	to, toErr := strconv.ParseInt(last, 10, 64)
	if size, err = strconv.ParseInt(total, 10, 64); total == "*" {
		size, err = -1, nil
	}
	to++
	if errors.Join(fromErr, toErr, err) != nil || from > r.at || to <= r.at || size >= 0 && to > size ||
		response.ContentLength >= 0 && response.ContentLength != to-from {
		return 0, 0, 0, fmt.Errorf("asked for bytes %d-%d, the server answered %d with the range %q and the length %d",
			r.at, r.end-1, response.StatusCode, header, response.ContentLength)
	}
	return from, to, size, nil
}

func (r *rangeRead) fill(body io.Reader, end int64) error {
	for r.at < end {
		p := r.parts[0][r.filled:]
		if len(p) == 0 {
			r.parts, r.filled = r.parts[1:], 0
			continue
		}
		n, err := body.Read(p[:min(int64(len(p)), end-r.at)])
		r.filled, r.at = r.filled+n, r.at+int64(n)
		if err != nil {
			return err
		}
	}
	return nil
}
