package tensorql

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/store"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// materialize streams the view into a new dataset. After an error there is none.
func (v *View) materialize(ctx context.Context, location string, o ExportOptions) error {
	core := v.core()
	fields, err := declare(core, o.Embed)
	if err != nil {
		return err
	}
	origin, err := json.Marshal(originOf(core))
	if err != nil {
		return err
	}
	objects, err := v.dataset().session.Access.Target(location)
	if err != nil {
		return err
	}
	for _, version := range core.Versions {
		if source, err := objstore.Open(version.Dataset().Location(), objstore.Options{}); err == nil && objstore.Within(objects, source) {
			return fmt.Errorf("cannot create a dataset at %q: it lies inside %q, which the view reads", location, source)
		}
	}
	target, err := tensorstore.Prepare(ctx, objects, fields, tensorstore.Options{Indexer: index.Builder{}})
	if err != nil {
		return err
	}
	defer target.Close() //nolint:errcheck // the commit is durable by then
	w := target.NewWriter(ctx)
	defer w.Abort()
	w.SetNote(originNote, string(origin))
	var done int64
	err = store.Append(ctx, w, core, func(rows int) {
		if done += int64(rows); o.Progress != nil {
			o.Progress(done, core.Len())
		}
	})
	if err != nil {
		return err
	}
	_, err = w.Commit(cmp.Or(o.Message, "Materialise "+export.Count(core.Len(), "row")))
	return err
}

func declare(v *view.View, embed bool) (fields []column.Field, err error) {
	for i := range v.Fields {
		f, err := store.Declare(v, i)
		if err != nil {
			return nil, err
		}
		f.Linked = f.Linked && !embed
		fields = append(fields, f)
	}
	return fields, nil
}
