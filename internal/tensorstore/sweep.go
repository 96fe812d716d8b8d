package tensorstore

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tensorql/tensorql/internal/objstore"
)

// sweep is the state of a cleanup. It outlives a lost race, so that the next attempt reads only what is new.
type sweep struct {
	dataset *Dataset
	cutoff  time.Time
	objects []objstore.Object

	graph   *graph
	scanned int64           // the newest entry whose names are among the roots
	roots   map[*block]bool // versions and views
	commits map[id]bool     // of the version objects outside the roots' history, whether they ever landed
}

type sweepPlan struct {
	Cleaned
	cleanup // it condemns only what no earlier record has

	entry  entry // the newest that it allows for
	doomed map[id]bool
	whole  map[*block]bool // what is known of the blocks that survive it
}

func (s *sweep) list(ctx context.Context) error {
	objects, err := listOwnFolders(ctx, s.dataset.store)
	if err != nil {
		return err
	}
	top, err := s.dataset.store.List(ctx, "")
	s.objects = slices.DeleteFunc(append(objects, top...), func(o objstore.Object) bool { return !isOurs(o) })
	slices.SortFunc(s.objects, func(a, b objstore.Object) int { return strings.Compare(a.Key, b.Key) })
	return err
}

// findRoots adds the names that have been in force since the cutoff.
func (s *sweep) findRoots(ctx context.Context, newest entry) (err error) {
	if s.graph == nil || s.graph.latest != newest.cleanup {
		s.graph, s.scanned, s.roots = newGraph(s.dataset.store, false), 0, map[*block]bool{}
		if err := s.graph.readCleanups(ctx, newest); err != nil {
			return err
		}
	}
	for e := newest; ; {
		for _, b := range s.graph.addEntry(e) {
			s.roots[b] = true
		}
		if e.number-1 <= s.scanned || !e.time.After(s.cutoff) {
			break
		}
		if e, err = s.dataset.oldEntry(ctx, e.number-1); err != nil {
			return err
		}
	}
	s.scanned = newest.number
	return s.graph.read(ctx)
}

func (s *sweep) plan(ctx context.Context, newest entry) (*sweepPlan, error) {
	if err := s.findRoots(ctx, newest); err != nil {
		return nil, err
	}
	g := s.graph
	versions := g.versions()
	needed, err := neededObjects(slices.AppendSeq(g.mergeBases(newest, versions), maps.Keys(s.roots)))
	if err != nil {
		return nil, err
	}
	for _, b := range slices.Concat(versions, g.records) {
		if b.err != nil {
			return nil, b.err
		}
		needed[b.object] = true
	}

	p := &sweepPlan{cleanup: cleanup{previous: newest.cleanup}, entry: newest, doomed: map[id]bool{}, whole: map[*block]bool{}}
	for _, o := range s.objects {
		object, named := objectID(o)
		switch old := !o.Time.After(s.cutoff); {
		case named && needed[object]:
			continue
		case named && g.condemned[object], old && isTemporary(o):
		case named && old && len(p.condemned) < maxCondemned:
			p.condemned, p.doomed[object] = append(p.condemned, object), true
		default:
			continue
		}
		p.Objects, p.Bytes = append(p.Objects, o), p.Bytes+o.Size
	}
	return p, s.judgeVersions(ctx, p, versions)
}

// extend brings a plan up to a later entry, and reports false if that takes a new plan.
// Its cost does not grow with the history, or busy writers would win every race against a cleanup.
func (s *sweep) extend(ctx context.Context, p *sweepPlan, newest entry) bool {
	g := s.graph
	for newest.cleanup == p.entry.cleanup && p.entry.number < newest.number {
		next, err := s.dataset.oldEntry(ctx, p.entry.number+1)
		if err != nil {
			return false
		}
		for name, at := range next.refs {
			if at == p.entry.refs[name] {
				continue
			}
			kind, _ := splitName(name)
			b := g.addNamed(kind, at)
			if b == nil {
				return false
			}
			if g.read(ctx) != nil {
				s.graph = nil // some of its blocks are unread
				return false
			}
			// Only a plain commit is sure to leave the merge bases as they were.
			plain := kind == BranchName && at.object.number() == next.number && b.manifest != nil &&
				len(b.manifest.parents) == 1 && b.manifest.parents[0].ref == p.entry.refs[name]
			if whole, _ := b.survives(p.doomed, p.whole); !whole || !plain {
				return false
			}
			p.intact, p.VersionsKept = append(p.intact, next.number), p.VersionsKept+1
		}
		p.entry = next
	}
	return p.entry.number == newest.number
}

// judgeVersions tells the versions that the plan leaves whole from those that it expires.
func (s *sweep) judgeVersions(ctx context.Context, p *sweepPlan, versions []*block) error {
	g := s.graph
	var expired []id
	inHistory := map[id]bool{}
	for _, v := range versions {
		if inHistory[v.object] = true; g.expired(v.object) {
			continue
		}
		switch whole, err := v.survives(p.doomed, p.whole); {
		case err != nil:
			return err
		case whole:
			p.intact = append(p.intact, v.object.number())
		default:
			expired = append(expired, v.object)
		}
	}
	slices.Reverse(p.intact)
	if p.VersionsKept = len(p.intact); len(p.condemned) == 0 {
		return nil
	}
	// The commits of deleted branches expire too. Only the log tells them from those that never landed.
	for _, o := range s.objects {
		object, named := objectID(o)
		if !named || path.Dir(o.Key) != versionFolder || inHistory[object] || g.expired(object) {
			continue
		}
		landed, err := s.landed(ctx, object)
		if err != nil {
			return err
		}
		if landed {
			expired = append(expired, object)
		}
	}
	slices.SortFunc(expired, func(a, b id) int { return cmp.Compare(a.number(), b.number()) })
	for _, version := range expired {
		p.Expired = append(p.Expired, version.String())
	}
	return nil
}

func (s *sweep) landed(ctx context.Context, version id) (bool, error) {
	if landed, ok := s.commits[version]; ok || version.number() < 1 || version.number() > s.scanned {
		return landed, nil
	}
	e, err := s.dataset.oldEntry(ctx, version.number())
	if err != nil {
		return false, err
	}
	s.commits[version] = e.refersTo(version) != ref{}
	return s.commits[version], nil
}
