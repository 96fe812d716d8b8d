package folder_test

import (
	"fmt"
	goimage "image"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestImageLayouts(t *testing.T) {
	for _, c := range []struct{ name, files, sources, classes, label, split, path, warning string }{
		{name: "classes", files: "dog/1.png cat/2.JPEG cat/10", label: "0=cat,0=cat,1=dog", path: "cat/10,cat/2.JPEG,dog/1.png"},
		{name: "splits", files: "val/dog/1.png train/cat/1.png train/dog/1.png", label: "0=cat,1=dog,1=dog", split: "train,train,val"},
		{name: "splits alone", files: "train2017/1.png val2017/1.png", label: "absent", split: "train2017,val2017"},
		{name: "an odd split", files: "extra/a/1.png test/a/1.png train/a/1.png", label: "0=a,0=a,0=a", split: "extra,test,train"},
		{name: "train as a class", files: "bus/1.png bullet_train/1.png train/1.png", label: "0=bullet_train,1=bus,2=train"},
		{name: "split words among classes", files: "ant/1.png bullet_train/1.png cat/1.png dog/1.png eye_test/1.png", label: "0=ant,1=bullet_train,2=cat,3=dog,4=eye_test"},
		{name: "an odd split without classes", files: "seg_pred/1.png seg_test/1.png seg_train/1.png", label: "absent", split: "seg_pred,seg_test,seg_train"},
		{name: "many odd splits", files: "test/a/1.png train/a/1.png x/a/1.png y/a/1.png z/a/1.png", label: "0=a,0=a,0=a,0=a,0=a", split: "test,train,x,y,z"},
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
			t.Chdir(importtest.Tree(t, c.files))
			sources := strings.Fields(c.sources)
			if c.sources == "" {
				sources = []string{"."}
			}
			d := importtest.New(t, ingest.Options{ClassNames: strings.Fields(c.classes)}, sources...)
			d.Want(t, "label", c.label)
			if c.split == "" {
				c.split = "absent"
			}
			d.Want(t, "split", c.split)
			if c.path != "" {
				d.Want(t, "path", c.path)
			}
			d.WantWarning(t, c.warning)
		})
	}
}

func TestImagesKeepTheirBytesAndOrder(t *testing.T) {
	root := t.TempDir()
	const n = 519 // over two batches
	files := [][]byte{importtest.GreyPNG(t, 1), importtest.GreyPNG(t, 2), importtest.GreyPNG(t, 3)}
	for i := range n {
		importtest.Write(t, root, fmt.Sprintf("a/%04d.png", i), files[i%3])
	}
	var done int64
	var fraction float64
	d := importtest.New(t, ingest.Options{Progress: func(d int64, f float64) { done, fraction = d, f }}, root)
	if done != n || fraction != 1 || d.Rows != n {
		t.Fatalf("progress ended at %d and %g, with %d rows", done, fraction, d.Rows)
	}
	for i, data := range d.Vectors[0].Strs {
		if shape := column.FormatShape(d.Vectors[0].Shape(i)); data != string(files[i%3]) || shape != fmt.Sprintf("[2,%d,1]", i%3+1) {
			t.Fatalf("row %d, of shape %s, is not its file", i, shape)
		}
	}
}

func TestClutterIsPassedOver(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs links and file names of any bytes")
	}
	root := importtest.Tree(t, "cat/1.png cat/caf\xe9.png .hidden/1.png")
	for _, name := range []string{".DS_Store", "cat/._1.png", "cat/Thumbs.db", "docs/README", "__MACOSX/cat/1.png"} {
		importtest.Write(t, root, name, []byte("clutter"))
	}
	importtest.Check(t, os.Mkdir(filepath.Join(root, "empty"), 0o777))
	for link, target := range map[string]string{"cat/loop": root, "up": "..", "self": "self", "dog": importtest.Tree(t, "1.png")} {
		importtest.Check(t, os.Symlink(target, filepath.Join(root, link)))
	}
	d := importtest.Into(t, filepath.Join(root, "out.tql"), ingest.Options{}, root)
	d.Want(t, "path", `cat/1.png,cat/caf\xe9.png,dog/1.png`)
	d.Want(t, "label", "0=cat,0=cat,1=dog")
	d.WantWarning(t, "not UTF-8")
	again := importtest.Into(t, d.Path, ingest.Options{Append: true}, root)
	if d.Ignored != 10 || again.Ignored != 11 || again.Rows != 3 {
		t.Errorf("got %+v, and then %+v", d.Report, again.Report)
	}
}

