package ingest_test

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAppendMatchesClassesByName(t *testing.T) {
	d := importtest.New(t, ingest.Options{Append: true}, importtest.Tree(t, "dog/1.png 7/1.png"))
	d = importtest.Into(t, d.Path, ingest.Options{Append: true}, importtest.Tree(t, "cat/1.png dog/1.png"))
	d = importtest.Into(t, d.Path, ingest.Options{Append: true}, importtest.Tree(t, "7/1.png"))
	d.Want(t, "label", "0=7,1=dog,2=cat,1=dog,0=7")
	if d.Rows != 1 || d.TotalRows != 5 {
		t.Errorf("got %+v", d.Report)
	}
}

func TestFailureLeavesTheDatasetAlone(t *testing.T) {
	good := importtest.Tree(t, "1/a.png")
	d := importtest.New(t, ingest.Options{}, good)
	before := importtest.Listing(t, d.Path)
	for want, c := range map[string]struct {
		source string
		append bool
	}{
		"pass --append": {good, false},
		`column "split" is in the source but not in the dataset`: {importtest.Tree(t, "val/1/a.png"), true},
		`column "label" is in the dataset but not in the source`: {importtest.Tree(t, "a.png"), true},
		"holds class ids without names":                          {importtest.Tree(t, "cat/a.png"), true},
		"is a TensorQL dataset already":                          {d.Path, true},
	} {
		_, err := ingest.Import(t.Context(), d.Path, []string{c.source}, ingest.Options{Append: c.append})
		importtest.WantError(t, err, want)
	}
	if after := importtest.Listing(t, d.Path); !slices.Equal(before, after) {
		t.Errorf("the files were %q and are %q", before, after)
	}
}

func TestCancellation(t *testing.T) {
	large := importtest.Write(t, t.TempDir(), "large", importtest.IDX(0x08, []uint32{3, importer.BatchBytes}, make([]byte, 3*importer.BatchBytes)))
	for _, source := range []string{large, importtest.Tree(t, "a/1.png")} {
		ctx, cancel := context.WithCancel(t.Context())
		parent := t.TempDir()
		_, err := ingest.Import(ctx, filepath.Join(parent, "out.tql"), []string{source}, ingest.Options{Progress: func(done int64, _ float64) {
			if done > 0 {
				cancel()
			}
		}})
		cancel()
		importtest.WantKind(t, err, context.Canceled)
		if left := importtest.Listing(t, parent); len(left) != 1 {
			t.Errorf("left %q", left)
		}
	}
}

func TestWrongCalls(t *testing.T) {
	root := importtest.Tree(t, "a/1.png")
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, nil, "nothing to import"), fault.ErrUsage)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{Format: "xls"}, []string{root}, "xls", "imagefolder"), fault.ErrUsage)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{ClassNames: []string{"a", "a"}}, []string{root}, "twice"), fault.ErrUsage)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{root, filepath.Join(root, "a")}, "twice"), fault.ErrUsage)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{filepath.Join(root, "gone")}, "gone"), fault.ErrNotFound)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{t.TempDir()}, "no files"), fault.ErrNotFound)
	_ = importtest.Refuse(t, ingest.Options{}, []string{importtest.Write(t, root, "notes.dat", []byte{1, 0, 0xff})}, "notes.dat", "none of the formats")

	importtest.Write(t, root, "extra.bin", importtest.ReadFile(t, "array/testdata/npy/version1.npy"))
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{root}, "mix formats", "--format"), fault.ErrUsage)
	importtest.New(t, ingest.Options{Format: "imagefolder"}, root).Want(t, "path", "a/1.png")
	importtest.New(t, ingest.Options{Format: "npy"}, root).Want(t, "extra", "0,1480,2960")
}

func TestAppendConvertsWhatFits(t *testing.T) {
	npy := func(descr string, data ...byte) string {
		return importtest.Write(t, t.TempDir(), "x.npy", importtest.NPY(descr, "(1,)", data...))
	}
	one, most := []byte{1, 0, 0, 0, 0, 0, 0, 0}, slices.Repeat([]byte{0xff}, 8)
	for _, c := range []struct{ first, second, want, refusal string }{
		{first: npy("<i2", 1, 0), second: npy("|i1", 0xff), want: "1,-1"},
		{first: npy("|u1", 1), second: npy("<i2", 200, 0), want: "1,200"},
		{first: npy("<f4", 0, 0, 0, 0), second: npy("<i2", 7, 0), want: "0,7"},
		{first: npy("<f4", 0, 0, 0, 0), second: npy("<f2", 0, 0x38), want: "0,0.5"},
		{first: npy("<M8[ms]", one...), second: npy("<M8[s]", one...), want: "1,1000"},
		{first: npy("|u1", 1), second: npy("<i2", 0, 1), refusal: "cannot hold the source's 256"},
		{first: npy("<u8", one...), second: npy("|i1", 0xff), refusal: "cannot hold the source's -1"},
		{first: npy("<i8", one...), second: npy("<u8", most...), refusal: "18446744073709551615"},
		{first: npy("<f4", 0, 0, 0, 0), second: npy("<i4", 1, 0, 0, 1), refusal: "16777217"},
		{first: npy("<M8[s]", one...), second: npy("<M8[ms]", one...), refusal: "00:00:00.001"},
		{first: npy("|i1", 1), second: npy("<f2", 0, 0), refusal: "float16 in the source but int8"},
	} {
		path := importtest.New(t, plain, c.first).Path
		if c.refusal == "" {
			importtest.Into(t, path, ingest.Options{Append: true}, c.second).Want(t, "x", c.want)
			continue
		}
		_, err := ingest.Import(t.Context(), path, []string{c.second}, ingest.Options{Append: true})
		importtest.WantError(t, err, `column "x"`, c.refusal)
	}
}
