// Package ingest imports files into a dataset, as docs/import.md describes.
//
// [Import] has package source find the files, recognises their format, has that format's importer open them as a table,
// and streams the table into commits. A new importer is a package that gives an [importer.Format], and a line in formats.
package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/ingest/declare"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/objstore"
)

// Options tune an import. The root package's ImportOptions explains them.
type Options struct {
	Format       string
	Append       bool
	Branch       string // to add to; "" is main
	Message      string
	Store        objstore.Options
	AllowLinks   []string
	MaxExpansion int

	ClassNames []string
	Link       bool
	Upright    bool
	Text       importer.TextOptions
	Columns    importer.ColumnOptions

	SkipErrors bool
	ReportFile string

	CommitRows     int64
	CommitInterval time.Duration
	Resume         bool

	Progress func(rows int64, fraction float64)
}

// Report says what an import did. After an error it still counts what was committed.
type Report struct {
	Format      string
	Rows        int64 // committed by this call
	EarlierRows int64 // committed by the runs that it resumed
	TotalRows   int64 // in the dataset afterwards
	Commits     int
	Version     string
	Ignored     int // hidden files, files of another format, empty folders and the like
	SkipCount   int64
	Skipped     []importer.Skip  // the first of this call's
	SkipCauses  map[string]int64 // of this call's
	Warnings    []string
}

// job is the state of one import. Only Import's goroutine uses what it adds to the importers' part.
type job struct {
	importer.Job
	options Options
	report  Report
	dst     *destination
	skips   skipLog
	stage   func([]byte) // see Feed

	strayTable string // one that was ignored

	key   string // of the note that holds state
	state checkpoint
}

// Import adds the sources' files to the dataset at location. After an error that has only what the report counts.
func Import(ctx context.Context, location string, sources []string, o Options) (Report, error) {
	if err := o.check(location, sources); err != nil {
		return Report{}, err
	}
	store, err := objstore.Open(location, o.Store)
	if err != nil {
		return Report{}, err
	}
	return importInto(ctx, store, sources, o)
}

func (o *Options) check(location string, sources []string) error {
	switch {
	case len(sources) == 0 || slices.Contains(sources, ""):
		return importer.Usage("there is nothing to import: name a file or a folder")
	case location == "":
		return importer.Usage("name the dataset to import into")
	case o.CommitRows < 0 || o.CommitInterval < 0 || o.MaxExpansion < 0:
		return importer.Usage("--commit-every and --max-expansion cannot be negative")
	case o.Format != "" && formatIndex(formats(), o.Format) < 0:
		return importer.Usage("unknown format %q; the formats are %s", o.Format, formatNames())
	}
	return checkClassNames(o.ClassNames)
}

func importInto(ctx context.Context, store objstore.Store, sources []string, o Options) (Report, error) {
	ctx, cancel := context.WithCancel(ctx) // importers tidy up when it ends
	defer cancel()
	j := &job{options: o, dst: &destination{store: store}}
	defer j.dst.close()
	defer j.skips.close()
	j.Options = importer.Options{
		SkipErrors: o.SkipErrors, Link: o.Link, Upright: o.Upright, ClassNames: o.ClassNames,
		Store: o.Store, AllowLinks: o.AllowLinks, Text: o.Text, Columns: o.Columns,
	}
	j.Surveyed = func(done, total int64) { j.progress(0, done, total) }
	err := j.run(ctx, sources)
	j.report.Warnings, j.report.Ignored = j.Noted()
	j.report.SkipCount, j.report.Skipped, j.report.SkipCauses = j.state.Skipped, j.skips.first, j.skips.causes
	return j.report, err
}

func (j *job) run(ctx context.Context, sources []string) error {
	if err := j.dst.open(ctx, j.options); err != nil {
		return err
	}
	j.key = noteKey(sources)
	if err := j.checkDestination(); err != nil {
		return err
	}
	j.Existing = j.dst.schema()
	if feed, ok := ctx.Value(feedKey{}).(Feed); ok {
		return j.runFeed(ctx, feed, sources[0])
	}

	var unreadable []importer.Skip
	set := source.NewSet(source.Options{
		Store: j.Store, MaxExpansion: j.options.MaxExpansion, Destination: j.dst.store.String(), Foreign: j.options.Format != "",
		Unreadable: func(path string, why error) error {
			skip, err := j.Skip(path, why)
			unreadable = append(unreadable, skip)
			return err
		},
	})
	defer set.Close()
	c, err := j.find(ctx, set, sources)
	if err != nil {
		return err
	}
	j.report.Format = c.Name
	if err := j.start(c); err != nil || j.state.Done {
		return err
	}
	if err := j.openReport(); err != nil {
		return err
	}
	if j.state.Next == 0 {
		if err := j.skip(unreadable); err != nil {
			return err
		}
	}
	t, err := j.open(ctx, c)
	if err != nil {
		return err
	}
	return j.write(ctx, t)
}

