package coco

import (
	"path"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// finder holds the image files among the sources, by the last part of their paths. No other file is ever opened.
type finder struct {
	byBase  map[string][]*source.File
	byPlace map[string]*source.File
	splits  map[string]string // of the JSON files' folders, since an image beside one split's file never stands in for another's
	filled  map[string]bool   // the splits that have a folder of images
}

func newFinder(documents []*document, files []source.File) finder {
	f := finder{byBase: map[string][]*source.File{}, byPlace: map[string]*source.File{}, splits: map[string]string{}, filled: map[string]bool{}}
	for _, d := range documents {
		folder := path.Dir(media.Place(d.File))
		f.splits[folder] = importer.SplitWord(path.Base(folder))
	}
	last := ""
	for i := range files {
		place := media.Place(files[i])
		if folder := path.Dir(place); folder != last {
			f.filled[importer.SplitWord(path.Base(folder))], last = true, folder
		}
		f.byPlace[place], f.byBase[path.Base(place)] = &files[i], append(f.byBase[path.Base(place)], &files[i])
	}
	return f
}

// find gives the one file whose path ends with a file_name. Of several it takes the one beside the JSON file,
// or else that in a folder of the same split, or else that directly in a source.
func (f finder) find(d *document, fileName string) (*source.File, error) {
	name, err := media.Relative(fileName)
	if err != nil {
		return nil, err
	}
	if beside := f.byPlace[path.Join(path.Dir(media.Place(d.File)), name)]; beside != nil {
		return beside, nil
	}
	found := keep(f.byBase[path.Base(name)], func(c *source.File) bool {
		folder, ok := strings.CutSuffix(media.Place(*c), "/"+name)
		return ok && (f.splits[folder] == "" || f.splits[folder] == d.split || d.split == "")
	})
	for _, better := range []func(*source.File) bool{
		func(c *source.File) bool { return d.split != "" && splitOf(c) == d.split },
		func(c *source.File) bool { return c.Inner == name },
	} {
		if len(found) > 1 && slices.ContainsFunc(found, better) {
			found = keep(found, better)
		}
	}
	switch len(found) {
	case 0:
		return nil, fault.New(fault.ErrNotFound, "the image %q is not among the image files given", fileName)
	case 1:
		f.warnOfBorrowing(d, name, found[0])
		return found[0], nil
	}
	return nil, importer.Usage("the image %q could be %q or %q; name only the folder that it is in", fileName, found[0].Path, found[1].Path)
}

// warnOfBorrowing tells of the first image that a split's own folder lacks and another's has. Where each split numbers
// its files afresh, that is another picture; but a split may also have been drawn from several folders.
func (f finder) warnOfBorrowing(d *document, name string, found *source.File) {
	if d.borrows || d.split == "" || !f.filled[d.split] {
		return
	}
	if other := importer.SplitWord(path.Base(strings.TrimSuffix(media.Place(*found), "/"+name))); other != "" && other != d.split {
		d.borrows = true
		d.job.Warn("%q lists images that lie only in another split's folder, such as %q; if they are other pictures of the same names, import each split with its own folder",
			d.Path, found.Path)
	}
}

func keep(files []*source.File, wanted func(*source.File) bool) (kept []*source.File) {
	for _, f := range files {
		if wanted(f) {
			kept = append(kept, f)
		}
	}
	return kept
}

// splitOf is the word, such as train, of the nearest folder that has one.
func splitOf(f *source.File) string {
	for _, folder := range slices.Backward(strings.Split(path.Dir(media.Place(*f)), "/")) {
		if word := importer.SplitWord(folder); word != "" {
			return word
		}
	}
	return ""
}
