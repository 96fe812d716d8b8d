package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
)

// MessageFlag is a flag of every command that commits.
type MessageFlag struct {
	Message string `short:"m" placeholder:"TEXT" help:"The commit's message."`
}

// Merge brings another line of history into a branch.
type Merge struct {
	Ref    string `arg:"" offer:"branches,tags" help:"The branch, tag or commit to bring in."`
	Ours   bool   `xor:"side" help:"Settle conflicts for the branch that is merged into."`
	Theirs bool   `xor:"side" help:"Settle conflicts for the ref."`
	MessageFlag
}

// Help gives examples.
func (*Merge) Help() string {
	return `It merges into --at, or else into main. With conflicts and no side to settle them, nothing changes. Examples:

    tql merge relabel
    tql merge main --at relabel --theirs`
}

type mergeReport struct {
	Merged    bool             `json:"merged"`
	UpToDate  bool             `json:"up_to_date"`
	Branch    string           `json:"branch"`
	Version   string           `json:"version"`
	Rows      int64            `json:"rows"`
	Conflicts []conflictReport `json:"conflicts"`

	ref     string
	side    tensorql.Side
	settled []tensorql.Conflict
}

type conflictReport struct {
	Tensor string   `json:"tensor"`
	Reason string   `json:"reason"`
	Rows   int64    `json:"rows"`
	RowIDs []string `json:"row_ids"`
}

// Run implements the command.
func (c *Merge) Run(ctx context.Context, env *Env) error {
	r := mergeReport{ref: c.Ref}
	switch {
	case c.Ref == "":
		return usage("name the branch, tag or commit to merge")
	case c.Ours:
		r.side = tensorql.Ours
	case c.Theirs:
		r.side = tensorql.Theirs
	}
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		result, err := d.Merge(ctx, c.Ref, tensorql.MergeOptions{Prefer: r.side, Message: c.Message})
		r.Branch, r.Version, r.Rows = d.Branch(), d.Version(), d.Len()
		if clash, ok := errors.AsType[*tensorql.ConflictError](err); ok {
			return r.refuse(env, clash.Conflicts)
		}
		if err != nil {
			return err
		}
		r.Merged, r.UpToDate, r.settled, r.Conflicts = !result.UpToDate, result.UpToDate, result.Settled, conflictReports(result.Settled)
		return env.show(r)
	})
}

func conflictReports(conflicts []tensorql.Conflict) []conflictReport {
	reports := []conflictReport{}
	for _, c := range conflicts {
		reports = append(reports, conflictReport{c.Tensor, c.Reason, c.Rows, orEmpty(c.RowIDs)})
	}
	return reports
}

func (r mergeReport) refuse(env *Env, conflicts []tensorql.Conflict) error {
	if r.Conflicts = conflictReports(conflicts); env.JSON {
		if err := env.show(r); err != nil {
			return err
		}
	}
	var lines []string
	for _, c := range conflicts {
		lines = append(lines, "  "+c.String())
		if len(c.RowIDs) > 0 {
			lines = append(lines, "    first at ROW_ID() = '"+c.RowIDs[0]+"'")
		}
	}
	return hinted{
		fmt.Errorf("merging %s into %s has %s, so nothing was changed", r.ref, r.Branch, export.Count(len(conflicts), "conflict")),
		append(lines, fmt.Sprintf("--ours settles them for %s, and --theirs for %s", r.Branch, r.ref)),
	}
}

func (r mergeReport) String() string {
	if r.UpToDate {
		return linef("Nothing to merge: %s has all of %s", r.Branch, r.ref)
	}
	s := linef("Merged %s into %s, which has %s (version %s)", r.ref, r.Branch, export.Count(r.Rows, "row"), short(r.Version))
	if len(r.settled) > 0 {
		s += linef("Settled %s for %s:", export.Count(len(r.settled), "conflict"), map[tensorql.Side]string{tensorql.Ours: r.Branch, tensorql.Theirs: r.ref}[r.side])
	}
	for _, c := range r.settled {
		s += linef("  %s", c)
	}
	return s
}

// Revert goes back to an earlier version.
type Revert struct {
	Ref string `arg:"" offer:"branches,tags,HEAD" help:"The branch, tag or commit whose contents to go back to."`
	MessageFlag
}

// Help gives examples.
func (*Revert) Help() string {
	return `It makes a new commit with the ref's rows and tensors, and the commits since stay in the log. Examples:

    tql revert HEAD~1      # undo the last commit
    tql revert v1`
}

type revertReport struct {
	To      string `json:"to"`
	Branch  string `json:"branch"`
	Version string `json:"version"`
	Rows    int64  `json:"rows"`
}

// Run implements the command.
func (c *Revert) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		to, err := d.Resolve(ctx, c.Ref)
		if err != nil {
			return err
		}
		if to == d.Version() && d.Branch() != "" {
			return hinted{usage("%q is the current version, and revert goes back to the version that it is given", c.Ref), []string{
				fmt.Sprintf("to undo that commit, revert to the one before it: %s~1", short(to)),
			}}
		}
		if err := d.Revert(ctx, to, tensorql.RevertOptions{Message: c.Message}); err != nil {
			return err
		}
		return env.show(revertReport{to, d.Branch(), d.Version(), d.Len()})
	})
}

func (r revertReport) String() string {
	return linef("Reverted %s to the %s of %s (version %s)", r.Branch, export.Count(r.Rows, "row"), short(r.To), short(r.Version))
}
