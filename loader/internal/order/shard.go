package order

import "fmt"

// A Shard is one rank's part of what is left of an epoch: the positions p from Start on with p mod World = Rank.
//
// All ranks get the same number of batches, of the same sizes. Only the last may be short, and in it a rank
// that has one row fewer than the others gets one row of padding. DropLast drops the tail instead,
// so that every batch is full.
type Shard struct {
	Rows        int64
	Start       int64 // positions already consumed by all ranks together
	Rank, World int
	BatchSize   int
	DropLast    bool
}

// Validate says what is wrong with s, if anything. The other methods need a valid Shard.
func (s Shard) Validate() error {
	switch {
	case s.BatchSize < 1:
		return fmt.Errorf("the batch size must be at least 1, not %d", s.BatchSize)
	case s.World < 1:
		return fmt.Errorf("the world size must be at least 1, not %d", s.World)
	case s.Rank < 0 || s.Rank >= s.World:
		return fmt.Errorf("the rank must be from 0 to %d for a world size of %d, not %d", s.World-1, s.World, s.Rank)
	case s.Start < 0 || s.Start > s.Rows:
		return fmt.Errorf("the start row must be from 0 to the view's %d rows, not %d", s.Rows, s.Start)
	case s.Rows > maxRows || int64(s.World) > maxRows:
		return fmt.Errorf("cannot share %d rows among %d ranks", s.Rows, s.World)
	}
	return nil
}

// Batches returns the number of batches, which is the same on every rank.
func (s Shard) Batches() int64 { return divideUp(s.perRank(), int64(s.BatchSize)) }

// Batch describes batch b, which must be below Batches. It holds the positions start, start+World, ...:
// first rows real ones, which may be none, and then padding that lies past the end of the epoch.
func (s Shard) Batch(b int64) (start int64, rows, padding int) {
	world, done := int64(s.World), b*int64(s.BatchSize)
	start = s.Start + (int64(s.Rank)-s.Start%world+world)%world + done*world
	size := min(int64(s.BatchSize), s.perRank()-done)
	n := min(size, divideUp(max(s.Rows-start, 0), world))
	return start, int(n), int(size - n)
}

// Fill returns the view rows of batch b, in dst if that has the capacity, and how many at their end are padding.
// Padding repeats rows from the start of the order.
func (s Shard) Fill(dst []int64, o *Order, b int64) (rows []int64, padding int) {
	start, n, padding := s.Batch(b)
	if cap(dst) < n+padding {
		dst = make([]int64, n+padding)
	}
	dst = dst[:n+padding]
	world := int64(s.World)
	o.Fill(dst[:n], start, world)
	o.Fill(dst[n:], (start+int64(n)*world)%s.Rows, world)
	return dst, padding
}

// Consumed returns the Start from which to resume, at any world size, once every rank has had that many batches.
func (s Shard) Consumed(batches int64) int64 {
	each := s.perRank()
	if batches < s.Batches() {
		each = batches * int64(s.BatchSize)
	}
	return min(s.Rows, s.Start+each*int64(s.World))
}

// perRank counts the rows that each rank gets, padding included.
func (s Shard) perRank() int64 {
	left, world, size := s.Rows-s.Start, int64(s.World), int64(s.BatchSize)
	if s.DropLast {
		return left / world / size * size
	}
	return divideUp(left, world)
}

func divideUp(a, b int64) int64 { return a/b + min(a%b, 1) }
