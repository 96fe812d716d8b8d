package ingest

import (
	"bytes"
	"fmt"
	goimage "image"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

func encodePNG(t testing.TB, picture goimage.Image) []byte {
	var out bytes.Buffer
	check(t, png.Encode(&out, picture))
	return out.Bytes()
}

func greyPNG(t testing.TB, width int) []byte {
	return encodePNG(t, goimage.NewGray(goimage.Rect(0, 0, width, 2)))
}

// tree makes a folder with an image at each of the space-separated paths.
func tree(t *testing.T, paths string) string {
	root, data := t.TempDir(), greyPNG(t, 3)
	for path := range strings.FieldsSeq(paths) {
		write(t, root, path, data)
	}
	return root
}

func TestImageLayouts(t *testing.T) {
	for _, c := range []struct{ name, files, sources, classes, label, split, path, warning string }{
		{name: "classes", files: "dog/1.png cat/2.JPEG cat/10", label: "0=cat,0=cat,1=dog", path: "cat/10,cat/2.JPEG,dog/1.png"},
		{name: "splits", files: "val/dog/1.png train/cat/1.png train/dog/1.png", label: "0=cat,1=dog,1=dog", split: "train,train,val"},
		{name: "splits alone", files: "train2017/1.png val2017/1.png", label: "absent", split: "train2017,val2017"},
		{name: "an odd split", files: "extra/a/1.png test/a/1.png train/a/1.png", label: "0=a,0=a,0=a", split: "extra,test,train"},
		{name: "train as a class", files: "bus/1.png bullet_train/1.png train/1.png", label: "0=bullet_train,1=bus,2=train"},
		{name: "unlabelled test", files: "test/1.png train/a/1.png", label: "NULL,0=a", split: "test,train", warning: "NULL label"},
		{name: "nested", files: "fruit/pear/1.png fruit/apple/red/1.png veg/leek/1.png", label: "2=red,1=pear,0=leek"},
		{name: "shared names", files: "a/other/1.png b/other/1.png b/x/1.png", label: "0=a/other,1=b/other,2=x", warning: "share a name"},
		{name: "integers", files: "2/a.png 10/a.png 007/a.png", label: "7,10,2"},
		{name: "equal integers", files: "1/a.png 01/a.png", label: "0=01,1=1"},
		{name: "named integers", files: "0/a.png 2/a.png", classes: "x y z", label: "0=x,2=z"},
		{name: "given order", files: "cat/a.png dog/a.png", classes: "dog emu cat", label: "2=cat,0=dog"},
		{name: "flat", files: "b.png a.png", label: "absent", path: "a.png,b.png"},
		{name: "stray", files: "a.png cat/a.png", label: "NULL,0=cat", warning: "NULL label"},
		{name: "class sources", files: "cat/1.png dog/1.png emu/1.png", sources: "dog cat", label: "0=cat,1=dog", path: "cat/1.png,dog/1.png"},
		{name: "split sources", files: "train/a/1.png val/a/1.png", sources: "train val", label: "0=a,0=a", split: "train,val"},
		{name: "tree sources", files: "x/train/a/1.png y/train/a/1.png", sources: "x y", label: "0=a,0=a", split: "train,train"},
		{name: "files", files: "p/cat/1.png p/dog/1.png", sources: "p/cat/1.png p/dog/1.png", label: "0=cat,1=dog", path: "cat/1.png,dog/1.png"},
		{name: "one file", files: "cat/1.png", sources: "cat/1.png", label: "absent", path: "1.png"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(tree(t, c.files))
			sources := strings.Fields(c.sources)
			if c.sources == "" {
				sources = []string{"."}
			}
			d := importNew(t, Options{ClassNames: strings.Fields(c.classes)}, sources...)
			d.want(t, "label", c.label)
			if c.split == "" {
				c.split = "absent"
			}
			d.want(t, "split", c.split)
			if c.path != "" {
				d.want(t, "path", c.path)
			}
			d.wantWarning(t, c.warning)
		})
	}
}

