package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/objstore"
)

// How many skips, and causes of them, the terminal shows.
const shownSkips, shownCauses = 10, 5

// Import makes a dataset of files, or adds them to one.
type Import struct {
	Sources []string `arg:"" name:"source" sep:"none" offer:"paths" help:"Files, folders, quoted patterns, zip or tar archives, s3:// or https:// URLs, or - for standard input."`

	Format       string   `short:"f" placeholder:"FORMAT" values:"imagefolder,audiofolder,videofolder,coco,cifar,idx,npy,webdataset,parquet,arrow,csv,tsv,jsonl" help:"imagefolder, audiofolder, videofolder, coco, cifar, idx, npy, webdataset, parquet, arrow, csv, tsv or jsonl. Default: detect it."`
	Append       bool     `help:"Add to the dataset if it exists."`
	Link         bool     `help:"Leave media files where they are, and store links to them."`
	Upright      bool     `help:"Turn images as their EXIF orientation says."`
	ClassNames   []string `placeholder:"NAME" help:"The names of the labels 0, 1 and so on. Write \\, for a comma in a name."`
	OnError      string   `enum:"fail,skip" default:"fail" placeholder:"fail|skip" help:"What to do about a file or row that cannot be read (default ${default})."`
	Report       string   `placeholder:"FILE" offer:"paths" help:"List all that is skipped in this file: CSV if it ends in .csv, else JSON Lines."`
	CommitEvery  spacing  `placeholder:"ROWS|TIME" help:"Commit as it goes, after at least so many rows, or a time such as 30s or 10m."`
	Resume       bool     `help:"Continue an import of the same sources from its last commit."`
	MaxExpansion int      `placeholder:"N" help:"The factor by which compressed data may grow (default 200)."`
	MessageFlag

	TextFlags   `embed:"" group:"CSV, TSV and JSON Lines"`
	ColumnFlags `embed:"" group:"Labels and images in a table"`
}

// spacing is a number of rows or a time.
type spacing struct {
	rows     int64
	interval time.Duration
}

func (s *spacing) UnmarshalText(text []byte) (err error) {
	if s.rows, err = strconv.ParseInt(string(text), 10, 64); err != nil {
		s.interval, err = time.ParseDuration(string(text))
	}
	if err != nil || s.rows <= 0 && s.interval <= 0 {
		return fmt.Errorf("%q is neither a number of rows, such as 100000, nor a time, such as 30s or 10m", text)
	}
	return nil
}

// Help gives examples.
func (*Import) Help() string {
	return `A new dataset must be named, with -d or TQL_DATASET. Examples:

    tql import photos/ -d new.tql
    tql import image.npy label.npy -d pets.tql --class-names cat,dog
    tql import more-photos.zip -d new.tql --append --on-error skip
    tql import 's3://bucket/shard-{000..009}.tar' -d big.tql --commit-every 5m --resume`
}

type importReport struct {
	Dataset     string       `json:"dataset"`
	Format      string       `json:"format"`
	Rows        int64        `json:"rows"`
	TotalRows   int64        `json:"total_rows"`
	EarlierRows int64        `json:"earlier_rows"`
	Commits     int          `json:"commits"`
	Version     string       `json:"version"`
	Ignored     int          `json:"ignored"`
	SkipCount   int64        `json:"skip_count"`
	Skipped     []skipReport `json:"skipped"`
	Warnings    []string     `json:"warnings"`
	Seconds     float64      `json:"seconds"`
}

type skipReport struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func (c *Import) options(env *Env) (o tensorql.ImportOptions, err error) {
	o = tensorql.ImportOptions{
		Format: c.Format, Append: c.Append, Message: c.Message, Open: env.openOptions(), MaxExpansion: c.MaxExpansion,
		ClassNames: c.ClassNames, Link: c.Link, Upright: c.Upright, Columns: c.ColumnFlags.options(),
		SkipErrors: c.OnError == "skip", ReportFile: c.Report,
		CommitRows: c.CommitEvery.rows, CommitInterval: c.CommitEvery.interval, Resume: c.Resume,
	}
	o.Text, err = c.TextFlags.options()
	return o, err
}

// Run implements the command.
func (c *Import) Run(ctx context.Context, env *Env) error {
	if env.named() == "" && !c.Append && !c.Resume {
		return usage("name the dataset to make, as in: tql import SOURCE -d my.tql")
	}
	location, err := env.locate(ctx)
	if err != nil {
		return err
	}
	o, err := c.options(env)
	if err != nil {
		return err
	}
	var erase func()
	o.Progress, erase = importProgress()
	began := time.Now()
	done, err := tensorql.Import(ctx, location, c.Sources, o)
	erase()
	switch {
	case err != nil && done.Commits > 0:
		return hinted{err, []string{fmt.Sprintf("it had committed %s; add --resume to go on from there", export.Count(done.EarlierRows+done.Rows, "row"))}}
	case err != nil:
		return err
	}
	env.warn(done.Warnings)
	c.tellSkips(env, done)
	skipped := []skipReport{}
	for _, skip := range done.Skipped {
		skipped = append(skipped, skipReport{skip.Path, skip.Reason})
	}
	return env.show(importReport{
		Dataset: objstore.Redact(location), Format: done.Format, Rows: done.Rows, TotalRows: done.TotalRows, EarlierRows: done.EarlierRows,
		Commits: done.Commits, Version: done.Version, Ignored: done.Ignored, SkipCount: done.SkipCount, Skipped: skipped,
		Warnings: orEmpty(done.Warnings), Seconds: time.Since(began).Seconds(),
	})
}

// tellSkips lists a few skips, and sums up many.
func (c *Import) tellSkips(env *Env, done tensorql.ImportResult) {
	for _, skip := range done.Skipped[:min(len(done.Skipped), shownSkips)] {
		env.tell("warning", "skipped %q: %s", skip.Path, skip.Reason)
	}
	if len(done.Skipped) <= shownSkips {
		return
	}
	counts := done.SkipCauses
	causes := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b)) })
	for _, cause := range causes[:min(len(causes), shownCauses)] {
		env.tell("warning", "skipped %d in all for: %s", counts[cause], cause)
	}
	if c.Report == "" {
		env.tell("note", "--report FILE lists all that is skipped")
	} else {
		env.tell("note", "%q lists all that was skipped", c.Report)
	}
}

func (r importReport) String() string {
	dataset := export.Printable(r.Dataset)
	if r.Commits == 0 {
		return fmt.Sprintf("The import into %s had already finished, with %s; nothing was added\n", dataset, export.Count(r.EarlierRows, "row"))
	}
	s := fmt.Sprintf("Imported %s (%s) into %s in %s", export.Count(r.Rows, "row"), r.Format, dataset, export.Seconds(r.Seconds))
	if r.EarlierRows > 0 {
		s += fmt.Sprintf(", resuming after %d", r.EarlierRows)
	}
	if r.TotalRows != r.Rows {
		s += fmt.Sprintf("; it now has %d", r.TotalRows)
	}
	if r.SkipCount > 0 {
		s += fmt.Sprintf("\nSkipped %d that could not be read", r.SkipCount)
	}
	if r.Ignored > 0 {
		s += fmt.Sprintf("\nIgnored %s (hidden, empty or not in this format)", export.Count(r.Ignored, "other file"))
	}
	return s + "\n"
}
