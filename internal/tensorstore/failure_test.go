package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// datasetWrite is something that changes a dataset.
type datasetWrite func(context.Context, *Dataset) error

func inOneCommit(edits ...func(*Writer) error) datasetWrite {
	return func(ctx context.Context, d *Dataset) error {
		w := d.NewWriter(ctx)
		defer w.Abort()
		for _, edit := range edits {
			if err := edit(w); err != nil {
				return err
			}
		}
		_, err := w.Commit("")
		return err
	}
}

func addingNames(names ...string) func(*Writer) error {
	return func(w *Writer) error { return appendNames(w, names...) }
}

func textAt(row int64, text string) Fill {
	return func(write func(column.Rows, []*column.Vector) error) error {
		return write(column.Range(row, row+1), []*column.Vector{toVector(labelSchema[0].Type, []sample{scalar(text)})})
	}
}

func settingText(row int64, text string) func(*Writer) error {
	return func(w *Writer) error { return w.Update([]int{0}, textAt(row, text)) }
}

func addingRemark(w *Writer) error {
	return w.AddTensor(column.Field{Name: "remark", Type: labelSchema[0].Type}, textAt(1, "blurred"))
}

func withVersion(name string, edit func(*Writer, *Version) error) func(*Writer) error {
	return func(w *Writer) error {
		v, err := w.dataset.Resolve(w.ctx, name)
		if err != nil {
			return err
		}
		return edit(w, v)
	}
}

func mergingIn(name string) func(*Writer) error {
	return withVersion(name, func(w *Writer, v *Version) error {
		_, err := w.Merge(v, Report)
		return err
	})
}

func namingHead(kind NameKind, name string) datasetWrite {
	return func(ctx context.Context, d *Dataset) error {
		if kind == ViewName {
			return d.SaveView(ctx, SavedView{Name: name, Versions: []*Version{d.Head()}, Definition: []byte("SELECT *")}, []byte("rows"), true)
		}
		return d.CreateName(ctx, kind, name, d.Head())
	}
}

func droppingName(kind NameKind, name string) datasetWrite {
	return func(ctx context.Context, d *Dataset) error { return d.DeleteName(ctx, kind, name) }
}

func cleaningUp(ctx context.Context, d *Dataset) error {
	_, err := d.Clean(ctx, CleanOptions{})
	return err
}

// everyWrite has a write of each kind to the dataset of writtenStore.
var everyWrite = map[string]datasetWrite{
	"append":        inOneCommit(addingNames("e", "", "b", "f")),
	"delete":        inOneCommit(deleting(0, 2)),
	"update":        inOneCommit(settingText(1, "z")),
	"add tensor":    inOneCommit(addingRemark),
	"drop tensor":   inOneCommit(func(w *Writer) error { return w.DropTensor(2) }),
	"rename tensor": inOneCommit(func(w *Writer) error { return w.RenameTensor(0, "title") }),
	"transaction":   inOneCommit(addingNames("e"), settingText(0, "z"), deleting(1), addingRemark),
	"merge":         inOneCommit(mergingIn("side")),
	"revert":        inOneCommit(withVersion("first", (*Writer).Revert)),
	"compact":       inOneCommit(compacting),
	"create index":  inOneCommit(indexing(TextIndex)),
	"drop index":    inOneCommit(unindexing(1, ValueIndex)),
	"create branch": namingHead(BranchName, "new"),
	"create tag":    namingHead(TagName, "new"),
	"save view":     namingHead(ViewName, "new"),
	"replace view":  namingHead(ViewName, "cats"),
	"delete branch": droppingName(BranchName, "side"),
	"delete tag":    droppingName(TagName, "first"),
	"drop view":     droppingName(ViewName, "cats"),
	"gc":            cleaningUp,
}

var failureOptions = Options{SegmentRows: 3, PageRows: 2, Indexer: mirror{}}

