package tensorstore

import (
	"context"
	"sync"
	"sync/atomic"
)

// Meter counts what is read under a context from [WithMeter].
type Meter struct {
	requests, metadataBytes atomic.Int64
	tensors                 sync.Map // tensor name to *tensorMeter
}

type tensorMeter struct{ bytes, pruned atomic.Int64 }

// Usage is a meter's reading.
type Usage struct {
	Requests      int64 // reads of the store; touching a mapped page for the first time is one
	MetadataBytes int64
	TensorBytes   map[string]int64 // sample bytes, by tensor
	PagesPruned   map[string]int64 // pages that their statistics settled, by tensor
}

// Bytes is all that was read.
func (u Usage) Bytes() int64 {
	total := u.MetadataBytes
	for _, n := range u.TensorBytes {
		total += n
	}
	return total
}

type meterKey struct{}

// WithMeter returns a context whose reads m counts.
func WithMeter(ctx context.Context, m *Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// Usage returns the counts so far.
func (m *Meter) Usage() Usage {
	u := Usage{m.requests.Load(), m.metadataBytes.Load(), map[string]int64{}, map[string]int64{}}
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

func (m *Meter) metadata(bytes int) {
	if m != nil {
		m.metadataBytes.Add(int64(bytes))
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
