package ingest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
)

func TestNumPyFixtures(t *testing.T) { matchFixtures(t, "testdata/npy") }

func npyBytes(descr, shape string, data ...byte) []byte {
	header := "{'descr': '" + descr + "', 'fortran_order': False, 'shape': " + shape + ", }\n"
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), []byte(header), data)
}

func TestNumPyRefusals(t *testing.T) {
	for name, want := range map[string]string{
		"object": "pickled", "record": "structured", "c8": "complex", "m8": "timedelta64", "ps": "M8[ps]", "scalar": "single value",
	} {
		wantKind(t, refuse(t, Options{}, []string{"testdata/npy/refused/" + name + ".npy"}, name+".npy", want), errors.ErrUnsupported)
	}
	archive := readFile(t, "testdata/npy/stored.npz")
	flipped := slices.Clone(archive)
	flipped[250] ^= 1
	for want, data := range map[string][]byte{
		"cut short":            npyBytes("<i2", "(2,)", 1, 0, 2),
		"more than":            npyBytes("|u1", "(1,)", 1, 2),
		"claims a header":      []byte(npyMagic + "\x02\x00\xff\xff\xff\xff"),
		"version 4.0":          []byte(npyMagic + "\x04\x00"),
		"over the limit":       npyBytes("<f8", "(1, 99999, 99999)"),
		"impossible shape":     npyBytes("<f8", "(9000000000000000000, 0)"),
		"not a .npy header":    npyBytes("<f8", "(-1,)"),
		"cannot be stored":     npyBytes("<f16", "(0,)"),
		"not a Unicode":        npyBytes("<U1", "(1,)", 0, 0xd8, 0, 0),
		"checksum":             flipped,
		"damaged or cut short": archive[:300],
	} {
		_ = refuse(t, Options{}, []string{write(t, t.TempDir(), "bad.npy", data)}, "bad.npy", want)
	}
}

func TestNumPyColumns(t *testing.T) {
	root := t.TempDir()
	x := write(t, root, "x.npy", npyBytes("|u1", "(2L, 1L)", 7, 8))
	y := write(t, root, "y.npy", npyBytes("|i1", "(2,)", 1, 0))
	d := importNew(t, Options{ClassNames: []string{"a", "b"}}, x, y)
	d = importTo(t, d.path, Options{ClassNames: []string{"c", "a"}, Append: true}, y, x)
	d.want(t, "x", "[1] 7,[1] 8,[1] 7,[1] 8")
	d.want(t, "y", "1=b,0=a,0=a,2=c")

	other := write(t, t.TempDir(), "x.npy", npyBytes("|u1", "(2,)", 0, 0))
	_, err := Import(t.Context(), d.path, []string{other, y}, Options{Append: true})
	wantError(t, err, `column "x" is uint8 in the source but uint8[1] in the dataset`)
	wantKind(t, refuse(t, Options{}, []string{x, other}, "would both be"), ErrUsage)
	wantKind(t, refuse(t, Options{ClassNames: []string{"a", "b"}}, []string{y, other}, "class names need"), ErrUsage)
	_ = refuse(t, Options{}, []string{x, "testdata/npy/version1.npy"}, "has 2 rows", "has 3")

	write(t, root, "labels.npy", npyBytes("|u1", "(2, 1)", 0, 1))
	importNew(t, Options{ClassNames: []string{"a", "b"}}, root).want(t, "labels", "[1] 0=a,[1] 1=b")
	write(t, root, "labels.npy", npyBytes("|u1", "(2, 3)", 0, 1, 1, 1, 0, 0))
	importNew(t, Options{ClassNames: []string{"a", "b"}}, root).want(t, "labels", "[3] 0=a 1=b 1=b,[3] 1=b 0=a 0=a")
	wantKind(t, refuse(t, Options{ClassNames: []string{"a", "b", "c"}}, []string{root}, "looks one-hot"), ErrUsage)
}

func TestFortranInBlocks(t *testing.T) {
	for _, rows := range []int{7, fortranWindow/8 - 1, fortranWindow/4 + 1} {
		a := &array{element: element{size: 4}}
		check(t, a.setShape([]int64{int64(rows), 3, 5}))
		want, stored := make([]int32, 15*rows), make([]int32, 15*rows)
		for i := range want {
			want[i], stored[i/15+rows*(i/5%3+3*(i%5))] = int32(i), int32(i)
		}
		got, err := io.ReadAll(&fortranReader{
			ctx: t.Context(), array: a, data: bytes.NewReader(column.BytesOf(stored)), blockBytes: int64(rows/3) * a.rowBytes(),
		})
		if check(t, err); !bytes.Equal(got, column.BytesOf(want)) {
			t.Errorf("%d rows came out in another order", rows)
		}
	}
}

func FuzzNpyHeader(f *testing.F) {
	for _, name := range []string{"version1", "version3", "refused/record"} {
		f.Add(readFile(f, "testdata/npy/"+name+".npy"))
	}
	for _, descr := range []string{">U2", "|S3", "<M8[Y]", "|b1"} {
		f.Add(npyBytes(descr, "(1, 1)", 0, 0, 0, 1, 0, 0, 0, 0))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r := bytes.NewReader(data)
		if h, err := readNpyHeader(r); err == nil {
			readSome(t, h.array, r)
		}
	})
}
