package cli

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
)

// Log lists the history.
type Log struct {
	Limit *uint32 `short:"n" placeholder:"N" help:"List only the newest N commits."`
}

// Help gives examples.
func (*Log) Help() string {
	return `Examples:

    tql log -n 5
    tql log --at relabel --json`
}

type commitReport struct {
	Version  string    `json:"version"`
	Parents  []string  `json:"parents"`
	Time     time.Time `json:"time"`
	Rows     int64     `json:"rows"`
	Message  string    `json:"message"`
	Branches []string  `json:"branches"`
	Tags     []string  `json:"tags"`
	Expired  bool      `json:"expired"`
}

// Run implements the command.
func (c *Log) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		branches, err := d.Branches(ctx)
		if err != nil {
			return err
		}
		tags, err := d.Tags(ctx)
		if err != nil {
			return err
		}
		var commits []commitReport
		for commit, err := range d.Log(ctx) {
			if c.Limit != nil && len(commits) == int(*c.Limit) {
				break
			}
			if err != nil {
				return err
			}
			commits = append(commits, commitReport{
				commit.ID, orEmpty(commit.Parents), commit.Time.UTC(), commit.Rows, commit.Message,
				namesOf(branches, commit.ID), namesOf(tags, commit.ID), commit.Expired,
			})
		}
		header := []export.GridColumn{{Name: "version"}, {Name: "time (UTC)"}, {Name: "rows", Right: true}, {Name: "names"}, {Name: "message"}}
		return showList(env, commits, header, commitReport.cells)
	})
}

func namesOf(names []tensorql.Ref, commit string) []string {
	found := []string{}
	for _, n := range names {
		if n.Commit == commit {
			found = append(found, n.Name)
		}
	}
	return found
}

func (r commitReport) cells() []string {
	names := r.Branches
	for _, tag := range r.Tags {
		names = append(names, "tag "+tag)
	}
	if r.Expired {
		names = append(names, "(expired)")
	}
	return []string{short(r.Version), r.Time.Format(time.DateTime), strconv.FormatInt(r.Rows, 10), strings.Join(names, ", "), r.Message}
}
