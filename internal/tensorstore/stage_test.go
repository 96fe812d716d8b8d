package tensorstore

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

func stageOn(ctx context.Context, d *Dataset, changes ...change) []byte {
	w := d.NewWriter(ctx)
	for _, c := range changes {
		must(c(w))
	}
	return get(w.Stage())
}

func stageIn(ctx context.Context, store objstore.Store, changes ...change) []byte {
	return stageOn(ctx, get(Open(ctx, store, Options{})), changes...)
}

func including(staged ...[]byte) change { return func(w *Writer) error { return w.Include(staged...) } }

func spellHead(ctx context.Context, store objstore.Store) string {
	return spell(ctx, get(Open(ctx, store, Options{})).Head())
}

func expectError(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v with %q", err, kind, text)
	}
}

func TestStagedRowsMakeADatasetWithClassesMatchedByName(t *testing.T) {
	ctx, store, options := t.Context(), objstore.NewMemory(), Options{Indexer: mirror{}}
	prepared := func(store objstore.Store, schema []column.Field) *Dataset {
		return get(Prepare(ctx, store, schema, options))
	}
	long := strings.Repeat("x", 1<<16)
	names := [][]string{slices.Repeat([]string{"a", "b"}, leastIndexedRows), {"c", "", "a", long}, {"b"}}
	var staged [][]byte
	for _, some := range names {
		staged = append(staged, stageOn(ctx, prepared(store, labelSchema), addingNames(some...)))
	}
	if Exists(ctx, store) {
		t.Fatal("staging has made the dataset")
	}
	if first := get(decodeStaged(staged[0])); first.segments[0].parts[1].indexes == nil {
		t.Error("the worker has left its index to the driver")
	}

	wider := slices.Clone(labelSchema)
	wider[1].DType = column.Int16
	for text, schema := range map[string][]column.Field{
		`tensor "label" is int8 class_label, and the transaction's is int16 class_label`: wider,
		`it has a tensor "labels"`: labelSchema[:2], `it has no tensor "x"`: append(labelSchema[:3:3], intField("x")),
	} {
		expectError(t, prepared(store, schema).NewWriter(ctx).Include(staged...), fault.ErrConflict, text)
	}
	bare := stageOn(ctx, prepared(store, labelSchema), appending(contents{{scalar("?")}, {scalar("\x00")}, {{}}}))
	for _, order := range [][][]byte{{bare, staged[2]}, {staged[2], bare}} {
		expectError(t, prepared(store, labelSchema).NewWriter(ctx).Include(order...), fault.ErrConflict, "ids without names")
	}

	bill := &billed{Store: store}
	must(inOneCommit(including(staged...))(ctx, prepared(bill, labelSchema)))
	if got := storedNames(t, store); !slices.Equal(got, slices.Concat(names...)) {
		t.Errorf("got %d rows", len(got))
	}
	if bill.chunkBytes.Load() > 2<<10 {
		t.Errorf("the driver wrote %d bytes of chunks for five labels", bill.chunkBytes.Load())
	}
}

func TestMovedLabelsAreIndexedAgain(t *testing.T) {
	ctx, store, options := t.Context(), farStore{objstore.NewMemory()}, Options{Indexer: mirror{}}
	var staged [][]byte
	var want []string
	for i := range 20 {
		names := slices.Repeat([]string{fmt.Sprint(i), fmt.Sprint(i / 2)}, leastIndexedRows/2)
		staged, want = append(staged, stageOn(ctx, get(Prepare(ctx, store, labelSchema, options)), addingNames(names...))), append(want, names...)
	}
	d := get(Prepare(ctx, store, labelSchema, options))
	must(inOneCommit(including(staged...))(ctx, d))
	get(d.Clean(ctx, CleanOptions{}))
	if !slices.Equal(storedNames(t, store), want) {
		t.Error("the rows are wrong")
	}
	for i, s := range get(d.Head().Segments(ctx)) {
		own, workers := s.node.parts[1], get(decodeStaged(staged[i])).segments[0].parts[1]
		if len(own.indexes) != 1 || (own.table == workers.table) != (i == 0) || (own.indexes[0] == workers.indexes[0]) != (i == 0) {
			t.Errorf("segment %d has %+v, and its worker made %+v", i, own, workers)
		}
	}
}

