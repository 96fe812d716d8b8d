package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// change is a step of a transaction on a dataset of int64 tensors.
type change func(*Writer) error

func intField(name string) column.Field {
	return column.Field{Name: name, Type: column.Type{DType: column.Int64}}
}

func indexOf(w *Writer, name string) int {
	return slices.IndexFunc(w.Schema(), func(f column.Field) bool { return f.Name == name })
}

// addRow appends a row that has one value in every tensor.
func addRow(value int) change {
	return func(w *Writer) error { return appendRows(w, slices.Repeat(idRows(value, value+1), len(w.Schema()))) }
}

func dropRow(row uint64) change {
	return func(w *Writer) error { return w.Delete(roaring64.BitmapOf(row)) }
}

func oneCell(row int64, value int) Fill {
	return func(write func(column.Rows, []*column.Vector) error) error {
		return write(column.Range(row, row+1), []*column.Vector{toVector(idSchema[0].Type, idRows(value, value+1)[0])})
	}
}

func setCell(name string, row int64, value int) change {
	return func(w *Writer) error { return w.Update([]int{indexOf(w, name)}, oneCell(row, value)) }
}

func addCell(name string, row int64, value int) change {
	return func(w *Writer) error { return w.AddTensor(intField(name), oneCell(row, value)) }
}

func dropNamed(name string) change {
	return func(w *Writer) error { return w.DropTensor(indexOf(w, name)) }
}

func renameTo(from, to string) change {
	return func(w *Writer) error { return w.RenameTensor(indexOf(w, from), to) }
}

func mergeFrom(name string, policy Policy) change {
	return func(w *Writer) error {
		_, err := w.Merge(get(w.dataset.Resolve(w.ctx, name)), policy)
		return err
	}
}

func revertTo(name string) change {
	return func(w *Writer) error { return w.Revert(get(w.dataset.Resolve(w.ctx, name))) }
}

func compactAll(w *Writer) error {
	_, err := w.Compact()
	return err
}

func commitChanges(ctx context.Context, store objstore.Store, branch string, changes ...change) *Version {
	w := get(Open(ctx, store, Options{At: branch})).NewWriter(ctx)
	for _, c := range changes {
		must(c(w))
	}
	return get(w.Commit(""))
}

// spell writes out a version, as in "x=1,2 y=1,-".
func spell(ctx context.Context, v *Version) string {
	var tensors []string
	for i, samples := range get(readVersion(ctx, v)) {
		var cells []string
		for _, s := range samples {
			if s.present {
				cells = append(cells, fmt.Sprint(s.elems[0].bytes[0]))
			} else {
				cells = append(cells, "-")
			}
		}
		tensors = append(tensors, v.Columns()[i].Name+"="+strings.Join(cells, ","))
	}
	return strings.Join(tensors, " ")
}

// raceTrack has x=0,1,2 y=0,1,2 in three segments, the tag "before" without the last row, and a branch "side" with x=0,1,7.
func raceTrack(ctx context.Context) *objstore.Memory {
	store := objstore.NewMemory()
	d := get(Prepare(ctx, store, []column.Field{intField("x"), intField("y")}, Options{}))
	for i := range 3 {
		if must(commitRows(ctx, d, slices.Repeat(idRows(i, i+1), 2))); i == 1 {
			must(d.CreateName(ctx, TagName, "before", d.Head()))
		}
	}
	must(d.CreateName(ctx, BranchName, "side", d.Head()))
	commitChanges(ctx, store, "side", setCell("x", 2, 7))
	return store
}

