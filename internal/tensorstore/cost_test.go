package tensorstore

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
)

// billed is a store that counts its traffic.
type billed struct {
	objstore.Store
	calls, read, written, chunkBytes atomic.Int64
}

type billedUpload struct {
	objstore.Upload
	store *billed
	key   string
}

func (b *billed) Get(ctx context.Context, key string) ([]byte, error) {
	data, err := b.Store.Get(ctx, key)
	b.calls.Add(1)
	b.read.Add(int64(len(data)))
	return data, err
}

func (b *billed) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	b.calls.Add(1)
	b.read.Add(int64(len(p)))
	return b.Store.ReadAt(ctx, key, p, offset)
}

func (b *billed) List(ctx context.Context, folder string) ([]objstore.Object, error) {
	objects, err := b.Store.List(ctx, folder)
	b.calls.Add(1 + int64(len(objects)))
	return objects, err
}

func (b *billed) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	b.calls.Add(1)
	b.written.Add(int64(len(data)))
	return b.Store.PutIfAbsent(ctx, key, data)
}

func (b *billed) Create(ctx context.Context, key string) (objstore.Upload, error) {
	upload, err := b.Store.Create(ctx, key)
	b.calls.Add(1)
	return billedUpload{upload, b, key}, err
}

func (u billedUpload) Write(p []byte) error {
	if u.store.written.Add(int64(len(p))); strings.HasPrefix(u.key, chunkFolder) {
		u.store.chunkBytes.Add(int64(len(p)))
	}
	return u.Upload.Write(p)
}

// costOf opens a dataset, commits some changes, and returns the traffic of all that.
func costOf(ctx context.Context, store objstore.Store, options Options, changes ...change) *billed {
	bill := &billed{Store: store}
	w := get(Open(ctx, bill, options)).NewWriter(ctx)
	for _, c := range changes {
		must(c(w))
	}
	get(w.Commit(""))
	return bill
}

const (
	albumImages = 4000
	photoBytes  = 9000 // enough for a page of its own
	albumChunk  = 1 << 20
	albumLeaf   = 4 << 10
)

var (
	albumOptions = Options{ChunkBytes: albumChunk, LeafBytes: albumLeaf}
	albumSchema  = []column.Field{
		{Name: "image", Type: imageType},
		{Name: "label", Type: column.Type{DType: column.Uint8, Kind: column.Label, Classes: []string{"cat", "dog"}}},
	}
)

func photos(from, to int) contents {
	rows := make(contents, 2)
	for i := from; i < to; i++ {
		file := fmt.Sprintf("%s%-*d", pngStart, photoBytes-len(pngStart), i)
		rows[0], rows[1] = append(rows[0], sample{true, []int{30, 40, 3}, []element{{bytes: file}}}), append(rows[1], scalar(number(column.Uint8, uint64(i%2))))
	}
	return rows
}

func addPhotos(n int) change {
	return func(w *Writer) error { return appendRows(w, photos(albumImages, albumImages+n)) }
}

func relabel(class string, first int64) change {
	return func(w *Writer) error {
		return w.Update([]int{1}, func(write func(column.Rows, []*column.Vector) error) error {
			label := toVector(albumSchema[1].Type, []sample{scalar(number(column.Uint8, uint64(get(w.ClassID(1, class)))))})
			for row := first; row < albumImages-1; row += 100 {
				must(write(column.Range(row, row+1), []*column.Vector{label}))
			}
			return nil
		})
	}
}

func replacePhoto(row int64) change {
	return func(w *Writer) error {
		return w.Update([]int{0}, func(write func(column.Rows, []*column.Vector) error) error {
			return write(column.Range(row, row+1), []*column.Vector{toVector(imageType, photos(-1, 0)[0])})
		})
	}
}

func addEmbeddings(w *Writer) error {
	t := column.Type{DType: column.Float32, Shape: []int{256}, Kind: column.Embedding}
	return w.AddTensor(column.Field{Name: "embedding", Type: t}, func(write func(column.Rows, []*column.Vector) error) error {
		values := column.Tensors(albumImages, column.Uniform(256), column.New(column.Float32, albumImages*256))
		return write(column.Range(0, albumImages), []*column.Vector{values})
	})
}

