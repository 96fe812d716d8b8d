package loader

import (
	"sync"

	"github.com/tensorql/tensorql/loader/internal/order"
)

// stretchRows is how many rows of a windowed order are worked out together. Fewer cost up to ten times as much each.
const stretchRows = 1 << 14

// sequence gives the rows of the view that make each of a rank's batches in one epoch. It is safe for concurrent use.
type sequence struct {
	order *order.Order
	shard order.Shard

	perStretch int64      // batches
	stretches  [2]stretch // workers ask for batches slightly out of order
}

type stretch struct {
	mu    sync.Mutex
	index int64
	rows  []int64
}

func newSequence(spec order.Spec, epoch int, shard order.Shard) *sequence {
	s := &sequence{order: spec.Epoch(epoch), shard: shard}
	if spec.BlockRows > 0 {
		s.perStretch = int64(stretchRows / shard.BatchSize)
	}
	return s
}

// twin returns the same sequence for a reader that is far from this one's, and would keep displacing its stretches.
func (s *sequence) twin() *sequence {
	return &sequence{order: s.order, shard: s.shard, perStretch: s.perStretch}
}

// batch returns the rows of batch b, in the memory of dst, and how many at their end are padding.
func (s *sequence) batch(dst []int64, b int64) (rows []int64, padding int) {
	if s.perStretch < 2 {
		return s.shard.Fill(dst, s.order, b)
	}
	index := b / s.perStretch
	st := &s.stretches[index%2]
	st.mu.Lock()
	defer st.mu.Unlock()
	if st.rows == nil || st.index != index {
		long := s.shard
		long.BatchSize, long.DropLast = long.BatchSize*int(s.perStretch), false
		st.rows, _ = long.Fill(st.rows, s.order, index)
		st.index = index
	}
	_, n, padding := s.shard.Batch(b)
	return append(dst[:0], st.rows[int(b%s.perStretch)*s.shard.BatchSize:][:n+padding]...), padding
}
