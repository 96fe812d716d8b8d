package cli

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
)

// Compact rewrites small segments and those with deleted rows.
type Compact struct {
	DatasetArgument
	MessageFlag
}

// Help gives an example.
func (*Compact) Help() string {
	return `Rows keep their order and identity. Older versions keep their data until gc. Example:

    tql compact && tql gc`
}

type compactReport struct {
	Compacted      bool   `json:"compacted"`
	SegmentsBefore int    `json:"segments_before"`
	SegmentsAfter  int    `json:"segments_after"`
	RowsPurged     int64  `json:"rows_purged"`
	BytesWritten   int64  `json:"bytes_written"`
	Version        string `json:"version"`
}

// Run implements the command.
func (c *Compact) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		before := d.Version()
		r, err := d.Compact(ctx, tensorql.CompactOptions{Message: c.Message})
		if err != nil {
			return err
		}
		return env.show(compactReport{d.Version() != before, r.SegmentsBefore, r.SegmentsAfter, r.RowsPurged, r.BytesWritten, d.Version()})
	})
}

func (r compactReport) String() string {
	if !r.Compacted {
		return "Nothing to compact\n"
	}
	return linef("Compacted to %s from %d, purging %s and writing %s (version %s)", export.Count(r.SegmentsAfter, "segment"), r.SegmentsBefore,
		export.Count(r.RowsPurged, "deleted row"), export.Size(r.BytesWritten), short(r.Version))
}

// GC frees the space that nothing needs.
type GC struct {
	DatasetArgument
	DryRun    bool   `help:"Say what would go, and remove nothing."`
	Retention period `default:"7d" placeholder:"TIME" help:"How long old versions, readers and unfinished writers are safe, such as 30d, 12h or 0 (default ${default})."`
}

// Help gives examples.
func (*GC) Help() string {
	return `It keeps whatever a branch, tag or saved view named at any time in the retention period. An older version that needs other data expires: it stays in the log, and cannot be read. Examples:

    tql gc --dry-run
    tql gc --retention 12h`
}

// period is a flag's length of time: what Go parses, perhaps after a number of days.
type period time.Duration

func (p *period) UnmarshalText(text []byte) error {
	days, rest, ok := strings.Cut(string(text), "d")
	switch {
	case !ok:
		days, rest = "0", days
	case rest == "":
		rest = "0"
	}
	n, badDays := strconv.ParseFloat(days, 64)
	d, badRest := time.ParseDuration(rest)
	total := n*float64(24*time.Hour) + float64(d)
	if fits := n >= 0 && d >= 0 && total < math.MaxInt64; badDays != nil || badRest != nil || !fits {
		return fmt.Errorf("%q is not a length of time; give one such as 7d, 12h, 30m or 0", text)
	}
	*p = period(total)
	return nil
}

type gcReport struct {
	DryRun       bool           `json:"dry_run"`
	Objects      int            `json:"objects"`
	Unused       []objectReport `json:"unused"`
	Bytes        int64          `json:"bytes"`
	Expired      []string       `json:"expired_versions"`
	VersionsKept int            `json:"versions_kept"`

	messages map[string]string // of the commits in main's history
}

type objectReport struct {
	Key   string `json:"key"`
	Bytes int64  `json:"bytes"`
}

func (*GC) whyNoAt() string { return "gc covers every branch" }

// Run implements the command.
func (c *GC) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		result, err := d.GC(ctx, tensorql.GCOptions{Retention: new(time.Duration(c.Retention)), DryRun: c.DryRun})
		if err != nil {
			return err
		}
		r := gcReport{c.DryRun, len(result.Objects), []objectReport{}, result.Bytes, orEmpty(result.Expired), result.VersionsKept, map[string]string{}}
		for _, o := range result.Objects {
			r.Unused = append(r.Unused, objectReport(o))
		}
		for commit, err := range d.Log(ctx) {
			if err != nil || len(r.Expired) == 0 {
				break // the cleanup is done, and can be reported without messages
			}
			r.messages[commit.ID] = commit.Message
		}
		return env.show(r)
	})
}

func (r gcReport) String() string {
	if r.Objects == 0 && len(r.Expired) == 0 {
		return "Nothing to remove: all is in use, or within the retention period\n"
	}
	removed, expired := "Removed", "Expired"
	if r.DryRun {
		removed, expired = "Would remove", "Would expire"
	}
	s := linef("%s %s (%s)", removed, export.Count(r.Objects, "object"), export.Size(r.Bytes))
	if len(r.Expired) == 0 {
		return s + "No version expires\n"
	}
	const most = 20
	s += linef("%s %s:", expired, export.Count(len(r.Expired), "version"))
	for _, id := range r.Expired[:min(len(r.Expired), most)] {
		s += linef("  %s", strings.TrimSpace(short(id)+"  "+r.messages[id]))
	}
	if len(r.Expired) > most {
		s += linef("  and %d more (--json lists all)", len(r.Expired)-most)
	}
	return s
}

// Copy copies a whole dataset.
type Copy struct {
	Target string `arg:"" offer:"paths" help:"A folder or an s3:// prefix that is missing or empty."`
}

// Help gives an example.
func (*Copy) Help() string {
	return `The copy has the same history, branches, tags and saved views. Example:

    tql copy -d photos.tql s3://bucket/backup`
}

type copyReport struct {
	Target  string `json:"target"`
	Objects int    `json:"objects"`
	Bytes   int64  `json:"bytes"`
}

func (*Copy) whyNoAt() string {
	return `copy takes every version; for one alone, use tql export "SELECT *" --at REF -o TARGET`
}

// Run implements the command.
func (c *Copy) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		progress, erase := progressBar("copying", true)
		r, err := d.Copy(ctx, c.Target, tensorql.CopyOptions{Progress: progress})
		if erase(); err != nil {
			return err
		}
		return env.show(copyReport{c.Target, r.Objects, r.Bytes})
	})
}

func (r copyReport) String() string {
	return linef("Copied %s (%s) to %s", export.Count(r.Objects, "object"), export.Size(r.Bytes), r.Target)
}