func TestStagedWritesMeetOtherCommits(t *testing.T) {
	ctx := t.Context()
	work := map[string][]change{"rows": {addRow(5)}, "new": {addCell("z", 1, 8)}, "old": {setCell("y", 1, 9)}}
	for _, c := range []struct {
		staged string
		other  []change
		want   string // or a conflict
	}{
		{"rows", []change{addRow(4)}, "x=0,1,2,4,5 y=0,1,2,4,5"},
		{"rows", []change{addCell("z", 0, 7)}, "x=0,1,2,5 y=0,1,2,5 z=7,-,-,-"},
		{"rows", []change{dropNamed("x"), renameTo("y", "x")}, "x=0,1,2,5"},
		{"new", []change{dropRow(0), addRow(4)}, "x=1,2,4 y=1,2,4 z=8,-,-"},
		{"new", []change{dropRow(0), compactAll}, "x=1,2 y=1,2 z=8,-"},
		{"new", []change{dropRow(1), compactAll}, "x=0,2 y=0,2 z=-,-"},
		{"new", []change{addCell("z", 0, 7)}, "x=0,1,2 y=0,1,2 z=7,8,-"},
		{"new", []change{addCell("z", 1, 7)}, ""},
		{"old", []change{dropRow(0), setCell("y", 1, 7), compactAll}, "x=1,2 y=9,7"},
		{"old", []change{renameTo("y", "w")}, "x=0,1,2 w=0,9,2"},
		{"old", []change{setCell("y", 1, 7)}, ""},
		{"old", []change{dropNamed("y")}, ""},
	} {
		for _, beforeInclude := range []bool{true, false} {
			store := raceTrack(ctx)
			staged, d := stageIn(ctx, store, work[c.staged]...), get(Open(ctx, store, Options{}))
			other := spell(ctx, commitChanges(ctx, store, "", c.other...))
			if beforeInclude {
				must(d.Refresh(ctx))
			}
			err := inOneCommit(including(staged))(ctx, d)
			if got := spellHead(ctx, store); c.want != "" && (err != nil || got != c.want) || c.want == "" && (!errors.Is(err, fault.ErrConflict) || got != other) {
				t.Errorf("%s on %s gives %s, %v; want %q", c.staged, other, got, err, c.want)
			}
		}
	}
}

func TestStagedOnANewerVersionLosesNothing(t *testing.T) {
	ctx := t.Context()
	store := raceTrack(ctx)
	behind := get(Open(ctx, store, Options{}))
	commitChanges(ctx, store, "", addRow(3), addCell("z", 0, 7))
	expectError(t, behind.NewWriter(ctx).Include(stageIn(ctx, store, addCell("w", 3, 1))), fault.ErrConflict, "Refresh")
	must(inOneCommit(including(stageIn(ctx, store, addRow(4))))(ctx, behind))
	if got := spellHead(ctx, store); got != "x=0,1,2,3,4 y=0,1,2,3,4 z=7,-,-,-,4" {
		t.Error(got)
	}
}

