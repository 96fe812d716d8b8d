package tensorstore

import (
	"math/bits"
	"time"
)

const (
	minRequests   = 8
	firstRequests = 32
	maxRequests   = 256
)

// flow finds how many requests to keep in flight. A request that takes k times as long as the fastest of its size
// has queued, and a k-th of its company would have filled the link. The limit moves toward twice that.
type flow struct {
	busy, limit int
	fastest     [bits.UintSize]time.Duration // by the bit length of the size
}

func (f *flow) hasRoom() bool { return f.busy < f.limit }

// observe is for a request that has succeeded and still counts as busy. It was one of among when it began.
func (f *flow) observe(bytes int64, among int, took time.Duration) {
	fastest := &f.fastest[bits.Len64(uint64(bytes))]
	// Slowness that outlasts the queue is the link's own. Forgetting at other times would excuse ever longer queues.
	if among <= minRequests {
		*fastest += *fastest / 16
	}
	if *fastest == 0 || took < *fastest {
		*fastest = took
	}
	switch enough := 2 * float64(among) * float64(*fastest+1) / float64(took+1); {
	case enough > float64(f.limit) && !f.hasRoom():
		f.limit = min(f.limit+1, maxRequests)
	case enough < float64(min(f.limit, among)):
		f.limit = max(f.limit-1, minRequests)
	}
}

// slowStart spreads the filling of a window over the start of its use. Receiving takes processor time,
// and at full speed would take it from the steps that are due, to fetch what is not wanted for long.
type slowStart struct {
	lead                     int64
	requested, claimed, used int64 // bytes: from the store, by the front, and by the steps that are done
}

// holdsBack allows fetching somewhat over twice as fast as the readers go, which is how fast the loader's windows grow.
func (s *slowStart) holdsBack() bool {
	return s.claimed-s.used > s.lead/8 && s.requested > s.lead/2+s.used*5/2
}
