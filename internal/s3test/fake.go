// Package s3test has what tests and benchmarks of remote storage need: an S3 server in the process,
// and a proxy that adds latency and faults to any HTTP server. Both keep to loopback.
package s3test

import (
	"bytes"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Bucket is the one bucket of a [Server].
const Bucket = "bucket"

// Server is S3 in memory behind a [Proxy]. It honours ranges and conditional writes, and checks no signature.
type Server struct {
	*Proxy
	t       testing.TB
	backend *s3mem.Backend
}

// Fake starts a server for the length of a test, and points the AWS environment at it and at nothing else.
func Fake(t testing.TB) *Server {
	t.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	origin := httptest.NewServer(gofakes3.New(backend, gofakes3.WithoutVersioning()).Server())
	t.Cleanup(origin.Close)
	s := &Server{Proxy: front(t, origin.URL), t: t, backend: backend}

	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	absent := filepath.Join(t.TempDir(), "absent")
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": s.Endpoint(), "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_CONFIG_FILE": absent, "AWS_SHARED_CREDENTIALS_FILE": absent,
	} {
		t.Setenv(name, value)
	}
	return s
}

// front puts a proxy before an HTTP server for the length of a test.
func front(t testing.TB, url string) *Proxy {
	t.Helper()
	p, err := NewProxy("127.0.0.1:0", url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

// URL is the s3:// location of a key or a prefix.
func (s *Server) URL(name string) string { return "s3://" + Bucket + "/" + name }

// HTTPURL is the same place as an http:// location.
func (s *Server) HTTPURL(name string) string { return s.Endpoint() + "/" + Bucket + "/" + name }

// Put writes an object, unseen by the proxy.
func (s *Server) Put(key string, data []byte) {
	s.t.Helper()
	if _, err := s.backend.PutObject(Bucket, key, map[string]string{}, bytes.NewReader(data), int64(len(data)), nil); err != nil {
		s.t.Fatal(err)
	}
}

// Get reads an object, unseen by the proxy.
func (s *Server) Get(key string) []byte {
	s.t.Helper()
	object, err := s.backend.GetObject(Bucket, key, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	data, err := io.ReadAll(object.Contents)
	if err != nil {
		s.t.Fatal(err)
	}
	return data
}

// Sizes gives the size of each object whose key starts with a prefix.
func (s *Server) Sizes(prefix string) map[string]int64 {
	s.t.Helper()
	list, err := s.backend.ListBucket(Bucket, &gofakes3.Prefix{HasPrefix: prefix != "", Prefix: prefix}, gofakes3.ListBucketPage{})
	if err != nil {
		s.t.Fatal(err)
	}
	sizes := map[string]int64{}
	for _, object := range list.Contents {
		sizes[object.Key] = object.Size
	}
	return sizes
}
