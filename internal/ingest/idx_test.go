package ingest

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/fault"
)

func idxBytes(code byte, shape []uint32, values any) []byte {
	data, _ := binary.Append([]byte{0, 0, code, byte(len(shape))}, binary.BigEndian, shape)
	data, _ = binary.Append(data, binary.BigEndian, values)
	return data
}

func gzipped(t *testing.T, data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	check(t, errors.Join(err, w.Close()))
	return out.Bytes()
}

func idxImages(values ...uint8) []byte {
	return idxBytes(0x08, []uint32{uint32(len(values) / 2), 1, 2}, values)
}

func idxLabels(values ...uint8) []byte { return idxBytes(0x08, []uint32{uint32(len(values))}, values) }

func TestIDXDTypes(t *testing.T) {
	for _, c := range []struct {
		code          byte
		values        any
		heading, want string
	}{
		{0x08, []uint8{1, 255}, "uint8", "1 255"},
		{0x09, []int8{1, -2}, "int8", "1 -2"},
		{0x0b, []int16{1, -300}, "int16", "1 -300"},
		{0x0c, []int32{1, -70000}, "int32", "1 -70000"},
		{0x0d, []float32{1, -2.5}, "float32", "1 -2.5"},
		{0x0e, []float64{1, -2.5}, "float64", "1 -2.5"},
	} {
		d := importNew(t, Options{}, write(t, t.TempDir(), "data", idxBytes(c.code, []uint32{1, 1, 2}, c.values)))
		d.wantWarning(t, "no labels file")
		if got, want := d.columns()[0], []string{"image " + c.heading + "[1,2] (image)", "[1,2] " + c.want}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIDXPairs(t *testing.T) {
	root := t.TempDir()
	images := write(t, root, "train-images-idx3-ubyte.gz", gzipped(t, idxImages(1, 2, 3, 4)))
	labels := write(t, root, "train-labels.idx1-ubyte", idxLabels(1, 0))
	write(t, root, "t10k-images-idx3-ubyte", idxImages(5, 6))
	write(t, root, "t10k-images-idx3-ubyte.gz", gzipped(t, idxImages(5, 6)))
	write(t, root, "t10k-labels-idx1-ubyte.gz", gzipped(t, idxLabels(200)))
	for _, sources := range [][]string{{images, labels}, {labels, images}, {images}} {
		d := importNew(t, Options{ClassNames: []string{"no", "yes"}}, sources...)
		d.want(t, "image", "[1,2] 1 2,[1,2] 3 4")
		d.want(t, "label", "1=yes,0=no")
		d.want(t, "split", "absent")
	}
	d := importNew(t, Options{}, root)
	d.want(t, "image", "[1,2] 1 2,[1,2] 3 4,[1,2] 5 6")
	d.want(t, "label", "1,0,200")
	d.want(t, "split", "train,train,test")
	wantKind(t, refuse(t, Options{ClassNames: []string{"no", "yes"}}, []string{root}, "class id 200"), ErrUsage)
	wantKind(t, refuse(t, Options{}, []string{labels}, "no images file"), ErrUsage)
	_ = refuse(t, Options{}, []string{images, write(t, root, "few", idxLabels(1))}, "has 2 rows", `few" has 1`)
}

func TestDamagedIDX(t *testing.T) {
	sound := idxImages(1, 2, 3, 4)
	packed := gzipped(t, sound)
	flipped := slices.Clone(packed)
	flipped[len(flipped)-6] ^= 1
	for want, data := range map[string][]byte{
		"cut short":           sound[:len(sound)-1],
		"more than":           append(slices.Clone(sound), 0),
		"checksum":            flipped,
		"unexpected EOF":      packed[:len(packed)-3],
		"IDX header":          sound[:6],
		"not an IDX":          []byte("<html>"),
		"promises 4294836225": gzipped(t, idxBytes(0x08, []uint32{1, 65535, 65535}, []byte{1})),
	} {
		path := write(t, t.TempDir(), "x-images-idx3-ubyte", data)
		wantKind(t, refuse(t, Options{}, []string{path}, "x-images", want), fault.ErrCorrupt)
	}
}

// readSome reads the first rows of an array whose header has just been taken from r.
func readSome(t *testing.T, a *array, r io.Reader) {
	if a.rows < 0 || a.rowBytes() < 0 || a.rows*a.rowBytes() < 0 {
		t.Fatalf("accepted %d rows of %s", a.rows, a.Type)
	}
	n := int(min(a.rows, 3))
	reader := arrayReader{array: a, stream: io.NopCloser(r)}
	if v, err := reader.next(t.Context(), n); err == nil && (v.Len != n || v.Flat().Len != v.Offset(n) || v.DType != a.DType) {
		t.Fatalf("%d rows of %s read as %+v", n, a.Type, v)
	}
}

func FuzzIDXHeader(f *testing.F) {
	f.Add(idxImages(1, 2, 3, 4))
	f.Add(idxBytes(0x0e, []uint32{1}, []float64{1}))
	f.Fuzz(func(t *testing.T, data []byte) {
		r := bytes.NewReader(data)
		if a, err := readIDXHeader(r); err == nil {
			readSome(t, a, r)
		}
	})
}
