package tensorql_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/tensorql/tensorql"
)

func open(t *testing.T, location, at string) *tensorql.Dataset {
	t.Helper()
	ds, err := tensorql.Open(t.Context(), location, tensorql.OpenOptions{At: at})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, ds.Close()) })
	return ds
}

func xs(t *testing.T, ds *tensorql.Dataset) []int64 {
	t.Helper()
	return ints(t, run(t, ds, "SELECT x"), "x")
}

func commits(t *testing.T, ds *tensorql.Dataset) (all []tensorql.Commit) {
	for c, err := range ds.Log(t.Context()) {
		succeed(t, err)
		all = append(all, c)
	}
	return all
}

func TestBranchesTagsAndRevert(t *testing.T) {
	ctx, ds := t.Context(), counting(t, 3)
	first := ds.Version()
	run(t, ds, "DELETE WHERE x = 0", tensorql.QueryOptions{Message: "Drop one"})
	succeed(t, errors.Join(ds.CreateTag(ctx, "v1", "HEAD~1"), ds.CreateBranch(ctx, "side", "v1")))
	is(t, ds.CreateTag(ctx, "v1", ""), tensorql.ErrConflict)
	is(t, ds.CreateTag(ctx, first[:8], ""), tensorql.ErrBadQuery)
	tags, err := ds.Tags(ctx)
	succeed(t, err)
	same(t, "tags", tags, []tensorql.Ref{{Name: "v1", Commit: first}})
	same(t, "the message", commits(t, ds)[0].Message, "Drop one")

	tagged, side := open(t, ds.Location(), "v1"), open(t, ds.Location(), "side")
	same(t, "branches", []string{ds.Branch(), tagged.Branch(), side.Branch()}, []string{"main", "", "side"})
	_, err = tagged.Query(ctx, "DELETE WHERE x = 1")
	failWith(t, err, "branch")
	_, err = ds.Query(ctx, "DELETE WHERE x = 1", tensorql.QueryOptions{ReadOnly: true})
	is(t, err, tensorql.ErrBadQuery)
	run(t, side, "UPDATE SET x = 7 WHERE x = 2")

	diff, err := ds.Diff(ctx, "", "side")
	succeed(t, err)
	same(t, "the diff", []string{diff.Added.String(), diff.Removed.String(), diff.Changed.String()}, []string{"{0}", "{}", "{2}"})
	succeed(t, ds.Revert(ctx, "v1"))
	same(t, "reverted", xs(t, ds), []int64{0, 1, 2})
	same(t, "commits", len(commits(t, ds)), 4)

	succeed(t, errors.Join(ds.DeleteBranch(ctx, "side"), ds.DeleteTag(ctx, "v1")))
	is(t, ds.Revert(ctx, "v1"), tensorql.ErrNotFound)
	branches, err := ds.Branches(ctx)
	succeed(t, err)
	same(t, "branches", branches, []tensorql.Ref{{Name: "main", Commit: ds.Version()}})
}

func TestMergeSettlesForTheSideAsked(t *testing.T) {
	for side, want := range map[tensorql.Side][]int64{tensorql.Ours: {10, 1, 9}, tensorql.Theirs: {20, 1, 9}} {
		ctx, ds := t.Context(), counting(t, 2)
		succeed(t, ds.CreateBranch(ctx, "side", ""))
		other := open(t, ds.Location(), "side")
		run(t, other, "UPDATE SET x = 20 WHERE x = 0")
		run(t, other, "INSERT SELECT 9 AS x LIMIT 1")
		run(t, ds, "UPDATE SET x = 10 WHERE x = 0")

		_, err := ds.Merge(ctx, "side")
		is(t, err, tensorql.ErrConflict)
		clash, ok := errors.AsType[*tensorql.ConflictError](err)
		if !ok {
			t.Fatalf("no conflicts in %v", err)
		}
		same(t, "the row", clash.Conflicts[0].RowIDs, []string{valueIn(t, run(t, ds, "SELECT ROW_ID() AS id"), 0, "id").(string)})
		_, err = ds.Merge(ctx, "side", tensorql.MergeOptions{Prefer: "mine"})
		failWith(t, err, "mine")

		result, err := ds.Merge(ctx, "side", tensorql.MergeOptions{Prefer: side})
		succeed(t, err)
		same(t, "settled", result.Settled, clash.Conflicts)
		same(t, "merged", xs(t, ds), want)
		merged := ds.Version()
		if result, err = ds.Merge(ctx, "side"); err != nil || !result.UpToDate || ds.Version() != merged {
			t.Errorf("merging again gave %+v, %v", result, err)
		}
	}
}

func TestALostRaceListsItsConflicts(t *testing.T) {
	ds := counting(t, 2)
	w := ds.NewWriter(t.Context())
	_, err := w.Query("UPDATE SET x = 5")
	succeed(t, err)
	run(t, ds, "UPDATE SET x = 6 WHERE x = 1")
	err = w.Commit("")
	if clash, ok := errors.AsType[*tensorql.ConflictError](err); !ok || clash.Conflicts[0].Tensor != "x" {
		t.Errorf("the commit gave %v", err)
	}
	same(t, "rows", xs(t, ds), []int64{0, 6})
}

func TestUpkeepKeepsSavedViewsAndExpiresTheRest(t *testing.T) {
	ctx, ds := t.Context(), counting(t, 4)
	succeed(t, run(t, ds, "SELECT x WHERE x > 1").Save(ctx, "big"))
	is(t, run(t, ds, "SELECT x").Save(ctx, "big"), tensorql.ErrConflict)
	succeed(t, run(t, ds, "SELECT x WHERE x > 2").Save(ctx, "big", tensorql.SaveOptions{Replace: true}))
	run(t, ds, "UPDATE SET x = x + 10")
	doomed := ds.Version()
	run(t, ds, "UPDATE SET x = x + 10")

	result, err := ds.GC(ctx)
	succeed(t, err)
	same(t, "objects removed within the default retention", len(result.Objects), 0)
	result, err = ds.GC(ctx, noRetention())
	succeed(t, err)
	same(t, "expired", result.Expired, []string{doomed})
	same(t, "marked", commits(t, ds)[1].Expired, true)

	target := t.TempDir()
	_, err = ds.Copy(ctx, target)
	succeed(t, err)
	big, err := open(t, target, "").View(ctx, "big")
	succeed(t, err)
	same(t, "the copy's view", ints(t, big, "x"), []int64{3})

	chunks, err := filepath.Glob(filepath.Join(target, "chunks", "*"))
	succeed(t, errors.Join(err, os.Remove(chunks[0])))
	for location, want := range map[string]int{ds.Location(): 0, target: 1} {
		verified, err := tensorql.Verify(ctx, location)
		succeed(t, err)
		same(t, "damaged objects", len(verified.Damage), want)
	}
}