func (j *job) open(ctx context.Context, c choice) (importer.Table, error) {
	if j.Link && !c.Links && c.Name != imageFormat && len(j.Columns.Images) == 0 {
		return nil, importer.Usage("only media files can be linked, and the source is %s", c.Name)
	}
	for _, files := range [][]source.File{c.files, c.beside} {
		for i, f := range files {
			if !f.Compressed || c.Streams {
				continue
			}
			var err error
			if files[i], err = f.Unpacked(ctx); err != nil {
				return nil, importer.InFile(f.Path, err)
			}
		}
	}
	if len(j.Columns.Labels) > 0 {
		j.ClassNames = nil // they go to the declared column, and not to one that the importer picks
	}
	t, err := c.Open(ctx, &j.Job, c.files, c.beside)
	if j.ClassNames = j.options.ClassNames; err != nil {
		return nil, err
	}
	if c.Name == imageFormat && j.strayTable != "" && len(c.beside) == 0 && importer.FieldIndex(t.Schema(), "label") < 0 {
		j.Warn("the images have no labels, and %q was ignored; to take its columns, import that file with --image COLUMN", j.strayTable)
	}
	return declare.Apply(ctx, &j.Job, t, c.files)
}

// write streams a table into the dataset, from where an earlier run left off.
func (j *job) write(ctx context.Context, t importer.Table) error {
	if err := j.dst.begin(ctx, t.Schema()); err != nil {
		return err
	}
	from, passed, since := j.state.Next, int64(0), time.Now()
	err := t.Read(ctx, from, func(b importer.Batch) error {
		if from > 0 && b.Next <= from {
			passed = b.Next
			return nil
		}
		if passed != 0 && passed != from {
			return errMisaligned
		}
		// A commit waits for the batch after it, so that the last one is never empty.
		if b.Next > j.state.Next && j.due(since) {
			if err := j.commit(); err != nil {
				return err
			}
			if err := j.dst.begin(ctx, j.dst.fields); err != nil {
				return err
			}
			since = time.Now()
		}
		return j.take(b, t)
	})
	if err != nil {
		return err
	}
	if j.stage != nil {
		return j.handOver()
	}
	if first := j.skips.first; j.state.Rows+j.dst.writer.Rows() == 0 && len(first) > 0 {
		return fmt.Errorf("no file could be imported; the first, %q: %s", first[0].Path, first[0].Reason)
	}
	j.state.Done = true
	return j.commit()
}

func (j *job) take(b importer.Batch, t importer.Table) error {
	if err := j.dst.add(b.Added); err != nil {
		return err
	}
	if len(b.Vectors) > 0 {
		if err := j.dst.append(b.Vectors); err != nil {
			return err
		}
	}
	j.state.Next = b.Next
	j.progress(j.state.Rows+j.dst.writer.Rows(), cmp.Or(b.Done, b.Next), t.Extent())
	return j.skip(b.Skipped)
}

func (j *job) progress(rows, done, total int64) {
	if j.options.Progress != nil {
		j.options.Progress(rows, min(float64(done)/float64(max(total, 1)), 1))
	}
}

func (j *job) due(since time.Time) bool {
	o, rows := &j.options, j.dst.writer.Rows()
	return rows > 0 && (o.CommitRows > 0 && rows >= o.CommitRows || o.CommitInterval > 0 && time.Since(since) >= o.CommitInterval)
}

// commit stores the rows together with the place to resume from, so that the two cannot disagree.
func (j *job) commit() error {
	rows := j.dst.writer.Rows()
	j.state.Rows += rows
	if err := j.skips.sync(); err != nil {
		return err
	}
	j.state.Report = j.skips.mark
	if err := j.record(); err != nil {
		return err
	}
	message := cmp.Or(j.options.Message, fmt.Sprintf("Import %s (%s)", importer.Count(j.state.Rows, "row"), j.report.Format))
	if !j.state.Done {
		message += ", unfinished"
	}
	version, err := j.dst.writer.Commit(message)
	if err != nil {
		return err
	}
	j.report.Rows += rows
	j.report.Commits++
	j.report.TotalRows, j.report.Version = version.Rows(), version.ID()
	return nil
}

func checkClassNames(names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		switch {
		case name == "" || !utf8.ValidString(name):
			return importer.Usage("a class name must be UTF-8 and not empty, unlike %q", name)
		case seen[name]:
			return importer.Usage("class name %q is given twice", name)
		}
		seen[name] = true
	}
	return nil
}
