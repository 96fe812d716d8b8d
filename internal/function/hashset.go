package function

import (
	"context"
	"hash/maphash"
	"math/bits"
	"sync"
)

// hashSet is a fixed set. A subquery can give millions of members, and a Go map of them would take seconds
// to fill, with no way to cancel, and several times their memory.
type hashSet[T comparable] struct {
	seed    maphash.Seed
	members []T
	slots   []uint32 // an index in members plus one, or 0 if empty

	mu     sync.Mutex
	filled int
}

const membersPerStep = 1 << 18

// newHashSet returns a set and, if it is large, what must finish filling it before it is used.
func newHashSet[T comparable](members []T) (*hashSet[T], preparation) {
	s := &hashSet[T]{seed: maphash.MakeSeed(), members: members, slots: make([]uint32, 2<<bits.Len(uint(len(members))))}
	if s.step(); s.filled == len(members) {
		return s, nil
	}
	return s, func(ctx context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		for s.filled < len(members) && ctx.Err() == nil {
			s.step()
		}
		return ctx.Err()
	}
}

func (s *hashSet[T]) step() {
	for end := min(s.filled+membersPerStep, len(s.members)); s.filled < end; s.filled++ {
		*s.slot(s.members[s.filled]) = uint32(s.filled + 1)
	}
}

func (s *hashSet[T]) has(value T) bool { return *s.slot(value) != 0 }

// slot returns the slot that holds value, or the empty one where it belongs.
func (s *hashSet[T]) slot(value T) *uint32 {
	for hash := maphash.Comparable(s.seed, value); ; hash++ {
		if slot := &s.slots[hash&uint64(len(s.slots)-1)]; *slot == 0 || s.members[*slot-1] == value {
			return slot
		}
	}
}
