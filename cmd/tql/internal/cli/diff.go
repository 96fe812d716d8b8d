package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
)

// Diff compares two versions.
type Diff struct {
	From string `arg:"" name:"a" offer:"branches,tags,HEAD" help:"A branch, tag or commit."`
	To   string `arg:"" name:"b" optional:"" offer:"branches,tags,HEAD" help:"Another. Default: the current version."`
	Rows bool   `help:"List each row that differs, with its position and id, in place of the summary."`
}

// Help gives examples.
func (*Diff) Help() string {
	return `Examples:

    tql diff HEAD~1
    tql diff v1 relabel
    tql diff v1 v2 --rows --json`
}

type diffReport struct {
	From    string         `json:"from"`
	To      string         `json:"to"`
	Added   uint64         `json:"added"`
	Removed uint64         `json:"removed"`
	Changed uint64         `json:"changed"`
	Tensors []tensorChange `json:"tensors"`
}

type tensorChange struct {
	Before  string `json:"before"`
	After   string `json:"after"`
	Changed uint64 `json:"changed"`

	AddedClasses   []string `json:"added_classes,omitempty"`
	RemovedClasses []string `json:"removed_classes,omitempty"`
}

// Run implements the command.
func (c *Diff) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		diff, err := d.Diff(ctx, c.From, c.To)
		if err != nil {
			return err
		}
		if c.Rows {
			return listRows(ctx, env, d, diff)
		}
		r := diffReport{diff.From, diff.To, diff.Added.GetCardinality(), diff.Removed.GetCardinality(), diff.Changed.GetCardinality(), []tensorChange{}}
		for _, t := range diff.Tensors {
			r.Tensors = append(r.Tensors, tensorChange{t.Before, t.After, t.Changed.GetCardinality(), t.AddedClasses, t.RemovedClasses})
		}
		return env.show(r)
	})
}

func (r diffReport) String() string {
	s := fmt.Sprintf("%s to %s: ", short(r.From), short(r.To))
	if r.Added+r.Removed+r.Changed == 0 && len(r.Tensors) == 0 {
		return s + "no difference\n"
	}
	s += fmt.Sprintf("%s added, %d removed, %d changed\n", export.Count(int64(r.Added), "row"), r.Removed, r.Changed)
	if len(r.Tensors) == 0 {
		return s
	}
	return s + "\n" + grid(r.Tensors, []export.GridColumn{{Name: "tensor"}, {Name: "change"}}, tensorChange.cells)
}

func (t tensorChange) cells() []string {
	var changes []string
	switch {
	case t.After == "":
		return []string{t.Before, "dropped"}
	case t.Before == "":
		return []string{t.After, "added"}
	case t.Before != t.After:
		changes = append(changes, "renamed from "+t.Before)
	}
	if t.Changed > 0 {
		changes = append(changes, export.Count(int64(t.Changed), "row")+" changed")
	}
	if n := len(t.AddedClasses); n > 0 {
		changes = append(changes, export.Count(int64(n), "class name")+" added")
	}
	if n := len(t.RemovedClasses); n > 0 {
		changes = append(changes, export.Count(int64(n), "class name")+" removed")
	}
	return []string{t.After, strings.Join(changes, ", ")}
}

type rowChange struct {
	Change   string   `json:"change"`
	Position int64    `json:"position"`
	RowID    string   `json:"row_id"`
	Tensors  []string `json:"tensors,omitempty"`
}

func (r rowChange) String() string {
	return linef("%s", strings.TrimSpace(fmt.Sprintf("%-7s  %8d  %-40s  %s", r.Change, r.Position, r.RowID, strings.Join(r.Tensors, ", "))))
}

// listRows streams, as a whole dataset may differ.
func listRows(ctx context.Context, env *Env, d *tensorql.Dataset, diff tensorql.Diff) error {
	out, buffered := bufio.NewWriter(env.out), *env
	buffered.out = out
	if !env.JSON {
		fmt.Fprintf(out, "%-7s  %8s  %-40s  %s\n", "change", "position", "row id", "tensors")
	}
	for _, part := range []struct {
		change, commit string
		rows           *roaring64.Bitmap
	}{{"removed", diff.From, diff.Removed}, {"changed", diff.To, diff.Changed}, {"added", diff.To, diff.Added}} {
		err := eachRowID(ctx, d, part.commit, part.rows, func(position int64, id string) error {
			r := rowChange{Change: part.change, Position: position, RowID: id}
			for _, t := range diff.Tensors {
				if part.rows == diff.Changed && t.Changed.Contains(uint64(position)) {
					r.Tensors = append(r.Tensors, t.After)
				}
			}
			return buffered.show(r)
		})
		if err != nil {
			return err
		}
	}
	return out.Flush()
}

func eachRowID(ctx context.Context, d *tensorql.Dataset, commit string, rows *roaring64.Bitmap, f func(position int64, id string) error) error {
	version, err := versionOf(ctx, d, commit)
	if err != nil {
		return err
	}
	batch := make([]uint64, 4096)
	for it := rows.ManyIterator(); ctx.Err() == nil; {
		positions := column.As[int64](column.BytesOf(batch[:it.NextMany(batch)]))
		if len(positions) == 0 {
			break
		}
		ids, err := version.RowIDs(ctx, column.List(positions))
		for i := 0; err == nil && i < len(positions); i++ {
			err = f(positions[i], ids.Strs[i])
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
