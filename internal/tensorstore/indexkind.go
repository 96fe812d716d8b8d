package tensorstore

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/wire"
)

// IndexKind is a kind of index. Storage keeps an index's blocks, and leaves their meaning to an [Indexer].
type IndexKind uint8

// The kinds. Their numbers are stored.
const (
	ValueIndex IndexKind = iota
	TextIndex
	VectorIndex
	indexKinds
)

var indexKindNames = [indexKinds]string{"value", "text", "vector"}

func (k IndexKind) String() string { return indexKindNames[k] }

// ParseIndexKind finds a kind by name.
func ParseIndexKind(name string) (IndexKind, bool) {
	i := slices.Index(indexKindNames[:], name)
	return IndexKind(i), i >= 0
}

// indexSet has a bit for each kind of index that a tensor is to have.
type indexSet uint8

func (s indexSet) has(k IndexKind) bool { return s&(1<<k) != 0 }

func (s indexSet) kinds() (kinds []IndexKind) {
	for k := range indexKinds {
		if s.has(k) {
			kinds = append(kinds, k)
		}
	}
	return kinds
}

func defaultIndexes(t column.Type) indexSet {
	if t.Kind == column.Label && t.Rank() <= 1 {
		return 1 << ValueIndex
	}
	return 0
}

// merged is the set after both sides' changes to base.
func (s indexSet) merged(base, theirs indexSet) indexSet { return s&theirs | (s|theirs)&^base }

// partIndex is an index over all the stored rows of one part. Nodes share slices of them, which are never changed.
type partIndex struct {
	kind  IndexKind
	root  ref
	bytes int64

	staleRows int64 // updated since it was built
	stale     ref   // of their bitmap, if there are any
}

func (p *part) index(kind IndexKind) (partIndex, bool) {
	for _, x := range p.indexes {
		if x.kind == kind {
			return x, true
		}
	}
	return partIndex{}, false
}

// withIndex returns the part's indexes and one of another kind, in order of kind.
func (p *part) withIndex(x partIndex) []partIndex {
	at, _ := slices.BinarySearchFunc(p.indexes, x, func(a, b partIndex) int { return int(a.kind) - int(b.kind) })
	return slices.Insert(slices.Clone(p.indexes), at, x)
}

func encodePartIndexes(w *wire.Writer, indexes []partIndex) {
	w.Int(len(indexes))
	for _, x := range indexes {
		w.Int(int(x.kind))
		x.root.encode(w)
		w.Uint(uint64(x.bytes))
		if w.Uint(uint64(x.staleRows)); x.staleRows > 0 {
			x.stale.encode(w)
		}
	}
}

func decodePartIndexes(r *wire.Reader, stored int64) (indexes []partIndex) {
	for i := range r.Int(int(indexKinds)) {
		x := partIndex{kind: IndexKind(r.Int(int(indexKinds) - 1)), root: decodeRef(r), bytes: r.Size(), staleRows: int64(r.Int(int(stored)))}
		if x.staleRows > 0 {
			x.stale = decodeRef(r)
		}
		if i > 0 && x.kind <= indexes[i-1].kind {
			r.Fail("its indexes are out of order")
		}
		indexes = append(indexes, x)
	}
	return indexes
}
