package exec

import (
	"errors"
	"strings"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/saved"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

func (r *run) show(s *lang.Show) (*view.View, error) {
	if r.Dataset == nil {
		return nil, errNoDataset
	}
	switch s.What {
	case "INDEXES":
		return r.showIndexes()
	case "VERSIONS":
		return r.showVersions()
	case "BRANCHES":
		return r.showNames(tensorstore.BranchName)
	case "TAGS":
		return r.showNames(tensorstore.TagName)
	}
	return r.showViews()
}

// showVersions lists the history of the version that the dataset stands at, newest first.
func (r *run) showVersions() (*view.View, error) {
	var ids, messages, parents []string
	var times, rows []int64
	var expired []uint8
	for c, err := range r.Dataset.Log(r.ctx, r.Dataset.Head()) {
		if err != nil {
			return nil, err
		}
		ids, messages, parents = append(ids, c.ID), append(messages, c.Message), append(parents, strings.Join(c.Parents, " "))
		times, rows, expired = append(times, c.Time.UnixMicro()), append(rows, c.Rows), append(expired, 0)
		if c.Expired {
			expired[len(expired)-1] = 1
		}
	}
	return tableOf([]string{"version", "time", "rows", "message", "parents", "expired"}, texts(ids), column.Of(column.Timestamp, times),
		column.Of(column.Int64, rows), texts(messages), texts(parents), column.Of(column.Bool, expired)), nil
}

func (r *run) showNames(kind tensorstore.NameKind) (*view.View, error) {
	found, err := r.Dataset.Names(r.ctx, kind)
	if err != nil {
		return nil, err
	}
	var names, commits []string
	for _, n := range found {
		names, commits = append(names, n.Name), append(commits, n.Commit)
	}
	return tableOf([]string{"name", "version"}, texts(names), texts(commits)), nil
}

func (r *run) showViews() (*view.View, error) {
	found, err := r.Dataset.Names(r.ctx, tensorstore.ViewName)
	if err != nil {
		return nil, err
	}
	var names, versions, queries []string
	var rows, times, bytes []int64
	var seeds []uint64
	var unseeded column.Bits
	for _, n := range found {
		record, err := r.Dataset.LoadView(r.ctx, n.Name)
		if errors.Is(err, fault.ErrNotFound) { // dropped meanwhile
			continue
		}
		if err != nil {
			return nil, err
		}
		d, err := saved.ReadDefinition(record)
		if err != nil {
			return nil, err
		}
		var ids []string
		for _, v := range record.Versions {
			ids = append(ids, v.ID())
		}
		if !d.SeedUsed {
			unseeded.Set(len(names))
		}
		names, versions, queries = append(names, n.Name), append(versions, strings.Join(ids, " ")), append(queries, d.Query)
		rows, times, bytes, seeds = append(rows, d.Rows), append(times, record.Time.UnixMicro()), append(bytes, record.Bytes()), append(seeds, d.Seed)
	}
	seed := column.Of(column.Uint64, seeds)
	seed.Nulls = unseeded
	return tableOf([]string{"name", "rows", "version", "time", "seed", "bytes", "query"}, texts(names), column.Of(column.Int64, rows),
		texts(versions), column.Of(column.Timestamp, times), seed, column.Of(column.Int64, bytes), texts(queries)), nil
}

func texts(values []string) *column.Vector { return column.OfStrings(column.Text, values) }

// tableOf returns a view of scalars. Timestamps are microseconds.
func tableOf(names []string, columns ...*column.Vector) *view.View {
	fields := make([]column.Field, len(names))
	for i, name := range names {
		if fields[i] = (column.Field{Name: name, Type: column.Type{DType: columns[i].DType}}); fields[i].DType == column.Timestamp {
			fields[i].Unit, fields[i].Zone = time.Microsecond, "UTC"
		}
	}
	return view.Of(&view.Values{Rows: int64(columns[0].Len), Vectors: columns}, fields, 1)
}
