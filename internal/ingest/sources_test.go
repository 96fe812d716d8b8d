package ingest_test

import (
	"archive/zip"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

type member = importtest.Member

var plain ingest.Options

func zstded(t *testing.T, data []byte) []byte {
	w, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	importtest.Check(t, err)
	return w.EncodeAll(data, nil)
}

func images(t *testing.T, names string) (members []member) {
	for name := range strings.FieldsSeq(names) {
		members = append(members, member{Name: name, Data: importtest.GreyPNG(t, len(members)+1)})
	}
	return members
}

func TestPatterns(t *testing.T) {
	t.Chdir(importtest.Tree(t, "p/cat/1.png p/cat/2.jpg p/cat/old/3.png p/dog/09.png p/dog/10.png p/dog/11.png p/top.png p/.cache/4.png q[1]/5.png"))
	for pattern, want := range map[string]string{
		"p/*/*.png":          "cat/1.png,dog/09.png,dog/10.png,dog/11.png",
		"p/**/[!01]*.png":    "cat/old/3.png,top.png",
		"p/cat/**":           "1.png,2.jpg,old/3.png",
		"p/**/old":           "cat/old/3.png",
		"p/[ct]*/":           "cat/1.png,cat/2.jpg,cat/old/3.png",
		"*/cat/?.jpg":        "p/cat/2.jpg",
		"p/dog/{09..10}.png": "09.png,10.png",
		"p/{cat,dog}/1*":     "cat/1.png,dog/10.png,dog/11.png",
		"q[1]":               "5.png",
	} {
		t.Run(pattern, func(t *testing.T) { importtest.New(t, plain, pattern).Want(t, "path", want) })
	}
	for pattern, want := range map[string]string{
		"p/*.gif": "no file matches", "gone/*": "no file matches", "p/dog/{10..12}.png": "12.png", "p/[": "well-formed",
		"{0..9999}{0..9999}": "limit of 1000000", "p/{cat,cat}": "twice",
	} {
		_ = importtest.Refuse(t, plain, []string{pattern}, want)
	}
}

func TestArchivesAreFolders(t *testing.T) {
	members := images(t, "pets/val/dog/1.png ./pets/train/dog/2.png pets/train/cat/3.png __MACOSX/pets/._3.png")
	members = append(members, member{Name: "pets/README.txt", Data: []byte("Pets")}, member{Name: "pets/val/cat/4.png", Link: "../../train/cat/3.png"})
	tar := importtest.Tar(t, members...)
	for name, data := range map[string][]byte{
		"a.zip": importtest.Zip(t, members...), "a.tar": tar, "a.tgz": importtest.Gzip(t, tar), "a.tar.zst": zstded(t, tar), "download": tar,
	} {
		t.Run(name, func(t *testing.T) {
			path := importtest.Write(t, t.TempDir(), name, data)
			d := importtest.New(t, plain, path)
			d.Want(t, "path", "train/cat/3.png,train/dog/2.png,val/cat/4.png,val/dog/1.png")
			d.Want(t, "label", "0=cat,1=dog,0=cat,1=dog")
			d.Want(t, "split", "train,train,val,val")
			for row, i := range []int{2, 1, 2, 0} {
				if d.Vectors[0].Strs[row] != string(members[i].Data) {
					t.Errorf("row %d is not %s", row, members[i].Name)
				}
			}
			_ = importtest.Refuse(t, ingest.Options{Link: true}, []string{path}, "cannot be linked")
		})
	}
}

func TestSeveralArchives(t *testing.T) {
	root := t.TempDir()
	inner := importtest.Zip(t, images(t, "1.png 2.png")...)
	cat, dog := importtest.Write(t, root, "cat.zip", inner), importtest.Write(t, root, "dog.zip", inner)
	outer := importtest.Tar(t, member{Name: "cat.zip", Data: inner}, member{Name: "dog.zip", Data: inner})
	for _, sources := range [][]string{{cat, dog}, {root}, {filepath.Join(root, "*.zip")}, {importtest.Write(t, t.TempDir(), "all.tar", outer)}} {
		importtest.New(t, plain, sources...).Want(t, "path", "cat/1.png,cat/2.png,dog/1.png,dog/2.png")
	}
	deep := importtest.Write(t, t.TempDir(), "deep.zip", importtest.Zip(t, member{Name: "all.tar", Data: outer}))
	importtest.WantKind(t, importtest.Refuse(t, plain, []string{deep}, "lies in 2 archives"), fault.ErrLimit)

	importtest.Write(t, root, "cat/1.png", importtest.GreyPNG(t, 1))
	d := importtest.New(t, plain, root)
	d.Want(t, "path", "cat/1.png")
	d.WantWarning(t, "archives beside other data are ignored")
}

func TestBadArchives(t *testing.T) {
	sound := images(t, "cat/1.png dog/2.png")
	for _, c := range []struct {
		member
		want string
	}{
		{member{Name: "../3.png"}, "leads out"},
		{member{Name: "cat/../../3.png"}, "leads out"},
		{member{Name: "/3.png"}, "leads out"},
		{member{Name: `..\3.png`}, "leads out"},
		{member{Name: `C:\3.png`}, "leads out"},
		{member{Name: "cat/3.png", Link: "../../3.png"}, "leads out"},
		{member{Name: "cat/3.png", Link: "/3.png"}, "leads out"},
		{member{Name: "cat/3.png", Link: "3.png"}, "not a file in it"},
		{member{Name: "emu", Link: "cat"}, "not a file in it"},
		{sound[0], "twice"},
	} {
		all := append(slices.Clone(sound), c.member)
		for name, data := range map[string][]byte{"a.zip": importtest.Zip(t, all...), "a.tar": importtest.Tar(t, all...)} {
			_ = importtest.Refuse(t, ingest.Options{SkipErrors: true}, []string{importtest.Write(t, t.TempDir(), name, data)}, name, c.want)
		}
	}
	tar, zipped := importtest.Tar(t, sound...), importtest.Zip(t, sound...)
	flipped, packed := slices.Clone(zipped), importtest.Gzip(t, tar)
	flipped[bytes.Index(flipped, []byte("IDAT"))+5] ^= 1
	for _, data := range [][]byte{tar[:len(tar)-1024], tar[:1550], packed[:len(packed)-4], zipped[:len(zipped)-30], flipped} {
		importtest.WantKind(t, importtest.Refuse(t, plain, []string{importtest.Write(t, t.TempDir(), "a", data)}, "damaged or cut short"), fault.ErrCorrupt)
	}
	sheet := importtest.Zip(t, append(sound, member{Name: "[Content_Types].xml"})...)
	_ = importtest.Refuse(t, plain, []string{importtest.Write(t, t.TempDir(), "a.xlsx", sheet)}, "save a spreadsheet as CSV")
}

func TestBombs(t *testing.T) {
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	for i := range 300 { // each is harmless alone
		_, err := w.CreateRaw(&zip.FileHeader{Name: fmt.Sprintf("%d.png", i), Method: zip.Deflate, UncompressedSize64: 1 << 20})
		importtest.Check(t, err)
	}
	importtest.Check(t, w.Close())
	bomb := importtest.Write(t, t.TempDir(), "a.zip", zipped.Bytes())
	importtest.WantKind(t, importtest.Refuse(t, plain, []string{bomb}, "a.zip", "200 times", "--max-expansion"), fault.ErrLimit)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{MaxExpansion: 1e6}, []string{bomb}, "damaged"), fault.ErrCorrupt)
}

