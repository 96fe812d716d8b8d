package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/tensorql/tensorql"
)

// Query runs one query, a piped script or the REPL.
type Query struct {
	Text *string `arg:"" optional:"" name:"query" help:"Without one, statements separated by ; are read from standard input."`

	Format       string `short:"f" placeholder:"FORMAT" values:"table,csv,jsonl,arrow,parquet,npz,webdataset" help:"table, csv, jsonl, arrow, parquet, npz or webdataset. Default: by the extension of -o, else table."`
	Output       string `short:"o" placeholder:"FILE" offer:"paths" help:"Write to a file, which appears only when it is complete."`
	MaxRows      uint32 `default:"40" placeholder:"N" help:"The most rows that a table shows (default ${default})."`
	KeepFormulas bool   `help:"In CSV, put no ' before text that a spreadsheet would run as a formula."`
	MessageFlag
	QueryFlags
}

// Help gives examples.
func (*Query) Help() string {
	return `Examples:

    tql "SELECT * WHERE label = 3"
    tql "SELECT image WHERE label = ?" --param Dress -o dresses.arrow
    tql "DELETE WHERE AVG(image) < 10" -m "Drop the blank images"
    tql "SELECT COUNT(*)" --at HEAD~1
    tql -d photos.tql -f csv < script.tql`
}

// Run implements the command.
func (q *Query) Run(ctx context.Context, env *Env) error {
	name, o := q.Format, output{env, q.Output, int(q.MaxRows), q.KeepFormulas}
	if env.JSON {
		if name = cmp.Or(name, "jsonl"); name != "jsonl" {
			return usage("--json means -f jsonl, so it cannot go with -f %s", name)
		}
	}
	f, err := o.choose(name)
	interactive := q.Text == nil && isTerminal(os.Stdin)
	switch {
	case err != nil:
		return err
	case q.Text == nil && len(q.Param) > 0:
		return usage("--param needs a query on the command line")
	case interactive && q.Output != "":
		return usage("-o needs a query on the command line, or a piped script")
	}
	s, err := q.open(ctx, env, tensorql.QueryOptions{Message: q.Message})
	if err != nil {
		return err
	}
	defer s.close()

	return o.open(ctx, f, func(write func(context.Context, *tensorql.View) error) error {
		host := &shellHost{session: s, format: f, write: write, keepFormulas: q.KeepFormulas}
		if interactive {
			return host.interact(ctx)
		} else if q.Text == nil {
			return host.shell(q.Output).Script(ctx, os.Stdin)
		}
		v, err := s.query(ctx, *q.Text)
		if err != nil {
			return err
		}
		return write(ctx, v)
	})
}
