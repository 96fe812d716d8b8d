package querytest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// trip is what a read of a distant store takes on a bubble's clock, which moves only while everything waits.
// So the trips that a query takes are a count: that of its longest chain of reads.
const trip = time.Second

// distant is a store that counts its reads. It must be used in a synctest bubble.
type distant struct {
	objstore.Store
	broken error // if set, what every read fails with

	mu                            sync.Mutex
	requests, bytes, active, most int
}

func (s *distant) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	s.mu.Lock()
	s.requests, s.bytes, s.active = s.requests+1, s.bytes+len(p), s.active+1
	s.most = max(s.most, s.active)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.active--
	}()
	select {
	case <-time.After(trip):
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.broken != nil {
		return s.broken
	}
	return s.Store.ReadAt(ctx, key, p, offset)
}

// far is a dataset that has just been opened on a distant store.
type far struct {
	*distant
	t       *testing.T
	dataset *tensorstore.Dataset
	opened  time.Time
}

func openFar(t *testing.T, store objstore.Store, options tensorstore.Options) *far {
	f := &far{distant: &distant{Store: store}, t: t}
	var err error
	f.dataset, err = tensorstore.Open(t.Context(), f.distant, options)
	check(t, err)
	f.requests, f.bytes, f.opened = 0, 0, time.Now()
	return f
}

func (f *far) trips() int { return int(time.Since(f.opened) / trip) }

// query runs on one thread, which must not limit the requests.
func (f *far) query(ctx context.Context, text string) (*view.View, error) {
	return newSession(f.t).Query(ctx, exec.Request{Text: text, Input: view.OfVersion(f.dataset.Head()), Dataset: f.dataset, Threads: 1})
}

func (f *far) values(ctx context.Context, text string) ([]*column.Vector, error) {
	v, err := f.query(ctx, text)
	if err != nil {
		return nil, err
	}
	return v.Collect(ctx, v.Exprs)
}

func (f *far) must(text string) []*column.Vector {
	f.t.Helper()
	values, err := f.values(f.t.Context(), text)
	check(f.t, err)
	return values
}

// within checks what has been read since the dataset was opened. bytes leaves out the page tables.
func (f *far) within(trips, requests, bytes int) {
	f.t.Helper()
	const tables = 64 << 10
	f.t.Logf("%d trips, %d requests, %d bytes", f.trips(), f.requests, f.bytes)
	if f.trips() > trips || f.requests > requests || f.bytes > bytes+tables {
		f.t.Errorf("want at most %d trips, %d requests and %d bytes of pages", trips, requests, bytes)
	}
}

// The wide dataset has 4 segments of 16 pages in each column. A page takes 2 bytes a row of id and label, and 8 of score.
const (
	wideRows   = 1 << 20
	narrowPage = 2 << 14
	scorePage  = 8 << 14
	narrowAll  = 64 * narrowPage
	scoreAll   = 64 * scorePage
)

func writeVectors(t *testing.T, store objstore.Store, sizes tensorstore.Options, declared string, vectors ...*column.Vector) {
	fields, err := parseFields(declared)
	check(t, err)
	d, err := tensorstore.Prepare(t.Context(), store, fields, sizes)
	check(t, err)
	w := d.NewWriter(t.Context())
	check(t, w.Append(vectors))
	_, err = w.Commit("")
	check(t, err)
}

func wideStore(t *testing.T) *objstore.Memory {
	r := rand.New(rand.NewPCG(1, 2))
	ids, labels, scores := make([]int64, wideRows), make([]int64, wideRows), make([]float64, wideRows)
	for i := range ids {
		ids[i], labels[i], scores[i] = int64(i), r.Int64N(1000), r.Float64()
	}
	store := objstore.NewMemory()
	writeVectors(t, store, tensorstore.Options{SegmentRows: wideRows / 4, PageBytes: scorePage}, "id int64 | label int64 | score float64",
		column.Of(column.Int64, ids), column.Of(column.Int64, labels), column.Of(column.Float64, scores))
	return store
}

func bubble(t *testing.T, name string, f func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, f) })
}

