package target

import (
	"errors"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tensorql/tensorql/internal/objstore"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func guardOf(t testing.TB, prefixes ...string) *Guard {
	t.Helper()
	g, err := NewGuard(prefixes, objstore.Options{})
	check(t, err)
	t.Cleanup(g.Close)
	return g
}

func read(t *testing.T, g *Guard, address string) (string, error) {
	at, err := g.Admit(address)
	if err != nil {
		return "", err
	}
	data, err := at.Read(t.Context(), 16)
	return string(data), err
}

// Admitting touches nothing, so these names need not exist.
var (
	prefixes = []string{"https://host.test/a/b", "s3://a/k/", "/srv.test/a"}
	admitted = []string{
		"https://host.test/a/b", "https://host.test/a/b/c?x=/../1", "HTTPS://HOST.test:443/a/b/c", "https://host.test/%61/b/c d", "https://host.test/a/b/..c",
		"s3://a/k/x", "S3://a/k/50% ?#", "/srv.test/a/x", "/srv.test//a/x", "file:///srv.test/%61/x",
	}
	refused = []string{
		"", "a/b", "https://host.test/a/bc", "https://host.test/a", "https://host.test/A/b/c", "http://host.test/a/b/c", "https://host.test:444/a/b/c",
		"https://host.test.other.test/a/b/c", "https://host.test@other.test/a/b/c", "https://u:p@host.test/a/b/c", `https://host.test\@other.test/a/b/c`,
		"https://hoſt.test/a/b/c", "https://other.test/?https://host.test/a/b/", "https://other.test#host.test/a/b/", "https://host.test//a/b/c",
		"https://host.test/a/b/../c", "https://host.test/a/b/%2E%2e/c", "https://host.test/a/b/%252e%252e/c", "https://host.test/a/b/%25%32%65%25%32%65/c",
		"https://host.test/a/b/%252%65%252%65/c", "https://host.test/a/b/%25%2532%2565./c", "https://host.test/a/b/..%2fc", "https://host.test/a%2fb/c",
		`https://host.test/a/b/..\c`, "https://host.test/a/b/..%5cc", "https://host.test/a/b/..;x/c", "https://host.test/a/b/..%00/c", "https://host.test/a/b/\n",
		"ftp://host.test/a/b/c", "s3://ab/k/x", "s3://a/kk", "s3://A/k/x", "s3://a/k/../x", "s3://u@a/k/x", "s3://a:1/k/x",
		"/srv.test/ab", "/srv.test/a/../b", "file:///srv.test/a/%2e%2e/b", "file://host.test/srv.test/a/x", "srv.test/a/x",
	}
)

func TestPrefixesMatchWholeSegments(t *testing.T) {
	g := guardOf(t, prefixes...)
	for _, address := range admitted {
		if _, err := g.Admit(address); err != nil {
			t.Error(err)
		}
		if _, err := new(Guard).Admit(address); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("with no prefix, %q gives %v", address, err)
		}
	}
	for _, address := range refused {
		if _, err := g.Admit(address); !errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "u:p@") {
			t.Errorf("%q gives %v", address, err)
		}
	}
	for _, prefix := range []string{"", "https://", "s3://", "https://host.test/?a", "https://u@host.test", "ftp://host.test", "s3://a/.."} {
		if _, err := NewGuard([]string{prefix}, objstore.Options{}); err == nil {
			t.Errorf("%q was taken as a prefix", prefix)
		}
	}
}

// FuzzAdmit holds what is admitted against a server that decodes as often as it can, and then resolves the path.
func FuzzAdmit(f *testing.F) {
	for _, address := range append(admitted, refused...) {
		f.Add(address)
	}
	g := guardOf(f, prefixes...)
	f.Fuzz(func(t *testing.T, address string) {
		at, err := g.Admit(address)
		if err != nil {
			return
		}
		var place, under string
		switch at.address.scheme {
		case "file":
			place, under = filepath.ToSlash(at.address.path()), "/srv.test/a/"
		case "s3":
			place, under = address[len("s3://"):], "a/k/"
		default:
			u, err := url.Parse(address)
			check(t, err)
			if host := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(u.Host), ":443"), ":"); u.Scheme != "https" || host != "host.test" || u.User != nil {
				t.Fatalf("%q leads to %s", address, u)
			}
			for place, under = u.Path, "/a/b/"; ; {
				decoded, err := url.PathUnescape(place)
				if err != nil || decoded == place {
					break
				}
				place = decoded
			}
			place = strings.ReplaceAll(place, `\`, "/")
		}
		if !strings.HasPrefix(path.Clean(place)+"/", under) {
			t.Fatalf("%q leads to %q", address, path.Clean(place))
		}
	})
}

func TestEveryRedirectIsChecked(t *testing.T) {
	var forbidden atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { forbidden.Add(1) }))
	defer other.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/open/hop":
			w.Header().Set("Location", r.URL.Query().Get("to"))
			w.WriteHeader(http.StatusFound)
		case "/open/file":
			_, _ = w.Write([]byte("sample"))
		case "/open/long":
			w.(http.Flusher).Flush() // so that no length is sent
			_, _ = w.Write(make([]byte, 17))
		default:
			forbidden.Add(1)
		}
	}))
	defer server.Close()
	g := guardOf(t, server.URL+"/open")
	hop := func(to string) string { return server.URL + "/open/hop?to=" + url.QueryEscape(to) }
	if got, err := read(t, g, hop(hop("file"))); got != "sample" {
		t.Errorf("allowed hops give %q, %v", got, err)
	}
	for _, to := range []string{
		other.URL + "/open/file", hop(other.URL + "/open/file"), "/closed", "../closed", "%2e%2e/closed", "/opened", strings.TrimPrefix(other.URL, "http:"),
	} {
		if _, err := read(t, g, hop(to)); !errors.Is(err, fs.ErrPermission) || !strings.Contains(err.Error(), "redirects") {
			t.Errorf("a redirect to %q gives %v", to, err)
		}
	}
	if _, err := read(t, g, server.URL+"/open/long"); !errors.Is(err, objstore.ErrTooLarge) {
		t.Errorf("a long body gives %v", err)
	}
	if n := forbidden.Load(); n > 0 {
		t.Errorf("%d requests went where they may not", n)
	}
}

func TestFilesStayUnderTheirFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.MkdirAll("open/folder", 0o700))
	check(t, os.WriteFile("open/file", []byte("sample"), 0o600))
	check(t, os.WriteFile("open/long", make([]byte, 17), 0o600))
	check(t, os.WriteFile("secret", []byte("secret"), 0o600))
	dir, err := filepath.Abs(".")
	check(t, err)
	for name, to := range map[string]string{"alias": "open", "open/inside": "file", "open/out": "../secret", "open/far": dir + "/secret", "open/up": ".."} {
		check(t, os.Symlink(to, name))
	}
	g := guardOf(t, "alias")
	for _, name := range []string{"alias/file", "open/file", "open/inside"} {
		if got, err := read(t, g, filepath.Join(dir, name)); got != "sample" {
			t.Errorf("%s gives %q, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{
		"secret": "not allowed", "open/out": "escapes", "open/far": "escapes", "open/up/secret": "escapes",
		"open/folder": "not a regular file", "open": "not a regular file", "open/long": objstore.ErrTooLarge.Error(),
	} {
		if got, err := read(t, g, filepath.Join(dir, name)); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %q, %v", name, got, err)
		}
	}
}
