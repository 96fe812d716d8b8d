package columnar

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/ingest/frompath"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// Beside is the [importer.Format.Beside] that passes over the descriptions which Hugging Face's datasets leaves beside its files.
func Beside(f source.File, _ string) bool {
	return slices.Contains([]string{"dataset_info.json", "dataset_infos.json", "dataset_dict.json", "state.json"}, f.Name())
}

// dataFiles leaves out what a folder holds besides its rows: the summaries of Spark and Dask, which list all files' rows again,
// and the results that Hugging Face's datasets caches beside what it has saved.
func dataFiles(ctx context.Context, j *importer.Job, files []source.File) (data []source.File, err error) {
	for _, f := range files {
		name := f.Name()
		extra := name == "_metadata" || name == "_common_metadata"
		if strings.HasPrefix(name, "cache-") {
			_, err := f.Sibling(ctx, "dataset_info.json")
			extra = err == nil
		}
		if extra && len(files) > 1 {
			j.Ignore(1)
		} else {
			data = append(data, f)
		}
	}
	if len(data) == 0 {
		return nil, importer.InFile(files[0].Path, importer.Unsupported("it and the other files are summaries or caches, and none holds a table"))
	}
	return data, checkSaved(ctx, data)
}

// checkSaved refuses a folder from save_to_disk that lacks a file which it lists, or has one left from an earlier save.
func checkSaved(ctx context.Context, files []source.File) error {
	folders := map[string][]source.File{}
	for _, f := range files {
		if !f.Named() && frompath.SavedName.MatchString(f.Name()) {
			folders[filepath.Dir(f.Path)] = append(folders[filepath.Dir(f.Path)], f)
		}
	}
	for _, f := range files {
		found := folders[filepath.Dir(f.Path)]
		delete(folders, filepath.Dir(f.Path))
		var state struct {
			Files []struct{ Filename string } `json:"_data_files"`
		}
		if found == nil || !f.SiblingJSON(ctx, "state.json", &state) || len(state.Files) == 0 {
			continue
		}
		listed := map[string]bool{}
		for _, entry := range state.Files {
			listed[entry.Filename] = true
			if frompath.SavedName.MatchString(entry.Filename) && len(found) != len(state.Files) {
				if _, err := f.Sibling(ctx, entry.Filename); errors.Is(err, fs.ErrNotExist) {
					return importer.InFile(f.Path, importer.Corrupt("the state.json beside it lists %q, which is missing", entry.Filename))
				}
			}
		}
		if i := slices.IndexFunc(found, func(f source.File) bool { return !listed[f.Name()] }); i >= 0 {
			return importer.InFile(found[i].Path, importer.Corrupt("the state.json beside it does not list it, so it is left from an earlier save; remove it"))
		}
	}
	return nil
}