// A column takes three trips when nothing is in memory: its roots, its leaves and its pages.
func TestRemoteQueriesFetchWhatTheyNeedTogether(t *testing.T) {
	store := wideStore(t)
	for _, c := range []struct {
		text                   string
		trips, requests, bytes int
	}{
		{"SELECT COUNT(*)", 0, 0, 0},
		{"SELECT COUNT(*) WHERE label = 3", 3, 12, narrowAll},
		{"SELECT COUNT(*) WHERE label = 5000", 0, 0, 0},
		{"SELECT COUNT(*) WHERE label = 3 AND score > 0.5", 6, 32, narrowAll + scoreAll},
		{"SELECT COUNT(*) WHERE id BETWEEN 20000 AND 60000 AND score > 0.5", 6, 7, 2*narrowPage + 3*scorePage},
		{"SELECT COUNT(*) WHERE score + label > 500", 3, 32, narrowAll + scoreAll},
		{"SELECT * WHERE id = 777777", 6, 9, 2*narrowPage + scorePage},
		{"SELECT id WHERE label = 3 LIMIT 5", 6, 6, 17 * narrowPage},
		{"SELECT * LIMIT 5", 3, 9, 2*narrowPage + scorePage},
		{"SELECT score WHERE label = 3", 6, 28, narrowAll + scoreAll},
		{"SELECT AVG(score)", 3, 12, scoreAll},
		{"SELECT SUM(CASE WHEN id < 10 THEN score END)", 6, 19, narrowAll + scorePage},
		{"SELECT label, COUNT(*), AVG(score) GROUP BY label", 3, 32, narrowAll + scoreAll},
		{"SELECT score ORDER BY score DESC LIMIT 5", 3, 13, 5 * scorePage},
		{"SELECT id ORDER BY id LIMIT 100", 3, 9, 16 * narrowPage},
		{"SELECT score ORDER BY label", 6, 28, narrowAll + scoreAll},
		{"SELECT SUM(b.score) FROM (SELECT id WHERE id < 9) a JOIN (SELECT id, score WHERE id < 99) b USING (id)", 6, 6, narrowPage + scorePage},
		{"UPDATE SET score = 0 WHERE id % 16384 = 5", 6, 24, narrowAll + scoreAll},
	} {
		bubble(t, c.text, func(t *testing.T) {
			f := openFar(t, store.Crashed(), tensorstore.Options{})
			f.must(c.text)
			f.within(c.trips, c.requests, c.bytes)
		})
	}
	bubble(t, "preview", func(t *testing.T) {
		f := openFar(t, store, tensorstore.Options{})
		check(t, export.Table(t.Context(), io.Discard, view.OfVersion(f.dataset.Head()), export.TableOptions{MaxRows: 20}))
		f.within(3, 18, 4*narrowPage+2*scorePage)
	})
	bubble(t, "chunks", func(t *testing.T) {
		f := openFar(t, store, tensorstore.Options{})
		v := view.OfVersion(f.dataset.Head())
		for from := int64(0); from < v.Len(); {
			vectors, err := v.ReadChunk(t.Context(), from, false)
			check(t, err)
			from += int64(vectors[0].Len)
		}
		f.within(11, 48, 2*narrowAll+scoreAll)
	})
	bubble(t, "diff and compaction", func(t *testing.T) {
		edited := store.Crashed()
		f := openFar(t, edited, tensorstore.Options{})
		before := f.dataset.Head().ID()
		f.must("UPDATE SET score = 0 WHERE id % 16384 = 5")
		f.must("DELETE WHERE id % 16384 = 7")
		old := openFar(t, edited, tensorstore.Options{At: before})
		f = openFar(t, edited, tensorstore.Options{})
		_, err := tensorstore.Diff(t.Context(), old.dataset.Head(), f.dataset.Head())
		check(t, err)
		f.within(5, 17, scoreAll)

		f = openFar(t, edited, tensorstore.Options{})
		w := f.dataset.NewWriter(t.Context())
		defer w.Abort()
		_, err = w.Compact()
		check(t, err)
		f.within(10, 40, 2*narrowAll+scoreAll)
	})
}

