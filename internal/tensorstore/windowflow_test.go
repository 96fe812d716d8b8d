package tensorstore

import (
	"slices"
	"testing"
	"time"
)

// simulate keeps a link busy with requests that each travel for latency, and then take turns on a wire.
// It returns the share of the time for which the wire was in use.
func simulate(f *flow, latency, onWire time.Duration, requests int) (use float64) {
	type flight struct {
		began, ends time.Duration
		among       int
	}
	var flights []flight
	var now, wireFree time.Duration
	for range requests {
		for ; f.hasRoom(); f.busy++ {
			wireFree = max(wireFree, now+latency) + onWire
			flights = append(flights, flight{now, wireFree, f.busy + 1})
		}
		now = flights[0].ends
		f.observe(1<<20, flights[0].among, now-flights[0].began)
		f.busy, flights = f.busy-1, slices.Delete(flights, 0, 1)
	}
	f.busy = 0
	return float64(onWire) * float64(requests) / float64(now)
}

func TestFlowFillsTheWireWithoutALongQueue(t *testing.T) {
	const ms = time.Millisecond
	f := &flow{limit: firstRequests}
	// One link meets all of these in turn, so it must also follow changes in both directions.
	for _, c := range []struct{ latency, onWire time.Duration }{{0, ms}, {30 * ms, ms}, {100 * ms, ms}, {30 * ms, 80 * ms}, {300 * ms, 20 * ms}} {
		simulate(f, c.latency, c.onWire, 2000)
		use, enough := simulate(f, c.latency, c.onWire, 5000), int(1+c.latency/c.onWire)
		t.Logf("%+v: %d requests at once use %.2f of the wire", c, f.limit, use)
		if use < 0.95 || f.limit > 3*max(enough, minRequests)+1 {
			t.Errorf("%+v: %d requests at once use %.2f of the wire, where %d would fill it", c, f.limit, use, enough)
		}
	}
}