func TestEditsWriteOnlyWhatChanged(t *testing.T) {
	ctx, album := t.Context(), objstore.NewMemory()
	d := get(Prepare(ctx, album, albumSchema, albumOptions))
	must(commitRows(ctx, d, photos(0, albumImages)))
	const (
		labels = albumImages + 512                           // one page, and its table
		root   = 8 << 10                                     // of the images' page table
		last   = albumImages*photoBytes%albumChunk + 512<<10 // the last chunk, which holds that table and so is copied
	)
	merge := mergeFrom("side", Report)
	for name, c := range map[string]struct {
		onSide, onMain []change
		measured       change
		chunks, read   int64 // the most bytes
	}{
		"relabel 1%":               {measured: relabel("bird", 0), chunks: labels, read: labels},
		"replace an image":         {measured: replacePhoto(2000), chunks: photoBytes + 2*albumLeaf + root, read: albumLeaf + root},
		"delete an image":          {measured: dropRow(2000), chunks: 64},
		"rename":                   {measured: renameTo("image", "photo")},
		"drop":                     {measured: dropNamed("label")},
		"revert":                   {onMain: []change{replacePhoto(9), dropRow(7)}, measured: revertTo("side")},
		"merge embeddings":         {onSide: []change{addEmbeddings}, onMain: []change{relabel("bird", 0), dropRow(7)}, measured: merge, read: 4 * labels},
		"merge images":             {onSide: []change{addPhotos(300)}, onMain: []change{addPhotos(5), dropRow(7)}, measured: merge},
		"merge a replaced image":   {onSide: []change{replacePhoto(9)}, onMain: []change{dropRow(7)}, measured: merge, read: 4 * (photoBytes + albumLeaf + root)},
		"merge labels":             {onSide: []change{relabel("bird", 0)}, onMain: []change{relabel("fish", 1)}, measured: merge, chunks: labels, read: 8 * labels},
		"compact a deleted image":  {onMain: []change{dropRow(2000)}, measured: compactAll, chunks: albumChunk + last, read: albumChunk + last},
		"compact a replaced image": {onMain: []change{replacePhoto(2000)}, measured: compactAll, chunks: albumChunk + last, read: albumChunk + last},
		"compact an append":        {onMain: []change{addPhotos(5)}, measured: compactAll, chunks: last, read: last},
	} {
		t.Run(name, func(t *testing.T) {
			store, side := album.Crashed(), albumOptions
			side.At = "side"
			handle := get(Open(ctx, store, albumOptions))
			must(handle.CreateName(ctx, BranchName, "side", handle.Head()))
			if c.onSide != nil {
				costOf(ctx, store, side, c.onSide...)
			}
			costOf(ctx, store, albumOptions, c.onMain...)
			bill := costOf(ctx, store, albumOptions, c.measured)
			const bookkeeping = 4 << 10 // manifests and log entries
			chunks, written, read := bill.chunkBytes.Load(), bill.written.Load(), bill.read.Load()
			t.Logf("wrote %d bytes, %d of them in chunks, and read %d", written, chunks, read)
			if chunks > c.chunks || written > chunks+bookkeeping || read > c.read+bookkeeping {
				t.Errorf("want at most %d in chunks, and %d read", c.chunks, c.read)
			}
		})
	}
}

func TestAppendCostsLittleAfterManyCommits(t *testing.T) {
	ctx, store := t.Context(), objstore.NewMemory()
	d := get(Prepare(ctx, store, idSchema, Options{}))
	var early *billed
	for i := range 4094 { // which leaves the manifest at its longest
		if must(commitRows(ctx, d, idRows(i, i+1))); i == 4 {
			early = costOf(ctx, store, Options{}, addRow(0))
		}
	}
	late := costOf(ctx, store, Options{}, addRow(0))
	t.Logf("%d calls, %d bytes read, %d written", late.calls.Load(), late.read.Load(), late.written.Load())
	if late.calls.Load() > early.calls.Load() || late.read.Load() > 8<<10 || late.written.Load() > 8<<10 {
		t.Errorf("want at most %d calls, and 8 KiB each way", early.calls.Load())
	}
}

