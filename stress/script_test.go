package stress

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// state is what each name should stand for, by keys such as "branch main".
type state map[string]version

type version struct {
	message string
	rows    []row
	extra   string // the name of a third tensor, and its first value
}

func (s state) equal(t state) bool {
	return maps.EqualFunc(s, t, func(a, b version) bool {
		return a.message == b.message && a.extra == b.extra && slices.Equal(a.rows, b.rows)
	})
}

func (s state) String() (text string) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		text += fmt.Sprintf("\n%s: %q, %d rows %s", name, s[name].message, len(s[name].rows), s[name].extra)
	}
	return text
}

func readState(ctx context.Context, dir string) state {
	d, s := get(open(ctx, dir, "")), state{}
	defer func() { must(d.Close()) }()
	for _, kind := range []tensorstore.NameKind{tensorstore.BranchName, tensorstore.TagName, tensorstore.ViewName} {
		for _, name := range get(d.Names(ctx, kind)) {
			var v *tensorstore.Version
			if kind == tensorstore.ViewName {
				v = get(d.LoadView(ctx, name.Name)).Versions[0]
			} else {
				v = get(d.Resolve(ctx, name.Name))
			}
			found := version{message: v.Message(), rows: get(readRows(ctx, v))}
			if len(v.Columns()) > len(schema) {
				found.extra = v.Columns()[2].Name + "=" + get(readTensor(ctx, v, 2))[0]
			}
			s[string(kind)+" "+name.Name] = found
		}
	}
	return s
}

// step is a write, and what it should do. Its label is unique, and goes into what it writes.
type step struct {
	name  string
	write func(ctx context.Context, d *tensorstore.Dataset, label string) error
	model func(s state, label string)
}

const (
	stepRows = 40
	onMain   = "branch main"
)

func editing(name string, edit func(w *tensorstore.Writer, label string) error, model func(v *version, label string)) step {
	return committing(name, func(_ context.Context, _ *tensorstore.Dataset, w *tensorstore.Writer, label string) error {
		return edit(w, label)
	},
		func(_ state, v *version, label string) { model(v, label) })
}

// committing is a commit on main that needs more than its writer.
func committing(name string, edit func(context.Context, *tensorstore.Dataset, *tensorstore.Writer, string) error, model func(state, *version, string)) step {
	return step{name, func(ctx context.Context, d *tensorstore.Dataset, label string) error {
		_, err := commit(ctx, d, label, func(w *tensorstore.Writer) error { return edit(ctx, d, w, label) })
		return err
	}, func(s state, label string) {
		v := s[onMain]
		v.rows = slices.Clone(v.rows)
		model(s, &v, label)
		v.message = label
		s[onMain] = v
	}}
}

func naming(stepName string, kind tensorstore.NameKind, name string) step {
	return step{stepName, func(ctx context.Context, d *tensorstore.Dataset, label string) error {
		if kind == tensorstore.ViewName {
			return d.SaveView(ctx, tensorstore.SavedView{Name: name, Versions: []*tensorstore.Version{d.Head()}}, []byte(label), true)
		}
		return d.CreateName(ctx, kind, name, d.Head())
	}, func(s state, _ string) { s[string(kind)+" "+name] = s[onMain] }}
}

func dropping(kind tensorstore.NameKind, name string) step {
	return step{"delete " + string(kind), func(ctx context.Context, d *tensorstore.Dataset, _ string) error {
		return d.DeleteName(ctx, kind, name)
	},
		func(s state, _ string) { delete(s, string(kind)+" "+name) }}
}

func firstRowIs(text string) tensorstore.Fill {
	return func(write func(column.Rows, []*column.Vector) error) error {
		return write(column.Range(0, 1), []*column.Vector{texts(text)})
	}
}

func deleteFirst(w *tensorstore.Writer, n uint64) error {
	rows := roaring64.New()
	rows.AddRange(0, n)
	return w.Delete(rows)
}

// stagingStep is the one step that may fail and leave files: what it has staged stays until gc.
const stagingStep = "stage and include"

