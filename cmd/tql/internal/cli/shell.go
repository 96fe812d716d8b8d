package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/repl"
)

// shellHost is the [repl.Host] of a session.
type shellHost struct {
	*session
	format       export.Format
	write        func(context.Context, *tensorql.View) error
	keepFormulas bool
	results      int
}

// shell returns one whose commands print to standard output, unless results there are for a program to read.
func (h *shellHost) shell(resultPath string) *repl.Shell {
	screen := os.Stdout
	if isStandardOutput(resultPath) && h.format.Name != tableFormat && !h.env.JSON {
		screen, h.env.out = os.Stderr, h.env.log
	}
	return &repl.Shell{Host: h, Out: h.env.out, Log: h.env.log, Screen: repl.ScreenOf(screen), JSON: h.env.JSON}
}

func (h *shellHost) interact(ctx context.Context) error {
	if !isTerminal(os.Stdout) {
		return usage("the REPL needs its output on the terminal too; give a query, or pipe in a script")
	}
	if h.dataset == nil {
		h.env.tell("note", "%v; name one with .open PATH, or in FROM", h.missing)
	} else {
		fmt.Fprint(h.env.log, h.summary(), ". ")
	}
	fmt.Fprintln(h.env.log, "End a statement with ; or type .help")
	h.env.ownInterrupts()
	return h.shell("").Interact(ctx, historyFile())
}

func (h *shellHost) summary() string {
	where := h.dataset.Location()
	if h.env.At != "" {
		where += " at " + h.env.At
	}
	return export.Printable(where) + ": " + export.Count(h.dataset.Len(), "row")
}

func (h *shellHost) Dataset() (*tensorql.Dataset, error) { return h.dataset, h.missing }

func (h *shellHost) Options() tensorql.QueryOptions { return h.options }

func (h *shellHost) Report(err error) { h.env.report(err) }

func (h *shellHost) Open(ctx context.Context, location, at string) error {
	options := h.env.openOptions()
	options.At = at
	d, err := tensorql.Open(ctx, location, options)
	if err != nil {
		return err
	}
	h.close()
	h.dataset, h.missing, h.latest, h.env.At = d, nil, nil, at
	fmt.Fprintln(h.env.log, h.summary())
	return nil
}

func (h *shellHost) Describe(ctx context.Context) error {
	if h.dataset == nil {
		return h.missing
	}
	return describe(ctx, h.env, h.dataset)
}

func (h *shellHost) Query(ctx context.Context, text string, views map[string]*tensorql.View) (*tensorql.View, error) {
	if h.results > 0 && h.format.Binary { // checked before it runs, as it may be an edit
		return nil, usage("%s holds one result, and this is a second statement", h.format.Name)
	}
	return h.queryWith(ctx, text, views)
}

func (h *shellHost) Print(ctx context.Context, v *tensorql.View) error {
	h.results++
	return h.write(ctx, v)
}

func (h *shellHost) Export(ctx context.Context, v *tensorql.View, target, format string) error {
	if isStandardOutput(target) {
		return usage(".export needs a file or a folder")
	}
	if _, err := export.Choose(export.Formats(), format, target); err != nil && format == "" {
		return usage("no format has the extension of %q; name a format after it, such as csv or parquet", objstore.Redact(target))
	}
	return h.env.export(ctx, time.Now(), v, target, tensorql.ExportOptions{Format: format, KeepFormulas: h.keepFormulas})
}

func (h *shellHost) WriteFile(ctx context.Context, path string, write func(io.Writer) error) error {
	return h.env.withOutput(ctx, path, func(out *sink) error { return write(out) })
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
