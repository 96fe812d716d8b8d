package frompath

import (
	"context"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/importer"
)

var (
	// SavedName matches the files of Hugging Face's save_to_disk.
	SavedName = regexp.MustCompile(`^data-\d{5,}-of-\d{5,}\.arrow$`)
	shardName = regexp.MustCompile(`^(\w+(?:\.\w+)*)-\d{5}-of-\d{5}(?:-\w+)?\.\w+$`)
)

// splits makes the column split, if each file's name or folder gives one. A lone test.parquet is just a file:
// it takes the hub's numbering, a second split, or such a column in the dataset being appended to.
func (t *table) splits(ctx context.Context) (Column, bool) {
	field := importer.TextField("split")
	_, sure := t.job.ExistingField(field.Name)
	if len(t.job.Existing) > 0 && !sure || importer.FieldIndex(t.stored, field.Name) >= 0 ||
		slices.ContainsFunc(t.derived, func(d Column) bool { return d.Name == field.Name }) {
		return Column{}, false
	}
	names, folders, saved := make([]string, len(t.files)), map[string]string{}, map[string]bool{}
	for i, f := range t.files {
		folder := path.Dir(filepath.ToSlash(f.Path))
		stem, _, _ := strings.Cut(f.Name(), ".")
		if _, asked := saved[folder]; !asked && SavedName.MatchString(f.Name()) {
			var dict struct{ Splits []string }
			saved[folder] = f.SiblingJSON(ctx, "../dataset_dict.json", &dict) && slices.Contains(dict.Splits, path.Base(folder))
		}
		switch shard := shardName.FindStringSubmatch(f.Name()); {
		case saved[folder]:
			names[i], sure = path.Base(folder), true
		case shard != nil && (shard[1] != "data" && shard[1] != "part" || importer.SplitWord(path.Base(folder)) == ""):
			names[i], sure = shard[1], sure || importer.SplitWord(shard[1]) != ""
		case importer.SplitWord(stem) != "":
			names[i] = importer.SplitWord(stem)
		case importer.SplitWord(path.Base(folder)) != "":
			names[i] = importer.EscapeInvalid(path.Base(folder))
		default:
			return Column{}, false
		}
		if first, ok := folders[names[i]]; !ok {
			folders[names[i]] = folder
		} else if first != folder && len(t.derived) == 0 && importer.SplitWord(names[i]) != "" {
			t.job.Warn("the split %q is put together from %q and other folders; if they are different configurations, import one of them", names[i], first)
		}
	}
	several := len(folders) > 1 && slices.ContainsFunc(names, func(name string) bool { return importer.SplitWord(name) != "" })
	return Column{field, column.OfStrings(column.Text, names)}, sure || several
}
