package column

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// KeyRange is the keys from Lo to Hi, both included. It is empty if Lo > Hi.
type KeyRange struct{ Lo, Hi uint64 }

// KeySet is a set of keys, as ranges that are in order and do not touch.
type KeySet []KeyRange

// NewKeySet returns the union of the ranges.
func NewKeySet(ranges ...KeyRange) KeySet {
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(r KeyRange) bool { return r.Lo > r.Hi })
	slices.SortFunc(ranges, func(a, b KeyRange) int { return cmp.Compare(a.Lo, b.Lo) })
	set := ranges[:0]
	for _, r := range ranges {
		if last := len(set) - 1; last >= 0 && (r.Lo <= set[last].Hi || r.Lo-1 == set[last].Hi) {
			set[last].Hi = max(set[last].Hi, r.Hi)
		} else {
			set = append(set, r)
		}
	}
	return set
}

// Complement returns the keys that are not in s.
func (s KeySet) Complement() KeySet {
	var out KeySet
	next := uint64(0)
	for _, r := range s {
		if r.Lo > next {
			out = append(out, KeyRange{next, r.Lo - 1})
		}
		if r.Hi == math.MaxUint64 {
			return out
		}
		next = r.Hi + 1
	}
	return append(out, KeyRange{next, math.MaxUint64})
}

// Intersect returns the keys that are in both sets.
func (s KeySet) Intersect(t KeySet) KeySet {
	return NewKeySet(append(s.Complement(), t.Complement()...)...).Complement()
}

// Overlapping returns the ranges of s that share a key with r.
func (s KeySet) Overlapping(r KeyRange) KeySet {
	if r.Lo > r.Hi {
		return nil
	}
	s = s[sort.Search(len(s), func(i int) bool { return s[i].Hi >= r.Lo }):]
	return s[:sort.Search(len(s), func(i int) bool { return s[i].Lo > r.Hi })]
}

// Covers reports whether every key of r is in s.
func (s KeySet) Covers(r KeyRange) bool {
	over := s.Overlapping(r)
	return r.Lo > r.Hi || len(over) == 1 && over[0].Lo <= r.Lo && r.Hi <= over[0].Hi
}

// Has reports whether key is in s.
func (s KeySet) Has(key uint64) bool { return len(s.Overlapping(KeyRange{key, key})) > 0 }
