package objstore

import "context"

// scatterer is a [Store] that can read one range into several buffers without a copy.
type scatterer interface {
	// Scatter is ReadAt for the bytes of parts laid end to end.
	Scatter(ctx context.Context, key string, parts [][]byte, offset int64) error
}

// Scatter fills parts, end to end, from the given offset of an object, with one call of the store.
func Scatter(ctx context.Context, s Store, key string, parts [][]byte, offset int64) error {
	if direct, ok := s.(scatterer); ok {
		return direct.Scatter(ctx, key, parts, offset)
	}
	if len(parts) == 1 {
		return s.ReadAt(ctx, key, parts[0], offset)
	}
	size := 0
	for _, p := range parts {
		size += len(p)
	}
	all := make([]byte, size)
	err := s.ReadAt(ctx, key, all, offset)
	for _, p := range parts {
		all = all[copy(p, all):]
	}
	return err
}
