// Package coco imports COCO's JSON files of objects, keypoints and captions, with the images that they describe.
package coco

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// Format is the importer of COCO.
func Format() importer.Format {
	isImage := func(_ source.File, format string) bool { return format == "imagefolder" }
	return importer.Format{Name: "coco", Sniff: sniff, Beside: isImage, Links: true, Open: open}
}

// row is an image, as each file that lists it has it.
type row struct {
	file    *source.File
	entries []*image
}

type table struct {
	media.Table
	spool *spool
	rows  []row
}

func open(ctx context.Context, j *importer.Job, files, images []source.File) (importer.Table, error) {
	if len(images) == 0 {
		return nil, importer.Usage("%q holds COCO annotations; name the folder of their images too", files[0].Path)
	}
	if len(j.ClassNames) > 0 {
		return nil, importer.Usage("COCO's categories have names already; leave out --class-names")
	}
	temporary, err := source.NewTemp()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, temporary.Discard)
	t := &table{spool: newSpool(temporary.File)}
	t.Job, t.Values, t.Weight, t.Verify = j, t.values, t.weight, t.verify
	documents := make([]*document, len(files))
	progress := &progress{report: j.Surveyed}
	for _, f := range files {
		progress.total += f.Size
	}
	for i, f := range files {
		if documents[i], err = t.readDocument(ctx, f, progress); err != nil {
			return nil, importer.InFile(f.Path, err)
		}
	}
	if err := t.join(documents, images); err != nil {
		return nil, err
	}
	t.Fields = t.fields(documents)
	list := make([]*source.File, len(t.rows))
	for i, r := range t.rows {
		list[i] = r.file
	}
	c, err := media.ColumnFor(ctx, j, column.Image, "image", "", list)
	t.Columns = []media.FileColumn{{Column: c, Files: list}}
	return t, cmp.Or(err, source.ScratchError(t.spool.writer.Flush()))
}

// progress reports the bytes that are written to it.
type progress struct {
	report      func(done, total int64)
	done, total int64
}

func (p *progress) Write(data []byte) (int, error) {
	if p.done += int64(len(data)); p.report != nil {
		p.report(p.done, p.total)
	}
	return len(data), nil
}

func (t *table) readDocument(ctx context.Context, f source.File, progress io.Writer) (*document, error) {
	r, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer importer.Close(r)
	d, err := parse(t.Job, t.spool, f, io.TeeReader(r, progress))
	if err != nil {
		return nil, err
	}
	return d, d.checkReferences()
}

// join makes a row of each image, in the order of the files of objects and then of the others.
// Files describe the same image where they agree on both its id and its file, as ids may start again in each split.
func (t *table) join(documents []*document, images []source.File) error {
	type key struct {
		id   id
		file *source.File
	}
	finder, rows, used := newFinder(documents, images), map[key]int{}, map[*source.File]bool{}
	slices.SortStableFunc(documents, func(a, b *document) int { return cmp.Compare(flag(b.objects), flag(a.objects)) })
	for _, d := range documents {
		for _, im := range d.images {
			f, err := finder.find(d, im.name)
			if err != nil {
				if err := d.skip(err); err != nil {
					return importer.InFile(d.Path, err)
				}
				continue
			}
			at, ok := rows[key{im.id, f}]
			if !ok {
				at, rows[key{im.id, f}], t.rows, used[f] = len(t.rows), len(t.rows), append(t.rows, row{file: f}), true
			}
			for _, earlier := range t.rows[at].entries {
				if e := earlier.document; e.objects && d.objects || e.captions && d.captions {
					return importer.Usage("%q and %q both annotate %q in the same way; name one of them and the folder of images", e.Path, d.Path, f.Path)
				}
			}
			t.rows[at].entries = append(t.rows[at].entries, im)
		}
		t.Skipped, d.byID, d.mentioned = append(t.Skipped, d.skipped...), nil, nil
	}
	for i := range images {
		if !used[&images[i]] {
			t.Job.Ignore(len(images) - len(used))
			t.Job.Warn("no JSON file lists %s, such as %q", importer.Count(len(images)-len(used), "image file"), images[i].Path)
			break
		}
	}
	return nil
}

func (t *table) fields(documents []*document) []column.Field {
	list := func(name string, dtype column.DType, kind column.Kind, inner ...int) column.Field {
		return column.Field{Name: name, Type: column.Type{DType: dtype, Kind: kind, Shape: append([]int{column.Varies}, inner...)}}
	}
	needs := func(name string, has func(*document) bool) bool {
		_, appending := t.Job.ExistingField(name)
		return appending || slices.ContainsFunc(documents, has)
	}
	fields := []column.Field{{Name: "image_id", Type: column.Type{DType: column.Int64}}, importer.TextField("path")}
	old, _ := t.Job.ExistingField("image_id")
	if old.DType == column.Text || slices.ContainsFunc(t.rows, func(r row) bool { _, ok := r.entries[0].id.number(); return !ok }) {
		fields[0].DType = column.Text
	}
	if needs("boxes", func(d *document) bool { return d.objects }) {
		boxes, categories := list("boxes", column.Float64, column.Box, 4), list("categories", column.Int64, column.Label)
		boxes.BoxFormat, categories.Classes = "xywh", numberClasses(t.Job, documents)
		fields = append(fields, boxes, categories, list("areas", column.Float64, column.Generic), list("iscrowd", column.Bool, column.Generic),
			column.Field{Name: "segmentation", Type: column.Type{DType: column.JSON}})
	}
	if needs("keypoints", func(d *document) bool { return d.keypoints }) {
		fields = append(fields, list("keypoints", column.Float64, column.Generic, column.Varies, 3))
	}
	if needs("captions", func(d *document) bool { return d.captions }) {
		fields = append(fields, list("captions", column.Text, column.Generic))
	}
	first := ""
	if needs("split", func(d *document) bool { first = cmp.Or(first, d.split); return d.split != "" && d.split != first }) {
		fields = append(fields, importer.TextField("split"))
	}
	return fields
}

func (t *table) weight(i int) (bytes int64) {
	for _, im := range t.rows[i].entries {
		bytes += im.annotations.bytes
	}
	return bytes
}

// verify refuses an image of another size than its annotations were made for.
func (t *table) verify(i int, data []byte, shape []int) error {
	height, width := float64(shape[0]), float64(shape[1])
	for _, im := range t.rows[i].entries {
		if stated := im.width > 0 && im.height > 0; !stated || im.width == width && im.height == height {
			continue
		}
		hint := ""
		if file, _ := media.CheckImage(data); im.width == height && im.height == width && file.Shape(true)[0] != file.Height {
			hint = ", as it is once turned by its EXIF orientation, so pass --upright"
			if t.Columns[0].Fields[0].Upright {
				hint = ", as it is before its EXIF orientation turns it, so leave out --upright"
			}
		}
		return importer.Corrupt("it is %d wide and %d high, but %q says %v and %v%s",
			shape[1], shape[0], im.document.Path, im.width, im.height, hint)
	}
	return nil
}
