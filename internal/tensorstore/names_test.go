package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// countedHistory has commits of 1, 2, 3 and so on rows.
func countedHistory(ctx context.Context, commits int) (*objstore.Memory, *Dataset, []*Version) {
	store := objstore.NewMemory()
	d := get(Prepare(ctx, store, idSchema, Options{}))
	var versions []*Version
	for n := range commits {
		must(commitRows(ctx, d, idRows(n, n+1)))
		versions = append(versions, d.Head())
	}
	return store, d, versions
}

func expectRefusal(t *testing.T, err, kind error, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("want %q about %q, got %v", kind, text, err)
	}
}

func TestResolve(t *testing.T) {
	ctx := t.Context()
	store, d, versions := countedHistory(ctx, 4)
	must(d.CreateName(ctx, TagName, "release", versions[2]))
	must(d.CreateName(ctx, BranchName, "side", versions[1]))
	must(d.publish(ctx, nil, func(next *entry) error { // as if the tag were older than the commit that starts like it
		next.refs[TagName.key(versions[3].ID()[:7])] = versions[0].ref
		return nil
	}))
	must(namingHead(ViewName, "cats")(ctx, d))
	must(commitRows(ctx, get(Open(ctx, store, Options{})), idRows(4, 5)))
	second := versions[1].ID()
	for name, rows := range map[string]int64{
		"main": 5, "main~0": 5, "main~": 4, "main~4": 1, "HEAD": 4, "HEAD~2": 2, "release": 3, "release~1": 2, "side": 2,
		second: 2, second + "~1": 1, second[:9]: 2, strings.ToUpper(second): 2, versions[3].ID()[:7]: 1, versions[3].ID()[:8]: 4,
	} {
		if v, err := d.Resolve(ctx, name); err != nil || v.Rows() != rows {
			t.Errorf("%s: want %d rows (error: %v)", name, rows, err)
		}
	}
	for name, text := range map[string]string{
		"": "no branch", "relase": "release", "cats": "no branch", "head": "no branch", "~1": "no branch", second[:3]: "no branch",
		second + "0": "no branch", newID().String(): "no branch", "../log/hint": "no branch", "main~5": "the first commit is main~4",
		"main~-1": "number of commits", "main~1~1": "number of commits", "main~99999999999999999999": "number of commits",
	} {
		_, err := d.Resolve(ctx, name)
		expectRefusal(t, err, fault.ErrNotFound, text)
	}
	if d.Head() != versions[3] {
		t.Error("resolving has moved the head")
	}
}

func TestOnlyCommitsResolve(t *testing.T) {
	ctx := t.Context()
	store, d, versions := countedHistory(ctx, 2)
	head := versions[1].ref
	// twin is a copy of the head's object whose id starts alike.
	twin := func(number int64) ref {
		at := head
		at.object[9]++
		at.object[10] ^= byte(number ^ head.object.number())
		must(store.Put(ctx, at.object.key(versionFolder), get(store.Get(ctx, head.object.key(versionFolder)))))
		return at
	}
	prefix := versions[1].ID()[:12]
	for _, orphan := range []ref{twin(2), twin(3)} { // of a writer that lost, and of one that died
		_, err := d.Resolve(ctx, orphan.object.String())
		expectRefusal(t, err, fault.ErrNotFound, "no branch")
		if get(d.Resolve(ctx, prefix)).ref != head {
			t.Error("an orphan was taken for a commit")
		}
	}
	must(d.publish(ctx, nil, func(next *entry) error {
		next.refs[BranchName.key("twin")] = twin(next.number)
		return nil
	}))
	_, err := d.Resolve(ctx, prefix)
	expectRefusal(t, err, fault.ErrNotFound, "give more digits")
}