func TestRemoteReadersShareTheirRequests(t *testing.T) {
	const text = "SELECT SUM(label), MAX(score)"
	store := wideStore(t)
	var want []*column.Vector
	synctest.Test(t, func(t *testing.T) { want = openFar(t, store, tensorstore.Options{}).must(text) })
	bubble(t, "a repeat reads nothing", func(t *testing.T) {
		f := openFar(t, store, tensorstore.Options{})
		f.must(text)
		requests := f.requests
		plan := strings.Join(f.must("EXPLAIN ANALYZE " + text)[0].Strs, "\n")
		if f.requests != requests || !strings.Contains(plan, "0.00 ms spent waiting\n  memory cache: 128 hits") {
			t.Errorf("%d more requests, and the plan\n%s", f.requests-requests, plan)
		}
	})
	bubble(t, "a small cache forgets", func(t *testing.T) {
		f := openFar(t, store, tensorstore.Options{PageCacheBytes: 1 << 20})
		f.must(text)
		first := f.bytes
		if got := f.must(text); !reflect.DeepEqual(got, want) || f.bytes-first < narrowAll+scoreAll-1<<20 {
			t.Errorf("the repeat gave %v from %d bytes", got, f.bytes-first)
		}
	})
	bubble(t, "waiting", func(t *testing.T) {
		plan := strings.Join(openFar(t, store, tensorstore.Options{}).must("EXPLAIN ANALYZE " + text)[0].Strs, "\n")
		if !strings.Contains(plan, "3000.00 ms spent waiting\n  memory cache: 0 hits") {
			t.Errorf("the plan is\n%s", plan)
		}
	})
	bubble(t, "at once", func(t *testing.T) {
		f := openFar(t, store, tensorstore.Options{})
		var readers sync.WaitGroup
		for range 4 {
			readers.Go(func() {
				if got, err := f.values(t.Context(), text); err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("got %v, %v", got, err)
				}
			})
		}
		readers.Wait()
		f.within(3, 32, narrowAll+scoreAll)
	})
	for stage := range 3 {
		bubble(t, fmt.Sprint("the first to ask gives up in trip ", stage), func(t *testing.T) {
			f := openFar(t, store, tensorstore.Options{})
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(stage)*trip+trip/2)
			defer cancel()
			var first sync.WaitGroup
			first.Go(func() {
				if _, err := f.values(ctx, text); !errors.Is(err, context.DeadlineExceeded) || f.trips() != stage {
					t.Errorf("the first got %v after %d trips", err, f.trips())
				}
			})
			time.Sleep(time.Duration(stage)*trip + trip/4)
			if got := f.must(text); !reflect.DeepEqual(got, want) {
				t.Errorf("the second got %v", got)
			}
			first.Wait()
			f.within(4, 64, 2*(narrowAll+scoreAll))
		})
	}
}

func TestRemoteFailureCountsOnlyWhereDataIsNeeded(t *testing.T) {
	store, errBroken := wideStore(t), errors.New("broken")
	synctest.Test(t, func(t *testing.T) {
		f := openFar(t, store, tensorstore.Options{})
		f.must("SELECT COUNT(*) WHERE label = 3 AND id < 500000")
		f.broken = errBroken
		// The second segment ends the search, while the third and fourth are being asked for.
		if got := f.must("SELECT COUNT(*) FROM (SELECT * WHERE label = 3 LIMIT 400)")[0].Int(0); got != 400 {
			t.Errorf("found %d rows", got)
		}
		if _, err := f.values(t.Context(), "SELECT SUM(label)"); !errors.Is(err, errBroken) {
			t.Errorf("got %v", err)
		}
		f.broken = nil
		f.must("SELECT SUM(label)")
	})
}

