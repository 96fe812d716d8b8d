package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
)

// untidySite has one old version, whose chunk the newest no longer uses, and a deleted branch.
func untidySite(ctx context.Context) (s *site, old, onBranch *Version) {
	s = newSite(ctx, idSchema, Options{}, idRows(0, 4))
	d := s.open("")
	must(d.CreateName(ctx, BranchName, "gone", d.Head()))
	onBranch = s.edit("gone", appending(idRows(8, 9)))
	must(d.DeleteName(ctx, BranchName, "gone"))
	s.edit("", deleting(0), compacting)
	return s, d.Head(), onBranch
}

func TestCleanRemovesWhatNoNameNeeds(t *testing.T) {
	ctx := t.Context()
	s, old, onBranch := untidySite(ctx)
	foreign := []string{"notes.txt", "chunks/notes.txt", "chunks/.DS_Store", "versions/old/" + newID().String(), "log/" + newID().String()}
	leftovers := []string{newID().key(chunkFolder), newID().key(versionFolder), newID().key(cleanupFolder), "log/.tmp-X", claimPrefix + newID().String()}
	for _, key := range slices.Concat(foreign, leftovers) {
		must(s.store.Put(ctx, key, []byte("x")))
	}
	before := s.keys()
	planned := s.clean(CleanOptions{DryRun: true})
	if !slices.Equal(s.keys(), before) {
		t.Fatal("a dry run changed the store")
	}
	done := s.clean(CleanOptions{})
	var bytes int64
	for _, o := range done.Objects {
		if bytes += o.Size; slices.Contains(s.keys(), o.Key) || !slices.Contains(before, o.Key) {
			t.Errorf("%s was not removed", o.Key)
		}
	}
	if fmt.Sprint(planned) != fmt.Sprint(done) || done.Bytes != bytes || done.VersionsKept != 1 || !slices.Equal(done.Expired, []string{old.ID(), onBranch.ID()}) {
		t.Errorf("planned %+v\ndid %+v", planned, done)
	}
	if _, err := s.open("").Resolve(ctx, old.ID()); !isExpiry(err) {
		t.Errorf("the old version gives %v", err)
	}
	for _, key := range foreign {
		get(s.store.Get(ctx, key))
		must(s.store.Delete(ctx, key))
	}
	s.expectSound(t, "after a cleanup")
	s.expectNoOrphans(t, "after a cleanup")
	before = s.keys()
	if again := s.clean(CleanOptions{}); len(again.Objects)+len(again.Expired) > 0 || !slices.Equal(s.keys(), before) {
		t.Errorf("a second cleanup did %+v", again)
	}
}

func TestCleanKeepsAppendedHistory(t *testing.T) {
	s := newSite(t.Context(), idSchema, Options{}, idRows(0, 1))
	for i := range 2 * listLength {
		s.edit("", appending(idRows(i, i+1)))
	}
	must(s.store.Put(s.ctx, newID().key(chunkFolder), nil))
	if done := s.clean(CleanOptions{}); len(done.Objects) != 1 || len(done.Expired) > 0 || len(get(s.readAll())) != 2*listLength+1 {
		t.Errorf("got %+v", done)
	}
}

func TestCleanFreesADroppedTensor(t *testing.T) {
	s := newSite(t.Context(), mixedSchema[:2], Options{SegmentRows: 1}, mixedRows(listLength + 1)[:2])
	s.edit("", func(w *Writer) error { return w.DropTensor(0) })
	s.clean(CleanOptions{})
	s.expectSound(t, "after a drop")
	s.expectNoOrphans(t, "after a drop")
}

func TestCleanKeepsMergeBases(t *testing.T) {
	ctx := t.Context()
	s := newSite(ctx, idSchema, Options{}, idRows(0, 4))
	first := s.open("").Head()
	base := s.edit("", deleting(3), compacting)
	must(s.open("").CreateName(ctx, BranchName, "side", base))
	s.edit("", setting(0, 10), deleting(2), compacting)
	s.edit("side", setting(1, 11), deleting(2), compacting)
	if done := s.clean(CleanOptions{}); !slices.Equal(done.Expired, []string{first.ID()}) {
		t.Fatalf("got %+v", done)
	}
	merged := s.edit("", func(w *Writer) error {
		_, err := w.Merge(get(w.dataset.Resolve(ctx, "side")), Report)
		return err
	})
	if got := get(readVersion(ctx, merged)); !got.equal(idRows(10, 12)) {
		t.Errorf("the merge holds %v", got)
	}
}

