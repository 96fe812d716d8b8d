package array_test

import (
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func idxImages(values ...uint8) []byte {
	return importtest.IDX(0x08, []uint32{uint32(len(values) / 2), 1, 2}, values)
}

func idxLabels(values ...uint8) []byte {
	return importtest.IDX(0x08, []uint32{uint32(len(values))}, values)
}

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
		d := importtest.New(t, ingest.Options{}, importtest.Write(t, t.TempDir(), "data", importtest.IDX(c.code, []uint32{1, 1, 2}, c.values)))
		d.WantWarning(t, "no labels file")
		if got, want := d.Columns()[0], []string{"image " + c.heading + "[1,2] (image)", "[1,2] " + c.want}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIDXPairs(t *testing.T) {
	root := t.TempDir()
	images := importtest.Write(t, root, "train-images-idx3-ubyte.gz", importtest.Gzip(t, idxImages(1, 2, 3, 4)))
	labels := importtest.Write(t, root, "train-labels.idx1-ubyte", idxLabels(1, 0))
	importtest.Write(t, root, "t10k-images-idx3-ubyte", idxImages(5, 6))
	importtest.Write(t, root, "t10k-images-idx3-ubyte.gz", importtest.Gzip(t, idxImages(5, 6)))
	importtest.Write(t, root, "t10k-labels-idx1-ubyte.gz", importtest.Gzip(t, idxLabels(200)))
	for _, sources := range [][]string{{images, labels}, {labels, images}, {images}} {
		d := importtest.New(t, ingest.Options{ClassNames: []string{"no", "yes"}}, sources...)
		d.Want(t, "image", "[1,2] 1 2,[1,2] 3 4")
		d.Want(t, "label", "1=yes,0=no")
		d.Want(t, "split", "absent")
	}
	d := importtest.New(t, ingest.Options{}, root)
	d.Want(t, "image", "[1,2] 1 2,[1,2] 3 4,[1,2] 5 6")
	d.Want(t, "label", "1,0,200")
	d.Want(t, "split", "train,train,test")
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{ClassNames: []string{"no", "yes"}}, []string{root}, "class id 200"), fault.ErrUsage)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{labels}, "no images file"), fault.ErrUsage)
	_ = importtest.Refuse(t, ingest.Options{}, []string{images, importtest.Write(t, root, "few", idxLabels(1))}, "has 2 rows", `few" has 1`)
}

func TestDamagedIDX(t *testing.T) {
	sound := idxImages(1, 2, 3, 4)
	packed := importtest.Gzip(t, sound)
	flipped := slices.Clone(packed)
	flipped[len(flipped)-6] ^= 1
	for want, data := range map[string][]byte{
		"cut short":           sound[:len(sound)-1],
		"more than":           append(slices.Clone(sound), 0),
		"checksum":            flipped,
		"unexpected EOF":      packed[:len(packed)-3],
		"IDX header":          sound[:6],
		"not an IDX":          []byte("<html>"),
		"promises 4294836225": importtest.Gzip(t, importtest.IDX(0x08, []uint32{1, 65535, 65535}, []byte{1})),
	} {
		path := importtest.Write(t, t.TempDir(), "x-images-idx3-ubyte", data)
		importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{path}, "x-images", want), fault.ErrCorrupt)
	}
}