func TestOddNames(t *testing.T) {
	ctx := t.Context()
	store, d, versions := countedHistory(ctx, 2)
	odd := []string{"../../x", "/", "Main", "a b", "a/b", "branch/main", "cafe2024cafe", strings.Repeat("n", maxNameBytes), "x'; --", "猫"}
	for _, name := range odd {
		must(d.CreateName(ctx, TagName, name, versions[0]))
		must(namingHead(ViewName, name)(ctx, d))
		if get(Open(ctx, store, Options{At: name})).Head().Rows() != 1 || get(d.LoadView(ctx, name)).Versions[0].Rows() != 2 {
			t.Errorf("%q leads elsewhere", name)
		}
	}
	if !slices.EqualFunc(get(d.Names(ctx, TagName)), odd, func(n Name, name string) bool { return n == Name{name, versions[0].ID()} }) {
		t.Errorf("the tags are %v", get(d.Names(ctx, TagName)))
	}
	never := []string{"", " a", "a ", "a\nb", "\x1b[2J", "\u009b", "\xff", strings.Repeat("n", maxNameBytes+1)}
	notVersions := append([]string{"HEAD", "a~1", "-f", versions[0].ID()}, never...)
	for kind, names := range map[NameKind][]string{BranchName: notVersions, TagName: notVersions, ViewName: append(never, "Dataset")} {
		for _, name := range names {
			expectRefusal(t, namingHead(kind, name)(ctx, d), fault.ErrBadQuery, "cannot be called")
			e := entry{number: 1, refs: map[string]ref{BranchName.key(mainBranch): {}, kind.key(name): {}}}
			if _, err := decodeEntry(e.encode()); err == nil {
				t.Errorf("an entry may have the %s %q", kind, name)
			}
		}
	}
}

func TestRefusedChangesToNames(t *testing.T) {
	ctx := t.Context()
	store, d, _ := countedHistory(ctx, 1)
	_, _, foreign := countedHistory(ctx, 1)
	must(namingHead(TagName, "v1")(ctx, d))
	must(namingHead(ViewName, "cats")(ctx, d))
	before := get(portray(ctx, store))
	w := d.NewWriter(ctx)
	defer w.Abort()
	must(appendRows(w, idRows(1, 2)))

	expectRefusal(t, namingHead(TagName, d.Head().ID()[:minPrefixDigits])(ctx, d), fault.ErrBadQuery, "already names commit")
	expectRefusal(t, namingHead(BranchName, "v1")(ctx, d), fault.ErrConflict, `already a tag "v1"`)
	expectRefusal(t, namingHead(TagName, mainBranch)(ctx, d), fault.ErrConflict, `already a branch "main"`)
	expectRefusal(t, d.SaveView(ctx, SavedView{Name: "cats"}, nil, false), fault.ErrConflict, `already a view "cats"`)
	expectRefusal(t, d.CreateName(ctx, TagName, "v2", get(w.Version())), fault.ErrConflict, "not committed")
	expectRefusal(t, d.CreateName(ctx, TagName, "v2", foreign[0]), fault.ErrNotFound, "another dataset")
	expectRefusal(t, d.SaveView(ctx, SavedView{Name: "dogs", Versions: foreign}, nil, false), fault.ErrNotFound, "another dataset")
	expectRefusal(t, d.DeleteName(ctx, BranchName, mainBranch), fault.ErrConflict, "cannot be deleted")
	expectRefusal(t, d.DeleteName(ctx, BranchName, "v1"), fault.ErrNotFound, `no branch "v1"`)
	expectRefusal(t, d.DeleteName(ctx, ViewName, "cat"), fault.ErrNotFound, "cats")
	if after := get(portray(ctx, store)); after != before {
		t.Errorf("the dataset has become\n%s", after)
	}
}

func TestNoViewBeforeTheFirstCommit(t *testing.T) {
	ctx := t.Context()
	store, d, _ := countedHistory(ctx, 0)
	expectRefusal(t, d.SaveView(ctx, SavedView{Name: "constant"}, nil, false), fault.ErrConflict, "nothing has been committed")
	if must(commitRows(ctx, d, idRows(0, 1))); !get(readStore(ctx, store)).equal(idRows(0, 1)) {
		t.Error("the rows differ")
	}
}