func TestCompressedFiles(t *testing.T) {
	bzipped, err := hex.DecodeString("425a68393141592653595e6f7c15000002c9000010300000012000219a68334d1cb78bb9229c28482f37be0a80") // by Python's bz2
	importtest.Check(t, err)
	importtest.New(t, plain, importtest.Write(t, t.TempDir(), "a.csv.bz2", bzipped)).Want(t, "n", "1,2")
	for _, path := range []string{"array/testdata/npy/fortran.npy", "array/testdata/npy/stored.npz", "parquet/testdata/parquet/first.parquet"} {
		want, data := importtest.New(t, plain, path).Columns(), importtest.ReadFile(t, path)
		name := filepath.Base(path)
		for name, data := range map[string][]byte{
			name + ".gz": importtest.Gzip(t, data), name + ".zst": zstded(t, data),
			"a.zip": importtest.Zip(t, member{Name: "a/README"}, member{Name: "a/" + name, Data: data}),
		} {
			if got := importtest.New(t, plain, importtest.Write(t, t.TempDir(), name, data)).Columns(); !slices.EqualFunc(got, want, slices.Equal) {
				t.Errorf("%s from %s gives %q", path, name, got)
			}
		}
	}
}

func TestStandardInput(t *testing.T) {
	r, w, err := os.Pipe()
	importtest.Check(t, err)
	defer func(old *os.File) { os.Stdin = old }(os.Stdin)
	os.Stdin = r
	_, err = w.Write(importtest.Gzip(t, importtest.Tar(t, images(t, "cat/1.png dog/1.png")...)))
	importtest.Check(t, errors.Join(err, w.Close()))
	importtest.New(t, plain, "-").Want(t, "label", "0=cat,1=dog")
	importtest.Check(t, r.Close())
}