func TestImagesKeepTheirBytesAndOrder(t *testing.T) {
	root := t.TempDir()
	const n = 2*maxBatchImages + 7
	files := [][]byte{greyPNG(t, 1), greyPNG(t, 2), greyPNG(t, 3)}
	for i := range n {
		write(t, root, fmt.Sprintf("a/%04d.png", i), files[i%3])
	}
	var done, total int64
	d := importNew(t, Options{Progress: func(d, t int64) { done, total = d, t }}, root)
	if done != n || total != n || d.Rows != n {
		t.Fatalf("progress ended at %d of %d, with %d rows", done, total, d.Rows)
	}
	for i, data := range d.vectors[0].Strs {
		if shape := column.FormatShape(d.vectors[0].Shape(i)); data != string(files[i%3]) || shape != fmt.Sprintf("[2,%d,1]", i%3+1) {
			t.Fatalf("row %d, of shape %s, is not its file", i, shape)
		}
	}
}

func TestClutterIsPassedOver(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs links and file names of any bytes")
	}
	root := tree(t, "cat/1.png cat/caf\xe9.png .hidden/1.png")
	for _, name := range []string{".DS_Store", "cat/._1.png", "cat/Thumbs.db", "docs/README", "__MACOSX/cat/1.png"} {
		write(t, root, name, []byte("clutter"))
	}
	check(t, os.Mkdir(filepath.Join(root, "empty"), 0o777))
	for link, target := range map[string]string{"cat/loop": root, "up": "..", "self": "self", "dog": tree(t, "1.png")} {
		check(t, os.Symlink(target, filepath.Join(root, link)))
	}
	d := importTo(t, filepath.Join(root, "out.tql"), Options{}, root)
	d.want(t, "path", `cat/1.png,cat/caf\xe9.png,dog/1.png`)
	d.want(t, "label", "0=cat,0=cat,1=dog")
	d.wantWarning(t, "not UTF-8")
	again := importTo(t, d.path, Options{Append: true}, root)
	if d.Ignored != 10 || again.Ignored != 11 || again.Rows != 3 {
		t.Errorf("got %+v, and then %+v", d.Report, again.Report)
	}
}

func TestDamagedImages(t *testing.T) {
	root := tree(t, "a/1.png a/4.png")
	cut := write(t, root, "a/2.png", greyPNG(t, 3)[:45])
	text := write(t, root, "a/3.jpg", []byte("<html>"))
	wantKind(t, refuse(t, Options{}, []string{root}, "2.png", "truncated", "--on-error skip"), fault.ErrCorrupt)
	wantKind(t, refuse(t, Options{ClassNames: []string{"b"}}, []string{root}, `folder "a"`), ErrUsage)

	d := importNew(t, Options{SkipErrors: true}, root)
	d.want(t, "path", "a/1.png,a/4.png")
	if len(d.Skipped) != 2 || d.Skipped[0].Path != cut || d.Skipped[1].Path != text || !strings.Contains(d.Skipped[1].Reason, "not a JPEG") {
		t.Errorf("skipped %q", d.Skipped)
	}
	_ = refuse(t, Options{SkipErrors: true}, []string{cut, text}, "no file could be imported")
}

func TestImageDepth(t *testing.T) {
	root := t.TempDir()
	write(t, root, "a.png", encodePNG(t, goimage.NewGray16(goimage.Rect(0, 0, 2, 2))))
	deep := importNew(t, Options{}, root)
	write(t, root, "b.png", greyPNG(t, 2))
	mixed := importNew(t, Options{}, root)
	mixed.wantWarning(t, "16-bit")
	if deep.fields[0].DType != column.Uint16 || mixed.fields[0].DType != column.Uint8 {
		t.Errorf("16-bit images are %s, and a mix is %s", deep.fields[0].DType, mixed.fields[0].DType)
	}
	importTo(t, mixed.path, Options{Append: true}, filepath.Join(root, "a.png")).wantWarning(t, "16-bit")
}

func TestGrocery(t *testing.T) {
	for source, split := range map[string]string{"grocery": strings.Repeat(",val", 296)[1:], "grocery/val": "absent"} {
		d := importNew(t, Options{}, corpus(t, source))
		d.want(t, "split", split)
		d.wantWarning(t, "")
		if d.Rows != 296 {
			t.Fatalf("%s has %d rows", source, d.Rows)
		}
		for row, path := range d.vectors[2].Strs {
			class := d.fields[1].Classes[d.vectors[1].Int(row)]
			if class != filepath.Base(filepath.Dir(path)) || d.vectors[0].Strs[row] != string(readFile(t, filepath.Join(corpus(t, source), path))) {
				t.Errorf("%s has the class %s, or other bytes", path, class)
			}
		}
	}
}
