package tensorql_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/s3test"
	"github.com/tensorql/tensorql/loader"
)

// Each sample is a block of its own.
const remoteRows, sampleBytes = 200, 70_000

func sample(row int64) []byte {
	data := make([]byte, sampleBytes)
	_, _ = rand.NewChaCha8([32]byte{byte(row)}).Read(data)
	return data
}

// onServer makes a dataset whose losses are 0 to 199, out of order.
func onServer(t *testing.T) (*s3test.Server, string) {
	t.Helper()
	server := s3test.Fake(t)
	ds, err := tensorql.Create(t.Context(), server.URL("data"), []tensorql.Tensor{shaped(tensorql.Uint8, sampleBytes), {Name: "loss", DType: tensorql.Int64}})
	succeed(t, err)
	w := ds.NewWriter(t.Context())
	for row := range int64(remoteRows) {
		succeed(t, w.Append(tensorql.Row{"x": tensorql.Array{Shape: []int{sampleBytes}, Data: sample(row)}, "loss": row * 77 % remoteRows}))
	}
	succeed(t, w.Commit("Add samples"))
	succeed(t, ds.Close())
	return server, server.URL("data")
}

// cached does what one process would with a query's view.
func cached(t *testing.T, location string, o tensorql.OpenOptions, text string, use func(*tensorql.View)) {
	t.Helper()
	o.Warn = func(message string) { t.Errorf("warning: %s", message) }
	ds, err := tensorql.Open(t.Context(), location, o)
	succeed(t, err)
	use(run(t, ds, text))
	succeed(t, ds.Close())
}

// samplesFetched streams a shuffled epoch, checks it, and returns how many samples' worth the server sent.
func samplesFetched(t *testing.T, server *s3test.Server, location string, o tensorql.OpenOptions, where string, epoch int) (n int64) {
	t.Helper()
	cached(t, location, o, "SELECT x WHERE "+where, func(v *tensorql.View) {
		l, err := loader.New(v, loader.Options{BatchSize: 1, Shuffle: true})
		succeed(t, err)
		server.ResetCounts()
		for batch, err := range l.Epoch(t.Context(), epoch) {
			succeed(t, err)
			got, err := loader.Values[uint8](batch, "x")
			succeed(t, err)
			if row := int64(batch.Positions[0]); !bytes.Equal(got, sample(row)) {
				t.Fatalf("row %d is wrong", row)
			}
		}
		same(t, "rows", l.Stats().Rows, v.Len())
		n = server.Counts().BytesDown["GET"] / sampleBytes
	})
	return n
}

func TestSecondEpochHitsWhatTheCacheHolds(t *testing.T) {
	server, location := onServer(t)
	small := tensorql.OpenOptions{CacheDir: t.TempDir(), CacheSize: remoteRows * sampleBytes * 35 / 100}
	samplesFetched(t, server, location, small, "TRUE", 0)
	cached(t, location, small, "SELECT x", func(v *tensorql.View) {
		l, err := loader.New(v, loader.Options{BatchSize: 8, Shuffle: true})
		succeed(t, err)
		for _, err := range l.Epoch(t.Context(), 1) {
			succeed(t, err)
		}
		if s := l.Stats(); s.CacheBytes < remoteRows*sampleBytes*33/100 || s.CacheBytes > small.CacheSize {
			t.Errorf("with a cache of 35%%: %+v", s)
		}
	})

	big := tensorql.OpenOptions{CacheDir: t.TempDir()}
	if n := samplesFetched(t, server, location, big, "TRUE", 0); n < remoteRows {
		t.Errorf("the first epoch fetched %d samples", n)
	}
	same(t, "second epoch", samplesFetched(t, server, location, big, "TRUE", 1), 0)

	entries, err := filepath.Glob(filepath.Join(big.CacheDir, "*", "*", "chunks-*", "*[^m]"))
	succeed(t, err)
	same(t, "entries", len(entries), remoteRows)
	succeed(t, os.Truncate(entries[0], 10))
	succeed(t, os.WriteFile(entries[100], make([]byte, sampleBytes), 0o600))
	same(t, "after damage", samplesFetched(t, server, location, big, "TRUE", 2), 2)
	same(t, "after repair", samplesFetched(t, server, location, big, "TRUE", 3), 0)
}

func TestWarmPinsExactlyTheFirstRows(t *testing.T) {
	server, location := onServer(t)
	o := tensorql.OpenOptions{CacheDir: t.TempDir(), CacheSize: 51 * sampleBytes}
	warm := func(text string, want tensorql.WarmResult) {
		t.Helper()
		cached(t, location, o, text, func(v *tensorql.View) {
			got, err := v.Warm(t.Context())
			succeed(t, err)
			same(t, text, got, want)
		})
	}
	fifty := tensorql.WarmResult{Rows: 50, TotalRows: remoteRows, Bytes: 50 * sampleBytes, TotalBytes: remoteRows * sampleBytes}
	samplesFetched(t, server, location, o, "TRUE", 0) // fills it with others
	warm("SELECT x ORDER BY loss DESC", fifty)
	same(t, "the next row", samplesFetched(t, server, location, o, "loss = 149", 0), 1)
	samplesFetched(t, server, location, o, "TRUE", 0)
	same(t, "the top rows", samplesFetched(t, server, location, o, "loss >= 150", 0), 0)

	warm("SELECT x ORDER BY loss", fifty)
	same(t, "the bottom rows", samplesFetched(t, server, location, o, "loss < 50", 0), 0)
	server.ResetCounts()
	warm("SELECT x WHERE loss < 10", tensorql.WarmResult{Rows: 10, TotalRows: 10, Bytes: 10 * sampleBytes, TotalBytes: 10 * sampleBytes})
	same(t, "samples fetched to pin what is held", server.Counts().BytesDown["GET"]/sampleBytes, 0)

	cached(t, location, tensorql.OpenOptions{}, "SELECT x", func(v *tensorql.View) {
		_, err := v.Warm(t.Context())
		failWith(t, err, "no cache")
	})
}
