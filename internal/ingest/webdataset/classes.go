package webdataset

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
)

// classesFile lies beside the shards, and names the ids in their .cls members.
const classesFile = "classes.json"

func isBeside(f source.File, _ string) bool { return f.Name() == classesFile }

// classNames gives the names of each column's classes: those given, or else those beside the first shard.
func classNames(ctx context.Context, j *importer.Job, first source.File) (map[string][]string, error) {
	classes := map[string][]string{}
	f, err := first.Sibling(ctx, classesFile)
	if err == nil {
		var listed map[string][]string
		if listed, err = readClasses(ctx, f); err != nil {
			j.Warn("ignored %v", importer.InFile(f.Path, err))
		}
		for name, names := range listed {
			if name = strings.ToLower(name); name == "label" {
				name = "cls"
			}
			classes[name], classes[name+".cls"] = names, names
		}
	} else if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) { // a bucket that cannot be listed denies a missing key
		return nil, importer.InFile(classesFile, err)
	}
	if len(j.ClassNames) > 0 {
		classes["cls"] = j.ClassNames
	}
	return classes, nil
}

func readClasses(ctx context.Context, f source.File) (classes map[string][]string, err error) {
	const maxBytes = 64 << 20
	r, err := f.Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer importer.Close(r)
	if json.NewDecoder(io.LimitReader(r, maxBytes)).Decode(&classes) != nil {
		return nil, importer.Corrupt(`it is not an object such as {"cls": ["cat", "dog"]}`)
	}
	return classes, nil
}