// BenchmarkDeletedRows works on 10 million rows of two numbers, of which a share has been deleted at random.
func BenchmarkDeletedRows(b *testing.B) {
	const rows = 10_000_000
	ctx, rng := b.Context(), rand.New(rand.NewPCG(1, 1))
	d := get(Prepare(ctx, get(objstore.NewDisk(b.TempDir())), []column.Field{intField("x"), intField("y")}, Options{}))
	defer func() { must(d.Close()) }()
	x, y, w := column.New(column.Int64, rows), column.New(column.Int64, rows), d.NewWriter(ctx)
	for i := range rows {
		binary.LittleEndian.PutUint64(x.Data[8*i:], rng.Uint64N(100))
		binary.LittleEndian.PutUint64(y.Data[8*i:], rng.Uint64())
	}
	must(w.Append([]*column.Vector{x, y}))
	whole := get(w.Commit(""))
	scatter := func(n int64, percent int) (list []int64, set *roaring64.Bitmap) {
		set = roaring64.New()
		for row := range n {
			if rng.IntN(100) < percent {
				list = append(list, row)
				set.Add(uint64(row))
			}
		}
		return list, set
	}
	for _, percent := range []int{0, 1, 30} {
		_, deleted := scatter(rows, percent)
		remove := func(w *Writer) error { return w.Delete(deleted) }
		changed, _ := scatter(rows-int64(deleted.GetCardinality()), 1)
		update := func(w *Writer) error {
			return w.Update([]int{0}, func(write func(column.Rows, []*column.Vector) error) error {
				return write(column.List(changed), []*column.Vector{x.Slice(0, len(changed))})
			})
		}
		draft := func(base *Version, c change) *Version {
			w := d.writerOn(ctx, base)
			b.Cleanup(w.Abort)
			must(c(w))
			return get(w.Version())
		}
		v := draft(whole, remove)
		updated, compacted := draft(v, update), draft(v, compactAll)
		inBatches := func(f func(from, to int64)) func() {
			return func() {
				for _, s := range get(v.Segments(ctx)) {
					for from := s.Start; from < s.End; {
						to, _, err := v.Columns()[0].PageAt(ctx, from)
						must(err)
						f(from, to)
						from = to
					}
				}
			}
		}
		undone := func(base *Version, c change) func() {
			return func() {
				w := d.writerOn(ctx, base)
				defer w.Abort()
				must(c(w))
			}
		}
		spare, below := column.Empty(idSchema[0].Type), &Test{Keys: column.KeySet{{Hi: keyOf(column.Int64, element{bytes: number(column.Int64, 10)})}}}
		for _, c := range []struct {
			name string
			run  func()
		}{
			{"delete", undone(whole, remove)},
			{"update", undone(v, update)},
			{"compact", undone(v, compactAll)},
			{"diff deletes", func() { get(Diff(ctx, whole, v)) }},
			{"diff updates", func() { get(Diff(ctx, v, updated)) }},
			{"diff compaction", func() { get(Diff(ctx, v, compacted)) }},
			{"filter", inBatches(func(from, to int64) {
				alive := make(column.Bits, (to-from+63)/64)
				for i := range alive {
					alive[i] = ^uint64(0) >> max(0, int64(i+1)*64-(to-from))
				}
				must(v.Columns()[0].Match(ctx, below, from, to, alive, true))
			})},
			{"read", inBatches(func(from, to int64) {
				for _, c := range v.Columns() {
					get(c.Read(ctx, column.Range(from, to), column.Values, spare))
				}
			})},
		} {
			b.Run(fmt.Sprintf("%d%%/%s", percent, c.name), func(b *testing.B) {
				for b.Loop() {
					c.run()
				}
			})
		}
	}
}
