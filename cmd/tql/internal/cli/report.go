package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/tensorql/tensorql/internal/export"
)

// show prints a report: as JSON if that was asked for, and otherwise as its text.
func (e *Env) show(report fmt.Stringer) error {
	if e.JSON {
		return export.JSONLine(e.out, report)
	}
	_, err := io.WriteString(e.out, report.String())
	return err
}

// showList prints a line of JSON for each item, or a table.
func showList[T any](env *Env, items []T, header []export.GridColumn, cells func(T) []string) error {
	if !env.JSON {
		_, err := io.WriteString(env.out, grid(items, header, cells))
		return err
	}
	for _, item := range items {
		if err := export.JSONLine(env.out, item); err != nil {
			return err
		}
	}
	return nil
}

func grid[T any](items []T, columns []export.GridColumn, cells func(T) []string) string {
	for _, item := range items {
		for i, cell := range cells(item) {
			columns[i].Cells = append(columns[i].Cells, cell)
		}
	}
	return export.Grid(columns, 0)
}

// linef formats a line in which no stored text can act on the terminal, or start another line.
func linef(format string, args ...any) string {
	return export.Printable(fmt.Sprintf(format, args...)) + "\n"
}

// short is as much of a commit's id as people need.
func short(commit string) string { return commit[:min(len(commit), 8)] }

// some lists the first few of many names.
func some(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }

// progressBar draws on standard error, if that is a terminal.
func progressBar(doing string, bytes bool) (update func(done, total int64), erase func()) {
	if !isTerminal(os.Stderr) {
		return nil, func() {}
	}
	var bar *progressbar.ProgressBar
	update = func(done, total int64) {
		if bar == nil && total > 0 {
			bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(doing),
				progressbar.OptionShowCount(), progressbar.OptionShowBytes(bytes), progressbar.OptionSetWidth(20),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		if bar != nil {
			_ = bar.Set64(min(done, bar.GetMax64())) // a bar that cannot be drawn is no reason to stop
		}
	}
	return update, func() {
		if bar != nil {
			_ = bar.Clear()
		}
	}
}