func TestStrayFiles(t *testing.T) {
	root := importtest.Tree(t, "1.png 2.png 3.png")
	importtest.Write(t, root, "README.txt", []byte("name,year\nPets,2020\n"))
	table := importtest.Write(t, root, "labels.csv", []byte("file,label\n1.png,cat\n"))
	for i := range 100 {
		importtest.Write(t, root, fmt.Sprintf("%d.xml", i), []byte("<box/>"))
	}
	d := importtest.New(t, plain, root)
	if d.WantWarning(t, "--image COLUMN"); d.Rows != 3 || d.Ignored != 102 {
		t.Errorf("got %+v", d.Report)
	}
	importtest.New(t, ingest.Options{Format: "csv"}, root).Want(t, "file", "1.png")
	importtest.WantKind(t, importtest.Refuse(t, plain, []string{table, filepath.Join(root, "*.png")}, "mix formats"), fault.ErrUsage)

	root = importtest.Tree(t, "logo.png")
	importtest.Write(t, root, "data.csv", []byte("n\n"+strings.Repeat("1\n", 500)))
	_ = importtest.Refuse(t, plain, []string{root}, "mix formats", "data.csv")
}

func TestOtherSystemsAreNamed(t *testing.T) {
	for files, want := range map[string][]string{
		"dataset_meta.json":            {"Deep Lake 3", "tensorql.from_deeplake"},
		"_deeplake_log/1.json":         {"Deep Lake 4", "tensorql.from_deeplake"},
		"_versions/1.manifest":         {"Lance", "tensorql.from_lance"},
		".zarray":                      {"Zarr", "tensorql.from_arrays"},
		"zarr.json":                    {"Zarr", "tensorql.from_arrays"},
		"attributes.json":              {"N5", "tensorql.from_arrays"},
		"dataset_info.json state.json": {"Hugging Face", "tql import"},
		"dataset_dict.json":            {"Hugging Face", "tql import"},
		"":                             {"HDF5", "tensorql.from_arrays"},
	} {
		parent := t.TempDir()
		path := filepath.Join(parent, "theirs")
		for name := range strings.FieldsSeq(files) {
			importtest.Write(t, path, name, []byte(`{"n5": "4.0.0"}`))
		}
		if files == "" {
			importtest.Write(t, parent, "theirs", append(make([]byte, 512), "\x89HDF\r\n\x1a\n"...))
		}
		if want[1] != "tql import" {
			importtest.WantKind(t, importtest.Refuse(t, plain, []string{path}, want...), errors.ErrUnsupported)
			_ = importtest.Refuse(t, plain, []string{parent}, want...)
		}
		store, err := objstore.NewDisk(path)
		importtest.Check(t, err)
		_, err = tensorstore.Open(t.Context(), store, tensorstore.Options{})
		importtest.WantError(t, err, want...)
	}
}
