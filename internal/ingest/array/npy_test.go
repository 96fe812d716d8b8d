package array_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
)

func TestNumPyFixtures(t *testing.T) { importtest.MatchFixtures(t, "testdata/npy") }

func TestNumPyRefusals(t *testing.T) {
	for name, want := range map[string]string{
		"object": "pickled", "record": "structured", "c8": "complex", "m8": "timedelta64", "ps": "M8[ps]", "scalar": "single value",
	} {
		importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{"testdata/npy/refused/" + name + ".npy"}, name+".npy", want), errors.ErrUnsupported)
	}
	archive := importtest.ReadFile(t, "testdata/npy/stored.npz")
	flipped := slices.Clone(archive)
	flipped[250] ^= 1
	for want, data := range map[string][]byte{
		"cut short":            importtest.NPY("<i2", "(2,)", 1, 0, 2),
		"more than":            importtest.NPY("|u1", "(1,)", 1, 2),
		"claims a header":      []byte("\x93NUMPY\x02\x00\xff\xff\xff\xff"),
		"version 4.0":          []byte("\x93NUMPY\x04\x00"),
		"over the limit":       importtest.NPY("<f8", "(1, 99999, 99999)"),
		"impossible shape":     importtest.NPY("<f8", "(9000000000000000000, 0)"),
		"not a .npy header":    importtest.NPY("<f8", "(-1,)"),
		"cannot be stored":     importtest.NPY("<f16", "(0,)"),
		"not a Unicode":        importtest.NPY("<U1", "(1,)", 0, 0xd8, 0, 0),
		"checksum":             flipped,
		"damaged or cut short": archive[:300],
	} {
		_ = importtest.Refuse(t, ingest.Options{}, []string{importtest.Write(t, t.TempDir(), "bad.npy", data)}, "bad.npy", want)
	}
}

func TestNumPyColumns(t *testing.T) {
	root := t.TempDir()
	x := importtest.Write(t, root, "x.npy", importtest.NPY("|u1", "(2L, 1L)", 7, 8))
	y := importtest.Write(t, root, "y.npy", importtest.NPY("|i1", "(2,)", 1, 0))
	d := importtest.New(t, ingest.Options{ClassNames: []string{"a", "b"}}, x, y)
	d = importtest.Into(t, d.Path, ingest.Options{ClassNames: []string{"c", "a"}, Append: true}, y, x)
	d.Want(t, "x", "[1] 7,[1] 8,[1] 7,[1] 8")
	d.Want(t, "y", "1=b,0=a,0=a,2=c")

	other := importtest.Write(t, t.TempDir(), "x.npy", importtest.NPY("|u1", "(2,)", 0, 0))
	_, err := ingest.Import(t.Context(), d.Path, []string{other, y}, ingest.Options{Append: true})
	importtest.WantError(t, err, `column "x" is uint8 in the source but uint8[1] in the dataset`)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{x, other}, "would both be"), fault.ErrUsage)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{ClassNames: []string{"a", "b"}}, []string{y, other}, "class names need"), fault.ErrUsage)
	_ = importtest.Refuse(t, ingest.Options{}, []string{x, "testdata/npy/version1.npy"}, "has 2 rows", "has 3")

	importtest.Write(t, root, "labels.npy", importtest.NPY("|u1", "(2, 1)", 0, 1))
	importtest.New(t, ingest.Options{ClassNames: []string{"a", "b"}}, root).Want(t, "labels", "[1] 0=a,[1] 1=b")
	importtest.Write(t, root, "labels.npy", importtest.NPY("|u1", "(2, 3)", 0, 1, 1, 1, 0, 0))
	importtest.New(t, ingest.Options{ClassNames: []string{"a", "b"}}, root).Want(t, "labels", "[3] 0=a 1=b 1=b,[3] 1=b 0=a 0=a")
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{ClassNames: []string{"a", "b", "c"}}, []string{root}, "looks one-hot"), fault.ErrUsage)
}
