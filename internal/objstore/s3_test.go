package objstore

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/s3test"
)

// script stands in for the network.
type script func(*http.Request) *http.Response

func (s script) RoundTrip(r *http.Request) (*http.Response, error) { return s(r), nil }

func answer(status int, body string, header ...string) *http.Response {
	r := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body)), ContentLength: int64(len(body))}
	for ; len(header) > 0; header = header[2:] {
		r.Header.Set(header[0], header[1])
	}
	return r
}

func refuse(status int, code string) *http.Response {
	return answer(status, "<Error><Code>"+code+"</Code></Error>")
}

func scripted(t *testing.T, options Options, s script) Store {
	s3test.Fake(t) // for its environment
	options.transport = s
	return open(t, "s3://bucket/d", options)
}

func TestOddKeysAndLongListings(t *testing.T) {
	server := s3test.Fake(t)
	const prefix = "a b/ü+%41&=?#"
	s := open(t, server.URL(prefix)+"/", brief)
	expect(t, s.Put(t.Context(), "f/+ %", []byte("odd")), nil)
	if got := server.Get(prefix + "/f/+ %"); string(got) != "odd" {
		t.Fatalf("the server has %q", got)
	}
	want := []string{"f/+ %"}
	for i := range 2100 {
		want = append(want, fmt.Sprintf("f/%04d", i))
		server.Put(prefix+"/"+want[i+1], nil)
	}
	server.Put(prefix+"b/f/other", nil)
	expectNames(t, s, "f", want...)
	expectNames(t, s, "", "f")
}

func TestRegionIsFollowed(t *testing.T) {
	var hosts []string
	s := scripted(t, Options{}, func(r *http.Request) *http.Response {
		hosts = append(hosts, r.URL.Scheme+"://"+r.URL.Host+r.URL.Path)
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-west-3/s3/") {
			return answer(301, "", "X-Amz-Bucket-Region", "eu-west-3", "Location", "https://elsewhere.invalid")
		}
		return answer(200, "found")
	})
	for _, name := range []string{"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION"} {
		t.Setenv(name, "")
	}
	expectObject(t, s, "x", "found")
	if got := strings.Join(hosts[:2], " "); got != "https://bucket.s3.us-east-1.amazonaws.com/d/x https://bucket.s3.eu-west-3.amazonaws.com/d/x" {
		t.Errorf("asked %s", got)
	}
}

func TestRefusalsAreNamed(t *testing.T) {
	for _, c := range []struct {
		status     int
		code, want string
	}{
		{403, "AccessDenied", "access is denied"}, {301, "PermanentRedirect", "wrong region"},
		{404, "NoSuchBucket", `cannot reach "s3://bucket/d": the bucket "bucket" does not exist`},
		{400, "ExpiredToken", "expired"}, {403, "SignatureDoesNotMatch", "credentials are wrong"}, {403, "RequestTimeTooSkewed", "clock skew"},
		{404, "", "does not answer as S3"},
	} {
		s := scripted(t, brief, func(*http.Request) *http.Response { return refuse(c.status, c.code) })
		_, getErr := s.Get(t.Context(), "x")
		_, listErr := s.List(t.Context(), "")
		putErr := s.PutIfAbsent(t.Context(), "x", nil)
		for _, err := range []error{getErr, listErr, putErr} {
			expectNamed(t, err, c.want)
		}
		expect(t, putErr, ErrNotWritten)
	}
}

func TestListingTellsDeniedFromMissing(t *testing.T) {
	s := scripted(t, brief, func(r *http.Request) *http.Response {
		if r.URL.Query().Has("list-type") {
			return answer(200, "<ListBucketResult><Contents><Key>d/private</Key></Contents></ListBucketResult>",
				"Date", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat))
		}
		return refuse(403, "AccessDenied")
	})
	_, err := s.Get(t.Context(), "priv")
	expect(t, err, fs.ErrNotExist)
	_, err = s.Get(t.Context(), "private")
	expect(t, err, ErrDenied)
	if lead := ClockLead(s); lead.Round(time.Minute) != time.Hour {
		t.Errorf("the clock leads by %s", lead)
	}
}

func TestNoCredentials(t *testing.T) {
	server := s3test.Fake(t)
	server.Put("d/x", []byte("public"))
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "")
	_, err := open(t, server.URL("d"), Options{}).Get(t.Context(), "x")
	expectNamed(t, err, "--anonymous")
	_, err = open(t, server.URL("d"), Options{Profile: "nobody"}).Get(t.Context(), "x")
	expectNamed(t, err, "nobody")
	profiles := filepath.Join(t.TempDir(), "config")
	expect(t, os.WriteFile(profiles, []byte("[profile broken]\ncredential_process = echo hunter2\n"), 0o600), nil)
	t.Setenv("AWS_CONFIG_FILE", profiles)
	_, err = open(t, server.URL("d"), Options{Profile: "broken"}).Get(t.Context(), "x")
	if expectNamed(t, err, "credential_process"); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error gives away a secret: %v", err)
	}
	expectObject(t, open(t, server.URL("d"), Options{Anonymous: true}), "x", "public")
}