func TestRetentionRunsFromTheLossOfAName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, week := t.Context(), CleanOptions{Retention: DefaultRetention}
		s := newSite(ctx, idSchema, Options{}, idRows(0, 4))
		d := s.open("")
		old := d.Head()
		must(s.saveView(d, "cats", old))
		s.edit("", deleting(0), compacting)
		s.clean(CleanOptions{})
		expectRemoved := func(after time.Duration, objects int) {
			t.Helper()
			time.Sleep(after)
			if done := s.clean(week); len(done.Objects) != objects {
				t.Fatalf("got %+v", done)
			}
		}
		expectRemoved(10*DefaultRetention, 0)
		must(d.DeleteName(ctx, ViewName, "cats"))
		time.Sleep(time.Hour)
		must(s.store.Put(ctx, newID().key(chunkFolder), nil))
		expectRemoved(DefaultRetention-time.Hour-time.Second, 0)
		must(s.readCommit(d, old.ID()))
		expectRemoved(2*time.Second, 2) // the view and the chunk
		expectRemoved(time.Hour, 1)
		dropPages(old.dataset)
		if _, err := readVersion(ctx, old); !isExpiry(err) {
			t.Errorf("a late reader got %v", err)
		}
		if _, err := d.Clean(ctx, CleanOptions{Retention: -1}); err == nil {
			t.Error("a negative period was taken")
		}
	})
}

func TestCleanRemovesNothingFromADamagedDataset(t *testing.T) {
	sound, _, _ := untidySite(t.Context())
	tidy := sound.clone()
	tidy.clean(CleanOptions{})
	for _, key := range tidy.keys() {
		if s := sound.clone(); slices.Contains(s.keys(), key) && !strings.HasPrefix(key, logFolder) {
			d := s.open("")
			must(s.store.Put(s.ctx, key, nil))
			before := s.keys()
			if _, err := d.Clean(s.ctx, CleanOptions{}); !errors.Is(err, fault.ErrCorrupt) || !slices.Equal(s.keys(), before) {
				t.Errorf("with %s emptied: %v", key, err)
			}
		}
	}
}

func TestCleanFailsOrCrashesAtAnyCall(t *testing.T) {
	start, _, _ := untidySite(t.Context())
	for n := 1; ; n++ {
		s, crashed := start.clone(), start
		d := s.open("")
		reached := atCall(s.store, n, func() error {
			crashed = s.clone()
			return errors.New("injected")
		})
		_, err := d.Clean(s.ctx, CleanOptions{})
		if !reached() {
			must(err)
			return
		}
		for _, s := range []*site{s, crashed} {
			when := fmt.Sprint("stopped at call ", n)
			s.expectSound(t, when)
			s.clean(CleanOptions{})
			s.expectSound(t, when)
			s.expectNoOrphans(t, when)
		}
	}
}