// script goes round and round. It ends with as many rows as it began with.
var script = []step{
	editing("append", func(w *tensorstore.Writer, label string) error { return appendRows(w, batch(label, stepRows)) },
		func(v *version, label string) { v.rows = append(v.rows, batch(label, stepRows)...) }),
	committing(stagingStep, func(ctx context.Context, d *tensorstore.Dataset, w *tensorstore.Writer, label string) error {
		rows, err := stage(d.NewWriter(ctx), func(w *tensorstore.Writer) error { return appendRows(w, batch(label, stepRows)) })
		if err != nil {
			return err
		}
		values, err := stage(d.NewWriter(ctx), func(w *tensorstore.Writer) error { return w.Update([]int{1}, firstRowIs(label)) })
		if err != nil {
			return err
		}
		return w.Include(rows, values)
	}, func(_ state, v *version, label string) {
		v.rows = append(v.rows, batch(label, stepRows)...)
		v.rows[0].value = label
	}),
	naming("save view", tensorstore.ViewName, "cats"),
	editing("update", func(w *tensorstore.Writer, label string) error { return w.Update([]int{1}, firstRowIs(label)) },
		func(v *version, label string) { v.rows[0].value = label }),
	naming("create branch", tensorstore.BranchName, "side"),
	{"append to a branch", func(ctx context.Context, d *tensorstore.Dataset, label string) error {
		side := get(open(ctx, d.Location(), "side"))
		defer func() { must(side.Close()) }()
		_, err := commit(ctx, side, label, func(w *tensorstore.Writer) error { return appendRows(w, batch(label, stepRows)) })
		return err
	}, func(s state, label string) {
		s["branch side"] = version{message: label, rows: slices.Concat(s["branch side"].rows, batch(label, stepRows))}
	}},
	editing("delete", func(w *tensorstore.Writer, _ string) error { return deleteFirst(w, 3*stepRows) },
		func(v *version, _ string) { v.rows = v.rows[3*stepRows:] }),
	editing("add tensor", func(w *tensorstore.Writer, _ string) error {
		return w.AddTensor(column.Field{Name: "extra", Type: schema[1].Type}, firstRowIs("x"))
	}, func(v *version, _ string) { v.extra = "extra=x" }),
	editing("rename tensor", func(w *tensorstore.Writer, _ string) error { return w.RenameTensor(2, "spare") },
		func(v *version, _ string) { v.extra = "spare=x" }),
	naming("replace view", tensorstore.ViewName, "cats"),
	editing("drop tensor", func(w *tensorstore.Writer, _ string) error { return w.DropTensor(2) }, func(v *version, _ string) { v.extra = "" }),
	committing("merge", func(ctx context.Context, d *tensorstore.Dataset, w *tensorstore.Writer, _ string) error {
		_, err := w.Merge(get(d.Resolve(ctx, "side")), tensorstore.Report)
		return err
	}, func(s state, v *version, _ string) {
		side := s["branch side"].rows
		v.rows = append(v.rows, side[len(side)-stepRows:]...)
	}),
	naming("create tag", tensorstore.TagName, "good"),
	editing("transaction", func(w *tensorstore.Writer, label string) error {
		if err := appendRows(w, batch(label, stepRows)); err != nil {
			return err
		}
		if err := deleteFirst(w, 3); err != nil {
			return err
		}
		return w.Update([]int{1}, firstRowIs(label))
	}, func(v *version, label string) {
		v.rows = append(v.rows[3:], batch(label, stepRows)...)
		v.rows[0].value = label
	}),
	committing("revert", func(ctx context.Context, d *tensorstore.Dataset, w *tensorstore.Writer, _ string) error {
		return w.Revert(get(d.Resolve(ctx, "good")))
	}, func(s state, v *version, _ string) { *v = s["tag good"] }),
	editing("compact", func(w *tensorstore.Writer, _ string) error { return compact(w) }, func(*version, string) {}),
	dropping(tensorstore.BranchName, "side"),
	dropping(tensorstore.TagName, "good"),
	dropping(tensorstore.ViewName, "cats"),
	{"gc", func(ctx context.Context, d *tensorstore.Dataset, _ string) error {
		_, err := d.Clean(ctx, tensorstore.CleanOptions{})
		return err
	}, func(state, string) {}},
}

func stepAt(n int) step { return script[n%len(script)] }

func runStep(ctx context.Context, d *tensorstore.Dataset, n int) error {
	return stepAt(n).write(ctx, d, fmt.Sprint("step ", n))
}

func (s state) afterStep(n int) state {
	next := maps.Clone(s)
	stepAt(n).model(next, fmt.Sprint("step ", n))
	return next
}

func createForScript(ctx context.Context, dir string) state {
	rows := batch("first", 3*stepRows+7)
	create(ctx, dir, rows)
	return state{onMain: {message: "create", rows: rows}}
}
