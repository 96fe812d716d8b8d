// Package webdataset imports WebDataset's shards: tar files in which neighbours that share a name up to its first dot are one sample.
//
// Shards are read once. The columns come from the first batch, and any that appear later are added then.
package webdataset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/ingest/frompath"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
	"github.com/tensorql/tensorql/internal/ingest/source"
	"github.com/tensorql/tensorql/internal/parallel"
)

const maxColumns = 1024

var errColumns = fault.New(fault.ErrLimit,
	"there are over %d extensions, each of which would be a column: an extension starts at the first dot of a name", maxColumns)

// Format is the importer of WebDataset.
func Format() importer.Format {
	return importer.Format{Name: "webdataset", Sniff: sniff, Streams: true, Beside: isBeside, Open: open}
}

type table struct {
	job     *importer.Job
	shards  []source.File
	before  []int64                       // the sizes of the shards before each, and then of all
	classes map[string][]string           // by column
	audio   map[string]*media.AudioSurvey // by extension, where every shard was read for it
	start   layout
	derived []frompath.Column
}

// layout is the columns so far.
type layout struct {
	fields  []column.Field
	places  map[string]place // by extension
	derived []int            // the fields that come of the shards' paths
}

// place is how the members with one extension become values, and of which fields.
type place struct {
	media.Column
	indexes []int
}

func open(ctx context.Context, j *importer.Job, shards, _ []source.File) (importer.Table, error) {
	t := &table{job: j, shards: shards, before: []int64{0}, audio: map[string]*media.AudioSurvey{}}
	for i, f := range shards {
		t.before = append(t.before, t.before[i]+f.Size)
	}
	var err error
	if t.classes, err = classNames(ctx, j, shards[0]); err != nil {
		return nil, err
	}
	t.start = layout{fields: []column.Field{importer.TextField("key")}, places: map[string]place{}}
	err = eachPiece(ctx, shards, 0, 1, func(p *piece) error {
		defer p.release()
		if !slices.ContainsFunc(p.samples, func(s sample) bool { return s.err == nil }) && (j.SkipErrors || p.samples == nil && p.damage == nil) {
			return nil
		}
		return cmp.Or(t.surveyAudio(ctx, p), t.extend(&t.start, p), parallel.Stop)
	})
	if err != nil && !errors.Is(err, parallel.Stop) {
		return nil, err
	}
	t.derived = frompath.Columns(ctx, j, shards, t.start.fields)
	for _, d := range t.derived {
		t.start.derived, t.start.fields = append(t.start.derived, len(t.start.fields)), append(t.start.fields, d.Field)
	}
	for _, f := range j.Existing {
		if importer.FieldIndex(t.start.fields, f.Name) < 0 {
			if names := t.classes[f.Name]; names != nil && f.Kind == column.Label {
				f.Classes = names // which the ids in later shards go by
			}
			t.start.fields = append(t.start.fields, f)
		}
	}
	if i := importer.FieldIndex(t.start.fields, "cls"); len(j.ClassNames) > 0 && (i < 0 || t.start.fields[i].Kind != column.Label) {
		return nil, importer.Usage("class names were given, but the first samples have no .cls member that holds an integer")
	}
	return t, nil
}

// surveyAudio reads every shard if the first piece has WAVs, since the type that can hold them depends on them all.
func (t *table) surveyAudio(ctx context.Context, first *piece) error {
	for _, s := range first.samples {
		for _, m := range s.members {
			if _, known := t.job.ExistingField(m.extension); !known && media.IsWAV(m.data) {
				t.audio[m.extension] = new(media.AudioSurvey)
			}
		}
	}
	if len(t.audio) == 0 {
		return nil
	}
	return eachPiece(ctx, t.shards, 0, shardsAhead, func(p *piece) error {
		defer p.release()
		for _, s := range p.samples {
			for _, m := range s.members {
				if survey := t.audio[m.extension]; survey != nil {
					survey.See(m.name, bytes.NewReader(m.data))
				}
			}
		}
		if t.job.Surveyed != nil {
			t.job.Surveyed(t.before[p.shard]+p.consumed, t.Extent())
		}
		return nil
	})
}

// extend gives a place to each extension that is new in a piece.
func (t *table) extend(l *layout, p *piece) error {
	var order []string
	members := map[string][]member{}
	for _, s := range p.samples {
		for _, m := range s.members {
			if _, known := l.places[m.extension]; known || s.err != nil {
				continue
			}
			if members[m.extension] == nil {
				order = append(order, m.extension)
			}
			members[m.extension] = append(members[m.extension], m)
		}
	}
	for _, extension := range order {
		if err := l.add(extension, t.columnFor(extension, members[extension])); err != nil {
			return importer.InFile(t.shards[p.shard].Path, fmt.Errorf("member %q: %w", members[extension][0].name, err))
		}
	}
	return nil
}

// add makes new fields, or takes up those that the dataset has and the shards have so far lacked.
func (l *layout) add(extension string, c media.Column) error {
	if len(l.places) == maxColumns {
		return errColumns
	}
	p := place{Column: c}
	for _, f := range c.Fields {
		i := importer.FieldIndex(l.fields, f.Name)
		if i < 0 {
			i, l.fields = len(l.fields), append(l.fields, f)
		}
		for _, other := range l.places {
			if slices.Contains(other.indexes, i) {
				i = 0
			}
		}
		if i == 0 || slices.Contains(l.derived, i) {
			return importer.Unsupported("there would be two columns called %q", f.Name)
		}
		if _, err := importer.MatchSchema([]column.Field{f}, l.fields[i:i+1], "the shard", "the dataset"); err != nil {
			return err
		}
		p.indexes = append(p.indexes, i)
	}
	l.places[extension] = p
	return nil
}

func (t *table) Schema() []column.Field { return slices.Clone(t.start.fields) }

func (t *table) Extent() int64 { return t.before[len(t.shards)] }
