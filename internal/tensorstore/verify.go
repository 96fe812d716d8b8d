package tensorstore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/objstore"
)

// VerifyOptions tune [Verify].
type VerifyOptions struct {
	// Progress, if set, is told how many bytes are done. Calls do not overlap.
	Progress func(done, total int64)
}

// Verified is what [Verify] read, and what it found.
type Verified struct {
	Objects, Versions int
	Bytes             int64
	Damage            []Damage // sorted by object
}

// Damage is an object that is changed, cut short or missing.
type Damage struct {
	Object   string // its key
	Cause    string
	Harmless bool // nothing is lost: the object is the log's hint
	// Affects lists what is hit in every version that has a name, or failing that in the newest version that is hit.
	Affects []Affected
}

// Affected is a part of a version that cannot be read.
type Affected struct {
	Version string            // "" for the object of a saved view
	Names   []string          // such as "branch main" and "view cats"
	Tensor  string            // "" for all, and "ROW_ID()" if only the identities of the rows are lost
	Rows    *roaring64.Bitmap // positions in Version; nil if the damage is not to particular rows
	Index   string            // the kind of the tensor's index, if only that is hit; no row is then lost
}

// Verify reads and checks all that a dataset needs: its log, its saved views and every version that has not expired.
// Damage is not an error, and does not stop it. It works on a dataset that does not open. The caller closes the store.
func Verify(ctx context.Context, store objstore.Store, options VerifyOptions) (*Verified, error) {
	v := newVerifier(store)
	log, err := v.readLog(ctx)
	if err == nil {
		err = v.readGraph(ctx, log)
	}
	if err != nil {
		return nil, err
	}
	holdings := v.graph.holdings()
	if err := v.dataset.scanAll(ctx, holdings, options.Progress, v.checkObject); err != nil {
		return nil, err
	}
	for _, version := range v.graph.versions() {
		if !v.graph.expired(version.object) {
			v.Versions++
		}
	}
	if len(v.causes) > 0 {
		v.excuseCleanedUp(ctx, holdings)
		if err := v.report(ctx); err != nil {
			return nil, err
		}
	}
	return &v.Verified, nil
}

type verifier struct {
	dataset *Dataset
	graph   *graph
	newest  entry // of those that are sound

	mu sync.Mutex
	Verified
	causes   map[string]string // the first damage found, by key
	badPages map[ref]bool
}

func newVerifier(store objstore.Store) *verifier {
	g := newGraph(store, true)
	return &verifier{dataset: g.dataset, graph: g, causes: map[string]string{}, badPages: map[ref]bool{}}
}

// note records err if it is damage, and otherwise returns it.
func (v *verifier) note(key string, err error) error {
	if !isDamage(err) {
		return err
	}
	cause := err.Error()
	if _, rest, ok := strings.Cut(cause, key+" is corrupt: "); ok {
		cause = rest
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.causes[key] = cmp.Or(v.causes[key], cause)
	return nil
}

func (v *verifier) count(bytes int64) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.Objects, v.Bytes = v.Objects+1, v.Bytes+bytes
}

// readGraph reads all the metadata that the log leads to.
func (v *verifier) readGraph(ctx context.Context, log *logSummary) error {
	g := v.graph
	chainErr := g.readCleanups(ctx, v.newest)
	if chainErr != nil && !isDamage(chainErr) {
		return chainErr
	}
	for at := range log.cleanups { // a damaged record hides those before it
		g.add(cleanupFolder, at, func(ctx context.Context, _ *block) error {
			_, err := v.dataset.readCleanup(ctx, at)
			return err
		})
	}
	if chainErr != nil {
		// Nothing now tells what has been cleaned up, but what has a name never is.
		maps.DeleteFunc(log.names, func(_ ref, kind NameKind) bool { return kind == ViewName })
		if err := v.trustNames(ctx); err != nil {
			return err
		}
	}
	g.addEntry(v.newest)
	for at, kind := range log.names {
		g.addNamed(kind, at)
	}
	if err := g.read(ctx); err != nil {
		return err
	}
	for _, b := range g.blocks {
		if err := v.note(b.key(), b.err); err != nil {
			return err
		}
	}
	return nil
}

// trustNames counts the versions that have names as intact.
func (v *verifier) trustNames(ctx context.Context) error {
	g := v.graph
	for name, at := range v.newest.refs {
		view := viewRecord{versions: []ref{at}}
		if kind, _ := splitName(name); kind == ViewName {
			view = viewRecord{}
			if err := v.dataset.readMetadata(ctx, viewFolder, at, view.decode); isDamage(err) {
				continue
			} else if err != nil {
				return err
			}
		}
		for _, version := range view.versions {
			g.intact = append(g.intact, version.object.number())
		}
	}
	slices.Sort(g.intact)
	return nil
}

func (v *verifier) checkObject(ctx context.Context, s *scanner, h *holding) error {
	units, err := v.graph.units(ctx, h, v.note)
	if err != nil {
		return err
	}
	var bytes int64
	defer func() { v.count(bytes) }()
	unread := slices.DeleteFunc(units, func(one unit) bool {
		bytes += int64(one.padded())
		return one.page == nil
	})
	return s.read(ctx, h.key(), unread, func(one unit, _ []byte, err error) error {
		if isDamage(err) {
			v.mu.Lock()
			v.badPages[ref{h.object, one.page.extent}] = true
			v.mu.Unlock()
		}
		return v.note(h.key(), err)
	})
}

// excuseCleanedUp forgets the objects that a cleanup has removed since the log was read.
func (v *verifier) excuseCleanedUp(ctx context.Context, holdings []*holding) {
	later := newGraph(v.dataset.store, false)
	if newest, err := v.dataset.findNewest(ctx, v.newest); err != nil || newest.cleanup == v.newest.cleanup || later.readCleanups(ctx, newest) != nil {
		return
	}
	for _, h := range holdings {
		if later.condemned[h.object] && !v.graph.condemned[h.object] {
			delete(v.causes, h.key())
		}
	}
}

func (v *verifier) report(ctx context.Context) error {
	affects, err := v.affected(ctx)
	for _, key := range slices.Sorted(maps.Keys(v.causes)) {
		v.Damage = append(v.Damage, Damage{Object: key, Cause: v.causes[key], Harmless: key == hintKey, Affects: affects[key]})
	}
	return err
}
