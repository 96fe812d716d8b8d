package cli

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/view"
)

// format is a way to write a result.
type format struct {
	name       string
	extensions []string
	binary     bool // it holds one result, and is not for a terminal
	write      func(ctx context.Context, q *Query, env *Env, out *sink, v *view.View) error
}

func formats() []format {
	return []format{
		{"table", []string{"", ".txt"}, false, writeTable},
		{"csv", []string{".csv"}, false, writeCSV},
		{"jsonl", []string{".jsonl", ".ndjson"}, false, writeJSONL},
		{"arrow", []string{".arrow", ".arrows", ".feather"}, true, writeArrow},
	}
}

// chooseFormat goes by -f or --json, and otherwise by the output's extension.
func (q *Query) chooseFormat(env *Env) (format, error) {
	name := q.Format
	if env.JSON {
		if name = cmp.Or(name, "jsonl"); name != "jsonl" {
			return format{}, usage("--json means -f jsonl, so it cannot go with -f %s", name)
		}
	}
	var names []string
	for _, f := range formats() {
		if f.name == name || name == "" && slices.Contains(f.extensions, q.extension()) {
			return f, nil
		}
		names = append(names, f.name)
	}
	if name == "" {
		return format{}, usage("no format has the extension of %q; choose one with -f: %s", q.Output, strings.Join(names, ", "))
	}
	return format{}, usage("unknown format %q; the formats are %s", name, strings.Join(names, ", "))
}

func (q *Query) extension() string { return strings.ToLower(filepath.Ext(q.Output)) }

func writeTable(ctx context.Context, q *Query, env *Env, out *sink, v *view.View) error {
	if q.Output != "" && !v.IsPlan && v.Len() > int64(q.MaxRows) {
		env.tell("note", "a table is shortened; -f csv, jsonl or arrow writes every row")
	}
	return export.Table(ctx, out, v, export.TableOptions{MaxRows: int(q.MaxRows), Width: out.width()})
}

func writeCSV(ctx context.Context, q *Query, env *Env, out *sink, v *view.View) error {
	escaped, err := export.CSV(ctx, out, v, export.CSVOptions{KeepFormulas: q.KeepFormulas, Terminal: out.isTerminal()})
	if err == nil && escaped > 0 {
		env.tell("warning", "put a ' before %s that a spreadsheet would run as a formula; --keep-formulas writes text as it is",
			export.Count(escaped, "field"))
	}
	return err
}

func writeJSONL(ctx context.Context, _ *Query, _ *Env, out *sink, v *view.View) error {
	return export.JSONL(ctx, out, v)
}

func writeArrow(ctx context.Context, q *Query, _ *Env, out *sink, v *view.View) error {
	if q.extension() == ".arrow" || q.extension() == ".feather" {
		return export.ArrowFile(ctx, out, v)
	}
	return export.ArrowStream(ctx, out, v)
}