func TestServerThatIgnoresConditionsIsRefused(t *testing.T) {
	objects := map[string]bool{}
	s := scripted(t, brief, func(r *http.Request) *http.Response {
		if objects[r.URL.Path] = true; r.Method == http.MethodDelete {
			delete(objects, r.URL.Path)
		}
		return answer(200, "")
	})
	_, err := s.Create(t.Context(), "chunks/1")
	expectNamed(t, err, "If-None-Match")
	if expectNamed(t, s.PutIfAbsent(t.Context(), "log/1", nil), "If-None-Match"); len(objects) > 0 {
		t.Errorf("left %v", objects)
	}
}

func TestLostRepliesToConditionalWrites(t *testing.T) {
	server := s3test.Fake(t)
	s := open(t, server.URL("d"), brief)
	server.Set(s3test.Settings{Rates: map[s3test.Fault]float64{s3test.LostReply: .4, s3test.Conflict: .2}})
	for i := range 10 {
		expect(t, s.PutIfAbsent(t.Context(), fmt.Sprint(i), []byte("won")), nil)
		expect(t, s.PutIfAbsent(t.Context(), fmt.Sprint(i), []byte("lost")), fs.ErrExist)
	}
	if left, lost := server.Sizes("d/"), server.Counts().Faults[s3test.LostReply]; len(left) != 10 || lost == 0 {
		t.Errorf("%d lost replies left %v", lost, left)
	}
}

func TestUploadInParts(t *testing.T) {
	server, data := s3test.Fake(t), noise(10_500)
	s := open(t, server.URL("d"), Options{Patience: brief.Patience, partBytes: 1000}).(*bucket)
	s.spooled.Store(maxSpooled - 700) // so that most goes through files
	server.Set(s3test.Settings{Rates: map[s3test.Fault]float64{s3test.Unavailable: .2, s3test.Reset: .1}})
	expect(t, upload(t, s, "x", string(data[:500]), string(data[500:])).Commit(), nil)
	if !bytes.Equal(server.Get("d/x"), data) {
		t.Error("the object differs")
	}

	ctx, cancel := context.WithCancel(t.Context())
	u, err := s.Create(ctx, "y")
	expect(t, err, nil)
	expect(t, u.Write(data), nil)
	id := u.(*s3Upload).id
	cancel()
	expect(t, u.Commit(), context.Canceled)
	expect(t, s.do(t.Context(), &call{method: http.MethodGet, key: "y", query: map[string][]string{"uploadId": {id}}}), errNoUpload)
	if expectNames(t, s, "", "x"); s.spooled.Load() != maxSpooled-700 {
		t.Error("memory is still counted as in use")
	}
}

func TestUploadOutlivesAStallAndALostCompletion(t *testing.T) {
	server, data := s3test.Fake(t), noise(2500)
	s := open(t, server.URL("d"), Options{Patience: 3 * time.Second, partBytes: 1000})
	for key, match := range map[string]string{"part": "partNumber=2", "completion": "POST /bucket/d/completion?uploadId"} {
		server.ResetCounts()
		server.Set(s3test.Settings{Rates: map[s3test.Fault]float64{s3test.Stall: 1}, Match: match, Limit: 1})
		expect(t, upload(t, s, key, string(data)).Commit(), nil)
		if !bytes.Equal(server.Get("d/"+key), data) || server.Counts().Faults[s3test.Stall] != 1 {
			t.Errorf("%s: the object differs, or nothing stalled", key)
		}
	}
}

// BenchmarkRange gives the cost of a read to the client and a bare server together, with and without a signature.
func BenchmarkRange(b *testing.B) {
	s3test.Fake(b)
	for _, size := range []int{40 << 10, 2 << 20} {
		data := noise(size)
		endpoint := serve(b, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Range", fmt.Sprintf("bytes 0-%d/%d", size-1, size))
			w.Header().Set("Content-Length", fmt.Sprint(size))
			w.WriteHeader(http.StatusPartialContent)
			_, _ = w.Write(data)
		})
		for name, location := range map[string]string{"s3": "s3://bucket/d", "http": endpoint} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				s, p := open(b, location, Options{Endpoint: endpoint}), make([]byte, size)
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					if err := s.ReadAt(b.Context(), "x", p, 0); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
