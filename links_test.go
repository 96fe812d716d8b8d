package tensorql_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/s3test"
	"github.com/tensorql/tensorql/loader"
)

// flatPNG is 2 pixels high and 3 + n%2 wide, and all of the grey n.
func flatPNG(t *testing.T, n int) []byte {
	t.Helper()
	picture := image.NewGray(image.Rect(0, 0, 3+n%2, 2))
	copy(picture.Pix, bytes.Repeat([]byte{byte(n)}, len(picture.Pix)))
	var file bytes.Buffer
	succeed(t, png.Encode(&file, picture))
	return file.Bytes()
}

// gallery is a folder of numbered images, and a web server on it that counts requests.
type gallery struct {
	dir, url string
	requests atomic.Int64
	hold     atomic.Pointer[func(name string)]
}

func newGallery(t *testing.T, n int) *gallery {
	t.Helper()
	g := &gallery{dir: t.TempDir()}
	for i := range n {
		succeed(t, os.WriteFile(filepath.Join(g.dir, fmt.Sprint(i, ".png")), flatPNG(t, i), 0o600))
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g.requests.Add(1)
		if r.Header.Get("Authorization") != "" || r.Header.Get("X-Amz-Security-Token") != "" {
			t.Errorf("a web link was sent credentials: %v", r.Header)
		}
		if hold := g.hold.Load(); hold != nil {
			(*hold)(r.URL.Path)
		}
		http.FileServer(http.Dir(g.dir)).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

func openWith(t *testing.T, location string, o tensorql.OpenOptions) *tensorql.Dataset {
	t.Helper()
	ds, err := tensorql.Open(t.Context(), location, o)
	succeed(t, err)
	t.Cleanup(func() { succeed(t, ds.Close()) })
	return ds
}

func allowing(prefixes ...string) tensorql.OpenOptions {
	return tensorql.OpenOptions{AllowLinks: prefixes}
}

// linkedTo makes a dataset of n rows: x, the url of image x under a prefix, and links to that as an image and as bytes.
func linkedTo(t *testing.T, prefix string, n int) *tensorql.Dataset {
	t.Helper()
	plain := newDataset(t, scalar(tensorql.Int64), tensorql.Tensor{Name: "url", DType: tensorql.Text})
	w := plain.NewWriter(t.Context())
	for i := range n {
		succeed(t, w.Append(tensorql.Row{"x": i, "url": fmt.Sprint(prefix, "/", i, ".png")}))
	}
	succeed(t, w.Commit(""))
	ds := openWith(t, plain.Location(), allowing(prefix))
	run(t, ds, "ALTER ADD COLUMN image AS LINK(url)")
	run(t, ds, "ALTER ADD COLUMN file AS LINK(url, 'bytes')")
	return ds
}

func rowsOf(t *testing.T, ds *tensorql.Dataset, text string) (rows []tensorql.Row, err error) {
	t.Helper()
	v, err := ds.Query(t.Context(), text)
	for i := int64(0); err == nil && i < v.Len(); i++ {
		var row tensorql.Row
		row, err = v.Row(t.Context(), i)
		rows = append(rows, row)
	}
	return rows, err
}

func TestLinkedTensorsAnswerAsStoredOnesDo(t *testing.T) {
	const n = 6
	g, s3 := newGallery(t, n), s3test.Fake(t)
	stored := newDataset(t, scalar(tensorql.Int64), tensorql.Tensor{Name: "image", Encoded: true}, tensorql.Tensor{Name: "file", DType: tensorql.Bytes})
	w := stored.NewWriter(t.Context())
	for i := range n {
		s3.Put(fmt.Sprint("a b/", i, ".png"), flatPNG(t, i))
		succeed(t, w.Append(tensorql.Row{"x": i, "image": flatPNG(t, i), "file": flatPNG(t, i)}))
	}
	succeed(t, w.Commit(""))
	run(t, stored, "INSERT INTO dataset (x) VALUES (99)")
	for _, prefix := range []string{g.dir, "file://" + g.dir, g.url, s3.URL("a b")} {
		ds := linkedTo(t, prefix, n)
		run(t, ds, "INSERT INTO dataset (x) VALUES (99)")
		for _, query := range []string{
			"SELECT x, image, file",
			"SELECT SHAPE(image) AS s, image[0:1, 1:] AS part, AVG(image) AS mean, HASH(image) AS h, LENGTH(file) AS n",
			"SELECT x WHERE AVG(image) > 2 ORDER BY file DESC LIMIT 2",
			"SELECT x WHERE file IS NULL OR image IS NULL",
			"SELECT x WHERE file = (SELECT file WHERE x = 3)",
			"SELECT MIN(file) AS a, MAX(file) AS b, COUNT(file) AS c, COUNT(image) AS d, COUNT(DISTINCT file) AS e",
			"SELECT file, COUNT(*) AS n GROUP BY file",
			"SELECT image, file GROUP BY x % 2 UNGROUP BY SPLIT",
			"SELECT file WHERE x < 9 GROUP BY x % 2",
			"SELECT COALESCE(file, file) AS f, CASE WHEN x > 1 THEN image END AS i, DATA(image, 1) AS d, file || file AS twice",
			"SELECT b.image, b.file FROM dataset a LEFT JOIN dataset b ON a.x = b.x + 1",
			"SELECT image, file WHERE x < 2 UNION ALL SELECT image, file FROM '" + stored.Location() + "' WHERE x > 3",
			"SELECT DISTINCT file",
		} {
			want, err := rowsOf(t, stored, query)
			succeed(t, err)
			got, err := rowsOf(t, ds, query)
			succeed(t, err)
			same(t, prefix+": "+query, got, want)
		}
		same(t, "the mean of an ad hoc link", valueIn(t, run(t, ds, "SELECT AVG(LINK(url)) AS m"), 4, "m"), any(4.0))
		same(t, "the addresses", ints(t, run(t, ds, "SELECT x WHERE URL(image) = url AND URL(file) = url"), "x"), []int64{0, 1, 2, 3, 4, 5})
	}
}

func TestUpkeepAndMetadataFollowNoLink(t *testing.T) {
	g, ctx := newGallery(t, 6), t.Context()
	location := linkedTo(t, g.url, 6).Location()
	g.requests.Store(0)
	ds := openWith(t, location, allowing(g.url))
	before := ds.Version()
	for _, query := range []string{
		"SELECT SHAPE(image), URL(image), URL(file), file IS NULL WHERE x > 1", "SELECT COUNT(image), COUNT(file)",
		"SELECT URL(b.image) FROM dataset a JOIN dataset b USING (x)", "SELECT URL(CASE WHEN x > 2 THEN file END)",
		"INSERT SELECT * WHERE x < 2", "UPDATE SET image = DATA(image, 0) WHERE x = 5", "DELETE WHERE x = 3", "ALTER ADD COLUMN twin AS file",
	} {
		_, err := rowsOf(t, ds, query)
		succeed(t, err)
	}
	var table strings.Builder
	succeed(t, export.Table(ctx, &table, inside.View(run(t, ds, "SELECT image, file")), export.TableOptions{MaxRows: 40}))
	for _, want := range []string{"png 4x2 ", "bytes ", "/1.png"} {
		if !strings.Contains(table.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &table)
		}
	}
	diff, err := ds.Diff(ctx, before, "main")
	succeed(t, err)
	same(t, "changed rows", diff.Changed.ToArray(), []uint64{4})
	_, err = ds.Compact(ctx)
	succeed(t, err)
	kept := filepath.Join(t.TempDir(), "kept")
	succeed(t, errOf(run(t, ds, "SELECT x, image, file").Export(ctx, kept)))
	same(t, "requests", g.requests.Load(), 0)

	_, err = rowsOf(t, open(t, kept, ""), "SELECT image")
	is(t, err, fs.ErrPermission)
	embedded := filepath.Join(t.TempDir(), "embedded")
	succeed(t, errOf(run(t, openWith(t, kept, allowing(g.url)), "SELECT *").Export(ctx, embedded, tensorql.ExportOptions{Embed: true})))
	v := run(t, open(t, embedded, ""), "SELECT AVG(image) AS m, file")
	same(t, "an embedded image", valueIn(t, v, 3, "m"), any(4.0))
	same(t, "an embedded file", valueIn(t, v, 3, "file"), any(flatPNG(t, 4)))
}

func TestChangedTargetsAreNamed(t *testing.T) {
	for _, local := range []bool{true, false} {
		g := newGallery(t, 5)
		prefix := g.url
		if local {
			prefix = g.dir
		}
		ds := linkedTo(t, prefix, 5)
		flipped := flatPNG(t, 1)
		flipped[40] ^= 1
		succeed(t, os.WriteFile(filepath.Join(g.dir, "1.png"), flipped, 0o600))
		succeed(t, os.WriteFile(filepath.Join(g.dir, "2.png"), append(flatPNG(t, 2), 0), 0o600))
		succeed(t, os.Truncate(filepath.Join(g.dir, "3.png"), 9))
		succeed(t, os.Remove(filepath.Join(g.dir, "4.png")))
		for row, kind := range map[int]error{1: tensorql.ErrCorrupt, 2: tensorql.ErrCorrupt, 3: tensorql.ErrCorrupt, 4: tensorql.ErrNotFound} {
			_, err := tensorql.Column[float64](t.Context(), run(t, ds, "SELECT AVG(image) AS m WHERE x = 0 OR x >= ?", row), "m")
			is(t, err, kind)
			failWith(t, err, fmt.Sprintf(`tensor "image", row %d: "%s/%d.png" has `, row, prefix, row))
		}
		run(t, ds, "UPDATE SET file = URL(file) WHERE x = 1")
		same(t, "a renewed link", valueIn(t, run(t, ds, "SELECT file"), 1, "file"), any(flipped))
	}
}

func TestADatasetAllowsItselfNothing(t *testing.T) {
	g := newGallery(t, 2)
	trusted := linkedTo(t, g.url, 2)
	run(t, trusted, "CREATE VIEW adhoc AS SELECT LINK(url) AS image")
	run(t, trusted, "CREATE VIEW kept AS SELECT image")
	g.requests.Store(0)
	for _, ds := range []*tensorql.Dataset{open(t, trusted.Location(), ""), openWith(t, trusted.Location(), allowing(g.url+"/0", g.dir))} {
		for _, query := range []string{
			"SELECT image", "SELECT file", "SELECT LINK(url)", "SELECT * FROM adhoc", "SELECT * FROM kept",
			"SELECT image FROM '" + trusted.Location() + "'", "UPDATE SET image = url",
		} {
			_, err := rowsOf(t, ds, query)
			is(t, err, fs.ErrPermission)
			failWith(t, err, g.url+"/0.png")
			failWith(t, err, "--allow-links")
		}
	}
	same(t, "requests", g.requests.Load(), 0)
	for _, query := range []string{"SELECT * FROM adhoc", "SELECT image FROM '" + trusted.Location() + "'"} {
		_, err := rowsOf(t, trusted, query)
		succeed(t, err)
	}
}

func TestWritingLinks(t *testing.T) {
	g := newGallery(t, 3)
	succeed(t, os.WriteFile(filepath.Join(g.dir, "notes"), []byte("no image"), 0o600))
	rgb := tensorql.Tensor{Name: "x", Encoded: true, Linked: true, Shape: []int{tensorql.Varies, tensorql.Varies, 3}}
	ds, err := tensorql.Create(t.Context(), t.TempDir(), []tensorql.Tensor{rgb}, allowing(g.url))
	succeed(t, err)
	defer func() { succeed(t, ds.Close()) }()
	w := ds.NewWriter(t.Context())
	succeed(t, w.Append(tensorql.Row{"x": g.url + "/0.png"}))
	succeed(t, w.AppendColumns(map[string]any{"x": []any{nil, g.url + "/1.png"}}))
	failWith(t, w.Append(tensorql.Row{"x": flatPNG(t, 0)}), "takes an address")
	failWith(t, w.Append(tensorql.Row{"x": g.url + "/notes"}), "not a JPEG")
	failWith(t, w.AppendColumns(map[string]any{"x": []string{g.url + "/0.png", g.url + "/9.png"}}), "row 4: there is nothing at")
	succeed(t, w.Commit(""))
	run(t, ds, "INSERT INTO dataset VALUES (?)", g.url+"/2.png")
	same(t, "sums", ints(t, run(t, ds, "SELECT CAST(SUM(x) AS BIGINT) AS s WHERE x IS NOT NULL"), "s"), []int64{0, 1 * 2 * 4 * 3, 2 * 2 * 3 * 3})
	for query, want := range map[string]string{
		"UPDATE SET x = x[0:1]": "holds links", "SELECT URL(x[0])": "needs a linked tensor", "SELECT LINK(1)": "address as text",
		"SELECT LINK('a', 'film')": "'video'", "SELECT LINK()": "LINK(url)", "SELECT LINK('a.png')": "neither an absolute path nor a URL",
	} {
		_, err := rowsOf(t, ds, query)
		failWith(t, err, want)
	}
	_, err = tensorql.Create(t.Context(), t.TempDir(), []tensorql.Tensor{{Name: "x", DType: tensorql.Text, Linked: true}})
	failWith(t, err, "can be linked")
}

// greysOf runs a shuffled epoch, checks that each image is that of its row, and returns the loader's totals.
func greysOf(t *testing.T, v *tensorql.View, readAhead int64) loader.Stats {
	t.Helper()
	l, err := loader.New(v, loader.Options{BatchSize: 4, Shuffle: true, Workers: 1, Transform: "resize(2,2)", ReadAhead: readAhead})
	succeed(t, err)
	for batch, err := range l.Epoch(t.Context(), 0) {
		succeed(t, err)
		pixels := batch.Columns[0].Bytes()
		for i, sample := range slices.Collect(slices.Chunk(pixels, len(pixels)/batch.Len)) {
			same(t, "pixels", sample, bytes.Repeat([]byte{byte(batch.Positions[i])}, len(sample)))
		}
	}
	same(t, "rows", l.Stats().Rows, v.Len())
	return l.Stats()
}

func TestTheLoaderReadsLinksAhead(t *testing.T) {
	const n = 48
	g := newGallery(t, n)
	location := linkedTo(t, g.url, n).Location()
	ds := openWith(t, location, allowing(g.url))
	// The server answers nobody until all have asked, which one worker alone never would.
	var mu sync.Mutex
	asked, all := map[string]bool{}, make(chan struct{})
	g.hold.Store(new(func(name string) {
		mu.Lock()
		if fresh := !asked[name]; fresh {
			if asked[name] = true; len(asked) == n {
				close(all)
			}
		}
		mu.Unlock()
		select {
		case <-all:
		case <-time.After(5 * time.Second):
			t.Errorf("%s was not asked for together with the others", name)
		}
	}))
	v := run(t, ds, "SELECT image")
	if stats := greysOf(t, v, 0); stats.Requests < n || stats.BytesRead < n*50 {
		t.Errorf("the totals leave out links: %+v", stats)
	}
	greysOf(t, v, 1)

	succeed(t, os.Remove(filepath.Join(g.dir, "7.png")))
	l, err := loader.New(v, loader.Options{BatchSize: 4})
	succeed(t, err)
	batches := 0
	for _, err = range l.Epoch(t.Context(), 0) {
		batches++
	}
	same(t, "the batch that fails", batches, 2)
	failWith(t, err, `tensor "image", row 7`)
}

func TestLinksGoThroughTheDiskCache(t *testing.T) {
	const n = 12
	g := newGallery(t, n)
	location := linkedTo(t, g.url, n).Location()
	o := allowing(g.url)
	o.CacheDir = t.TempDir()
	first, err := tensorql.Open(t.Context(), location, o)
	succeed(t, err)
	warmed, err := run(t, first, "SELECT image WHERE x < 5").Warm(t.Context())
	succeed(t, err)
	same(t, "warmed rows", warmed.Rows, 5)
	stats := greysOf(t, run(t, first, "SELECT image"), 0)
	same(t, "hits and misses", []int64{stats.CacheHits, stats.CacheMisses}, []int64{5, n - 5})
	succeed(t, first.Close())

	g.requests.Store(0)
	same(t, "hits", greysOf(t, run(t, openWith(t, location, o), "SELECT image"), 0).CacheHits, n)
	same(t, "requests", g.requests.Load(), 0)
	o.AllowLinks = nil
	_, err = rowsOf(t, openWith(t, location, o), "SELECT image")
	is(t, err, fs.ErrPermission)
}
