package tensorstore

import (
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
)

func TestMain(m *testing.M) {
	// Defaults, which the command line overrides.
	must(flag.Set("rapid.seed", "1"))
	must(flag.Set("rapid.nofailfile", "true"))
	os.Exit(m.Run())
}

// must is for the steps around what a test is about.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// sample is one row of one tensor, held naively. A NULL row is the zero sample.
type sample struct {
	present bool
	shape   []int
	elems   []element // for an encoded image, one that holds the file
}

type element struct {
	null  bool
	bytes string
}

func (s sample) equal(t sample) bool {
	return s.present == t.present && slices.Equal(s.shape, t.shape) && slices.Equal(s.elems, t.elems)
}

func scalar(bytes string) sample { return sample{present: true, elems: []element{{bytes: bytes}}} }

func number(d column.DType, bits uint64) string {
	return string(binary.LittleEndian.AppendUint64(nil, bits)[:d.Size()])
}

// toVector builds a vector field by field, so as not to lean on the code that appends.
func toVector(t column.Type, samples []sample) *column.Vector {
	v := &column.Vector{DType: t.DType, Len: len(samples)}
	flat := v
	if t.Rank() > 0 {
		v.Layout = column.Layout{Rank: t.Rank(), Offsets: []int{0}}
		if !t.Encoded {
			v.Elems = &column.Vector{DType: t.DType}
			flat = v.Elems
		}
	}
	for row, s := range samples {
		if !s.present {
			v.Nulls.Set(row)
			s.shape = make([]int, t.Rank())
			if flat == v {
				s.elems = []element{{null: true}}
			}
		}
		if t.Rank() > 0 {
			v.Shapes, v.Offsets = append(v.Shapes, s.shape...), append(v.Offsets, v.Offsets[row]+column.Volume(s.shape))
		}
		for _, e := range s.elems {
			if e.null {
				e.bytes = strings.Repeat("\x01", max(t.DType.Size(), 1)) // any value may lie under a NULL
			}
			if t.Encoded || t.DType.IsString() {
				flat.Strs = append(flat.Strs, e.bytes)
			} else {
				flat.Data = append(flat.Data, e.bytes...)
			}
			if flat != v {
				if e.null {
					flat.Nulls.Set(flat.Len)
				}
				flat.Len++
			}
		}
	}
	if t.Rank() > 0 && v.Len > 0 && slices.Equal(v.Shapes, slices.Repeat(v.Shapes[:v.Rank], v.Len)) {
		v.Layout = column.Uniform(v.Shapes[:v.Rank]...)
	}
	return v
}

// fromVector copies the samples out, and panics if v breaks the rules of a vector.
func fromVector(v *column.Vector) []sample {
	flat, size := v.Flat(), v.DType.Size()
	stored := len(flat.Strs)
	if !v.Encoded() && size > 0 {
		stored = len(flat.Data) / size
	}
	if stored != flat.Len || v.Elems != nil && flat.Len != v.Offset(v.Len) ||
		v.Nulls.Slice(0, v.Len).Count() != v.Nulls.Count() || flat.Nulls.Slice(0, flat.Len).Count() != flat.Nulls.Count() {
		panic(fmt.Sprintf("malformed vector %+v", v))
	}
	samples := make([]sample, v.Len)
	for row := range samples {
		if v.Nulls.Get(row) {
			if slices.ContainsFunc(v.Shape(row), func(n int) bool { return n != 0 }) {
				panic("a NULL row has a shape")
			}
			continue
		}
		s := sample{present: true, shape: slices.Clone(v.Shape(row))}
		if v.Encoded() {
			s.elems = []element{{bytes: v.Strs[row]}}
		}
		for i := v.Offset(row); !v.Encoded() && i < v.Offset(row+1); i++ {
			switch {
			case flat.Nulls.Get(i):
				s.elems = append(s.elems, element{null: true})
			case size == 0:
				s.elems = append(s.elems, element{bytes: flat.Strs[i]})
			default:
				s.elems = append(s.elems, element{bytes: string(flat.Data[i*size:][:size])})
			}
		}
		samples[row] = s
	}
	return samples
}

const (
	pngStart  = "\x89PNG\r\n\x1a\n"
	varies    = column.Varies
	numDTypes = int(column.JSON)
)

var imageType = column.Type{DType: column.Uint8, Shape: []int{varies, varies, 3}, Kind: column.Image, Encoded: true}

