// Package folder imports image, audio and video files, with classes and splits from the folders that they lie in,
// and further columns from a metadata file.
package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// Format is the importer of image folders.
func Format() importer.Format { return format(column.Image) }

// Audio is the importer of audio folders.
func Audio() importer.Format { return format(column.Audio) }

// Video is the importer of video folders.
func Video() importer.Format { return format(column.Video) }

func format(kind column.Kind) importer.Format {
	return importer.Format{
		Name:   kind.String() + "folder",
		Sniff:  func(head []byte, _ *io.SectionReader) bool { return media.Sniff(head) == kind },
		Claims: func(name string) bool { return media.KindOfName(name) == kind },
		Links:  true,
		Beside: isMetadata,
		Open: func(ctx context.Context, j *importer.Job, files, beside []source.File) (importer.Table, error) {
			t := &table{kind: kind}
			t.Job, t.Values = j, t.values
			return t, t.open(ctx, files, beside)
		},
	}
}

// table has a row for each file, or for each row of metadata that names it.
type table struct {
	media.Table
	*tree
	metadata
	kind column.Kind

	files     []*source.File // of each row
	described []int          // its row of the metadata, or -1; nil without metadata
}

func (t *table) open(ctx context.Context, files, beside []source.File) (err error) {
	all := make([]*source.File, len(files))
	for i := range files {
		all[i] = &files[i]
	}
	if t.metadata, err = readMetadata(ctx, t.Job, beside, all); err != nil {
		return err
	}
	t.Skipped = t.skipped
	if all = slices.DeleteFunc(all, t.accompanies); len(all) == 0 {
		return fmt.Errorf("no row could be imported; the first, in %q: %s", t.skipped[0].Path, t.skipped[0].Reason)
	}
	t.tree = newTree(t.Job, all)
	t.makeRows(all)
	if err := t.addLabels(); err != nil {
		return err
	}
	t.hasSplits = t.hasSplits && !t.has("split")
	if !t.has("path") {
		t.Fields = append(t.Fields, importer.TextField("path"))
	}
	if t.hasSplits {
		t.Fields = append(t.Fields, importer.TextField("split"))
	}
	if err := t.addFiles(ctx, cmp.Or(t.mainName, t.kind.String()), t.files); err != nil {
		return err
	}
	for _, c := range t.companions {
		if err := t.addFiles(ctx, c.name, c.filesOf(t.described)); err != nil {
			return err
		}
	}
	for _, f := range t.fields {
		if importer.FieldIndex(t.Schema(), f.Name) >= 0 {
			t.Job.Warn("the files make a column %q, so the metadata's is called %q", f.Name, "metadata/"+f.Name)
			f.Name = "metadata/" + f.Name
		}
		t.Fields = append(t.Fields, f)
	}
	return nil
}

func (t *table) makeRows(files []*source.File) {
	if t.rowsOf == nil {
		t.files = files
		return
	}
	var bare []string
	for _, f := range files {
		rows := t.rowsOf[f]
		if rows == nil {
			rows, bare = []int{-1}, append(bare, f.Path)
		}
		for _, row := range rows {
			t.files, t.described = append(t.files, f), append(t.described, row)
		}
	}
	if bare != nil {
		t.Job.Warn("the metadata has no row for %s, such as %q, so its columns are NULL there", importer.Count(len(bare), "file"), bare[0])
	}
}

// addLabels takes the classes from the folders, unless the metadata has its own, or describes files that merely lie in a folder such as images.
func (t *table) addLabels() error {
	j := t.Job
	if i := importer.FieldIndex(t.fields, "label"); i >= 0 {
		if f := t.fields[i]; f.Kind != column.Label && t.severalClasses() {
			j.Warn(`the metadata's column "label" is %s, which is no class label, and takes the place of the folders' classes; rename it to keep both`, f.Type)
		}
		return nil
	}
	given := j.ClassNames
	old, appending := j.ExistingField("label")
	if t.rowsOf == nil || appending || len(given) > 0 || t.severalClasses() {
		t.findClasses(j)
	}
	switch {
	case t.hasLabels:
		err := t.numberClasses(j, given)
		t.Fields = append(t.Fields, importer.LabelField(t.classes))
		return err
	case len(given) > 0:
		return importer.Usage("class names were given, but the files are not in class folders")
	case old.Kind == column.Label:
		return errors.New(`column "label" is in the dataset but not in the source, whose files are not in class folders; ` +
			"if the source is itself a class's folder, give the folder that holds it")
	case t.rowsOf == nil && !appending && !t.hasSplits:
		if top := t.files[0].TopFolder(); top != "" {
			j.Warn("the archive's only folder, %q, is not taken for a class, so there is no label column; if it is one, unpack it and give the folder that holds it", top)
		}
	}
	return nil
}

func (t *table) addFiles(ctx context.Context, name string, files []*source.File) error {
	rate := "sample_rate"
	if len(t.Columns) > 0 {
		rate = name + "_" + rate
	}
	c, err := media.ColumnFor(ctx, t.Job, t.kind, name, rate, files)
	t.Columns = append(t.Columns, media.FileColumn{Column: c, Files: files})
	return err
}

func (t *table) values(rows []int) (vectors []*column.Vector, _ error) {
	n := len(rows)
	labels, paths, splits, described := column.New(column.Int64, n), column.New(column.Text, n), column.New(column.Text, n), make([]int, n)
	for i, at := range rows {
		paths.Strs[i] = t.pathOf(t.files[at])
		dir, _ := path.Split(paths.Strs[i])
		in := t.byPath[dir]
		column.As[int64](labels.Data)[i], splits.Strs[i] = in.id, in.split
		if t.described != nil {
			described[i] = t.described[at]
		}
		if in.class == "" {
			labels.Nulls.Set(i)
		}
		if in.split == "" {
			splits.Nulls.Set(i)
		}
	}
	if t.hasLabels {
		vectors = append(vectors, labels)
	}
	if !t.has("path") {
		vectors = append(vectors, paths)
	}
	if t.hasSplits {
		vectors = append(vectors, splits)
	}
	for _, v := range t.vectors {
		vectors = append(vectors, v.Take(described))
	}
	return vectors, nil
}
