package ui

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/view"
)

// Bounds on the results that are held. The one used last is kept whatever its size, which the memory budget has bounded.
const (
	maxHeld      = 32
	maxHeldBytes = 512 << 20
)

// result is a view, and how to make it again.
type result struct {
	*tensorql.View
	pin   pin
	bytes int64
}

// weigh estimates what a view keeps in memory: a number for each row, and the values of aggregates.
func weigh(v *view.View) int64 {
	bytes := 8 * v.Len()
	switch source := v.Source.(type) {
	case view.Stored:
		if _, whole := v.Rows.(view.Span); whole {
			return 0
		}
	case *view.View:
		bytes += weigh(source)
	default:
		for col := range v.Fields {
			bytes += int64(v.RowBytes(col) * float64(source.Len()))
		}
	}
	return bytes
}

// held keeps the results that were used last. It is safe for concurrent use.
type held struct {
	mu      sync.Mutex
	results []*result // the last used first
}

func (h *held) add(r *result) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.results = slices.Insert(slices.DeleteFunc(h.results, func(old *result) bool { return old.pin.ID == r.pin.ID }), 0, r)
	var bytes int64
	for i, r := range h.results {
		if bytes += r.bytes; i > 0 && (i == maxHeld || bytes > maxHeldBytes) {
			h.results = slices.Delete(h.results, i, len(h.results))
			break
		}
	}
}

func (h *held) get(id string) (*result, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	i := slices.IndexFunc(h.results, func(r *result) bool { return r.pin.ID == id })
	if i < 0 {
		return nil, fault.New(errDropped, "the server no longer holds this result; run the query again")
	}
	r := h.results[i]
	h.results = slices.Insert(slices.Delete(h.results, i, i+1), 0, r)
	return r, nil
}

// reading makes a route of work on a held result, under the catalog's limits.
func (s *Server) reading(answer func(context.Context, *http.Request, *result) (any, error)) route {
	return func(r *http.Request) (reply any, err error) {
		held, err := s.results.get(r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		err = s.catalog.Do(r.Context(), func(ctx context.Context) (err error) {
			reply, err = answer(ctx, r, held)
			return err
		})
		return reply, err
	}
}