func randomType(rng *rand.Rand, d column.DType, rank int) column.Type {
	t := column.Type{DType: d}
	for axis := range rank {
		if axis < 3 {
			t.Shape = append(t.Shape, pick(rng, varies, varies, varies, 0, 1, 2, 3, 3))
		} else {
			t.Shape = append(t.Shape, 1)
		}
	}
	if d == column.Timestamp {
		t.Unit, t.Zone = time.Microsecond, "Europe/Oslo"
	}
	return t
}

// randomSamples comes in runs of different characters, so that pages differ in encoding, width and NULLs.
func randomSamples(rng *rand.Rand, t column.Type, n int) []sample {
	samples := make([]sample, 0, n)
	for len(samples) < n {
		nullRows, nullElems, longest := pick(rng, 0, 0, 0.2, 1), pick(rng, 0, 0, 0, 0.3, 1), pick(rng, 0, 1, 4, 4)
		if t.Rank() == 1 && rng.IntN(20) == 0 {
			longest = 3 * maxSurveyedElems
		}
		value := randomValues(rng, t.DType)
		for range min(1+rng.IntN(n), n-len(samples), 4000/(1+longest)) {
			s := sample{present: true, shape: slices.Clone(t.Shape)}
			for axis, length := range s.shape {
				if length == varies {
					s.shape[axis] = rng.IntN(longest + 1)
				}
			}
			for i := 0; !t.Encoded && i < column.Volume(s.shape); i++ {
				if t.Rank() > 0 && rng.Float64() < nullElems {
					s.elems = append(s.elems, element{null: true})
				} else {
					s.elems = append(s.elems, element{bytes: value()})
				}
			}
			if t.Encoded {
				s.elems = []element{{bytes: pick(rng, "", pngStart) + strings.Repeat(value(), rng.IntN(40))}}
			}
			if rng.Float64() < nullRows {
				s = sample{}
			}
			samples = append(samples, s)
		}
	}
	return samples
}

func randomValues(rng *rand.Rand, d column.DType) func() string {
	base, span := pick(rng, 0, ^uint64(100), rng.Uint64()), pick[uint64](rng, 1, 2, 40, 256, 257, 1<<16+1, 1<<32+1, 1<<64-1)
	top, extremes := uint64(1)<<(8*max(d.Size(), 1)-1), rng.IntN(3) == 0
	infinity := map[column.DType]uint64{
		column.Float16: 0x7c00, column.BFloat16: 0x7f80, column.Float32: 0x7f800000, column.Float64: 0x7ff << 52,
	}[d]
	return func() string {
		n := pick(rng, 0, span-1, rng.Uint64N(span), rng.Uint64N(span))
		switch {
		case d == column.Bool:
			return number(d, (base+n)&1)
		case d == column.JSON:
			return "[" + strconv.FormatUint(n, 10) + "]"
		case d == column.Bytes && extremes:
			return strings.Repeat(pick(rng, "\x00", "\xff"), int(n%11))
		case d.IsString() && extremes:
			return strings.Repeat("ab", int(n%3)) + strings.Repeat("é", int(n%70))
		case d.IsString():
			return strconv.FormatUint(n, 3+int(base%20))[1:]
		case extremes:
			return number(d, pick(rng, 0, top)|pick(rng, 0, 1, top-1, infinity, infinity+1, (infinity-1)%top))
		}
		return number(d, base+n)
	}
}

func randomOptions(rng *rand.Rand) Options {
	return Options{
		MetadataCacheBytes: pick[int64](rng, 0, 1, 2000),
		SegmentRows:        pick(rng, 0, 0, 7, 100),
		ChunkBytes:         pick(rng, 0, 0, 2000),
		PageBytes:          pick(rng, 0, 4, 100, 1000),
		PageRows:           pick(rng, 0, 1, 5, 64, 150),
		LeafBytes:          pick(rng, 0, 1, 100),
	}
}

// contents is what a dataset should hold: the samples of each tensor.
type contents [][]sample

func (c contents) slice(from, to int) contents {
	out := make(contents, len(c))
	for i := range c {
		out[i] = c[i][from:to]
	}
	return out
}

func (c contents) equal(other contents) bool {
	return slices.EqualFunc(c, other, func(a, b []sample) bool { return slices.EqualFunc(a, b, sample.equal) })
}

