package tensorstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/fault"
)

// arrival is a staged write that is being included.
type arrival struct {
	*staged
	number, of int      // its place among the arguments, from 1
	on         *Version // its base, or nil
	targets    []int    // for each of its tensors, the index in the draft, or -1 if that has been dropped
	ids        [][]int64
}

func (a *arrival) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("staged write %d of %d: %w", a.number, a.of, err)
}

// inclusions is what a writer keeps in order to take in each staged write once.
type inclusions struct {
	*landings
	places map[id]int // in the draft's list, which Try may have cut short since
	oldest int64      // the earliest log entry that any was staged on
}

// Include takes into the draft, in order, what other writers have staged. It passes over those that the draft or its history has.
// Their objects are never this writer's to delete, so after a failure they can be included again.
func (w *Writer) Include(encoded ...[]byte) error {
	return w.Try(func() error {
		arrivals, err := w.admit(encoded)
		if err == nil {
			err = w.checkArrivals(arrivals)
		}
		if err == nil {
			err = w.includeValues(arrivals)
		}
		if err == nil {
			err = w.includeRows(arrivals)
		}
		return err
	})
}

// admit decodes staged writes, and enters in the draft those that are new to it.
func (w *Writer) admit(encoded [][]byte) ([]*arrival, error) {
	if w.inclusions == nil {
		w.inclusions = &inclusions{landings: newLandings(w.dataset), places: map[id]int{}, oldest: math.MaxInt64}
	}
	in, arrivals := w.inclusions, make([]*arrival, len(encoded))
	for i, data := range encoded {
		a := &arrival{number: i + 1, of: len(encoded)}
		var err error
		if a.staged, err = decodeStaged(data); err != nil {
			return nil, a.blame(err)
		}
		arrivals[i], in.oldest = a, min(in.oldest, a.base.object.number())
	}
	for _, parent := range append([]*Version{w.base}, w.merged...) {
		if err := in.search(w.ctx, parent, in.oldest); err != nil {
			return nil, err
		}
	}
	fresh := arrivals[:0]
	for _, a := range arrivals {
		if at, ok := in.places[a.writer]; in.landed[a.writer] || ok && at < len(w.included) && w.included[at] == a.writer {
			continue
		}
		in.places[a.writer], w.included, fresh = len(w.included), append(w.included, a.writer), append(fresh, a)
	}
	return fresh, nil
}

// checkArrivals finds the base of each, and sees that all that they point to is there to stay.
func (w *Writer) checkArrivals(arrivals []*arrival) error {
	d := w.dataset
	newest, err := d.sync(w.ctx)
	if err != nil {
		return err
	}
	bases, first := map[ref]*Version{w.base.ref: w.base}, len(w.foreign)
	bases[ref{}] = nil
	type wanted struct {
		*arrival
		stagedObject
	}
	var objects []wanted
	for _, a := range arrivals {
		if _, ok := bases[a.base]; !ok {
			if bases[a.base], err = d.stagedBase(w.ctx, newest, a.base); err != nil {
				return a.blame(err)
			}
		}
		if err := a.standOn(w.ctx, bases[a.base]); err != nil {
			return a.blame(err)
		}
		if len(a.patches) > 0 && !slices.Contains(w.patchedOn, a.on) {
			w.patchedOn = append(w.patchedOn, a.on)
		}
		for _, o := range a.objects {
			objects, w.foreign = append(objects, wanted{a, o}), append(w.foreign, o.id.key(chunkFolder))
		}
	}
	// Commit looks at the cleanups that come after these.
	since := ref{object: numberedID(w.inclusions.oldest)}
	if err := d.checkSpared(w.ctx, &newest, since, w.foreign[first:], w.patchedOn...); err != nil {
		return err
	}
	return d.sideBySide(w.ctx, len(objects), func(i int) error {
		o := objects[i]
		err := d.store.ReadAt(w.ctx, o.id.key(chunkFolder), make([]byte, 1), o.size-1)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = fault.New(fault.ErrNotFound, "%q has no %s: it was staged for another dataset, or its objects have been removed", d.store, o.id.key(chunkFolder))
		case errors.Is(err, io.ErrUnexpectedEOF):
			err = d.readError(w.ctx, o.id.key(chunkFolder), err)
		}
		return o.blame(err)
	})
}

func (d *Dataset) stagedBase(ctx context.Context, newest entry, at ref) (*Version, error) {
	found, err := d.committed(ctx, newest, at.object)
	if err != nil {
		return nil, err
	}
	if found != at {
		return nil, fault.New(fault.ErrNotFound, "it was staged for another dataset than %q, which has no commit %s", d.store, at.object)
	}
	return d.loadVersion(ctx, at)
}

// standOn checks a staged write against its base.
func (a *arrival) standOn(ctx context.Context, base *Version) error {
	if a.on = base; base == nil {
		return nil
	}
	same := func(s, t tensor) bool { return s.id == t.id && sameType(s, t) }
	if n := len(base.tensors); n > len(a.tensors) || !slices.EqualFunc(base.tensors, a.tensors[:n], same) {
		return errDamagedStaged(errors.New("its tensors are not those of its base"))
	}
	if len(a.patches) == 0 {
		return nil
	}
	segments, err := base.Segments(ctx)
	outside := func(p stagedPatch) bool {
		return p.segment >= len(segments) || p.from+p.rows > segments[p.segment].node.stored
	}
	if err == nil && slices.ContainsFunc(a.patches, outside) {
		err = errDamagedStaged(errors.New("it has values for rows that its base lacks"))
	}
	return err
}

// inherited reports whether the staged write has a tensor from its base.
func (a *arrival) inherited(index int) bool { return a.on != nil && index < len(a.on.tensors) }

// checkIncluded refuses to go on top of a version that has some of the draft's staged writes, as when a commit lands after its outcome was given up on.
func (w *Writer) checkIncluded(head *Version) error {
	if len(w.included) == 0 {
		return nil
	}
	if err := w.inclusions.search(w.ctx, head, w.inclusions.oldest); err != nil {
		return err
	}
	if slices.ContainsFunc(w.included, func(writer id) bool { return w.inclusions.landed[writer] }) {
		return w.errRaced(errors.New("it included some of the same staged writes, which Include passes over after Refresh"))
	}
	return nil
}
