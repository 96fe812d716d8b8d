// Package repl is the shell: it runs statements and dot commands, typed at a terminal or piped in as a script.
package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/tql"
)

// lastName is what FROM calls the last result.
const lastName = "_"

// Host does for the shell what the command's flags have a say in.
type Host interface {
	// Dataset returns the open dataset, or why there is none.
	Dataset() (*tensorql.Dataset, error)
	// Open replaces the dataset, unless it fails.
	Open(ctx context.Context, location, at string) error
	// Describe prints what the dataset holds.
	Describe(ctx context.Context) error
	// Query runs a statement in which FROM can name the views.
	Query(ctx context.Context, text string, views map[string]*tensorql.View) (*tensorql.View, error)
	// Options are those of every query.
	Options() tensorql.QueryOptions
	// Print writes a result.
	Print(ctx context.Context, v *tensorql.View) error
	// Export writes all of a result to a file or a folder, and says so.
	Export(ctx context.Context, v *tensorql.View, target, format string) error
	// WriteFile makes a file that appears only if write succeeds.
	WriteFile(ctx context.Context, path string, write func(io.Writer) error) error
	// Report prints an error.
	Report(err error)
}

// Shell is one session.
type Shell struct {
	Host   Host
	Out    io.Writer // for what dot commands show
	Log    io.Writer // for what they have done, and timings
	Screen Screen    // where Out leads
	JSON   bool      // .hist writes JSON

	interactive bool
	timer       bool
	last        *tensorql.View
	gallery     *gallery // where .more goes on
}

var errQuit = errors.New("the session was ended")

// run runs a statement or a dot command.
func (s *Shell) run(ctx context.Context, text string) error {
	if isCommand(text) {
		return s.command(ctx, text)
	}
	began := time.Now()
	v, err := s.query(ctx, text)
	if err != nil {
		return err
	}
	if err := s.Host.Print(ctx, v); err != nil {
		return err
	}
	if core := inside.View(v); core.Report == "" && !core.IsPlan {
		s.last, s.gallery = v, nil
	}
	if s.timer {
		fmt.Fprintln(s.Log, s.Screen.paint(faint, export.Seconds(time.Since(began).Seconds())))
	}
	return nil
}

func (s *Shell) query(ctx context.Context, text string) (*tensorql.View, error) {
	if err := s.refresh(ctx); err != nil {
		return nil, err
	}
	if s.last != nil {
		return s.Host.Query(ctx, text, map[string]*tensorql.View{lastName: s.last})
	}
	v, err := s.Host.Query(ctx, text, nil)
	if placed, ok := errors.AsType[*tql.Error](err); ok && placed.Span.End <= len(placed.Text) && placed.Text[placed.Span.Start:placed.Span.End] == lastName {
		placed.Hint = "_ is the last result, and there is none yet"
	}
	return v, err
}

// refresh lets a person see what others have committed. A script stays with the version that it began at, and its own edits.
func (s *Shell) refresh(ctx context.Context) error {
	if d, _ := s.Host.Dataset(); d != nil && s.interactive {
		return d.Refresh(ctx)
	}
	return nil
}

// subject returns the rows that a command looks at, and what to call them: those of its FROM clause, else the last result, else the dataset.
func (s *Shell) subject(ctx context.Context, from string) (*tensorql.View, string, error) {
	if from != "" {
		v, err := s.query(ctx, "SELECT * "+from)
		return v, "the selection", err
	}
	if s.last != nil {
		return s.last, "the last result", nil
	}
	if _, err := s.Host.Dataset(); err != nil {
		return nil, "", err
	}
	v, err := s.query(ctx, "SELECT * FROM dataset")
	return v, "the dataset", err
}
