package cli

import (
	"context"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
)

// Export writes all of a query's result to a new dataset, a folder or a file.
type Export struct {
	Text string `arg:"" name:"query" help:"The query whose result to write."`

	Output       string `short:"o" required:"" placeholder:"TARGET" offer:"paths" help:"The file or new folder, on disk or in S3, which appears only when it is complete."`
	Format       string `short:"f" placeholder:"FORMAT" values:"dataset,csv,jsonl,arrow,parquet,npz,webdataset,imagefolder" help:"dataset, csv, jsonl, arrow, parquet, npz, webdataset or imagefolder. Default: by the target's extension; .tql or none is a dataset."`
	Embed        bool   `help:"In a dataset, store the samples of linked tensors in place of their links."`
	KeepFormulas bool   `help:"In CSV, put no ' before text that a spreadsheet would run as a formula."`
	ShardSize    size   `placeholder:"SIZE" help:"The most that a WebDataset shard holds (default 256MiB)."`
	MessageFlag
	QueryFlags
}

// Help gives examples.
func (*Export) Help() string {
	return `A dataset is dense, holds computed columns as values, and records where it came from. Examples:

    tql export "SELECT image[4:24, 4:24] AS crop, label WHERE label = 3" -o crops.tql
    tql export "SELECT * FROM dresses" -o dresses.parquet
    tql export "SELECT * ORDER BY RANDOM()" -o s3://bucket/shards --format webdataset
    tql export "SELECT *" --at v1 -o v1 --format imagefolder`
}

type exportReport struct {
	Target   string   `json:"target"`
	Format   string   `json:"format"`
	Rows     int64    `json:"rows"`
	Warnings []string `json:"warnings"`
	Seconds  float64  `json:"seconds"`
}

// Run implements the command.
func (c *Export) Run(ctx context.Context, env *Env) error {
	began, piped := time.Now(), isStandardOutput(c.Output)
	f, err := export.Choose(export.Formats(), c.Format, c.Output)
	switch {
	case err != nil:
		return err
	case piped && !f.Streams():
		return usage("the format %s is a folder, so it cannot go to standard output; name it with -o, or choose another --format", f.Name)
	case piped && (c.Message != "" || c.ShardSize != 0):
		return usage("-m and --shard-size are for folders, so they cannot go with standard output")
	}
	s, err := c.open(ctx, env, tensorql.QueryOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer s.close()
	v, err := s.query(ctx, c.Text)
	if err != nil {
		return err
	}
	if piped {
		o := output{env: env, path: c.Output, keepFormulas: c.KeepFormulas}
		return o.open(ctx, f, func(write func(context.Context, *tensorql.View) error) error { return write(ctx, v) })
	}
	return env.export(ctx, began, v, c.Output, tensorql.ExportOptions{
		Format: f.Name, KeepFormulas: c.KeepFormulas, ShardSize: int64(c.ShardSize), Message: c.Message, Embed: c.Embed,
	})
}

// export writes a view to a file or a folder, and reports on it.
func (e *Env) export(ctx context.Context, began time.Time, v *tensorql.View, target string, o tensorql.ExportOptions) error {
	var erase func()
	o.Progress, erase = progressBar("exporting", false)
	done, err := v.Export(ctx, target, o)
	if erase(); err != nil {
		return err
	}
	e.warn(done.Warnings)
	return e.show(exportReport{target, done.Format, done.Rows, orEmpty(done.Warnings), time.Since(began).Seconds()})
}

func (r exportReport) String() string {
	return linef("Exported %s to %s (%s) in %s", export.Count(r.Rows, "row"), r.Target, r.Format, export.Seconds(r.Seconds))
}
