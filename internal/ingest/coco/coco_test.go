package coco_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/coco"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
)

// The annotations come first, and those of one image lie apart. The images of Tree are 3 wide and 2 high.
const (
	images    = `"images": [{"id": 9, "file_name": "b.png", "width": 3, "height": 2}, {"id": 4, "file_name": "a.png"}, {"id": 5, "file_name": "c.png"}]`
	instances = "\ufeff" + `{"info": {"notes": [[], {}]}, "annotations": [
		{"id": 1, "image_id": 9, "category_id": 3, "bbox": [0.5, 1, 2, 1], "area": 2.25, "iscrowd": 0, "segmentation": [[0, 0, 1, 1.50]]},
		{"id": 2, "image_id": 5.0, "category_id": "1", "bbox": ["1", 1, 1, 1]},
		{"id": 3, "image_id": 9, "category_id": 1, "bbox": [], "area": 4, "iscrowd": 1, "segmentation": {"counts": [2, 4], "size": [2, 3]}}],
		` + images + `, "categories": [{"id": 3, "name": "car"}, {"id": 1, "name": "person"}]}`
	captions = `{` + images + `, "annotations": [{"id": 1, "image_id": 4, "caption": "one"}, {"id": 2, "image_id": 4, "caption": "tw\u00f6"}]}`
)

// sources gives a folder of images, and then a file of each text.
func sources(t *testing.T, texts ...string) []string {
	all := []string{importtest.Tree(t, "a.png b.png c.png")}
	for i, text := range texts {
		all = append(all, importtest.Write(t, t.TempDir(), fmt.Sprintf("%d.json", i), []byte(text)))
	}
	return all
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(instances) }

func TestColumns(t *testing.T) {
	all := sources(t, captions, instances)
	for range 2 {
		d := importtest.New(t, ingest.Options{}, all...)
		d.Want(t, "image_id", "9,4,5")
		d.Want(t, "path", "b.png,a.png,c.png")
		d.Want(t, "boxes", "[2,4] 0.5 1 2 1 NULL NULL NULL NULL,[0,4],[1,4] 1 1 1 1")
		d.Want(t, "categories", "[2] 3=car 1=person,[0],[1] 1=person")
		d.Want(t, "areas", "[2] 2.25 4,[0],[1] NULL")
		d.Want(t, "iscrowd", "[2] 0 1,[0],[1] 0")
		d.Want(t, "segmentation", `[[[0,0,1,1.50]],{"counts":[2,4],"size":[2,3]}],[],[null]`)
		d.Want(t, "captions", "[0],[2] one twö,[0]")
		d.WantWarning(t, "")
		if len(d.Fields) != 9 || !slices.Equal(d.Fields[4].Classes, []string{"(unused 0)", "person", "(unused 2)", "car"}) {
			t.Errorf("the columns are %+v", d.Fields)
		}
		slices.Reverse(all)
	}
	alone := importtest.New(t, ingest.Options{}, sources(t, captions)...)
	alone.Want(t, "captions", "[0],[2] one twö,[0]")
	alone.Want(t, "boxes", "absent")
}

func TestKeypoints(t *testing.T) {
	d := importtest.New(t, ingest.Options{}, sources(t, edited(`"area": 2.25`, `"keypoints": [1, 2, 2, 3, 4, 1]`, `"area": 4`, `"keypoints": [5, 6, 2]`))...)
	d.Want(t, "keypoints", "[2,2,3] 1 2 2 3 4 1 5 6 2 0 0 0,[0,0,3],[1,0,3]")
}

func TestCategoryIDs(t *testing.T) {
	sparse := importtest.New(t, ingest.Options{}, sources(t, edited(`_id": 3,`, `_id": 900000,`, `3, "name"`, `900000, "name"`))...)
	sparse.Want(t, "categories", "[2] 1=car 0=person,[0],[1] 0=person")
	sparse.WantWarning(t, `"person", whose id is "1", is class 0`)

	twins := importtest.New(t, ingest.Options{}, sources(t, edited("car", "person"))...)
	twins.Want(t, "categories", "[2] 3=person (3) 1=person (1),[0],[1] 1=person (1)")

	first := importtest.New(t, ingest.Options{}, sources(t, instances)...)
	importtest.Into(t, first.Path, ingest.Options{Append: true}, sources(t, instances)...).WantWarning(t, "")
	swapped := importtest.Into(t, first.Path, ingest.Options{Append: true}, sources(t, edited("car", "person", "person", "bus"))...)
	swapped.WantWarning(t, "could not be kept")
	if got := swapped.Columns()[4][7]; got != "[2] 1=person 4=bus" {
		t.Errorf("the appended classes are %s", got)
	}
}

