package tensorql

import (
	"context"
	"time"

	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importer"
)

// ImportOptions tune [Import]. The zero value detects the format, and makes a new dataset in one commit.
// Error messages name the flags of tql import, which these fields mirror.
type ImportOptions struct {
	// Format chooses among the formats of the sources' files, such as imagefolder or parquet.
	Format string
	// Append adds to the dataset if it exists, matching columns and classes by name.
	Append bool
	// Message is the commit's.
	Message string
	// MaxExpansion is the factor by which compressed data may grow, by default 200. Under 256 MiB any is allowed.
	MaxExpansion int
	// Open says how to reach S3, for the sources and the dataset. Its At is the branch to append to.
	Open OpenOptions

	// ClassNames are the names of the labels 0, 1 and so on.
	ClassNames []string
	// Link leaves media files where they are, and stores links to them.
	Link bool
	// Upright has images turned as their EXIF orientation says.
	Upright bool
	// Text settles what a CSV, TSV or JSON Lines file leaves open.
	Text ImportTextOptions
	// Columns says which columns of a table are labels or images.
	Columns ImportColumnOptions

	// SkipErrors leaves out the files and rows that cannot be read.
	SkipErrors bool
	// ReportFile gets a line for each of them: CSV if its name ends in .csv, and otherwise JSON.
	ReportFile string

	// With CommitRows or CommitInterval the import commits whenever it has gone at least that far.
	CommitRows     int64
	CommitInterval time.Duration
	// Resume continues from the last commit of an import of the same sources, if there is one.
	Resume bool

	// Progress is called often, on Import's goroutine, with the rows so far and the share of the sources that has been read.
	// Some formats make a first pass, in which rows stays 0.
	Progress func(rows int64, fraction float64)
}

// ImportResult says what [Import] did.
type ImportResult struct {
	Format      string
	Rows        int64  // committed by this call
	EarlierRows int64  // committed by the runs that it resumed
	TotalRows   int64  // in the dataset afterwards
	Commits     int    // 0, without an error, if the import had already finished
	Version     string // the last commit's id
	Ignored     int    // hidden files, files of another format, empty folders and the like
	Warnings    []string

	SkipCount  int64            // files and rows left out, in earlier runs too
	Skipped    []ImportSkip     // the first 100 that this call left out
	SkipCauses map[string]int64 // all that this call left out, counted by cause
}

// ImportSkip is a file or row that was left out under [ImportOptions.SkipErrors].
type ImportSkip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Import makes a dataset at location of the sources' files, or adds them to one. A source is a file, a folder, a pattern such as
// photos/**/*.jpg, a zip or tar archive, an s3:// or https:// URL, or "-" for standard input.
// After an error the dataset is as it was, but for the commits that the result counts.
func Import(ctx context.Context, location string, sources []string, options ...ImportOptions) (ImportResult, error) {
	r, err := ingest.Import(ctx, location, sources, last(options).internal())
	result := ImportResult{
		Format: r.Format, Rows: r.Rows, EarlierRows: r.EarlierRows, TotalRows: r.TotalRows, Commits: r.Commits, Version: r.Version,
		Ignored: r.Ignored, Warnings: r.Warnings, SkipCount: r.SkipCount, SkipCauses: r.SkipCauses,
	}
	for _, skip := range r.Skipped {
		result.Skipped = append(result.Skipped, ImportSkip(skip))
	}
	return result, err
}

func (o ImportOptions) internal() ingest.Options {
	return ingest.Options{
		Format: o.Format, Append: o.Append, Message: o.Message, Branch: o.Open.At, Store: o.Open.store(), AllowLinks: o.Open.AllowLinks, MaxExpansion: o.MaxExpansion,
		ClassNames: o.ClassNames, Link: o.Link, Upright: o.Upright, Text: importer.TextOptions(o.Text), Columns: importer.ColumnOptions(o.Columns),
		SkipErrors: o.SkipErrors, ReportFile: o.ReportFile,
		CommitRows: o.CommitRows, CommitInterval: o.CommitInterval, Resume: o.Resume, Progress: o.Progress,
	}
}
