package tensorstore

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/s3test"
)

func storeAt(t *testing.T, location string) objstore.Store {
	store := get(objstore.Open(location, objstore.Options{Patience: 20 * time.Second}))
	t.Cleanup(func() { must(store.Close()) })
	return store
}

func TestLifeOfADatasetOnS3(t *testing.T) {
	const writers = 8
	ctx, server := t.Context(), s3test.Fake(t)
	d := get(Prepare(ctx, storeAt(t, server.URL("d")), idSchema, Options{}))
	must(commitRows(ctx, d, idRows(0, 2)))
	server.Set(s3test.Settings{Rates: map[s3test.Fault]float64{s3test.LostReply: .3, s3test.Conflict: .1, s3test.Unavailable: .03, s3test.Cut: .03}})
	var racing sync.WaitGroup
	for range writers {
		racing.Go(func() { must(commitRows(ctx, get(Open(ctx, storeAt(t, server.URL("d")), Options{})), idRows(0, 2))) })
	}
	racing.Wait()
	server.Set(s3test.Settings{})
	must(d.Refresh(ctx))
	want := get(readVersion(ctx, d.Head()))
	if rows, entries := d.Head().Rows(), d.last().number; rows != 2*(writers+1) || entries != writers+1 {
		t.Fatalf("%d rows in %d entries", rows, entries)
	}

	w := d.NewWriter(ctx)
	get(w.Compact())
	get(w.Commit("compact"))
	if cleaned := get(d.Clean(ctx, CleanOptions{})); len(cleaned.Objects) == 0 {
		t.Error("the cleanup removed nothing")
	}
	for _, step := range [][2]string{{server.HTTPURL("d"), filepath.Join(t.TempDir(), "copy")}, {"", server.URL("d2")}} {
		if step[0] != "" {
			d = get(Open(ctx, storeAt(t, step[0]), Options{}))
		}
		target := storeAt(t, step[1])
		get(d.CopyTo(ctx, target, CopyOptions{}))
		d = get(Open(ctx, target, Options{}))
		if damage := get(Verify(ctx, target, VerifyOptions{})).Damage; len(damage) > 0 || !get(readVersion(ctx, d.Head())).equal(want) {
			t.Errorf("the copy at %s differs: %v", target, damage)
		}
	}
}

// lateStore's conditional writes time out, and are still on their way.
type lateStore struct {
	objstore.Store
	arrive func()
}

func (s *lateStore) PutIfAbsent(_ context.Context, key string, data []byte) error {
	s.arrive = func() { must(s.Store.PutIfAbsent(context.Background(), key, data)) }
	return objstore.ErrUnavailable
}

func TestCommitThatLandsLateKeepsItsObjects(t *testing.T) {
	ctx, store := t.Context(), &lateStore{Store: storeAt(t, s3test.Fake(t).URL("d"))}
	if err := commitRows(ctx, get(Prepare(ctx, store, idSchema, Options{})), idRows(0, 3)); !errors.Is(err, errUnclear) {
		t.Errorf("got %v", err)
	}
	store.arrive()
	if !get(readVersion(ctx, get(Open(ctx, store.Store, Options{})).Head())).equal(idRows(0, 3)) {
		t.Error("the rows differ")
	}
}

func TestHostThatDeniesWhatIsMissing(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	local := get(Prepare(ctx, storeAt(t, filepath.Join(dir, "d")), idSchema, Options{}))
	must(commitRows(ctx, local, idRows(0, 1)))
	var expired atomic.Bool
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := os.Stat(dir + r.URL.Path); err != nil || expired.Load() {
			w.WriteHeader(http.StatusForbidden)
		} else {
			http.ServeFile(w, r, dir+r.URL.Path)
		}
	}))
	defer host.Close()
	var traffic objstore.Traffic
	d := get(Open(objstore.WithTraffic(ctx, &traffic), storeAt(t, host.URL+"/d"), Options{}))
	if n := traffic.Requests.Load() - traffic.Hedges.Load() - traffic.Retries.Load(); n > 4 {
		t.Errorf("opening took %d requests", n)
	}
	stale := get(local.store.Get(ctx, hintKey))
	must(commitRows(ctx, local, idRows(1, 2)))
	must(local.store.Put(ctx, hintKey, stale))
	must(d.Refresh(ctx))
	for _, d := range []*Dataset{d, get(Open(ctx, storeAt(t, host.URL+"/d"), Options{}))} {
		if !get(readVersion(ctx, d.Head())).equal(idRows(0, 2)) {
			t.Error("the new commit is not seen")
		}
	}
	if err := commitRows(ctx, d, idRows(2, 3)); err == nil || !strings.Contains(err.Error(), "read-only") {
		t.Errorf("a write gave %v", err)
	}
	there, here := get(Verify(ctx, d.store, VerifyOptions{})), get(Verify(ctx, local.store, VerifyOptions{}))
	if len(there.Damage) > 0 || there.Objects != here.Objects || there.Versions != 2 {
		t.Errorf("without a listing, verify gave %+v, not %+v", there, here)
	}
	expired.Store(true)
	_, openErr := Open(ctx, storeAt(t, host.URL+"/d"), Options{})
	for _, err := range []error{openErr, d.Refresh(ctx)} {
		if !errors.Is(err, objstore.ErrDeniedOrMissing) || errors.Is(err, fault.ErrNotFound) || errors.Is(err, fault.ErrCorrupt) {
			t.Errorf("after access ended: %v", err)
		}
	}
}