// checkRace commits two changes that start from one version. Where want is "", the second must change nothing.
func checkRace(t *testing.T, first, second change, want string) {
	t.Helper()
	ctx := t.Context()
	store := raceTrack(ctx)
	loser := get(Open(ctx, store, Options{})).NewWriter(ctx)
	must(second(loser))
	won := commitChanges(ctx, store, "", first)
	_, err := loser.Commit("")
	head := get(Open(ctx, store, Options{})).Head()
	switch got := spell(ctx, head); {
	case want == "" && (!errors.Is(err, fault.ErrConflict) || head.ID() != won.ID()):
		t.Errorf("got %s and %v, want a conflict", got, err)
	case want != "" && (err != nil || got != want || head.parents[0] != won.ref):
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

func TestEveryPairOfRacingWrites(t *testing.T) {
	// Each pair works on different rows and tensors, as far as it can.
	kinds := []string{"append", "delete", "update", "add", "drop", "rename", "merge", "revert", "compact"}
	firsts := []change{addRow(8), dropRow(0), setCell("x", 0, 8), addCell("p", 0, 8), dropNamed("y"), renameTo("y", "r"), mergeFrom("side", Report), revertTo("before"), compactAll}
	seconds := []change{addRow(9), dropRow(1), setCell("x", 1, 9), addCell("q", 1, 9), dropNamed("y"), renameTo("x", "s"), mergeFrom("side", Report), revertTo("before"), compactAll}
	wants := map[string][9]string{
		"append": {
			"x=0,1,2,8,9 y=0,1,2,8,9", "x=0,2,8 y=0,2,8", "x=0,9,2,8 y=0,1,2,8", "x=0,1,2,8 y=0,1,2,8 q=-,9,-,-",
			"x=0,1,2,8", "s=0,1,2,8 y=0,1,2,8", "x=0,1,7,8 y=0,1,2,8", "", "x=0,1,2,8 y=0,1,2,8",
		},
		"delete": {
			"x=1,2,9 y=1,2,9", "x=2 y=2", "x=9,2 y=1,2", "x=1,2 y=1,2 q=9,-",
			"x=1,2", "s=1,2 y=1,2", "x=1,7 y=1,2", "", "x=1,2 y=1,2",
		},
		"update": {
			"x=8,1,2,9 y=0,1,2,9", "x=8,2 y=0,2", "x=8,9,2 y=0,1,2", "x=8,1,2 y=0,1,2 q=-,9,-",
			"x=8,1,2", "s=8,1,2 y=0,1,2", "x=8,1,7 y=0,1,2", "", "x=8,1,2 y=0,1,2",
		},
		"add": {
			"x=0,1,2,9 y=0,1,2,9 p=8,-,-,-", "x=0,2 y=0,2 p=8,-", "x=0,9,2 y=0,1,2 p=8,-,-", "x=0,1,2 y=0,1,2 p=8,-,- q=-,9,-",
			"x=0,1,2 p=8,-,-", "s=0,1,2 y=0,1,2 p=8,-,-", "x=0,1,7 y=0,1,2 p=8,-,-", "", "x=0,1,2 y=0,1,2 p=8,-,-",
		},
		"drop": {"x=0,1,2,9", "x=0,2", "x=0,9,2", "x=0,1,2 q=-,9,-", "x=0,1,2", "s=0,1,2", "x=0,1,7", "", "x=0,1,2"},
		"rename": {
			"x=0,1,2,9 r=0,1,2,9", "x=0,2 r=0,2", "x=0,9,2 r=0,1,2", "x=0,1,2 r=0,1,2 q=-,9,-",
			"", "s=0,1,2 r=0,1,2", "x=0,1,7 r=0,1,2", "", "x=0,1,2 r=0,1,2",
		},
		"merge": {
			"x=0,1,7,9 y=0,1,2,9", "x=0,7 y=0,2", "x=0,9,7 y=0,1,2", "x=0,1,7 y=0,1,2 q=-,9,-",
			"x=0,1,7", "s=0,1,7 y=0,1,2", "", "", "x=0,1,7 y=0,1,2",
		},
		"revert": {"x=0,1,9 y=0,1,9", "x=0 y=0", "x=0,9 y=0,1", "x=0,1 y=0,1 q=-,9", "x=0,1", "s=0,1 y=0,1", "", "", "x=0,1 y=0,1"},
		"compact": {
			"x=0,1,2,9 y=0,1,2,9", "x=0,2 y=0,2", "x=0,9,2 y=0,1,2", "x=0,1,2 y=0,1,2 q=-,9,-",
			"x=0,1,2", "s=0,1,2 y=0,1,2", "x=0,1,7 y=0,1,2", "", "x=0,1,2 y=0,1,2",
		},
	}
	for i, first := range kinds {
		for k, second := range kinds {
			t.Run(first+" then "+second, func(t *testing.T) { checkRace(t, firsts[i], seconds[k], wants[first][k]) })
		}
	}
}

func TestRacingWritesThatMeet(t *testing.T) {
	addText := func(w *Writer) error {
		return w.AddTensor(column.Field{Name: "p", Type: column.Type{DType: column.Text}}, nil)
	}
	for name, c := range map[string]struct {
		a, b change
		want string
	}{
		"deletes of one row":            {dropRow(1), dropRow(1), "x=0,2 y=0,2"},
		"delete and update":             {dropRow(1), setCell("x", 1, 9), ""},
		"delete and a new value":        {dropRow(1), addCell("p", 1, 9), "x=0,2 y=0,2 p=-,-"},
		"updates of one row":            {setCell("x", 1, 8), setCell("y", 1, 9), "x=0,8,2 y=0,9,2"},
		"updates of one cell":           {setCell("x", 1, 8), setCell("x", 1, 9), ""},
		"equal updates of one cell":     {setCell("x", 1, 8), setCell("x", 1, 8), ""},
		"update that changes nothing":   {setCell("x", 1, 1), setCell("x", 1, 8), "x=0,8,2 y=0,1,2"},
		"update and drop":               {setCell("x", 1, 8), dropNamed("x"), ""},
		"one tensor added for two rows": {addCell("p", 0, 8), addCell("p", 1, 9), "x=0,1,2 y=0,1,2 p=8,9,-"},
		"one tensor added for one row":  {addCell("p", 0, 8), addCell("p", 0, 8), ""},
		"one name for two types":        {addCell("p", 0, 8), addText, ""},
		"add and rename to one name":    {addCell("p", 0, 8), renameTo("x", "p"), ""},
		"drops of all tensors":          {dropNamed("x"), dropNamed("y"), ""},
		"equal renames":                 {renameTo("x", "p"), renameTo("x", "p"), "p=0,1,2 y=0,1,2"},
		"two names for one tensor":      {renameTo("x", "p"), renameTo("x", "q"), ""},
		"one name for two tensors":      {renameTo("x", "p"), renameTo("y", "p"), ""},
		"merge and update":              {mergeFrom("side", Ours), setCell("x", 2, 9), ""},
		"merge and delete":              {mergeFrom("side", Ours), dropRow(2), ""},
		"merge and drop":                {mergeFrom("side", Ours), dropNamed("x"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			checkRace(t, c.a, c.b, c.want)
			checkRace(t, c.b, c.a, c.want)
		})
	}
}

func TestCompactionLosesToARevertThatReordersRows(t *testing.T) {
	ctx := t.Context()
	store := raceTrack(ctx)
	commitChanges(ctx, store, "", dropRow(0))
	w := get(Open(ctx, store, Options{})).NewWriter(ctx)
	must(compactAll(w))
	commitChanges(ctx, store, "", revertTo("HEAD~1"))
	if _, err := w.Commit(""); !errors.Is(err, fault.ErrConflict) {
		t.Errorf("got %v, want a conflict", err)
	}
}

func TestMergeAfterEarlierMergesSettledAConflict(t *testing.T) {
	ctx := t.Context()
	for _, c := range []struct {
		onMain, onSide, policy Policy
		want                   string // "" for a conflict
	}{
		{Ours, Ours, Report, ""},
		{Ours, Ours, Ours, "x=0,1,8"},
		{Ours, Ours, Theirs, "x=0,1,7"},
		{Theirs, Theirs, Report, ""},
		{Theirs, Theirs, Ours, "x=0,1,7"},
		{Theirs, Theirs, Theirs, "x=0,1,8"},
		{Ours, Theirs, Report, "x=0,1,8"},
		{Theirs, Ours, Report, "x=0,1,7"},
	} {
		store := raceTrack(ctx)
		main := commitChanges(ctx, store, "", setCell("x", 2, 8))
		commitChanges(ctx, store, "", mergeFrom("side", c.onMain))
		side := commitChanges(ctx, store, "side", mergeFrom(main.ID(), c.onSide), setCell("y", 0, 9))
		w := get(Open(ctx, store, Options{})).NewWriter(ctx)
		merged, err := w.Merge(side, c.policy)
		switch got := spell(ctx, get(w.Version())); {
		case c.want == "" && (!errors.As(err, new(*ConflictError)) || w.Changed()):
			t.Errorf("%+v: got %s and %v", c, got, err)
		case c.want != "" && (err != nil || got != c.want+" y=9,1,2" || (len(merged.Conflicts) == 1) != (c.onMain == c.onSide)):
			t.Errorf("%+v: got %s, %+v and %v", c, got, merged, err)
		}
	}
}

func TestRefusedEditsChangeNothing(t *testing.T) {
	ctx := t.Context()
	w := get(Open(ctx, raceTrack(ctx), Options{})).NewWriter(ctx)
	backwards := func(write func(column.Rows, []*column.Vector) error) error {
		must(oneCell(1, 8)(write))
		_ = oneCell(0, 8)(write) // the writer must notice, though the caller does not
		return nil
	}
	for want, c := range map[string]change{
		"row 3 is outside":            dropRow(3),
		"row 4 is outside":            setCell("x", 4, 8),
		"row 5 is outside":            addCell("p", 5, 8),
		"no tensor -1":                setCell("none", 0, 8),
		"no tensor 2":                 func(w *Writer) error { return w.DropTensor(2) },
		"no tensor 3":                 func(w *Writer) error { return w.RenameTensor(3, "p") },
		`already a tensor "y"`:        renameTo("x", "y"),
		"must be UTF-8 and not empty": renameTo("x", ""),
		"given values twice":          func(w *Writer) error { return w.Update([]int{0, 0}, nil) },
		"row 0 was given after row 1": func(w *Writer) error { return w.Update([]int{0}, backwards) },
		"values for 1 tensors, not 2": func(w *Writer) error { return w.Update([]int{0, 1}, oneCell(0, 8)) },
		"no merge policy":             mergeFrom("side", racing),
		"belongs to another dataset":  func(w *Writer) error { return w.Revert(get(Open(ctx, raceTrack(ctx), Options{})).Head()) },
	} {
		if err := c(w); err == nil || !strings.Contains(err.Error(), want) || w.Changed() {
			t.Errorf("got %v, want %q; changed: %v", err, want, w.Changed())
		}
	}
	must(setCell("x", 0, 8)(w))
	if got := spell(ctx, get(w.Commit(""))); got != "x=8,1,2 y=0,1,2" {
		t.Errorf("got %s", got)
	}
}

func TestDiffListsClassNames(t *testing.T) {
	ctx, store := t.Context(), objstore.NewMemory()
	d := get(Prepare(ctx, store, albumSchema, Options{}))
	must(commitRows(ctx, d, photos(0, 2)))
	must(d.CreateName(ctx, BranchName, "side", d.Head()))
	addClass := func(name string) change {
		return func(w *Writer) error {
			_, err := w.ClassID(1, name)
			return err
		}
	}
	got := get(Diff(ctx, commitChanges(ctx, store, "", addClass("bird")), commitChanges(ctx, store, "side", addClass("fish"))))
	if len(got.Tensors) != 1 || !got.Changed.IsEmpty() ||
		!slices.Equal(got.Tensors[0].AddedClasses, []string{"fish"}) || !slices.Equal(got.Tensors[0].RemovedClasses, []string{"bird"}) {
		t.Errorf("got %+v", got)
	}
}