// writtenStore has names of each kind, two branches that differ, and a first version that only history needs.
func writtenStore(ctx context.Context) *objstore.Memory {
	store := objstore.NewMemory()
	d := get(Prepare(ctx, store, labelSchema, failureOptions))
	for _, write := range []datasetWrite{
		inOneCommit(addingNames("a", "x", "b")), inOneCommit(deleting(1), compacting),
		namingHead(TagName, "first"), namingHead(BranchName, "side"), namingHead(ViewName, "cats"),
		inOneCommit(addingNames("c", "d"), deleting(3)),
	} {
		must(write(ctx, d))
	}
	must(inOneCommit(addingNames("s"), settingText(0, "y"))(ctx, get(Open(ctx, store, Options{At: "side"}))))
	return store
}

// failureMode is what happens at one call of the store.
type failureMode struct {
	replyLost bool // the call takes effect
	outage    int  // how many later calls fail too
	cancelled bool // the context ends, and the call itself goes through
}

var failureModes = []failureMode{
	{}, {outage: math.MaxInt}, {cancelled: true},
	{replyLost: true}, {replyLost: true, outage: 1}, {replyLost: true, outage: math.MaxInt},
}

// failureRun is one try of a write, on a store of its own.
type failureRun struct {
	failureMode
	failAt int // 0 for never

	store   *objstore.Memory
	dataset *Dataset
	err     error

	mu      sync.Mutex
	calls   int
	refused int              // in the outage
	crashed *objstore.Memory // what a power cut at the failing call leaves
	hidden  string           // a rival's entry, which appears just as the write would take its number
	cancel  func()
}

func (r *failureRun) hook(op, key string, counts bool) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if counts {
		if r.calls++; r.calls == r.failAt {
			if r.crashed = r.store.Crashed(); !r.cancelled {
				return errInjected
			}
			r.cancel()
		}
	}
	switch {
	case r.crashed != nil && r.outage > r.refused:
		r.refused++
		return errInjected
	case key == r.hidden && op == "get":
		return fs.ErrNotExist
	case key == r.hidden:
		r.hidden = "none"
	}
	return nil
}

// failureTrial is a write, and the states that it may leave.
type failureTrial struct {
	*testing.T
	write      datasetWrite
	start      *objstore.Memory
	rival      map[string][]byte // the objects of a commit that wins the race
	rivalEntry string
	old, whole string
	oldKeys    []string
}

