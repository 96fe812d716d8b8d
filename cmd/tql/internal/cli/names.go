package cli

import (
	"context"
	"slices"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
)

// DeleteFlag is a flag of branch and tag.
type DeleteFlag struct {
	Delete bool `help:"Remove the name. Its versions stay until gc finds them unused."`
}

// Branch lists, makes and removes branches.
type Branch struct {
	Name *string `arg:"" optional:"" offer:"branches" help:"Without one, all are listed."`
	DeleteFlag
}

// Help gives examples.
func (*Branch) Help() string {
	return `A branch starts at --at, or else at main. Commands work on it when given --at NAME. Examples:

    tql branch shirts
    tql --at shirts "UPDATE SET label = 'Shirt' WHERE label = 'Coat'"
    tql branch --delete shirts`
}

// Run implements the command.
func (c *Branch) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		return c.run(ctx, env, d, c.Name, nameKind{"branch", d.Branches, d.CreateBranch, d.DeleteBranch})
	})
}

// Tag lists, makes and removes tags.
type Tag struct {
	Name *string `arg:"" optional:"" offer:"tags" help:"Without one, all are listed."`
	DeleteFlag
}

// Help gives examples.
func (*Tag) Help() string {
	return `A tag names the version at --at, or else the newest of main, and keeps it from gc. Examples:

    tql tag v3
    tql tag before-cleaning --at main~3
    tql "SELECT COUNT(*)" --at v3`
}

// Run implements the command.
func (c *Tag) Run(ctx context.Context, env *Env) error {
	return env.withDataset(ctx, func(d *tensorql.Dataset) error {
		return c.run(ctx, env, d, c.Name, nameKind{"tag", d.Tags, d.CreateTag, d.DeleteTag})
	})
}

type nameKind struct {
	noun   string
	list   func(context.Context) ([]tensorql.Ref, error)
	create func(ctx context.Context, name, at string) error
	remove func(ctx context.Context, name string) error
}

type nameReport struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Deleted bool   `json:"deleted,omitempty"`

	noun string
}

func (r nameReport) String() string {
	if r.Deleted {
		return linef("Deleted %s %s, which was at %s", r.noun, r.Name, short(r.Version))
	}
	return linef("Created %s %s at %s", r.noun, r.Name, short(r.Version))
}

func (f DeleteFlag) run(ctx context.Context, env *Env, d *tensorql.Dataset, name *string, kind nameKind) error {
	switch {
	case name == nil && f.Delete:
		return usage("name the %s to delete", kind.noun)
	case name != nil && !f.Delete:
		if err := kind.create(ctx, *name, ""); err != nil {
			return err
		}
		return env.show(nameReport{Name: *name, Version: d.Version(), noun: kind.noun})
	}
	names, err := kind.list(ctx)
	if err != nil {
		return err
	}
	var reports []nameReport
	for _, n := range names {
		reports = append(reports, nameReport{Name: n.Name, Version: n.Commit})
	}
	if name == nil {
		return showList(env, reports, []export.GridColumn{{Name: kind.noun}, {Name: "version"}}, func(r nameReport) []string {
			return []string{r.Name, short(r.Version)}
		})
	}
	r := nameReport{Name: *name, Deleted: true, noun: kind.noun}
	if i := slices.IndexFunc(names, func(n tensorql.Ref) bool { return n.Name == r.Name }); i >= 0 {
		r.Version = names[i].Commit
	}
	if err := kind.remove(ctx, r.Name); err != nil {
		return err
	}
	return env.show(r)
}
