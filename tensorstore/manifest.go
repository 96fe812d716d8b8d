package tensorstore

import (
	"math"
	"time"

	"github.com/tensorql/tensorql/tensorstore/internal/wire"
)

// manifest is what a version stores of itself.
type manifest struct {
	parents    []ref
	time       time.Time
	message    string
	nextTensor int // the id for a new tensor; those of dropped ones are not used again
	tensors    []tensor
	nodes      []node
}

func (m *manifest) encode() []byte {
	var w wire.Writer
	w.Int(len(m.parents))
	for _, p := range m.parents {
		p.encode(&w)
	}
	w.Fixed(uint64(m.time.UnixMicro()))
	w.Text(m.message)
	w.Int(m.nextTensor)
	w.Int(len(m.tensors))
	for _, t := range m.tensors {
		t.encode(&w)
	}
	encodeNodes(&w, m.nodes)
	return w.Data
}

func (m *manifest) decode(r *wire.Reader) {
	for range r.Count(len(id{})) {
		m.parents = append(m.parents, decodeRef(r))
	}
	m.time = time.UnixMicro(int64(r.Fixed())).UTC()
	m.message = r.Text()
	m.nextTensor = r.Int(math.MaxInt32)
	for range r.Count(10) {
		m.tensors = append(m.tensors, decodeTensor(r))
	}
	if err := checkSchema(m.tensors); err != nil {
		r.Fail("%v", err)
	}
	m.nodes = decodeNodes(r, maxTreeHeight, m.tensors)
}
