// Package cli holds the commands of tql. Each is a struct of flags, with a Run method that kong calls.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/tql"
)

// The exit statuses.
const (
	exitOK = iota
	exitFailure
	exitUsage
)

// grace is how long an interrupted command has to clean up. One that is stuck on a pipe is then ended for it.
const grace = 800 * time.Millisecond

// globals are the flags of every command.
type globals struct {
	Dataset string `short:"d" placeholder:"PATH" offer:"paths" help:"The dataset: a folder, s3://... or an https:// URL. Default: TQL_DATASET, else this folder if it is one, else the only one inside it."`
	At      string `placeholder:"REF" offer:"branches,tags,HEAD" help:"The branch, tag or commit to work at, perhaps with ~N for N commits earlier. Default: main."`
	JSON    bool   `help:"Report in JSON."`

	StorageFlags `group:"Remote storage"`
}

// Env is what a command runs with.
type Env struct {
	globals
	program  Program
	out, log io.Writer
	// These hand Ctrl-C and SIGTERM over to the command.
	ownInterrupts, ownTermination func()
}

// Main runs the command that args name, and returns the exit status.
func (p Program) Main(args []string) int {
	putOffCollection()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	interrupts, termination := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	signal.Notify(termination, syscall.SIGTERM)
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, after which deferred clean-up runs
	env := &Env{program: p, out: &sink{to: os.Stdout}, log: os.Stderr}
	env.ownInterrupts, env.ownTermination = func() { signal.Stop(interrupts) }, func() { signal.Stop(termination) }
	go func() {
		select {
		case <-interrupts:
		case <-termination:
		}
		cancel()
		time.Sleep(grace)
		env.report(context.Canceled)
		if slices.ContainsFunc(args, objstore.IsRemote) || objstore.IsRemote(os.Getenv("TQL_DATASET")) {
			env.tell("note", "a commit that was already sent may have landed; look at tql log before you repeat a write")
		}
		os.Exit(exitFailure)
	}()

	err := env.run(ctx, args)
	if err == nil || errors.Is(err, errClosedPipe) {
		return exitOK
	}
	env.report(err)
	if errors.Is(err, tensorql.ErrBadQuery) || errors.Is(err, fault.ErrUsage) {
		return exitUsage
	}
	return exitFailure
}

func (e *Env) run(ctx context.Context, args []string) error {
	command, err := e.program.parse(&e.globals, args)
	if err != nil {
		return err
	}
	if why := whyNoAt(command.Selected()); why != "" && e.At != "" {
		return usage("--at does not apply: %s", why)
	}
	if err := e.readEnvironment(); err != nil {
		return err
	}
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(e)
}

// putOffCollection lets the heap reach 16 MB before it is first collected. Starting up fills Go's usual 4 MB,
// so every short command would otherwise pay for a collection.
func putOffCollection() {
	if os.Getenv("GOGC") == "" {
		runtime.AddCleanup(new([64]byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(400))
	}
}

func usage(format string, args ...any) error { return fault.New(fault.ErrUsage, format, args...) }

// hinted is an error with lines of advice, which hold nothing of the user's unquoted.
type hinted struct {
	error
	hints []string
}

func (h hinted) Unwrap() error { return h.error }

// report prints an error so that no text from a file or a dataset can act on the terminal, or pass for another line.
func (e *Env) report(err error) {
	lines := []string{err.Error()}
	if _, placed := errors.AsType[*tql.Error](err); placed {
		lines = strings.Split(err.Error(), "\n") // it has escaped the user's own line breaks
	}
	if errors.Is(err, context.Canceled) {
		lines = []string{"interrupted"}
	}
	if h, ok := errors.AsType[hinted](err); ok {
		lines = append(lines, h.hints...)
	}
	for i, line := range lines {
		lines[i] = export.Printable(line)
	}
	fmt.Fprintf(e.log, "error: %s\n", strings.Join(lines, "\n"))
}

// tell prints a "note" or a "warning".
func (e *Env) tell(level, format string, args ...any) {
	fmt.Fprintf(e.log, "%s: %s\n", level, export.Printable(fmt.Sprintf(format, args...)))
}

func (e *Env) warn(warnings []string) {
	for _, warning := range warnings {
		e.tell("warning", "%s", warning)
	}
}