// appendRows wipes the vectors afterwards, since a writer must keep none of their memory.
func appendRows(w *Writer, rows contents) error {
	vectors := make([]*column.Vector, len(rows))
	for i := range rows {
		vectors[i] = toVector(w.Field(i).Type, rows[i])
	}
	err := w.Append(vectors)
	for _, v := range vectors {
		clear(v.Flat().Data)
		clear(v.Flat().Strs)
		clear(v.Flat().Nulls)
		clear(v.Shapes)
	}
	return err
}

func commitRows(ctx context.Context, d *Dataset, rows contents) error {
	w := d.NewWriter(ctx)
	defer w.Abort()
	if err := appendRows(w, rows); err != nil {
		return err
	}
	_, err := w.Commit("")
	return err
}

func readRows(ctx context.Context, c *Column, rows column.Rows, detail column.Detail, spare *column.Vector) (samples []sample, err error) {
	err = Use([]*Dataset{c.version.dataset}, func() error {
		v, err := c.Read(ctx, rows, detail, spare)
		if err == nil {
			samples = fromVector(v)
		}
		return err
	})
	return samples, err
}

func readVersion(ctx context.Context, v *Version) (all contents, err error) {
	for _, c := range v.Columns() {
		samples, err := readRows(ctx, c, column.Range(0, v.Rows()), column.Values, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, samples)
	}
	return all, nil
}

func readStore(ctx context.Context, store objstore.Store) (contents, error) {
	d, err := Open(ctx, store, Options{})
	if err != nil {
		return nil, err
	}
	defer func() { must(d.Close()) }()
	return readVersion(ctx, d.Head())
}

func objectKeys(ctx context.Context, store objstore.Store) (keys []string) {
	for _, folder := range []string{logFolder, versionFolder, chunkFolder} {
		for _, o := range get(store.List(ctx, folder)) {
			keys = append(keys, o.Key)
		}
	}
	return keys
}

// copyToDisk spares a test the time that syncing many tiny objects takes.
func copyToDisk(ctx context.Context, store objstore.Store, dir string) *objstore.Disk {
	for _, key := range objectKeys(ctx, store) {
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, key)), 0o777))
		must(os.WriteFile(filepath.Join(dir, key), get(store.Get(ctx, key)), 0o666))
	}
	return get(objstore.NewDisk(dir))
}

var idSchema = []column.Field{{Name: "id", Type: column.Type{DType: column.Int64}}}

// idRows is rows of idSchema that count from..to.
func idRows(from, to int) contents {
	var samples []sample
	for i := from; i < to; i++ {
		samples = append(samples, scalar(number(column.Int64, uint64(i))))
	}
	return contents{samples}
}

// mixedSchema has a tensor of each page encoding.
var mixedSchema = []column.Field{
	{Name: "id", Type: column.Type{DType: column.Int64}},
	{Name: "flag", Type: column.Type{DType: column.Bool}},
	{Name: "score", Type: column.Type{DType: column.Float32}},
	{Name: "split", Type: column.Type{DType: column.Text}},
	{Name: "captions", Type: column.Type{DType: column.Text, Shape: []int{varies}}},
	{Name: "boxes", Type: column.Type{DType: column.Uint16, Shape: []int{varies, 4}, Kind: column.Box, BoxFormat: "xywh"}},
	{Name: "image", Type: imageType},
}

func mixedRows(n int) contents {
	rows := make(contents, len(mixedSchema))
	for i := range n {
		captions, boxes := sample{present: true, shape: []int{i % 3}}, sample{present: true, shape: []int{i % 2, 4}}
		for k := range i % 3 {
			captions.elems = append(captions.elems, pickAt(i+k, element{bytes: "a cat"}, element{null: true}, element{bytes: "é"}, element{}))
		}
		for k := range i % 2 * 4 {
			boxes.elems = append(boxes.elems, element{bytes: number(column.Uint16, uint64(100*i+k))})
		}
		image := sample{true, []int{i + 1, 2, 3}, []element{{bytes: pngStart + strings.Repeat("x", i%5*10)}}}
		for c, s := range []sample{
			scalar(number(column.Int64, uint64(100*i-200))), scalar(number(column.Bool, uint64(i%2))),
			scalar(number(column.Float32, 0x3f800000+uint64(i)<<20)), scalar(pickAt(i/3, "training", "validation")), captions, boxes, image,
		} {
			if (i+c)%7 == 6 {
				s = sample{}
			}
			rows[c] = append(rows[c], s)
		}
	}
	return rows
}

func pickAt[T any](i int, choices ...T) T { return choices[i%len(choices)] }
