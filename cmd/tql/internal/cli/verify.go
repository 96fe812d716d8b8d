package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// Verify checks every stored byte.
type Verify struct{ DatasetArgument }

// Help gives an example.
func (*Verify) Help() string {
	return `It reads all versions and saved views, and names each damaged object with the rows that it affects. Example:

    tql verify photos.tql`
}

type verifyReport struct {
	Objects  int            `json:"objects"`
	Versions int            `json:"versions"`
	Bytes    int64          `json:"bytes"`
	Damage   []damageReport `json:"damage"`
}

type damageReport struct {
	Object   string           `json:"object"`
	Cause    string           `json:"cause"`
	Harmless bool             `json:"harmless"`
	Affects  []affectedReport `json:"affects"`
}

type affectedReport struct {
	Version string      `json:"version"`
	Names   []string    `json:"names"`
	Tensor  string      `json:"tensor"`
	Index   string      `json:"index"`
	Rows    [][2]uint64 `json:"row_ranges"` // the first and last of each run
}

func (*Verify) whyNoAt() string { return "verify covers every version" }

// Run implements the command.
func (*Verify) Run(ctx context.Context, env *Env) error {
	location, err := env.locate(ctx)
	if err != nil {
		return err
	}
	progress, erase := progressBar("verifying", true)
	result, err := tensorql.Verify(ctx, location, tensorql.VerifyOptions{Open: env.openOptions(), Progress: progress})
	if erase(); err != nil {
		return err
	}
	r, harmful := verifyReport{result.Objects, result.Versions, result.Bytes, []damageReport{}}, 0
	for _, d := range result.Damage {
		report := damageReport{d.Object, d.Cause, d.Harmless, []affectedReport{}}
		for _, a := range d.Affects {
			report.Affects = append(report.Affects, affectedReport{a.Version, orEmpty(a.Names), a.Tensor, a.Index, runs(a.Rows)})
		}
		if r.Damage = append(r.Damage, report); !d.Harmless {
			harmful++
		}
	}
	// A closed pipe must not turn damage into success.
	if err = env.show(r); harmful > 0 {
		return fault.New(tensorql.ErrCorrupt, "%q has %s", objstore.Redact(location), export.Count(harmful, "damaged object"))
	}
	return err
}

func runs(rows *roaring64.Bitmap) [][2]uint64 {
	found := [][2]uint64{}
	for it := cmp.Or(rows, roaring64.New()).Iterator(); it.HasNext(); {
		if row := it.Next(); len(found) > 0 && found[len(found)-1][1] == row-1 {
			found[len(found)-1][1] = row
		} else {
			found = append(found, [2]uint64{row, row})
		}
	}
	return found
}

func (r verifyReport) String() string {
	const most = 10
	var b strings.Builder
	for _, d := range r.Damage {
		b.WriteString(linef("%s: %s", d.Object, d.Cause))
		if d.Harmless {
			b.WriteString("  harmless: nothing is lost\n")
		}
		for _, a := range d.Affects[:min(len(d.Affects), most)] {
			b.WriteString(linef("  %s", a))
		}
		if len(d.Affects) > most {
			fmt.Fprintf(&b, "  and %d more (--json lists all)\n", len(d.Affects)-most)
		}
	}
	verdict := "no damage"
	if len(r.Damage) > 0 {
		verdict = fmt.Sprintf("%d damaged", len(r.Damage))
	}
	return b.String() + linef("Checked %s (%s) of %s: %s", export.Count(r.Objects, "object"), export.Size(r.Bytes), export.Count(r.Versions, "version"), verdict)
}

func (a affectedReport) String() string {
	where := strings.Join(a.Names, ", ")
	switch {
	case a.Version != "" && where != "":
		where = fmt.Sprintf("version %s (%s)", short(a.Version), where)
	case a.Version != "":
		where = "version " + short(a.Version)
	}
	if a.Index != "" {
		return fmt.Sprintf("%s: the %s index on %q, which DROP INDEX and CREATE INDEX replace; no row is lost", where, a.Index, a.Tensor)
	}
	what := "all tensors"
	if a.Tensor != "" {
		what = fmt.Sprintf("tensor %q", a.Tensor)
	}
	var ranges []string
	for _, run := range a.Rows {
		if run[0] == run[1] {
			ranges = append(ranges, fmt.Sprint(run[0]))
		} else {
			ranges = append(ranges, fmt.Sprintf("%d-%d", run[0], run[1]))
		}
	}
	switch {
	case ranges == nil && a.Tensor == "":
		return where
	case ranges == nil:
		return where + ": " + what
	case len(ranges) == 1 && a.Rows[0][0] == a.Rows[0][1]:
		return fmt.Sprintf("%s: %s, row %s", where, what, ranges[0])
	}
	return fmt.Sprintf("%s: %s, rows %s", where, what, some(ranges, 8))
}
