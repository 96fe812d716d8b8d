package exec

import (
	"context"

	"github.com/tensorql/tensorql/internal/exec/internal/table"
	"github.com/tensorql/tensorql/internal/view"
)

// Fingerprint tells views apart without reading their samples, and is the same in every process.
func Fingerprint(ctx context.Context, v *view.View) ([16]byte, error) {
	return table.Fingerprint(ctx, v)
}
