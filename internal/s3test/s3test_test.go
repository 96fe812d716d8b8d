package s3test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// call makes a request on a connection of its own, so that net/http does not retry it. Headers are names and values in turn.
func call(ctx context.Context, method, url, body string, headers ...string) (int, string, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Close = true
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	data, err := io.ReadAll(reply.Body)
	return reply.StatusCode, string(data), errors.Join(err, reply.Body.Close())
}

func TestFakeHonoursRanges(t *testing.T) {
	s := Fake(t)
	s.Put("k", []byte("0123456789"))
	for ask, want := range map[string]string{"2-4": "234", "8-20": "89", "-3": "789"} {
		if status, got, err := call(t.Context(), "GET", s.HTTPURL("k"), "", "Range", "bytes="+ask); status != 206 || got != want {
			t.Errorf("%s gave %d %q, %v", ask, status, got, err)
		}
	}
	if status, _, err := call(t.Context(), "GET", s.HTTPURL("k"), "", "Range", "bytes=10-12"); status != 416 {
		t.Errorf("a range past the end gave %d, %v", status, err)
	}
}

func TestFakeLetsOneConditionalWriteWin(t *testing.T) {
	s := Fake(t)
	for round := range 20 {
		key := fmt.Sprint(round)
		var wins atomic.Int32
		var racers sync.WaitGroup
		for racer := range 8 {
			racers.Go(func() {
				status, _, err := call(t.Context(), "PUT", s.HTTPURL(key), fmt.Sprint(racer), "If-None-Match", "*")
				if status == 200 && string(s.Get(key)) == fmt.Sprint(racer) {
					wins.Add(1)
				} else if status != 412 {
					t.Errorf("a loser got %d, %v", status, err)
				}
			})
		}
		racers.Wait()
		if wins.Load() != 1 {
			t.Fatalf("%d writes won", wins.Load())
		}
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		fault   Fault
		status  int
		written bool
	}{{Unavailable, 503, false}, {Conflict, 409, false}, {Reset, 0, false}, {LostReply, 0, true}, {Cut, 0, true}} {
		s := Fake(t)
		s.Set(Settings{Rates: map[Fault]float64{c.fault: 1}, Match: "/k ", Limit: 1})
		put := func(key string) int {
			status, _, _ := call(t.Context(), "PUT", s.HTTPURL(key), "x", "If-None-Match", "*")
			return status
		}
		if other, first := put("other"), put("k"); other != 200 || first != c.status || (len(s.Sizes("k")) == 1) != c.written {
			t.Errorf("%s gave %d and %d, and left %v", c.fault, other, first, s.Sizes(""))
		}
		if again := put("k"); again != map[bool]int{true: 412, false: 200}[c.written] {
			t.Errorf("after %s came %d", c.fault, again)
		}
		if got := s.Counts().Faults; !maps.Equal(got, map[Fault]int64{c.fault: 1}) {
			t.Errorf("%s was counted as %v", c.fault, got)
		}
	}
}

func TestBrokenBodiesAndOutages(t *testing.T) {
	s := Fake(t)
	s.Put("k", []byte("0123456789"))
	for fault, want := range map[Fault]error{Cut: io.ErrUnexpectedEOF, Stall: context.DeadlineExceeded, LostReply: nil} {
		s.Set(Settings{Rates: map[Fault]float64{fault: 1}})
		ctx, cancel := context.WithTimeout(t.Context(), map[bool]time.Duration{true: time.Second / 2, false: time.Minute}[fault == Stall])
		_, got, err := call(ctx, "GET", s.HTTPURL("k"), "")
		cancel()
		if !errors.Is(err, want) || fault == Cut && got != "01234" {
			t.Errorf("%s gave %q, %v", fault, got, err)
		}
	}
	s.Set(Settings{})
	for _, d := range []time.Duration{time.Hour, 0} {
		s.Outage(d)
		if _, _, err := call(t.Context(), "GET", s.HTTPURL("k"), ""); (err != nil) != (d > 0) {
			t.Errorf("an outage of %v gave %v", d, err)
		}
	}
}

func TestMessagesPassUnchangedOnOneConnection(t *testing.T) {
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		w.Header().Set("Seen", r.Host+r.RequestURI)
		if r.ContentLength >= 0 {
			w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		}
		_, _ = w.Write(data)
	}))
	defer origin.Close()
	p := front(t, origin.URL)
	var total int64
	for i, size := range []int{0, 1, 5000, 1 << 20, 3 << 20, 7} {
		data := bytes.Repeat([]byte("a\r\n0\r\n\r\n"), size)[:size]
		for _, body := range []io.Reader{bytes.NewReader(data), io.MultiReader(bytes.NewReader(data))} { // the second goes in chunks
			request, _ := http.NewRequestWithContext(t.Context(), "PUT", p.Endpoint()+"/a%2Fb//c?x=+", body)
			if i%2 == 0 {
				request.Header.Set("Expect", "100-continue")
			}
			reply, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			got, err := io.ReadAll(reply.Body)
			if err = errors.Join(err, reply.Body.Close()); err != nil || !bytes.Equal(got, data) || "http://"+reply.Header.Get("Seen") != request.URL.String() {
				t.Fatalf("%d bytes came back as %d from %s: %v", size, len(got), reply.Header.Get("Seen"), err)
			}
			total += int64(size)
		}
	}
	if c := p.Counts(); c.Connections != 1 || c.Requests["PUT"] != 12 || c.BytesUp["PUT"] != total || c.BytesDown["PUT"] != total {
		t.Errorf("%d bytes each way were counted as %+v", total, c)
	}
}

func TestOnlyLoopbackAddressesParse(t *testing.T) {
	for address, good := range map[string]bool{"127.0.0.1:1": true, "http://[::1]:1/": true, ":1": false, "0.0.0.0:1": false, "name:1": false} {
		if _, err := Loopback(address); (err == nil) != good {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func BenchmarkProxy(b *testing.B) {
	for _, size := range []int{1 << 10, 1 << 20} {
		data := make([]byte, size)
		origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", fmt.Sprint(size))
			_, _ = w.Write(data)
		}))
		for _, way := range [][2]string{{"direct", origin.URL}, {"proxied", front(b, origin.URL).Endpoint()}} {
			b.Run(fmt.Sprint(way[0], "/", size), func(b *testing.B) {
				b.SetBytes(int64(size))
				into := make([]byte, size)
				for b.Loop() {
					reply, err := http.Get(way[1])
					if err == nil {
						_, err = io.ReadFull(reply.Body, into)
						err = errors.Join(err, reply.Body.Close())
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		origin.Close()
	}
}