// Each rival runs whole at every call of a cleanup, and a cleanup at every call of the rival.
func TestCleanBesideOthers(t *testing.T) {
	ctx := t.Context()
	start, old, onBranch := untidySite(ctx)
	type rival func(s *site, d *Dataset, old, onBranch *Version) error
	editing := func(edit func(w *Writer, old, onBranch *Version) error) rival {
		return func(s *site, d *Dataset, old, onBranch *Version) error {
			_, err := s.tryEdit(d, func(w *Writer) error { return edit(w, old, onBranch) })
			return err
		}
	}
	rivals := map[string]rival{
		"reader": func(s *site, d *Dataset, old, _ *Version) error {
			must(s.readCommit(d, d.Head().ID()))
			return s.readCommit(d, old.ID())
		},
		"append": editing(func(w *Writer, _, _ *Version) error { return appendRows(w, idRows(20, 22)) }),
		"update": editing(func(w *Writer, _, _ *Version) error { return setting(1, 30)(w) }),
		"revert": editing(func(w *Writer, old, _ *Version) error { return w.Revert(old) }),
		"merge": editing(func(w *Writer, _, onBranch *Version) error {
			_, err := w.Merge(onBranch, Report)
			return err
		}),
		"tag": func(_ *site, d *Dataset, old, _ *Version) error { return d.CreateName(ctx, TagName, "t", old) },
		"branch": func(_ *site, d *Dataset, _, onBranch *Version) error {
			return d.CreateName(ctx, BranchName, "b", onBranch)
		},
		"view": func(s *site, d *Dataset, old, _ *Version) error { return s.saveView(d, "v", old) },
		"cleanup": func(_ *site, d *Dataset, _, _ *Version) error {
			get(d.Clean(ctx, CleanOptions{}))
			return nil
		},
		"verify": func(s *site, _ *Dataset, _, _ *Version) error {
			if found := get(Verify(ctx, s.store, VerifyOptions{})); len(found.Damage) > 0 {
				return fmt.Errorf("found %+v", found.Damage)
			}
			return nil
		},
		"copy": func(s *site, d *Dataset, _, _ *Version) error {
			target := s.on(objstore.NewMemory())
			get(d.CopyTo(ctx, target.store, CopyOptions{}))
			target.expectSound(t, "a copy beside a cleanup")
			return nil
		},
	}
	for name, rival := range rivals {
		for _, retention := range []time.Duration{0, time.Hour} {
			for _, cleanupInside := range []bool{false, true} {
				for n := 1; ; n++ {
					s, when := start.clone(), fmt.Sprintf("%s at call %d (cleanup inside: %v, retention %v)", name, n, cleanupInside, retention)
					d, cleaner := s.open(""), s.open("")
					old, onBranch := get(d.Resolve(ctx, old.ID())), get(d.Resolve(ctx, onBranch.ID()))
					var rivalErr, cleanErr error
					outer := func() { _, cleanErr = cleaner.Clean(ctx, CleanOptions{Retention: retention}) }
					inner := func() { rivalErr = rival(s, d, old, onBranch) }
					if cleanupInside {
						outer, inner = inner, outer
					}
					reached := atCall(s.store, n, func() error { inner(); return nil })
					if outer(); !reached() {
						break
					}
					late := retention == 0 && (isExpiry(rivalErr) || errors.Is(rivalErr, fault.ErrConflict))
					if cleanErr != nil || rivalErr != nil && !late {
						t.Fatalf("%s: the cleanup gave %v, and the other %v", when, cleanErr, rivalErr)
					}
					s.expectSound(t, when)
					s.clean(CleanOptions{})
					s.expectNoOrphans(t, when)
				}
			}
		}
	}
}

func TestCleanOutlastsLostRaces(t *testing.T) {
	s, old, _ := untidySite(t.Context())
	d, lost := s.open(""), 0
	s.store.Before = func(op, key string) error {
		if op == "create" && strings.HasPrefix(key, cleanupFolder) && lost < 5 {
			lost++
			s.edit("", appending(idRows(lost, lost+1)))
		}
		return nil
	}
	done := get(d.Clean(s.ctx, CleanOptions{}))
	if read := get(s.readAll()); done.VersionsKept != 6 || len(read) != 6 || read[old.ID()] {
		t.Errorf("got %+v, and read %v", done, read)
	}
}

func TestCleanReadsEachBlockOnce(t *testing.T) {
	const commits = 100
	s := newSite(t.Context(), idSchema, Options{}, idRows(0, 1))
	d := s.open("")
	for i := range commits {
		must(commitRows(s.ctx, d, idRows(i, i+1)))
	}
	var calls atomic.Int64
	s.store.Before = func(string, string) error { calls.Add(1); return nil }
	// A commit has an entry, a manifest and a table.
	if get(d.Clean(s.ctx, CleanOptions{Retention: time.Hour})); calls.Load() > 3*commits+30 {
		t.Errorf("it took %d calls", calls.Load())
	}
}

// dropPages makes a handle go to its store for every page, since one in memory outlives its cleanup.
func dropPages(d *Dataset) {
	d.blocks.budget = 0
	d.blocks.trim()
}
