package tensorstore

import (
	"context"
	"sync"

	"github.com/tensorql/tensorql/internal/objstore"
)

const (
	// requestBytes is the size toward which reads are merged: enough that a request costs little beside its bytes.
	requestBytes = 2 << 20
	// A request may carry this many bytes that nobody wants, or else one part in wasteShare.
	freeWaste  = 4 << 10
	wasteShare = 16
)

// piece is a block to fetch, and memory of its padded length.
type piece struct {
	extent
	into   []byte
	err    error
	cached bool // it came from the disk cache
}

func (e extent) end() int64 { return e.offset + int64(e.padded()) }

// merging keeps count of the neighbouring blocks that are to make one request.
type merging struct{ wanted, waste int64 }

// add reports whether a block that lies gap bytes from the others is worth joining them, and if so counts it.
func (m *merging) add(e extent, gap int64) bool {
	wanted, waste := m.wanted+int64(e.padded()), m.waste+gap
	if m.wanted > 0 && (gap < 0 || wanted > requestBytes || waste > max(freeWaste, wanted/wasteShare)) {
		return false
	}
	m.wanted, m.waste = wanted, waste
	return true
}

// fetch fills and verifies pieces of one object, which are in order of offset, and leaves each its own error.
// It is the one way to blocks that are not mapped. Neighbours share a request, and requests run side by side.
func (d *Dataset) fetch(ctx context.Context, key string, pieces []*piece) {
	pieces = d.fromCache(ctx, key, pieces)
	defer d.admit(ctx, key, pieces)
	var requests sync.WaitGroup
	for len(pieces) > 0 {
		var m merging
		m.add(pieces[0].extent, 0)
		n := 1
		for n < len(pieces) && m.add(pieces[n].extent, pieces[n].offset-pieces[n-1].end()) {
			n++
		}
		run := pieces[:n]
		if pieces = pieces[n:]; len(pieces) == 0 {
			d.request(ctx, key, run)
		} else {
			requests.Go(func() { d.request(ctx, key, run) })
		}
	}
	requests.Wait()
}

func (d *Dataset) request(ctx context.Context, key string, run []*piece) {
	parts := make([][]byte, 0, len(run))
	for i, p := range run {
		if i > 0 && p.offset > run[i-1].end() {
			parts = append(parts, make([]byte, p.offset-run[i-1].end()))
		}
		parts = append(parts, p.into)
	}
	meterOf(ctx).request()
	err := objstore.Scatter(ctx, d.store, key, parts, run[0].offset)
	if err != nil {
		err = d.readError(ctx, key, err)
	}
	for _, p := range run {
		if p.err = err; err == nil {
			_, p.err = d.verify(key, p.extent, p.into)
		}
	}
}
