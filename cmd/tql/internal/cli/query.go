package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/repl"
)

// Query runs one query, a piped script or the REPL.
type Query struct {
	Text *string `arg:"" optional:"" name:"query" help:"Without one, statements separated by ; are read from standard input."`

	Format       string `short:"f" placeholder:"FORMAT" help:"table, csv, jsonl or arrow. Default: by the extension of -o, else table."`
	Output       string `short:"o" placeholder:"FILE" help:"Write to a file, which appears only when it is complete."`
	MaxRows      uint32 `default:"40" placeholder:"N" help:"The most rows that a table shows (default ${default})."`
	KeepFormulas bool   `help:"In CSV, put no ' before text that a spreadsheet would run as a formula."`
	QueryFlags
}

// Help gives examples.
func (*Query) Help() string {
	return `Examples:

    tql "SELECT * WHERE label = 3"
    tql "SELECT image WHERE label = ?" --param Dress -o dresses.arrow
    tql -d photos.tql -f csv < script.tql`
}

// Run implements the command.
func (q *Query) Run(ctx context.Context, env *Env) error {
	f, err := q.chooseFormat(env)
	interactive := q.Text == nil && isTerminal(os.Stdin)
	switch {
	case err != nil:
		return err
	case q.Text == nil && len(q.Param) > 0:
		return usage("--param needs a query on the command line")
	case interactive && q.Output != "":
		return usage("-o needs a query on the command line, or a piped script")
	}
	s, err := q.open(ctx, env)
	if err != nil {
		return err
	}
	defer s.close()

	return withOutput(ctx, q.Output, func(out *sink) error {
		if f.binary && out.isTerminal() {
			return usage("%s is binary, and the output is a terminal; write it to a file with -o, or pipe it", f.name)
		}
		results := 0
		run := func(ctx context.Context, text string) error {
			if results > 0 && f.binary {
				return usage("%s holds one result, and this is a second statement", f.name)
			}
			v, err := s.query(ctx, text)
			if err != nil {
				return err
			}
			results++
			err = f.write(ctx, q, env, out, core(v))
			return cmp.Or(out.err, err)
		}
		switch {
		case q.Text != nil:
			return run(ctx, *q.Text)
		case interactive:
			return s.interact(ctx, run)
		}
		return repl.Script(os.Stdin, func(text string) error { return run(ctx, text) })
	})
}

func (s *session) interact(ctx context.Context, run func(context.Context, string) error) error {
	if !isTerminal(os.Stdout) {
		return usage("the REPL needs its output on the terminal too; give a query, or pipe in a script")
	}
	if s.dataset == nil {
		s.env.tell("note", "%v; name one with -d PATH, or in FROM", s.missing)
	} else {
		fmt.Fprintf(s.env.log, "%s: %s. ", export.Printable(s.location), export.Count(s.dataset.Len(), "row"))
	}
	fmt.Fprintln(s.env.log, "End a statement with ; or type .help")
	s.env.ownInterrupts()
	shell := repl.Shell{
		Query: func(ctx context.Context, text string) error {
			if s.dataset != nil {
				if err := s.dataset.Refresh(ctx); err != nil {
					return err
				}
			}
			return run(ctx, text)
		},
		Schema: func(ctx context.Context) error {
			if s.dataset == nil {
				return s.missing
			}
			return describe(ctx, s.env, s.location)
		},
		Report: s.env.report, Out: s.env.out, History: historyFile(),
	}
	return shell.Run(ctx)
}

func historyFile() string {
	if path, set := os.LookupEnv("TQL_HISTORY"); set {
		return path
	}
	if state := os.Getenv("XDG_STATE_HOME"); state != "" {
		return filepath.Join(state, "tql", "history")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".local", "state", "tql", "history")
}
