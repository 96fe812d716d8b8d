package querytest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/kernel"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// tester is what the helpers need of *testing.T, B and F, and of *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Context() context.Context
	Cleanup(func())
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// dataset is rows to be stored.
type dataset struct {
	name   string
	fields []column.Field
	rows   naive.Table
}

// generated makes a dataset of n rows with the declared fields.
func generated(t tester, declared string, n int, row func(i int64) naive.Row) dataset {
	fields, err := parseFields(declared)
	check(t, err)
	d := dataset{fields: fields, rows: make(naive.Table, n)}
	for i := range d.rows {
		d.rows[i] = row(int64(i))
	}
	return d
}

// tiny sizes give a few rows several pages, leaves, chunks and segments.
var tiny = tensorstore.Options{SegmentRows: 5, PageRows: 2, PageBytes: 32, LeafBytes: 32, ChunkBytes: 128, TiledFrom: 16, TileBytes: 8}

// store writes the dataset and returns a view of it.
func (d dataset) store(t tester, store objstore.Store, sizes tensorstore.Options) *view.View {
	t.Helper()
	stored, err := tensorstore.Prepare(t.Context(), store, d.fields, sizes)
	check(t, err)
	t.Cleanup(func() { _ = stored.Close() })
	vectors, values := make([]*column.Vector, len(d.fields)), make([]naive.Value, len(d.rows))
	for col, f := range d.fields {
		for i, row := range d.rows {
			values[i] = row[col]
		}
		vectors[col] = vectorOf(f.Type, values)
	}
	w := stored.NewWriter(t.Context())
	check(t, w.Append(vectors))
	indexAll(t, w, sizes)
	version, err := w.Commit("")
	check(t, err)
	return view.OfVersion(version)
}

// everywhere marks a dataset that is to get every exact index that can be made on it.
type everywhere struct{ index.Builder }

func withIndexes(sizes tensorstore.Options) tensorstore.Options {
	sizes.Indexer = everywhere{}
	return sizes
}

func indexAll(t tester, w *tensorstore.Writer, sizes tensorstore.Options) {
	for col, f := range w.Schema() {
		for _, kind := range []tensorstore.IndexKind{tensorstore.ValueIndex, tensorstore.TextIndex} {
			if sizes.Indexer == (everywhere{}) && index.Check(kind, f) == nil {
				check(t, w.CreateIndex(col, kind, nil))
			}
		}
	}
}

func (d dataset) inMemory(t tester) *view.View {
	t.Helper()
	return d.store(t, objstore.NewMemory(), tensorstore.Options{})
}

