package tensorstore

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tensorql/tensorql/internal/objstore"
)

// Meter counts what is read under a context from [WithMeter].
type Meter struct {
	requests, metadataBytes, indexBytes atomic.Int64
	tensors                             sync.Map // tensor name to *tensorMeter

	cacheHits, cacheMisses, cacheBytes, memoryHits atomic.Int64
	traffic                                        objstore.Traffic

	mu      sync.Mutex
	waiters int
	since   time.Time // when the first of them began
	waited  time.Duration
}

type tensorMeter struct{ bytes, pruned atomic.Int64 }

// Usage is a meter's reading.
type Usage struct {
	Requests      int64 // those sent over the network, if any; or else reads of the store, counting the first touch of a mapped page
	MetadataBytes int64
	IndexBytes    int64
	Waited        time.Duration    // while at least one reader waited for the store
	TensorBytes   map[string]int64 // sample bytes, by tensor
	PagesPruned   map[string]int64 // pages that their statistics settled, by tensor

	FetchedBytes, Retries  int64 // over the network
	CacheHits, CacheMisses int64 // blocks that were looked for in the disk cache
	CacheBytes             int64 // of the hits
	MemoryHits             int64 // remote pages and tiles that earlier reads had left in memory
}

// Bytes is all that was read.
func (u Usage) Bytes() int64 {
	total := u.MetadataBytes + u.IndexBytes
	for _, n := range u.TensorBytes {
		total += n
	}
	return total
}

type meterKey struct{}

// WithMeter returns a context whose reads m counts.
func WithMeter(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(objstore.WithTraffic(ctx, &m.traffic), meterKey{}, m)
}

// Usage returns the counts so far.
func (m *Meter) Usage() Usage {
	u := Usage{Requests: m.requests.Load(), MetadataBytes: m.metadataBytes.Load(), TensorBytes: map[string]int64{}, PagesPruned: map[string]int64{}}
	u.IndexBytes = m.indexBytes.Load()
	u.CacheHits, u.CacheMisses, u.CacheBytes = m.cacheHits.Load(), m.cacheMisses.Load(), m.cacheBytes.Load()
	u.MemoryHits, u.FetchedBytes, u.Retries = m.memoryHits.Load(), m.traffic.Bytes.Load(), m.traffic.Retries.Load()
	if sent := m.traffic.Requests.Load(); sent > 0 {
		u.Requests = sent
	}
	m.mu.Lock()
	u.Waited = m.waited
	m.mu.Unlock()
	for name, value := range m.tensors.Range {
		t := value.(*tensorMeter)
		u.TensorBytes[name.(string)], u.PagesPruned[name.(string)] = t.bytes.Load(), t.pruned.Load()
	}
	return u
}

// meterOf may return nil, on which counting does nothing.
func meterOf(ctx context.Context) *Meter {
	m, _ := ctx.Value(meterKey{}).(*Meter)
	return m
}

func (m *Meter) request() {
	if m != nil {
		m.requests.Add(1)
	}
}

func (m *Meter) cacheHit(bytes int) {
	if m != nil {
		m.cacheHits.Add(1)
		m.cacheBytes.Add(int64(bytes))
	}
}

func (m *Meter) memoryHit() {
	if m != nil {
		m.memoryHits.Add(1)
	}
}

func (m *Meter) cacheMiss() {
	if m != nil {
		m.cacheMisses.Add(1)
	}
}

// wait counts the time until the function that it returns is called.
func (m *Meter) wait() (end func()) {
	if m == nil {
		return func() {}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.waiters++; m.waiters == 1 {
		m.since = time.Now()
	}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.waiters--; m.waiters == 0 {
			m.waited += time.Since(m.since)
		}
	}
}

func (m *Meter) metadata(bytes int) {
	if m != nil {
		m.metadataBytes.Add(int64(bytes))
	}
}

func (m *Meter) index(bytes int) {
	if m != nil {
		m.indexBytes.Add(int64(bytes))
	}
}

func (m *Meter) tensor(name string, bytes, pruned int) {
	if m == nil {
		return
	}
	value, ok := m.tensors.Load(name)
	if !ok {
		value, _ = m.tensors.LoadOrStore(name, new(tensorMeter))
	}
	value.(*tensorMeter).bytes.Add(int64(bytes))
	value.(*tensorMeter).pruned.Add(int64(pruned))
}