func TestRemoteLargeSamples(t *testing.T) {
	const rows, size = 600, 200 * 200
	ids, pixels := make([]int64, rows), make([]uint8, rows*size)
	for i := range ids {
		ids[i], pixels[i*size] = int64(i), uint8(i)
	}
	store := objstore.NewMemory()
	writeVectors(t, store, tensorstore.Options{}, "id int64 | x uint8[200,200]",
		column.Of(column.Int64, ids), column.Tensors(rows, column.Uniform(200, 200), column.Of(column.Uint8, pixels)))
	for _, c := range []struct {
		text                   string
		trips, requests, bytes int
	}{
		{"SELECT COUNT(x)", 2, 2, 0},
		{"SELECT SHAPE(x)", 2, 2, 0},
		{"SELECT id WHERE id % 10 = 0 AND MAX(x) > 9", 6, 65, 60 * size},
		{"SELECT x WHERE id % 2 = 0", 8, 305, 300 * size},
		{"SELECT AVG(AVG(x))", 3, 24, rows * size},
	} {
		bubble(t, c.text, func(t *testing.T) {
			f := openFar(t, store, tensorstore.Options{})
			f.must(c.text)
			if f.within(c.trips, c.requests, c.bytes); f.most > 128 {
				t.Errorf("%d requests at once", f.most)
			}
		})
	}
	// What a trace names is all that a read then needs.
	for text, samples := range map[string]int{
		"SELECT b.x FROM (SELECT id WHERE id < 9) a LEFT JOIN (SELECT * WHERE id > 4) b USING (id)": 4,
		"SELECT x WHERE id < 3 UNION ALL SELECT x + x AS x WHERE id > 595":                          7,
		"SELECT x WHERE id < 12 GROUP BY id % 3 ORDER BY MIN(id) DESC LIMIT 2":                      8,
		"SELECT x WHERE id < 12 GROUP BY id % 3 UNGROUP BY SPLIT LIMIT 5":                           5,
		"SELECT x WHERE id < 12 UNGROUP BY SPLIT LIMIT 300":                                         2,
	} {
		bubble(t, text, func(t *testing.T) {
			f := openFar(t, store, tensorstore.Options{})
			v, err := f.query(t.Context(), text)
			check(t, err)
			source, err := v.Rows.Map(column.Range(0, v.Len()))
			check(t, err)
			check(t, v.LoadTables(t.Context(), source))
			var hold tensorstore.Hold
			before := f.bytes
			v.Load(t.Context(), &hold, v.Exprs, source)
			loaded := f.bytes - before
			_, err = v.Collect(t.Context(), v.Exprs)
			if check(t, err); loaded != samples*size || f.bytes != before+loaded {
				t.Errorf("loaded %d bytes, and then read %d more", loaded, f.bytes-before-loaded)
			}
		})
	}
}

func TestRemoteTilesAndManySegments(t *testing.T) {
	const side, tile = 512, 64 * 64
	tiled, sizes := objstore.NewMemory(), tensorstore.Options{TiledFrom: 4 * tile, TileBytes: tile}
	writeVectors(t, tiled, sizes, "x uint8[512,512]", column.Tensors(4, column.Uniform(side, side), column.Of(column.Uint8, make([]uint8, 4*side*side))))
	bubble(t, "tiles", func(t *testing.T) {
		f := openFar(t, tiled, sizes)
		f.must("SELECT x[10:100, 10:100]")
		f.must("SELECT x[20:30, 70:80]")
		f.within(3, 10, 4*4*tile)
	})

	segmented := objstore.NewMemory()
	stored := counting(t, 480).store(t, segmented, tensorstore.Options{SegmentRows: 10}).Versions[0].Dataset()
	_, err := newSession(t).Query(t.Context(), exec.Request{Text: "DELETE WHERE id % 10 = 3", Input: view.OfVersion(stored.Head()), Dataset: stored})
	check(t, err)
	for _, text := range []string{"SELECT SUM(id)", "SELECT COUNT(*) WHERE id % 2 = 0"} {
		bubble(t, text, func(t *testing.T) {
			f := openFar(t, segmented, tensorstore.Options{})
			f.must(text)
			f.within(5, 3+4*48, 0) // the lists, and then each segment's deleted rows, root, leaf and page
		})
	}
}

func TestLongComputedTextMakesBatchesSmall(t *testing.T) {
	const long = 10_000
	text := fmt.Sprintf("SELECT LENGTH('%s' || id::TEXT)", strings.Repeat("x", long))
	v, err := newSession(t).Query(t.Context(), exec.Request{Text: text, Input: counting(t, 4).inMemory(t)})
	check(t, err)
	if rows := v.Pace(v.Exprs).BatchRows; rows*long > 1<<20 {
		t.Errorf("a batch has %d rows", rows)
	}
}