func newSession(t tester) *exec.Session {
	s := exec.NewSession(exec.Access{})
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// answer runs a query that must succeed, with a fixed seed, and returns its rows.
func answer(t tester, input *view.View, text string) naive.Table {
	t.Helper()
	v, err := setting{}.query(t.Context(), newSession(t), exec.Request{Text: text, Input: input})
	check(t, err)
	rows, err := readAll(t.Context(), v)
	check(t, err)
	return rows
}

func paramOf(t column.Type, value naive.Value) expr.Const {
	if value != nil {
		t.Shape = shapeOf(value, t.Shape)
	}
	return expr.Const{Info: expr.Info{Result: t}, Value: vectorOf(t, []naive.Value{value})}
}

// setting is a way to run queries that must not change their results.
type setting struct {
	name     string
	rulesOff []string
	threads  int
	noSIMD   bool
}

func allRules() []string { return append(planner.Rules(), exec.Pruning) }

// settings starts with the default.
func settings() []setting {
	all := []setting{
		{name: "default"}, {name: "no rules", rulesOff: allRules()}, {name: "no SIMD", noSIMD: true},
		{name: "1 thread", threads: 1}, {name: "3 threads", threads: 3},
	}
	for _, rule := range allRules() {
		all = append(all, setting{name: "no " + rule, rulesOff: []string{rule}})
	}
	return all
}

func (s setting) String() string { return s.name }

// enter applies what is not part of a request. Since that is global, no test here runs in parallel.
func (s setting) enter() (leave func()) {
	if s.noSIMD {
		return kernel.Disable()
	}
	return func() {}
}

func (s setting) query(ctx context.Context, session *exec.Session, r exec.Request) (*view.View, error) {
	if r.Seed == nil {
		r.Seed = new(uint64(1))
	}
	r.RulesOff, r.Threads = s.rulesOff, s.threads
	return session.Query(ctx, r)
}

// readAll reads a view in order, with images decoded.
func readAll(ctx context.Context, v *view.View) (naive.Table, error) {
	var rows naive.Table
	for int64(len(rows)) < v.Len() {
		vectors, err := v.ReadChunk(ctx, int64(len(rows)), true)
		if err != nil {
			return nil, err
		}
		for col, f := range v.Fields {
			if err := checkForm(f.Type, vectors[col], vectors[0].Len); err != nil {
				return nil, fmt.Errorf("%w: column %q: %w", errMisread, f.Name, err)
			}
		}
		for i := range vectors[0].Len {
			row := make(naive.Row, len(vectors))
			for col, f := range v.Fields {
				row[col] = valueAt(f.Type, vectors[col], i)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}

var errMisread = errors.New("the view contradicts itself")

// reread checks that a view gives the same rows by list and by range as it did in order, and their shapes when asked for those.
func reread(ctx context.Context, v *view.View, want naive.Table) error {
	random := rand.New(rand.NewPCG(1, uint64(len(want))))
	selections := []column.Rows{{}, column.List([]int64{})}
	if n := v.Len(); n > 0 {
		list, from := make([]int64, min(2*n, 40)), random.Int64N(n)
		for i := range list {
			list[i] = random.Int64N(n)
		}
		selections = append(selections, column.List(list), column.List(list[:1]), column.Range(from, min(n, from+40)))
	}
	return v.Use(func() error {
		for _, rows := range selections {
			for col, f := range v.Fields {
				if err := rereadColumn(ctx, v, col, rows, want); err != nil {
					return fmt.Errorf("%w: column %q, rows %v: %w", errMisread, f.Name, rows, err)
				}
			}
		}
		return nil
	})
}

func rereadColumn(ctx context.Context, v *view.View, col int, rows column.Rows, want naive.Table) error {
	f := v.Fields[col]
	got, err := v.Read(ctx, col, rows, column.Values, column.Empty(f.Type))
	if err == nil && f.Encoded {
		got, err = (&expr.Batch{Context: ctx, Table: v, Rows: rows}).Eval(expr.Decoded(expr.NewColumn(col, f)))
	}
	if err == nil {
		err = checkForm(f.Type, got, rows.Len())
	}
	if err != nil {
		return err
	}
	for i := range got.Len {
		if got, want := valueAt(f.Type, got, i), want[rows.At(i)][col]; !naive.Same(got, want) {
			return fmt.Errorf("row %d is %s, and was %s", rows.At(i), formatValue(got), formatValue(want))
		}
	}
	for _, detail := range []column.Detail{column.Shapes, column.Notes} {
		outline, err := v.Read(ctx, col, rows, detail, nil)
		if err == nil {
			err = checkOutline(f.Type, outline, got, detail)
		}
		if err != nil {
			return fmt.Errorf("as shapes: %w", err)
		}
	}
	return nil
}

func checkOutline(t column.Type, outline, full *column.Vector, detail column.Detail) error {
	if err := checkForm(t, outline, full.Len); err != nil {
		return err
	}
	for i := range full.Len {
		null := full.Nulls.Get(i)
		if outline.Nulls.Get(i) != null || !null && !slices.Equal(outline.Shape(i), full.Shape(i)) {
			return fmt.Errorf("sample %d has shape %v, or is NULL, unlike its values of shape %v", i, outline.Shape(i), full.Shape(i))
		}
		if !null && t.Encoded && detail == column.Notes {
			if format, _, _ := column.ParseFileNote(outline.Strs[i]); format != "png" {
				return fmt.Errorf("sample %d has the note %.20q", i, outline.Strs[i])
			}
		}
	}
	return nil
}

// sameRows reports the first difference between two results.
func sameRows(got, want naive.Table) error {
	for i := range min(len(got), len(want)) {
		if !naive.Same(got[i], want[i]) {
			return fmt.Errorf("row %d is\n%v, want\n%v", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Errorf("got %d rows, want %d", len(got), len(want))
	}
	return nil
}

func TestSameRowsTellsResultsApart(t *testing.T) {
	want := naive.Table{{int64(1), []naive.Value{0.5}}}
	for _, got := range []naive.Table{nil, {{int64(1), nil}}, {{int64(2), want[0][1]}}, {{int64(1), []naive.Value{}}}, {want[0], want[0]}} {
		if sameRows(got, want) == nil {
			t.Errorf("%v passes for %v", got, want)
		}
	}
}
