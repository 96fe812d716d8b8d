package objstore

import (
	"context"
	"sync/atomic"
)

// Traffic counts what remote stores put on the wire.
type Traffic struct {
	Requests atomic.Int64 // every attempt, retries and hedges included
	Retries  atomic.Int64
	Hedges   atomic.Int64 // second requests for stragglers
	Bytes    atomic.Int64 // of bodies received
}

type trafficKey struct{}

// WithTraffic returns a context whose requests are counted in t.
func WithTraffic(ctx context.Context, t *Traffic) context.Context {
	return context.WithValue(ctx, trafficKey{}, t)
}

// trafficOf returns the counters of a context, or some that nobody reads.
func trafficOf(ctx context.Context) *Traffic {
	if t, _ := ctx.Value(trafficKey{}).(*Traffic); t != nil {
		return t
	}
	return &uncounted
}

var uncounted Traffic
