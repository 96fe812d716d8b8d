// Package order says which row of a view comes at each position of an epoch, and which positions a rank takes.
//
// The order is a pure function of a Spec and the epoch. Saved loader states depend on every bit of it,
// so any change to its results needs a new Version, with the old one kept for the states that name it.
package order

import "fmt"

// Version numbers the algorithm.
const Version = 1

// DefaultLanes is divisible by the usual world sizes.
const DefaultLanes = 192

const (
	maxBlockBytes    = 1 << 20
	minBlocksPerLane = 4
	maxRows          = 1 << 61 // keeps the Feistel halves within 31 bits, and leaves room to add row counts
)

// A Spec fixes the order of every epoch.
type Spec struct {
	Rows    int64
	Shuffle bool
	Seed    uint64
	// Rows are cut into blocks of BlockRows, and each of Lanes lanes mixes WindowBlocks blocks at a time.
	// With BlockRows and WindowBlocks both 0 the shuffle is uniform, and Lanes has no effect.
	BlockRows, WindowBlocks int64
	Lanes                   int
}

// Plan chooses a uniform shuffle if the rows fit in windowBytes or that is negative, and otherwise
// blocks that keep the rows being mixed within it. Lanes below 1 mean DefaultLanes.
func Plan(rows, meanRowBytes, windowBytes int64, lanes int, shuffle bool, seed uint64) Spec {
	if lanes < 1 {
		lanes = DefaultLanes
	}
	s := Spec{Rows: rows, Shuffle: shuffle, Seed: seed, Lanes: lanes}
	rowBytes := max(meanRowBytes, 1)
	if !shuffle || windowBytes < 0 || rows <= windowBytes/rowBytes {
		return s
	}
	laneBytes := windowBytes / int64(lanes)
	s.BlockRows = max(min(maxBlockBytes, laneBytes/minBlocksPerLane)/rowBytes, 1)
	s.WindowBlocks = max(laneBytes/(s.BlockRows*rowBytes), 1)
	return s
}

// Validate checks a Spec that did not come from Plan, such as one in a saved state.
func (s Spec) Validate() error {
	switch {
	case s.Rows < 0 || s.Rows > maxRows:
		return fmt.Errorf("cannot order %d rows", s.Rows)
	case s.BlockRows == 0 && s.WindowBlocks == 0:
		return nil
	case s.BlockRows < 1 || s.WindowBlocks < 1 || s.Lanes < 1:
		return fmt.Errorf("block rows (%d), window blocks (%d) and lanes (%d) must all be at least 1", s.BlockRows, s.WindowBlocks, s.Lanes)
	}
	return nil
}
