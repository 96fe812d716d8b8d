package cli

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/view"
)

const tableFormat = "table"

// output is where and how results are to be written as one stream.
type output struct {
	env          *Env
	path         string
	maxRows      int
	keepFormulas bool
}

// choose finds a query's format: the table, or one of the exports that are a stream.
func (o output) choose(name string) (export.Format, error) {
	streams := slices.DeleteFunc(export.Formats(), func(f export.Format) bool { return !f.Streams() })
	f, err := export.Choose(append([]export.Format{{Name: tableFormat, Extensions: []string{"", ".txt"}}}, streams...), name, o.path)
	if folder, unknown := export.Choose(export.Formats(), name, o.path); err != nil && unknown == nil {
		return f, usage(`to make a folder of a result, use: tql export "QUERY" -o TARGET --format %s`, folder.Name)
	}
	return f, err
}

// open calls use with a function that writes a result.
func (o output) open(ctx context.Context, f export.Format, use func(write func(context.Context, *tensorql.View) error) error) error {
	return o.env.withOutput(ctx, o.path, func(out *sink) error {
		if f.Binary && out.isTerminal() {
			return usage("%s is binary, and the output is a terminal; write it to a file with -o, or pipe it", f.Name)
		}
		return use(func(ctx context.Context, v *tensorql.View) error {
			if inside.View(v).Report != "" { // it is committed, so Ctrl-C must not pass it off as undone
				ctx = context.WithoutCancel(ctx)
			}
			if f.Name == tableFormat {
				err := o.table(ctx, out, inside.View(v))
				return cmp.Or(out.err, err)
			}
			warnings, err := f.Write(ctx, out, o.path, inside.View(v), export.Options{
				CSVOptions: export.CSVOptions{KeepFormulas: o.keepFormulas, Terminal: out.isTerminal()},
			})
			if err == nil {
				o.env.warn(warnings)
			}
			return err
		})
	})
}

func (o output) table(ctx context.Context, out *sink, v *view.View) error {
	if v.Report != "" {
		_, err := io.WriteString(out, linef("%s", v.Report))
		return err
	}
	if o.path != "" && !v.IsPlan && v.Len() > int64(o.maxRows) {
		o.env.tell("note", "a table is shortened; -f csv, jsonl or arrow writes every row")
	}
	return export.Table(ctx, out, v, export.TableOptions{MaxRows: o.maxRows, Width: out.width()})
}
