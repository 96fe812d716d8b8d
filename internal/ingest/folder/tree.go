package folder

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// tree is what the places of files say: their paths, classes and splits. It keeps nothing for each file, as there may be millions.
type tree struct {
	tops                 map[string]string // the path of each source below the base
	folders              []*folder
	byPath               map[string]*folder
	classes              []string // nil where the labels are bare ids
	hasLabels, hasSplits bool
}

// folder is one that directly holds files.
type folder struct {
	parts []string // its path below the base, and then below its split
	named int      // how many of the parts the user spelt out as a source
	first string   // one of its files, for messages

	split, class string // "" for none
	id           int64
}

func sourceParts(f *source.File) []string { return splitPath(filepath.ToSlash(f.Source)) }

// baseOf counts the parts of the folder that paths start from: the source if it is the only one, else the folder that holds them all.
func baseOf(files []*source.File) int {
	base := sourceParts(files[0])
	if !files[0].Named() && !slices.ContainsFunc(files, func(f *source.File) bool { return f.Source != files[0].Source }) {
		return len(base)
	}
	base = base[:max(len(base)-1, 0)]
	for i, f := range files {
		if i > 0 && f.Source != files[i-1].Source {
			for parts := sourceParts(f); len(base) > len(parts) || !slices.Equal(base, parts[:len(base)]); {
				base = base[:len(base)-1]
			}
		}
	}
	return len(base)
}

// newTree finds the paths and splits of files, of which there is at least one, and sorts them by path.
func newTree(j *importer.Job, files []*source.File) *tree {
	t, base := &tree{tops: map[string]string{}, byPath: map[string]*folder{}}, baseOf(files)
	var escaped, top []string
	for i, f := range files {
		if i == 0 || f.Source != files[i-1].Source {
			top = sourceParts(f)[base:]
			t.tops[f.Source] = path.Join(top...)
		}
		relative := t.pathOf(f)
		if !utf8.ValidString(t.tops[f.Source]) || !utf8.ValidString(f.Inner) {
			escaped = append(escaped, relative)
		}
		if dir, _ := path.Split(relative); t.byPath[dir] == nil {
			found := &folder{parts: splitPath(dir), first: f.Path}
			if !f.Named() {
				found.named = len(top)
			}
			t.folders, t.byPath[dir] = append(t.folders, found), found
		}
	}
	if byPath := func(a, b *source.File) int { return strings.Compare(t.pathOf(a), t.pathOf(b)) }; !slices.IsSortedFunc(files, byPath) {
		slices.SortStableFunc(files, byPath)
	}
	if escaped != nil {
		j.Warn(`bytes that are not UTF-8 are written as \xNN in %s, such as %q`, importer.Count(len(escaped), "path"), escaped[0])
	}
	t.findSplits()
	return t
}

// pathOf is a file's value in the column path.
func (t *tree) pathOf(f *source.File) string {
	if top := t.tops[f.Source]; top != "" {
		return importer.EscapeInvalid(path.Join(top, f.Inner))
	}
	return importer.EscapeInvalid(f.Inner)
}

func splitPath(p string) []string {
	return strings.FieldsFunc(p, func(r rune) bool { return r == '/' })
}

// splitAt finds a split's name among the folder's source and the top folder inside that, or returns -1.
func (f *folder) splitAt() int {
	return slices.IndexFunc(f.parts[:min(f.named+1, len(f.parts))], func(name string) bool { return importer.SplitWord(name) != "" })
}

// hasSplitFolders takes the top folders as splits if all have such names, or two have: a lone "train" among others is a class.
// So are a few among many that hold only files, as "bullet_train" and "eye_test" may be among a thousand.
func (t *tree) hasSplitFolders() bool {
	words, splits, others, nested := map[string]bool{}, map[string]bool{}, map[string]bool{}, false
	for _, f := range t.folders {
		if at := f.splitAt(); at >= 0 {
			words[importer.SplitWord(f.parts[at])], splits[path.Join(f.parts[:at+1]...)] = true, true
			nested = nested || at+1 < len(f.parts)
		} else if len(f.parts) > 0 {
			others[path.Join(f.parts[:min(f.named+1, len(f.parts))]...)] = true
		}
	}
	return len(words) > 1 && (nested || len(splits) >= len(others)) || len(words) == 1 && len(others) == 0
}

func (t *tree) findSplits() {
	t.hasSplits = t.hasSplitFolders()
	for _, f := range t.folders {
		if t.hasSplits && len(f.parts) > 0 {
			at := max(f.splitAt(), 0)
			f.split, f.parts, f.named = f.parts[at], f.parts[at+1:], max(f.named-at-1, 0)
		}
	}
}
