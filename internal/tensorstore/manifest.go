package tensorstore

import (
	"maps"
	"slices"
	"time"

	"github.com/tensorql/tensorql/internal/wire"
)

// manifest is what a version stores of itself.
type manifest struct {
	parents []ref
	time    time.Time
	message string
	notes   map[string]string // never changed, as versions share it
	tensors []tensor
	nodes   []node
}

func (m *manifest) encode() []byte {
	var w wire.Writer
	w.Int(len(m.parents))
	for _, p := range m.parents {
		p.encode(&w)
	}
	w.Fixed(uint64(m.time.UnixMicro()))
	w.Text(m.message)
	w.Int(len(m.notes))
	for _, key := range slices.Sorted(maps.Keys(m.notes)) {
		w.Text(key)
		w.Text(m.notes[key])
	}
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
	m.time = decodeTime(r)
	m.message = r.Text()
	m.notes = map[string]string{}
	for range r.Count(2) {
		key := r.Text()
		m.notes[key] = r.Text()
	}
	for range r.Count(10) {
		m.tensors = append(m.tensors, decodeTensor(r))
	}
	if err := checkSchema(m.tensors); err != nil {
		r.Fail("%v", err)
	}
	m.nodes = decodeNodes(r, maxTreeHeight, m.tensors)
}

// now is the time, as exactly as it is stored.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

func decodeTime(r *wire.Reader) time.Time { return time.UnixMicro(int64(r.Fixed())).UTC() }