func (t *failureTrial) run(mode failureMode, failAt int) *failureRun {
	r := &failureRun{failureMode: mode, failAt: failAt, store: t.start.Crashed(), hidden: t.rivalEntry}
	r.dataset = get(Open(t.Context(), r.store, failureOptions))
	for key, data := range t.rival {
		must(r.store.PutIfAbsent(t.Context(), key, data))
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.cancel = cancel
	r.store.Before = func(op, key string) error { return r.hook(op, key, !mode.replyLost) }
	r.store.After = func(op, key string) error { return r.hook(op, key, mode.replyLost) }
	r.err = t.write(ctx, r.dataset)
	r.store.Before, r.store.After = nil, nil
	return r
}

func (t *failureTrial) keys(store *objstore.Memory) []string {
	return slices.DeleteFunc((&site{ctx: t.Context(), store: store}).keys(), func(key string) bool { return key == hintKey })
}

// state portrays a store that verifies. Objects never change, so the same keys as at the start need no reading.
func (t *failureTrial) state(store *objstore.Memory) string {
	if slices.Equal(t.keys(store), t.oldKeys) {
		return t.old
	}
	if found := get(Verify(t.Context(), store, VerifyOptions{})); len(found.Damage) > 0 {
		t.Fatalf("damage: %+v", found.Damage)
	}
	return get(portray(t.Context(), store))
}

// check returns what is wrong with the outcome of a run, or "".
func (t *failureTrial) check(r *failureRun, conflicts, isCleanup bool) string {
	// A cleanup that has entered the log goes on to delete, which may fail in its turn.
	certain := r.err != nil && !errors.Is(r.err, errUnclear) && (!isCleanup || strings.Contains(r.err.Error(), "nothing was removed"))
	durable := r.store.Crashed()
	got := t.state(durable)
	switch {
	case r.err != nil && !errors.Is(r.err, errInjected) && !errors.Is(r.err, context.Canceled) && (!conflicts || !errors.Is(r.err, fault.ErrConflict)):
		return "the cause is lost"
	case errors.Is(r.err, fault.ErrCorrupt) || errors.Is(r.err, fault.ErrNotFound):
		return "a failure to read is taken for a loss"
	case r.err == nil && got != t.whole, certain && got != t.old, got != t.old && got != t.whole:
		return "it leaves\n" + got
	case certain && r.outage == 0 && !slices.Equal(t.keys(r.store), t.oldKeys):
		return "objects were left behind"
	case get(Open(t.Context(), r.store, Options{})).last().id != get(Open(t.Context(), durable, Options{})).last().id:
		return "what is visible is not durable"
	}
	if r.outage == 0 && !r.cancelled { // the other modes come to the same crashes
		if crashed := t.state(r.crashed); crashed != t.old && crashed != t.whole {
			return "a crash leaves\n" + crashed
		}
	}
	if got == t.old && !conflicts {
		if err := t.write(t.Context(), r.dataset); err != nil || get(portray(t.Context(), r.store)) != t.whole {
			return fmt.Sprintf("a second try gives %v, or another state", err)
		}
		return ""
	}
	before := get(readStore(t.Context(), r.store))[0]
	must(r.dataset.Refresh(t.Context()))
	must(inOneCommit(deleting(0))(t.Context(), r.dataset))
	if after := get(readStore(t.Context(), r.store))[0]; !slices.EqualFunc(after, before[1:], sample.equal) {
		return fmt.Sprint("the next write gives ", after)
	}
	return ""
}

func newFailureTrial(t *testing.T, start *objstore.Memory, write datasetWrite, raced bool) *failureTrial {
	ctx, old := t.Context(), start.Crashed()
	trial := &failureTrial{T: t, write: write, start: start, rival: map[string][]byte{}, rivalEntry: "none"}
	if raced { // it takes the class ids that the loser has given to other names
		d := get(Open(ctx, old, failureOptions))
		must(commitNames(ctx, d, "r"))
		trial.rivalEntry = entryKey(d.last().number)
		for _, key := range trial.keys(old) {
			if _, err := start.Get(ctx, key); err != nil {
				trial.rival[key] = get(old.Get(ctx, key))
			}
		}
	}
	trial.old, trial.oldKeys = get(portray(ctx, old)), trial.keys(old)
	return trial
}

func TestFailingEachCall(t *testing.T) {
	plain, withStaged, writes := writtenStore(t.Context()), writtenStore(t.Context()), maps.Clone(everyWrite)
	writes["include"] = inOneCommit(including(stagedForFailures(t.Context(), withStaged)...))
	for name, write := range writes {
		start := plain
		if name == "include" {
			start = withStaged
		}
		for _, race := range []string{"", " losing a race"} {
			t.Run(name+race, func(t *testing.T) {
				t.Parallel()
				trial, conflicts := newFailureTrial(t, start, write, race != ""), name == "revert" && race != ""
				sound := trial.run(failureMode{}, 0)
				trial.whole = trial.state(sound.store)
				if conflicts != (sound.err != nil) || conflicts != (trial.whole == trial.old) || sound.hidden != "none" {
					t.Fatalf("without failures it gives %v and leaves\n%s", sound.err, trial.whole)
				}
				for _, mode := range failureModes {
					for failAt := 1; ; failAt++ {
						r := trial.run(mode, failAt)
						if r.crashed == nil {
							t.Logf("%+v: %d calls", mode, r.calls)
							break
						}
						if wrong := trial.check(r, conflicts, name == "gc"); wrong != "" {
							t.Fatalf("%+v at call %d gives %v: %s", mode, failAt, r.err, wrong)
						}
					}
				}
			})
		}
	}
}