func TestDamagedImages(t *testing.T) {
	root := importtest.Tree(t, "a/1.png a/4.png")
	cut := importtest.Write(t, root, "a/2.png", importtest.GreyPNG(t, 3)[:45])
	text := importtest.Write(t, root, "a/3.jpg", []byte("<html>"))
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{}, []string{root}, "2.png", "truncated", "--on-error skip"), fault.ErrCorrupt)
	importtest.WantKind(t, importtest.Refuse(t, ingest.Options{ClassNames: []string{"b"}}, []string{root}, `folder "a"`), fault.ErrUsage)

	d := importtest.New(t, ingest.Options{SkipErrors: true}, root)
	d.Want(t, "path", "a/1.png,a/4.png")
	if len(d.Skipped) != 2 || d.Skipped[0].Path != cut || d.Skipped[1].Path != text || !strings.Contains(d.Skipped[1].Reason, "not a JPEG") {
		t.Errorf("skipped %q", d.Skipped)
	}
	_ = importtest.Refuse(t, ingest.Options{SkipErrors: true}, []string{cut, text}, "no file could be imported")
}

func TestImageDepth(t *testing.T) {
	root := t.TempDir()
	importtest.Write(t, root, "a.png", importtest.EncodePNG(t, goimage.NewGray16(goimage.Rect(0, 0, 2, 2))))
	deep := importtest.New(t, ingest.Options{}, root)
	importtest.Write(t, root, "b.png", importtest.GreyPNG(t, 2))
	mixed := importtest.New(t, ingest.Options{}, root)
	mixed.WantWarning(t, "16-bit")
	if deep.Fields[0].DType != column.Uint16 || mixed.Fields[0].DType != column.Uint8 {
		t.Errorf("16-bit images are %s, and a mix is %s", deep.Fields[0].DType, mixed.Fields[0].DType)
	}
	importtest.Into(t, mixed.Path, ingest.Options{Append: true}, filepath.Join(root, "a.png")).WantWarning(t, "16-bit")
}

func TestGrocery(t *testing.T) {
	for source, split := range map[string]string{"grocery": strings.Repeat(",val", 296)[1:], "grocery/val": "absent"} {
		d := importtest.New(t, ingest.Options{}, importtest.Corpus(t, source))
		d.Want(t, "split", split)
		d.WantWarning(t, "")
		if d.Rows != 296 {
			t.Fatalf("%s has %d rows", source, d.Rows)
		}
		for row, path := range d.Vectors[2].Strs {
			class := d.Fields[1].Classes[d.Vectors[1].Int(row)]
			if class != filepath.Base(filepath.Dir(path)) || d.Vectors[0].Strs[row] != string(importtest.ReadFile(t, filepath.Join(importtest.Corpus(t, source), path))) {
				t.Errorf("%s has the class %s, or other bytes", path, class)
			}
		}
	}
}

func TestDoubtfulClassesAreToldOf(t *testing.T) {
	d, more := importtest.New(t, ingest.Options{}, importtest.Tree(t, "cat/1.png dog/1.png")), ingest.Options{Append: true}
	importtest.Into(t, d.Path, more, importtest.Tree(t, "0/1.png 1/1.png")).WantWarning(t, `0 is "cat"`)
	importtest.Into(t, d.Path, more, importtest.Tree(t, "Cat/1.png")).WantWarning(t, `"cat" and "Cat"`)
	_, err := ingest.Import(t.Context(), d.Path, []string{filepath.Join(importtest.Tree(t, "cat/1.png"), "cat")}, more)
	importtest.WantError(t, err, "give the folder that holds it")

	for name, warning := range map[string]string{"cat/1.png": `only folder, "cat"`, "1.png": "", "pets/cat/1.png": ""} {
		zipped := importtest.Zip(t, importtest.Member{Name: name, Data: importtest.GreyPNG(t, 1)})
		importtest.New(t, ingest.Options{}, importtest.Write(t, t.TempDir(), "a.zip", zipped)).WantWarning(t, warning)
	}
}