func TestAStagedWriteLandsOnce(t *testing.T) {
	ctx := t.Context()
	store := raceTrack(ctx)
	rows, cell, more := stageIn(ctx, store, addRow(5)), stageIn(ctx, store, setCell("x", 0, 9)), stageIn(ctx, store, addRow(6))
	expect := func(want string) {
		t.Helper()
		if got := spellHead(ctx, store); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
	aborted, late := get(Open(ctx, store, Options{})).NewWriter(ctx), get(Open(ctx, store, Options{})).NewWriter(ctx)
	must(aborted.Include(rows, cell))
	aborted.Abort()
	must(late.Include(rows, more))

	commitChanges(ctx, store, "", func(w *Writer) error {
		expectError(t, w.Try(func() error { return errors.Join(w.Include(rows), errInjected) }), errInjected, "")
		return nil
	}, including(rows, cell, rows), including(cell, rows))
	expect("x=9,1,2,5 y=0,1,2,5")
	_, err := late.Commit("")
	expectError(t, err, fault.ErrConflict, "same staged writes")

	commitChanges(ctx, store, "", dropRow(3), setCell("x", 0, 8), compactAll)
	commitChanges(ctx, store, "side", including(more))
	commitChanges(ctx, store, "", mergeFrom("side", Report))
	get(get(Open(ctx, store, Options{})).Clean(ctx, CleanOptions{}))
	head := commitChanges(ctx, store, "", including(rows, cell, more))
	if expect("x=8,1,7,6 y=0,1,2,6"); len(head.notes) > 0 {
		t.Errorf("a later commit carries the notes %q", head.notes)
	}
}

func TestStagedWritesThatCannotBeIncluded(t *testing.T) {
	ctx := t.Context()
	store := raceTrack(ctx)
	d, staged := get(Open(ctx, store, Options{})), stageIn(ctx, store, addRow(5))
	object := get(decodeStaged(staged)).objects[0].id.key(chunkFolder)
	refused := func(store objstore.Store, bad []byte, kind error, text string) {
		t.Helper()
		w := get(Open(ctx, store, Options{})).NewWriter(ctx)
		if expectError(t, w.Include(stageIn(ctx, store, addRow(4)), bad), kind, text); w.Changed() {
			t.Error("the refusal has left a part")
		}
	}
	for i := range staged {
		refused(store, staged[:i], fault.ErrCorrupt, "staged write 2 of 2: it is damaged")
		refused(store, slices.Concat(staged[:i], []byte{^staged[i]}, staged[i+1:]), fault.ErrCorrupt, "damaged")
	}
	refused(raceTrack(ctx), staged, fault.ErrNotFound, "another dataset")
	refused(store, stageOn(ctx, get(Prepare(ctx, objstore.NewMemory(), d.Head().Schema(), Options{})), addRow(1)), fault.ErrNotFound, "another dataset")
	broken := store.Crashed()
	must(broken.Put(ctx, object, []byte("short")))
	refused(broken, staged, fault.ErrCorrupt, "cut short")
	must(broken.Delete(ctx, object))
	refused(broken, staged, fault.ErrNotFound, "has no "+object)

	if cleaned := get(d.Clean(ctx, CleanOptions{Retention: time.Hour})); len(cleaned.Objects) > 0 {
		t.Errorf("gc removed %v within the retention period", cleaned.Objects)
	}
	w := d.NewWriter(ctx)
	must(w.Include(staged))
	store.Before = func(op, _ string) error { return map[bool]error{true: errInjected}[op == "delete"] }
	_, err := d.Clean(ctx, CleanOptions{}) // which condemns them, and stops
	store.Before = nil
	expectError(t, err, errInjected, "")
	_, err = w.Commit("")
	expectError(t, err, fault.ErrConflict, "gc removed")
	refused(store, staged, fault.ErrConflict, "gc removed")
}

func TestEditsThatCannotBeStaged(t *testing.T) {
	ctx := t.Context()
	store := raceTrack(ctx)
	for _, c := range []change{
		dropRow(1), dropNamed("x"), renameTo("x", "z"), compactAll, mergeFrom("side", Report), revertTo("before"), including(stageIn(ctx, store, addRow(4))),
	} {
		w := get(Open(ctx, store.Crashed(), Options{})).NewWriter(ctx)
		must(c(w))
		_, err := w.Stage()
		expectError(t, err, errCannotStage, "")
		get(w.Commit(""))
	}
}

func TestThousandsOfStagedWritesCostNoMoreEach(t *testing.T) {
	ctx := t.Context()
	cost := func(n int) float64 {
		store := newSite(ctx, idSchema, Options{}, idRows(0, n)).store
		d := get(Open(ctx, store, Options{}))
		var cells [][]byte
		var changes []change
		for i := range n {
			cells, changes = append(cells, stageOn(ctx, d, addCell("z", int64(i), i))), append(changes, including(stageOn(ctx, d, addRow(n+i))))
		}
		bill := costOf(ctx, store, Options{}, append([]change{including(cells...)}, changes...)...)
		got := get(readStore(ctx, store))
		if !got[:1].equal(idRows(0, 2*n)) || !got[1:].slice(0, n).equal(idRows(0, n)) {
			t.Fatal("the rows are wrong")
		}
		return float64(bill.calls.Load()*1000+bill.read.Load()+bill.written.Load()) / float64(n)
	}
	if few, many := cost(200), cost(2000); many > 1.2*few {
		t.Errorf("each of 200 costs %.0f, and each of 2,000 %.0f", few, many)
	}
}

func TestStagingFailsAtEachCall(t *testing.T) {
	start := writtenStore(t.Context())
	trial := newFailureTrial(t, start, nil, false)
	for _, mode := range failureModes {
		for failAt := 1; ; failAt++ {
			var staged []byte
			trial.write = func(ctx context.Context, d *Dataset) (err error) {
				w := d.NewWriter(ctx)
				defer w.Abort()
				for _, c := range []change{addingNames("e", "f"), settingText(1, "z"), addingRemark} {
					if err := c(w); err != nil {
						return err
					}
				}
				staged, err = w.Stage()
				return err
			}
			r := trial.run(mode, failAt)
			when, durable := fmt.Sprintf("%+v at call %d gives %v", mode, failAt, r.err), r.store.Crashed()
			switch {
			case trial.state(durable) != trial.old:
				t.Fatal(when, ", and changes the dataset")
			case r.err != nil && mode.outage == 0 && !slices.Equal(trial.keys(r.store), trial.oldKeys):
				t.Fatal(when, ", and leaves objects")
			case r.err == nil:
				commitChanges(t.Context(), durable, "", including(staged))
				trial.state(durable)
			}
			if r.crashed == nil {
				break
			}
		}
	}
}

// stagedForFailures leaves work of each kind in the store of writtenStore.
func stagedForFailures(ctx context.Context, store objstore.Store) (staged [][]byte) {
	for _, c := range []change{addingNames("e", "f"), addingNames("f", ""), addingRemark, settingText(1, "z")} {
		staged = append(staged, stageOn(ctx, get(Open(ctx, store, failureOptions)), c))
	}
	return staged
}

func FuzzStaged(f *testing.F) {
	ctx := f.Context()
	store := writtenStore(ctx)
	for _, staged := range stagedForFailures(ctx, store) {
		f.Add(staged[:len(staged)-8])
	}
	// The ids differ in each process, so the bytes are also tried as changes to a sound one.
	sound := stageIn(ctx, store, addingNames("e"), settingText(0, "z"), settingText(2, "y"), addingRemark)
	sound = sound[:len(sound)-8]
	f.Add(make([]byte, len(sound)))
	f.Fuzz(func(t *testing.T, data []byte) {
		changed := slices.Clone(sound)
		for i := range min(len(data), len(sound)) {
			changed[i] ^= data[i]
		}
		for _, body := range [][]byte{slices.Clone(data), changed} {
			w := get(Open(ctx, store.Crashed(), failureOptions)).NewWriter(ctx)
			if w.Include(binary.LittleEndian.AppendUint64(body, xxh3.Hash(body))) != nil {
				continue
			}
			if v, err := w.Version(); err == nil {
				exercise(t, v)
			}
		}
	})
}