func TestSplitsWhoseIDsStartAgain(t *testing.T) {
	root := importtest.Tree(t, "train/a.png train/b.png train/c.png valid/a.png valid/b.png valid/spare.png")
	importtest.Write(t, root, "train/_annotations.coco.json", []byte(instances))
	importtest.Write(t, root, "valid/_annotations.coco.json", []byte(instances))
	_ = importtest.Refuse(t, ingest.Options{}, []string{root}, "valid", `"c.png" is not among`)
	d := importtest.New(t, ingest.Options{SkipErrors: true}, root)
	d.Want(t, "split", "train,train,train,valid,valid")
	d.Want(t, "image_id", "9,4,5,9,4")
	d.WantWarning(t, "spare.png")
}

func TestAnImageFromAnotherSplit(t *testing.T) {
	for images, warning := range map[string]string{
		"train/a.png train/b.png val/a.png val/c.png":   "another split's folder",
		"train/a.png train/b.png train/c.png val/c.png": "no JSON file lists",
		"val/a.png val/b.png val/c.png":                 "",
	} {
		root := importtest.Tree(t, images)
		importtest.Write(t, root, "annotations/instances_train.json", []byte(instances))
		d := importtest.New(t, ingest.Options{}, root)
		if d.WantWarning(t, warning); strings.Contains(fmt.Sprint(d.Warnings), "another split") != strings.HasPrefix(warning, "another") {
			t.Errorf("the warnings for %s are %q", images, d.Warnings)
		}
	}
}

func TestFaults(t *testing.T) {
	for _, c := range []struct {
		from, to, message string
		ids               string // under --on-error skip; "" where that does not help
	}{
		{"a.png", "gone.png", `"gone.png" is not among the image files`, "9,5"},
		{"a.png", "../a.png", "leaves its folder", "9,5"},
		{"a.png", `x\\..\\..\\a.png`, "leaves its folder", "9,5"},
		{"a.png", "/a.png", "leaves its folder", "9,5"},
		{`"width": 3`, `"width": 30`, `it is 3 wide and 2 high, but`, "4,5"},
		{"5.0", "77", `the image id "77", of 1 annotation`, "9,4,5"},
		{`"category_id": 3`, `"category_id": 8`, `the category id "8"`, "9,4,5"},
		{`"bbox": []`, `"bbox": [1, 2]`, `annotation "3": its "bbox" has 2 numbers`, "9,4,5"},
		{`"bbox": []`, `"bbox": {}`, "cannot be a JSON object", "9,4,5"},
		{`"area": 4`, `"area": "big"`, "not a number", "9,4,5"},
		{`"id": 4`, `"id": 9`, `both have the id "9"`, ""},
		{`"area": 4`, `"area": NaN`, "annotations[2]: it is not JSON", ""},
		{`"person"}]}`, `"person"}`, "cut short", ""},
		{`"area": 4`, `"segments_info": []`, "panoptic", ""},
	} {
		t.Run(c.message, func(t *testing.T) {
			all := sources(t, edited(c.from, c.to))
			_ = importtest.Refuse(t, ingest.Options{SkipErrors: c.ids == ""}, all, "0.json", c.message)
			if c.ids != "" {
				d := importtest.New(t, ingest.Options{SkipErrors: true}, all...)
				if d.Want(t, "image_id", c.ids); len(d.Skipped) != 1 || !strings.Contains(d.Skipped[0].Reason, c.message) {
					t.Errorf("skipped %q", d.Skipped)
				}
			}
		})
	}
	_ = importtest.Refuse(t, ingest.Options{}, sources(t, instances)[1:], "name the folder")
	_ = importtest.Refuse(t, ingest.Options{}, sources(t, instances, instances), "both annotate")
	_ = importtest.Refuse(t, ingest.Options{}, append(sources(t, instances), importtest.Tree(t, "a.png")), `"a.png" could be`)
}

func TestResume(t *testing.T) {
	many := []string{`{"id": -1, "file_name": "gone.png"}`}
	for i := range 300 {
		many = append(many, fmt.Sprintf(`{"id": %d, "file_name": "a.png"}`, i))
	}
	all := sources(t, `{"images": [`+strings.Join(many, ",")+`]}`)
	importtest.WantResumable(t, coco.Format(), 3, importtest.Files(t, all[1]), importtest.Files(t, filepath.Join(all[0], "*")))
}

func FuzzCOCO(f *testing.F) {
	f.Add([]byte(instances))
	f.Add([]byte(captions))
	f.Add([]byte(edited(`"area": 4`, `"keypoints": [5, 6, 2], "caption": "x"`)))
	root := f.TempDir()
	for _, name := range []string{"a.png", "b.png", "c.png"} {
		importtest.Write(f, root, name, importtest.GreyPNG(f, 3))
	}
	pictures := importtest.Files(f, filepath.Join(root, "*"))
	f.Fuzz(func(t *testing.T, data []byte) {
		importtest.Drain(t, coco.Format(), importtest.Files(t, importtest.Write(t, root, "a.json", data)), pictures)
	})
}
