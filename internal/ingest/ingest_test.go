package ingest

import (
	"context"
	"path/filepath"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/fault"
)

func TestAppendMatchesClassesByName(t *testing.T) {
	d := importNew(t, Options{Append: true}, tree(t, "dog/1.png 7/1.png"))
	d = importTo(t, d.path, Options{Append: true}, tree(t, "cat/1.png dog/1.png"))
	d = importTo(t, d.path, Options{Append: true}, tree(t, "7/1.png"))
	d.want(t, "label", "0=7,1=dog,2=cat,1=dog,0=7")
	if d.Rows != 1 || d.TotalRows != 5 {
		t.Errorf("got %+v", d.Report)
	}
}

func TestFailureLeavesTheDatasetAlone(t *testing.T) {
	good := tree(t, "1/a.png")
	d := importNew(t, Options{}, good)
	before := listing(t, d.path)
	for want, c := range map[string]struct {
		source string
		append bool
	}{
		"pass --append": {good, false},
		`column "split" is in the source but not in the dataset`: {tree(t, "val/1/a.png"), true},
		`column "label" is in the dataset but not in the source`: {tree(t, "a.png"), true},
		"holds class ids without names":                          {tree(t, "cat/a.png"), true},
		"is a TensorQL dataset already":                          {d.path, true},
	} {
		_, err := Import(t.Context(), d.path, []string{c.source}, Options{Append: c.append})
		wantError(t, err, want)
	}
	if after := listing(t, d.path); !slices.Equal(before, after) {
		t.Errorf("the files were %q and are %q", before, after)
	}
}

func TestCancellation(t *testing.T) {
	large := write(t, t.TempDir(), "large", idxBytes(0x08, []uint32{3, batchBytes}, make([]byte, 3*batchBytes)))
	for _, source := range []string{large, tree(t, "a/1.png")} {
		ctx, cancel := context.WithCancel(t.Context())
		parent := t.TempDir()
		_, err := Import(ctx, filepath.Join(parent, "out.tql"), []string{source}, Options{Progress: func(done, _ int64) {
			if done > 0 {
				cancel()
			}
		}})
		cancel()
		wantKind(t, err, context.Canceled)
		if left := listing(t, parent); len(left) != 1 {
			t.Errorf("left %q", left)
		}
	}
}

func TestWrongCalls(t *testing.T) {
	root := tree(t, "a/1.png")
	wantKind(t, refuse(t, Options{}, nil, "nothing to import"), ErrUsage)
	wantKind(t, refuse(t, Options{Format: "xls"}, []string{root}, "xls", "imagefolder, idx"), ErrUsage)
	wantKind(t, refuse(t, Options{ClassNames: []string{"a", "a"}}, []string{root}, "twice"), ErrUsage)
	wantKind(t, refuse(t, Options{}, []string{root, filepath.Join(root, "a")}, "twice"), ErrUsage)
	wantKind(t, refuse(t, Options{}, []string{filepath.Join(root, "gone")}, "gone"), fault.ErrNotFound)
	wantKind(t, refuse(t, Options{}, []string{t.TempDir()}, "no files"), fault.ErrNotFound)
	_ = refuse(t, Options{}, []string{write(t, root, "notes.txt", []byte("hello"))}, "notes.txt", "none of the formats")

	write(t, root, "extra.bin", readFile(t, "testdata/npy/version1.npy"))
	wantKind(t, refuse(t, Options{}, []string{root}, "mix formats", "--format"), ErrUsage)
	importNew(t, Options{Format: "imagefolder"}, root).want(t, "path", "a/1.png")
	importNew(t, Options{Format: "npy"}, root).want(t, "extra", "0,1480,2960")
}
