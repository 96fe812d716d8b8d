package tensorstore

import (
	"context"
	"maps"
	"slices"
)

// includedNote lists the writers whose staged work a commit took in, as ids end to end. Unlike other notes it is not carried on.
const includedNote = "included"

// withIncluded returns the notes of a commit that includes some staged writes.
func withIncluded(notes map[string]string, writers []id) map[string]string {
	if _, inherited := notes[includedNote]; !inherited && len(writers) == 0 {
		return notes
	}
	own := map[string]string{}
	maps.Copy(own, notes)
	delete(own, includedNote)
	var list []byte
	for _, writer := range writers {
		list = append(list, writer[:]...)
	}
	if list != nil {
		own[includedNote] = string(list)
	}
	return own
}

// landings finds the staged writes in the commits that a draft descends from. It reads each commit once, and goes back no further than it must.
// The history tells which staged writes have landed, and not the rows, which may since have been deleted or have only got values.
type landings struct {
	dataset *Dataset
	known   map[ref]bool
	older   []ref // parents that no search has needed yet
	landed  map[id]bool
}

func newLandings(d *Dataset) *landings {
	return &landings{dataset: d, known: map[ref]bool{}, landed: map[id]bool{}}
}

// search takes in a commit and its ancestors, back to the log entry of a number.
func (l *landings) search(ctx context.Context, from *Version, oldest int64) error {
	todo, older := slices.Clone(l.older), []ref(nil)
	if from.Committed() {
		todo = append(todo, from.ref)
	}
	for len(todo) > 0 {
		at := todo[len(todo)-1]
		switch todo = todo[:len(todo)-1]; {
		case l.known[at]:
			continue
		case at.object.number() < oldest:
			older = append(older, at)
			continue
		}
		v, err := l.dataset.loadVersion(ctx, at)
		if err != nil {
			l.older = slices.Concat(older, todo, []ref{at})
			return err
		}
		for list := v.notes[includedNote]; len(list) >= len(id{}); list = list[len(id{}):] {
			l.landed[id([]byte(list[:len(id{})]))] = true
		}
		l.known[at], todo = true, append(todo, v.parents...)
	}
	l.older = older
	return nil
}
