package ingest

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/fault"
)

// format is one importer.
type format struct {
	name string
	// sniff recognises a file by its first bytes. The reader is there for formats that need more.
	sniff func(head []byte, whole *io.SectionReader) bool
	// claims recognises a lower-case file name, so that a damaged file is reported and not passed over.
	claims func(name string) bool
	open   func(ctx context.Context, j *job, files []file) (table, error)
}

const (
	imageFormat = "imagefolder"
	headBytes   = 32
)

func formats() []format {
	return []format{
		{imageFormat, sniffImage, isImageName, openImages},
		{"idx", sniffIDX, idxName.MatchString, openIDX},
		{"npy", sniffNumPy, hasExtension(".npy", ".npz"), openNumPy},
		{"parquet", sniffParquet, hasExtension(".parquet", ".pq"), openParquet},
	}
}

func hasExtension(extensions ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(extensions, filepath.Ext(name)) }
}

func formatNames() string {
	var names []string
	for _, f := range formats() {
		names = append(names, f.name)
	}
	return strings.Join(names, ", ")
}

func findFormat(name string) (format, error) {
	for _, f := range formats() {
		if f.name == name {
			return f, nil
		}
	}
	return format{}, usage("unknown format %q; the formats are %s", name, formatNames())
}

// recognise names the format of a file, by its content or else its name, or returns "".
func recognise(f file) (string, error) {
	name := strings.ToLower(filepath.Base(f.path))
	if !f.named() && isImageName(name) {
		return imageFormat, nil // its bytes are checked on reading, which saves opening every image twice
	}
	found, err := sniff(f)
	if found != "" {
		return found, nil
	}
	for _, candidate := range formats() {
		if candidate.claims(name) {
			return candidate.name, nil
		}
	}
	return "", err
}

func sniff(f file) (string, error) {
	r, err := os.Open(f.path)
	if err != nil {
		return "", err
	}
	defer closeRead(r)
	head := make([]byte, headBytes)
	n, err := r.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	for _, candidate := range formats() {
		if candidate.sniff(head[:n], io.NewSectionReader(r, 0, f.size)) {
			return candidate.name, nil
		}
	}
	return "", nil
}

// choose settles the format, and keeps its files. A file that the user named is never passed over.
func (j *job) choose(files []file) (format, []file, error) {
	name := j.Format
	if name == "" {
		var err error
		if name, err = detect(files); err != nil {
			return format{}, nil, err
		}
	}
	all := len(files)
	files = slices.DeleteFunc(files, func(f file) bool { return f.format != name && !f.named() })
	j.report.Ignored += all - len(files)
	if len(files) == 0 {
		return format{}, nil, fault.New(fault.ErrNotFound, "found no files of the format %s to import", name)
	}
	f, err := findFormat(name)
	return f, files, err
}

func detect(files []file) (string, error) {
	var first file
	for _, f := range files {
		switch {
		case f.format == "" && f.named():
			return "", unsupported("%q is in none of the formats that can be imported (%s)", f.path, formatNames())
		case first.format == "":
			first = f
		case f.format != "" && f.format != first.format:
			return "", usage("the sources mix formats: %q is %s and %q is %s; import one at a time, choosing a folder's files with --format",
				first.path, first.format, f.path, f.format)
		}
	}
	if first.format == "" {
		return "", fault.New(fault.ErrNotFound, "found no files to import; the formats are %s", formatNames())
	}
	return first.format, nil
}
