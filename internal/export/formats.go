package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/export/target"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/view"
)

// Dataset names the format that the root package writes itself.
const Dataset = "dataset"

// Format is a way to write all of a view.
type Format struct {
	Name       string
	Extensions []string
	Binary     bool // it holds one result, and is not for a terminal

	stream func(*job, context.Context, io.Writer) error
	folder func(*job, context.Context, target.Folder) error
}

// Formats lists them all.
func Formats() []Format {
	return []Format{
		{Name: Dataset, Extensions: []string{"", ".tql"}},
		{"csv", []string{".csv"}, false, (*job).csv, nil},
		{"jsonl", []string{".jsonl", ".ndjson"}, false, plainly(JSONL), nil},
		{"arrow", []string{".arrow", ".arrows", ".feather"}, true, (*job).arrow, nil},
		{"parquet", []string{".parquet"}, true, plainly(Parquet), nil},
		{"npz", []string{".npz"}, true, (*job).npz, nil},
		{"webdataset", []string{".tar"}, true, (*job).oneShard, (*job).shards},
		{"imagefolder", nil, true, nil, (*job).imageFolder},
	}
}

// Streams reports whether the format can be a single stream of bytes.
func (f Format) Streams() bool { return f.stream != nil }

func extensionOf(location string) string { return strings.ToLower(filepath.Ext(location)) }

// Choose goes by a format's name, and without one by the location's extension.
func Choose(among []Format, name, location string) (Format, error) {
	var names []string
	for _, f := range among {
		if f.Name == name || name == "" && slices.Contains(f.Extensions, extensionOf(location)) {
			return f, nil
		}
		names = append(names, f.Name)
	}
	if name == "" {
		return Format{}, refuse("no format has the extension of %q; choose one with -f: %s", objstore.Redact(location), strings.Join(names, ", "))
	}
	return Format{}, refuse("unknown format %q; the formats are %s", name, strings.Join(names, ", "))
}

// refuse is the error for an export that cannot be done as it was asked for.
func refuse(format string, args ...any) error { return fault.New(fault.ErrBadQuery, format, args...) }

// Options tune an export.
type Options struct {
	CSVOptions
	ShardBytes int64
	Store      objstore.Options
	Progress   func(done, total int64) // in rows
}

type job struct {
	Options
	view     *view.View
	location string
	warnings []string
}

func (j *job) warn(format string, args ...any) {
	j.warnings = append(j.warnings, fmt.Sprintf(format, args...))
}

// Export writes a view to a file or a folder, on disk or in S3, and returns warnings.
func (f Format) Export(ctx context.Context, location string, v *view.View, o Options) (warnings []string, err error) {
	if f.Streams() && (f.folder == nil || slices.Contains(f.Extensions, extensionOf(location))) {
		err = target.File(ctx, location, o.Store, func(w io.Writer) error {
			warnings, err = f.Write(ctx, w, location, v, o)
			return err
		})
		return warnings, err
	}
	j := &job{Options: o, view: v, location: location}
	err = target.NewFolder(ctx, location, o.Store, func(folder target.Folder) error { return f.folder(j, j.watch(ctx), folder) })
	return j.warnings, err
}

// Write writes a view as one stream, and returns warnings. The stream's location, if it has one, picks between Arrow's two formats.
func (f Format) Write(ctx context.Context, w io.Writer, location string, v *view.View, o Options) (warnings []string, err error) {
	switch {
	case !f.Streams():
		return nil, refuse("the format %s is a folder, so it cannot be written as a stream; name a target, or choose another format", f.Name)
	case o.ShardBytes != 0:
		return nil, refuse("--shard-size is for a folder of WebDataset shards, and this is one %s file", f.Name)
	}
	j, out := &job{Options: o, view: v, location: location}, &watchedWriter{w: w}
	err = f.stream(j, j.watch(ctx), out)
	if err != nil && errors.Is(ctx.Err(), context.Canceled) {
		err = ctx.Err()
	}
	return j.warnings, cmp.Or(out.err, err)
}

// watchedWriter keeps the first failure, which some encoders do not wrap. It also keeps them from closing what they write to.
type watchedWriter struct {
	w   io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (n int, err error) {
	if w.err == nil {
		n, w.err = w.w.Write(p)
	}
	return n, w.err
}

func plainly(write func(context.Context, io.Writer, *view.View) error) func(*job, context.Context, io.Writer) error {
	return func(j *job, ctx context.Context, w io.Writer) error { return write(ctx, w, j.view) }
}

func (j *job) csv(ctx context.Context, w io.Writer) error {
	escaped, err := CSV(ctx, w, j.view, j.CSVOptions)
	if escaped > 0 {
		j.warn("put a ' before %s that a spreadsheet would run as a formula; --keep-formulas writes text as it is", Count(escaped, "field"))
	}
	return err
}

func (j *job) arrow(ctx context.Context, w io.Writer) error {
	if ext := extensionOf(j.location); ext == ".arrow" || ext == ".feather" {
		return ArrowFile(ctx, w, j.view)
	}
	return ArrowStream(ctx, w, j.view)
}