func TestBranchDeletedUnderAHandle(t *testing.T) {
	ctx := t.Context()
	store, d, _ := countedHistory(ctx, 1)
	must(namingHead(BranchName, "side")(ctx, d))
	side := get(Open(ctx, store, Options{At: "side"}))
	must(commitRows(ctx, side, idRows(1, 3)))
	must(d.DeleteName(ctx, BranchName, "side"))
	expectRefusal(t, commitRows(ctx, side, idRows(3, 4)), fault.ErrConflict, `"side" has been deleted`)
	expectRefusal(t, side.Refresh(ctx), fault.ErrConflict, `"side" has been deleted`)
	if !get(readVersion(ctx, side.Head())).equal(idRows(0, 3)) || len(get(d.Names(ctx, BranchName))) != 1 {
		t.Error("the handle has lost its rows, or the branch is back")
	}

	must(cleaningUp(ctx, d))
	dropPages(side)
	_, readErr := readVersion(ctx, side.Head())
	_, resolveErr := d.Resolve(ctx, side.Head().ID())
	for _, err := range []error{readErr, resolveErr, namingHead(TagName, "rescued")(ctx, side), namingHead(ViewName, "rescued")(ctx, side)} {
		expectRefusal(t, err, fault.ErrNotFound, "version expired")
	}
}

func TestHandleAtATagOrCommit(t *testing.T) {
	ctx := t.Context()
	store, d, versions := countedHistory(ctx, 2)
	must(d.CreateName(ctx, TagName, "v1", versions[0]))
	for i, at := range []string{"v1", versions[0].ID(), "main~1", "HEAD~1"} {
		pinned := get(Open(ctx, store, Options{At: at}))
		for _, edit := range []func(*Writer) error{appending(idRows(0, 1)), deleting(0), compacting, mergingIn(mainBranch)} {
			expectRefusal(t, inOneCommit(edit)(ctx, pinned), fault.ErrConflict, "make a branch")
		}
		branch := fmt.Sprint("from-", i)
		must(namingHead(BranchName, branch)(ctx, pinned))
		must(commitRows(ctx, get(Open(ctx, store, Options{At: branch})), idRows(1, 2)))
		if must(pinned.Refresh(ctx)); pinned.Branch() != "" || pinned.Head().ID() != versions[0].ID() {
			t.Errorf("the handle at %s has moved", at)
		}
	}
	if branch := get(Open(ctx, store, Options{At: headName})).Branch(); branch != mainBranch {
		t.Errorf("HEAD opens %q", branch)
	}
}

// taggedHistory has a tag for every hundred commits.
func taggedHistory(ctx context.Context, commits int) *objstore.Memory {
	store, d, _ := countedHistory(ctx, 0)
	for n := range commits {
		if must(commitRows(ctx, d, idRows(n, n+1))); n%100 == 4 {
			must(namingHead(TagName, fmt.Sprint("v", n))(ctx, d))
		}
	}
	return store
}

func TestOpeningCostsTheSameAfterThousandsOfCommits(t *testing.T) {
	ctx := t.Context()
	short, long := taggedHistory(ctx, 5), taggedHistory(ctx, 5000)
	for _, at := range []string{mainBranch, "v4"} {
		calls := func(store *objstore.Memory) (n int) {
			store.Before = func(string, string) error { n++; return nil }
			get(Open(ctx, store, Options{At: at}))
			return n
		}
		if few, many := calls(short), calls(long); many > few || few != 4 {
			t.Errorf("opening %s takes %d calls after 5 commits, and %d after 5,000", at, few, many)
		}
	}
}

func BenchmarkOpen(b *testing.B) {
	for _, commits := range []int{5, 5000} {
		ctx, dir := b.Context(), b.TempDir()
		must(copyToDisk(ctx, taggedHistory(ctx, commits), dir).Close())
		b.Run(fmt.Sprint("commits=", commits), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(get(Open(ctx, get(objstore.NewDisk(dir)), Options{})).Close())
			}
		})
	}
}
