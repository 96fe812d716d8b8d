package saved

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/internal/wire"
)

// planVersion changes with the bytes of a plan or a share, and with what they mean.
const planVersion = 1

// Method is how a part of a split view is made, and so what its share selects.
type Method int

// The methods.
const (
	Filtered Method = iota // a range of a version's rows, on which the query runs
	Listed                 // rows that the query is known to give
	Repeated               // a range of the query's result, for which it runs again in full
)

// Plan is what the parts of one view have in common.
type Plan struct {
	Method Method
	Origin *view.Origin // has an outcome
}

// EncodePlan returns a plan's bytes. They name each version by its commit, and by the location that locate gives.
func EncodePlan(p Plan, locate func(*tensorstore.Version) string) ([]byte, error) {
	record, body, err := Encode("", p.Origin)
	if err != nil {
		return nil, err
	}
	var w writer
	w.Int(planVersion)
	w.Int(int(p.Method))
	w.Int(len(record.Versions))
	for _, v := range record.Versions {
		w.Text(locate(v))
		w.Text(v.ID())
	}
	w.Raw(body)
	return w.Data, nil
}

// Sharer encodes the shares of one plan. Each ends in a checksum of both.
type Sharer struct{ planSum uint64 }

// SharerOf returns the sharer for an encoded plan.
func SharerOf(plan []byte) Sharer { return Sharer{xxh3.Hash(plan)} }

// Encode returns the bytes of a part's rows.
func (s Sharer) Encode(rows view.Selection) ([]byte, error) {
	var w writer
	err := w.selection(rows)
	w.Fixed(xxh3.HashSeed(w.Data, s.planSum))
	return w.Data, err
}

// DecodePart undoes [EncodePlan] and [Sharer.Encode].
func DecodePart(plan, share []byte, open func(location, commit string) (*tensorstore.Version, error), spill Spill) (Plan, view.Selection, error) {
	end := len(share) - 8
	if end < 0 || binary.LittleEndian.Uint64(share[end:]) != xxh3.HashSeed(share[:end], SharerOf(plan).planSum) {
		return Plan{}, nil, DamagedPart(errors.New("its checksum does not match"))
	}
	d := &decoder{reader: reader{wire.NewReader(plan)}, spill: spill}
	if version := d.Uint(); !d.Failed() && version != planVersion {
		return Plan{}, nil, fault.New(errors.ErrUnsupported,
			"the part has format version %d, and this build reads version %d; use one release of TensorQL everywhere", version, planVersion)
	}
	method := Method(d.upTo(int(Repeated), "the method"))
	d.each(func() {
		if location, commit := d.Text(), d.Text(); !d.Failed() {
			v, err := open(location, commit)
			d.fail(notDamage(err))
			d.versions = append(d.versions, v)
		}
	})
	for n := d.upTo(maxSteps, "the number of queries"); n > 0 && !d.Failed(); n-- {
		d.steps = append(d.steps, d.step())
	}
	if len(d.steps) == 0 || d.steps[len(d.steps)-1].Outcome == nil {
		d.fail(errors.New("it has no query with an outcome"))
	}
	if err := d.Finish(); err != nil {
		return Plan{}, nil, DamagedPart(err)
	}
	top, r := d.steps[len(d.steps)-1], &reader{wire.NewReader(share[:end])}
	rows := r.selection(spill)
	if _, isSpan := rows.(view.Span); !isSpan && method != Listed || (top.Outcome.Selection == nil) != (method == Repeated) {
		r.fail(fmt.Errorf("its rows do not suit method %d", method))
	}
	return Plan{method, top}, rows, DamagedPart(r.Finish())
}

// DamagedPart is [Damaged] for a part.
func DamagedPart(cause error) error {
	if local := new(localError); errors.As(cause, local) || cause == nil {
		return local.error
	}
	return fault.New(fault.ErrCorrupt, "the part is damaged: %v", cause)
}
