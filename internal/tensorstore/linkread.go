package tensorstore

import (
	"context"

	"github.com/tensorql/tensorql/internal/tensorstore/internal/target"
)

// CheckLink says why an address could never be followed, whatever is allowed.
func CheckLink(address string) error { return target.Check(address) }

// Allows reports whether an address lies under one of the prefixes.
func (l *Links) Allows(address string) bool {
	_, err := l.admit(address)
	return err == nil
}

// Read returns what is at an allowed address, which may have at most limit bytes.
func (l *Links) Read(ctx context.Context, address string, limit int) ([]byte, error) {
	at, err := l.admit(address)
	if err != nil {
		return nil, err
	}
	return l.read(ctx, at, limit)
}
