package tensorql

import (
	"context"
	"io"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
)

// ExportOptions tune [View.Export] and [View.ExportTo]. Error messages name the flags of tql export, which these fields mirror.
type ExportOptions struct {
	// Format is dataset, csv, jsonl, arrow, parquet, npz, webdataset or imagefolder.
	// Export's default goes by the target's extension, where .tql or none is a dataset.
	Format string
	// KeepFormulas puts no ' before text in CSV that a spreadsheet would run as a formula.
	KeepFormulas bool
	// ShardSize is the most bytes in a WebDataset shard. The default is 256 MiB.
	ShardSize int64
	// Message is that of a dataset's commit.
	Message string
	// Embed stores in a dataset the samples of linked tensors, which otherwise stay links.
	Embed bool
	// Progress is told how many rows have been read.
	Progress func(done, total int64)
}

// ExportResult says what an export did.
type ExportResult struct {
	Format   string
	Rows     int64
	Warnings []string // of text and names that were changed to be safe
}

// Export streams the view's rows to a file or a folder, on disk or in S3, which appears only when it is complete.
// A file is replaced, but a folder must be missing or empty. WebDataset is a folder of shards, unless the target ends in .tar.
// A view that the format cannot hold is an [ErrBadQuery].
//
// A dataset has the rows in the view's order, with new identities, and [Dataset.Origin] tells where they came from.
// Computed columns become stored tensors; kinds, class names and the bytes of image files are kept.
func (v *View) Export(ctx context.Context, target string, options ...ExportOptions) (ExportResult, error) {
	o := last(options)
	return v.export(ctx, target, o, func(f export.Format, internal export.Options) ([]string, error) {
		if f.Name == export.Dataset {
			return nil, v.materialize(ctx, target, o)
		}
		return f.Export(ctx, target, v.core(), internal)
	})
}

// ExportTo streams the view's rows to w, in the format that the options must name. Arrow is its streaming format,
// and WebDataset one shard. A dataset or an image folder cannot be written so.
func (v *View) ExportTo(ctx context.Context, w io.Writer, options ...ExportOptions) (ExportResult, error) {
	o := last(options)
	if o.Format == "" {
		return ExportResult{}, fault.New(ErrBadQuery, "a stream has no extension to go by, so name its format")
	}
	return v.export(ctx, "-", o, func(f export.Format, internal export.Options) ([]string, error) {
		return f.Write(ctx, w, "", v.core(), internal)
	})
}

func (v *View) export(ctx context.Context, target string, o ExportOptions, write func(export.Format, export.Options) ([]string, error)) (ExportResult, error) {
	f, err := export.Choose(export.Formats(), o.Format, target)
	switch {
	case err != nil:
	case target == "":
		err = fault.New(ErrBadQuery, "the export's target is empty")
	case f.Name != export.Dataset && o.Message != "":
		err = fault.New(ErrBadQuery, "only a dataset has a message, so -m cannot go with %s", f.Name)
	case o.ShardSize < 0 || o.ShardSize > 0 && f.Name == export.Dataset:
		err = fault.New(ErrBadQuery, "--shard-size is for a folder of WebDataset shards, and must be positive")
	default:
		err = v.core().Use(ctx.Err)
	}
	if err != nil {
		return ExportResult{}, err
	}
	warnings, err := write(f, export.Options{
		CSVOptions: export.CSVOptions{KeepFormulas: o.KeepFormulas}, ShardBytes: o.ShardSize, Store: v.dataset().session.Access.Store, Progress: o.Progress,
	})
	if err != nil {
		return ExportResult{}, err
	}
	return ExportResult{f.Name, v.Len(), warnings}, nil
}
