package tensorstore

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/wire"
)

const stagedMagic = "TQLS"

// staged is the work of a writer that ended in Stage.
type staged struct {
	writer id
	base   ref // zero if the dataset was yet to be made
	// The base's come first, with only the class names that the writer added, which keeps this small.
	tensors  []tensor
	objects  []stagedObject
	segments []node
	patches  []stagedPatch
}

type stagedObject struct {
	id   id
	size int64
}

// stagedPatch has a tensor's values for a stretch of one of the base's segments: the new ones, and the old in between.
// Its pages hold no row from outside the stretch, so they can be listed beside another worker's.
type stagedPatch struct {
	tensor, segment int
	from, rows      int64 // stored rows, counted from the segment's first
	Summary
	table   ref
	changed int64 // how many of the rows
	which   ref   // of their bitmap, unless that is all
}

func (s *staged) encode() []byte {
	var w wire.Writer
	w.Raw([]byte(stagedMagic))
	w.Int(FormatVersion)
	w.Raw(s.writer[:])
	s.base.encodeOptional(&w)
	w.Int(len(s.tensors))
	for _, t := range s.tensors {
		t.encode(&w)
	}
	w.Int(len(s.objects))
	for _, o := range s.objects {
		w.Raw(o.id[:])
		w.Uint(uint64(o.size))
	}
	w.Int(len(s.segments))
	for i := range s.segments {
		encodeNodes(&w, s.segments[i:i+1])
	}
	w.Int(len(s.patches))
	for _, p := range s.patches {
		w.Int(p.tensor)
		w.Int(p.segment)
		w.Uint(uint64(p.from))
		w.Uint(uint64(p.rows))
		p.encode(&w)
		p.table.encode(&w)
		if w.Uint(uint64(p.changed)); p.changed < p.rows {
			p.which.encode(&w)
		}
	}
	w.Fixed(xxh3.Hash(w.Data))
	return w.Data
}

func decodeStaged(data []byte) (*staged, error) {
	end := len(data) - 8
	if end < len(stagedMagic) || !bytes.HasPrefix(data, []byte(stagedMagic)) {
		return nil, errDamagedStaged(errors.New("it does not start as one does"))
	}
	if xxh3.Hash(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return nil, errDamagedStaged(errors.New("its checksum does not match"))
	}
	s, r := new(staged), wire.NewReader(data[len(stagedMagic):end])
	if version := r.Int(math.MaxInt32); version > FormatVersion {
		return nil, tooNewError{fmt.Sprintf("format version %d", version)}
	}
	s.decode(r)
	if err := r.Finish(); err != nil {
		return nil, errDamagedStaged(err)
	}
	return s, nil
}

func errDamagedStaged(cause error) error {
	return fault.New(fault.ErrCorrupt, "it is damaged, or is not a staged write: %w", cause)
}

func (s *staged) decode(r *wire.Reader) {
	r.Raw(s.writer[:])
	s.base = decodeOptionalRef(r)
	for range r.Count(10) {
		s.tensors = append(s.tensors, decodeTensor(r))
	}
	if err := checkSchema(s.tensors); err != nil {
		r.Fail("%v", err)
	}
	s.objects = make([]stagedObject, r.Count(len(id{})))
	for i := range s.objects {
		o := &s.objects[i]
		r.Raw(o.id[:])
		if o.size = r.Size(); o.size == 0 {
			r.Fail("an object is empty")
		}
	}
	for n := r.Count(len(id{})); n > 0 && !r.Failed(); n-- {
		s.segments = append(s.segments, decodeNodes(r, 0, s.tensors)...)
	}
	for n := r.Count(len(id{})); n > 0 && !r.Failed(); n-- {
		p := stagedPatch{tensor: r.Int(len(s.tensors) - 1), segment: r.Int(math.MaxInt32), from: int64(r.Int(maxSegmentRows)), rows: int64(r.Int(maxSegmentRows))}
		p.Summary, p.table = decodeSummary(r), decodeRef(r)
		if p.changed = int64(r.Int(int(p.rows))); p.changed < p.rows {
			p.which = decodeRef(r)
		}
		if p.changed == 0 || s.base == (ref{}) || !p.fits(s.tensors[p.tensor].Type) {
			r.Fail("a patch does not fit tensor %q", s.tensors[p.tensor].Name)
		}
		s.patches = append(s.patches, p)
	}
}

// StagedSchema returns the tensors of the writer that staged some work, with the class names that the dataset did not have.
func StagedSchema(data []byte) ([]column.Field, error) {
	s, err := decodeStaged(data)
	if err != nil {
		return nil, err
	}
	return fieldsOf(s.tensors), nil
}
