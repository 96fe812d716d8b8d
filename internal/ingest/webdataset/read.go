package webdataset

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/parallel"
)

func (t *table) Read(ctx context.Context, from int64, emit func(importer.Batch) error) error {
	l := layout{slices.Clone(t.start.fields), maps.Clone(t.start.places), t.start.derived}
	keys := keyWatch{seed: maphash.MakeSeed(), seen: map[uint64]string{}}
	return eachPiece(ctx, t.shards, from, shardsAhead, func(p *piece) error {
		defer p.release()
		known := len(l.fields)
		if err := t.extend(&l, p); err != nil {
			return err
		}
		batch, err := t.convert(ctx, l, p)
		if err != nil {
			return err
		}
		t.note(p, &keys)
		batch.Added, batch.Next, batch.Done = l.fields[known:], p.next(), t.before[p.shard]+p.consumed
		return emit(batch)
	})
}

func (t *table) note(p *piece, keys *keyWatch) {
	path := t.shards[p.shard].Path
	t.job.Ignore(p.ignored)
	if p.links {
		t.job.Warn("members that are links are passed over, as in WebDataset; tar's --dereference and --hard-dereference store their data")
	}
	if p.joined && p.damage == nil {
		t.job.Warn("%q is several tars joined together; all are imported, though WebDataset reads only the first", path)
	}
	if key, ok := keys.apart(p); ok {
		t.job.Warn("the members of %q in %q lie apart, so they are several rows, as in WebDataset; tar --sort=name keeps them together", key, path)
	}
}

func (t *table) convert(ctx context.Context, l layout, p *piece) (batch importer.Batch, err error) {
	const samplesAtOnce = 64
	path, rows := t.shards[p.shard].Path, make([][]*column.Vector, len(p.samples))
	err = parallel.Each(ctx, runtime.GOMAXPROCS(0), (len(rows)+samplesAtOnce-1)/samplesAtOnce, func(part int) error {
		for i := part * samplesAtOnce; i < min((part+1)*samplesAtOnce, len(rows)); i++ {
			if s := &p.samples[i]; s.err == nil {
				rows[i], s.err = l.row(s)
			}
		}
		return nil
	})
	if err != nil {
		return batch, err
	}
	leaveOut := func(why error) error {
		skip, err := t.job.Skip(path, why)
		batch.Skipped = append(batch.Skipped, skip)
		return err
	}
	for _, f := range l.fields {
		batch.Vectors = append(batch.Vectors, column.Empty(f.Type))
	}
	for i, s := range p.samples {
		if s.err != nil {
			if err := leaveOut(fmt.Errorf("sample %q: %w", s.key, s.err)); err != nil {
				return batch, err
			}
		}
		for k, cell := range rows[i] {
			if cell == nil {
				batch.Vectors[k].AppendNull()
			} else {
				batch.Vectors[k].Append(cell, 0, 1)
			}
		}
	}
	for i, d := range t.derived {
		batch.Vectors[l.derived[i]] = d.Rows(p.shard, batch.Vectors[0].Len)
	}
	if p.damage != nil {
		err = leaveOut(p.damage)
	}
	return batch, err
}

// row gives a vector of one row for each field, or nil where the sample has no member.
func (l layout) row(s *sample) ([]*column.Vector, error) {
	cells := make([]*column.Vector, len(l.fields))
	cells[0] = column.OfStrings(column.Text, []string{importer.EscapeInvalid(s.key)})
	for _, m := range s.members {
		p := l.places[m.extension]
		vectors, err := p.Row(media.File{Data: m.data, Origin: m.name})
		if err != nil {
			return nil, fmt.Errorf("its member %q: %w", m.name, err)
		}
		for i, v := range vectors {
			cells[p.indexes[i]] = v
		}
	}
	return cells, nil
}

// keyWatch finds the first sample whose members lie apart, as they do in a tar of a folder that was not sorted.
// A key that comes again with the same first extension is only a second sample.
type keyWatch struct {
	seed  maphash.Seed
	seen  map[uint64]string // the first extension of each of the shard's first keys
	found bool
}

func (w *keyWatch) apart(p *piece) (key string, ok bool) {
	const maxKeys = 100_000
	for _, s := range p.samples {
		if w.found || len(w.seen) == maxKeys || s.err != nil {
			continue
		}
		hash := maphash.String(w.seed, s.key)
		if first, again := w.seen[hash]; again && !slices.ContainsFunc(s.members, func(m member) bool { return m.extension == first }) {
			w.found = true
			return s.key, true
		}
		w.seen[hash] = strings.Clone(s.members[0].extension)
	}
	if p.end == 0 {
		clear(w.seen)
	}
	return "", false
}
