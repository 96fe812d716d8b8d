package vector

import "testing"

// HoldOnly makes builds write their cells early.
func HoldOnly(t *testing.T, bytes int) {
	was := heldBytes
	heldBytes = bytes
	t.Cleanup(func() { heldBytes = was })
}
