package coco

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// document is one JSON file, without its annotations, which are in the spool.
type document struct {
	source.File
	job     *importer.Job
	spool   *spool
	skipped []importer.Skip
	split   string // the word, such as train, in the name of the file or else of its folder
	borrows bool   // it takes an image from another split's folder

	images     []*image // those that it lists, in order
	mentioned  []*image // those and any others that annotations name
	byID       map[id]*image
	categories []*category // listed or named
	categoryAt map[id]int

	objects, captions, keypoints bool // what its annotations hold
}

type image struct {
	document      *document
	id            id
	name          string // "" unless it is listed
	width, height float64
	annotations   chain
	count         int
}

type category struct {
	id     id
	name   string
	listed bool
	uses   int
	class  int64 // the id that it has in the dataset
}

func parse(j *importer.Job, s *spool, f source.File, r io.Reader) (*document, error) {
	d := &document{File: f, job: j, spool: s, byID: map[id]*image{}, categoryAt: map[id]int{}}
	d.split = cmp.Or(importer.SplitWord(strings.TrimSuffix(f.Name(), path.Ext(f.Name()))), importer.SplitWord(path.Base(path.Dir(media.Place(f)))))
	in := newScanner(r)
	seen, err := in.scan(map[string]func() error{
		"images":      func() error { return d.addImage(in) },
		"categories":  func() error { return d.addCategory(in) },
		"annotations": func() error { return d.addAnnotation(in) },
	})
	if err == nil && !seen["images"] {
		err = importer.Corrupt(`it has no "images"`)
	}
	d.objects = d.objects || seen["annotations"] && len(d.categories) > 0 && !d.captions
	return d, err
}

func (d *document) image(i id) *image {
	if d.byID[i] == nil {
		d.byID[i] = &image{document: d, id: i}
		d.mentioned = append(d.mentioned, d.byID[i])
	}
	return d.byID[i]
}

func (d *document) categoryIndex(i id) int {
	at, ok := d.categoryAt[i]
	if !ok {
		at, d.categoryAt[i], d.categories = len(d.categories), len(d.categories), append(d.categories, &category{id: i})
	}
	return at
}

func (d *document) addImage(in scanner) error {
	var entry struct {
		ID            id
		FileName      string `json:"file_name"`
		URL           string `json:"coco_url"`
		Width, Height number
	}
	if misfit, err := in.decode(&entry); misfit != nil || err != nil {
		return cmp.Or(err, misfit)
	}
	if entry.FileName == "" && entry.URL != "" { // as in LVIS
		entry.FileName = path.Join(path.Base(path.Dir(entry.URL)), path.Base(entry.URL))
	}
	im := d.image(entry.ID)
	switch {
	case entry.ID == "" || entry.FileName == "":
		return importer.Corrupt(`it needs an "id" and a "file_name"`)
	case im.name == entry.FileName: // listed again, as merging tools leave it
	case im.name != "":
		return importer.Corrupt("%q and %q both have the id %q", im.name, entry.FileName, entry.ID)
	default:
		im.name, im.width, im.height = entry.FileName, float64(entry.Width), float64(entry.Height)
		d.images = append(d.images, im)
	}
	return nil
}

func (d *document) addCategory(in scanner) error {
	var entry struct{ ID, Name id }
	if misfit, err := in.decode(&entry); misfit != nil || err != nil {
		return cmp.Or(err, misfit)
	}
	at := d.categoryIndex(entry.ID)
	switch c := d.categories[at]; {
	case entry.ID == "":
		return importer.Corrupt(`it has no "id"`)
	case c.listed && c.name != string(entry.Name):
		return importer.Corrupt("%q and %q both have the id %q", c.name, entry.Name, entry.ID)
	default:
		c.name, c.listed = string(entry.Name), true
	}
	return nil
}

type annotation struct {
	ID           id
	ImageID      id `json:"image_id"`
	CategoryID   id `json:"category_id"`
	BBox         []number
	Area         number
	IsCrowd      number
	Segmentation json.RawMessage
	Keypoints    []number
	Caption      *string
	Segments     json.RawMessage `json:"segments_info"`
}

func (d *document) addAnnotation(in scanner) error {
	a := annotation{Area: number(math.NaN())}
	misfit, err := in.decode(&a)
	switch {
	case err != nil:
		return err
	case a.Segments != nil:
		return importer.Unsupported("it is panoptic, with its masks in PNG files; import the instances file")
	case misfit == nil:
		misfit = a.check()
	}
	if misfit != nil {
		return d.skip(fmt.Errorf("annotation %q: %w", a.ID, misfit))
	}
	im := d.image(a.ImageID)
	im.count++
	if a.Caption != nil {
		d.captions = true
		if err := d.spool.add(&im.annotations, record{caption: true, text: []byte(*a.Caption)}); err != nil || a.CategoryID == "" {
			return err
		}
	}
	nan := math.NaN()
	r := record{category: d.categoryIndex(a.CategoryID), crowd: a.IsCrowd > 0, area: float64(a.Area), box: [4]float64{nan, nan, nan, nan}, text: a.Segmentation}
	for i, n := range a.BBox {
		r.box[i] = float64(n)
	}
	for _, n := range a.Keypoints {
		r.keypoints = append(r.keypoints, float64(n))
	}
	d.categories[r.category].uses++
	d.objects, d.keypoints = true, d.keypoints || r.keypoints != nil
	return d.spool.add(&im.annotations, r)
}

func (a *annotation) check() error {
	switch {
	case a.ImageID == "":
		return importer.Corrupt(`it has no "image_id"`)
	case a.CategoryID == "" && a.Caption == nil:
		return importer.Corrupt(`it has neither a "category_id" nor a "caption"`)
	case len(a.BBox) != 0 && len(a.BBox) != 4:
		return importer.Corrupt(`its "bbox" has %s, not x, y, width and height`, importer.Count(len(a.BBox), "number"))
	case len(a.Keypoints)%3 != 0:
		return importer.Corrupt(`its "keypoints" has %s, not x, y and visibility for each`, importer.Count(len(a.Keypoints), "number"))
	case !utf8.Valid(a.Segmentation):
		return importer.Corrupt(`its "segmentation" is not UTF-8`)
	}
	return nil
}

// skip lists something that is left out, or returns the error that ends the import. Its caller names the file.
func (d *document) skip(why error) error {
	skip, err := d.job.Skip(d.Path, why)
	if err != nil {
		return fmt.Errorf("%w (--on-error skip leaves it out)", why)
	}
	d.skipped = append(d.skipped, skip)
	return nil
}

// checkReferences reports the annotations of images and categories that are not listed.
func (d *document) checkReferences() error {
	for _, im := range d.mentioned {
		if im.name == "" {
			if err := d.skip(importer.Corrupt(`the image id %q, of %s, is not among its "images"`, im.id, importer.Count(im.count, "annotation"))); err != nil {
				return err
			}
		}
	}
	for _, c := range d.categories {
		if !c.listed {
			if err := d.skip(importer.Corrupt(`the category id %q, of %s, is not among its "categories"`, c.id, importer.Count(c.uses, "annotation"))); err != nil {
				return err
			}
		}
	}
	return nil
}
