package tensorstore

import (
	"context"
	"time"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/wire"
)

// maxSelectionBytes bounds the stored selection of a saved view.
const maxSelectionBytes = maxPageBytes

// SavedView is a named result. The store keeps its versions from cleanup, and leaves the meaning of its bytes to the engine.
type SavedView struct {
	Name       string
	Time       time.Time // set by SaveView
	Versions   []*Version
	Definition []byte

	dataset *Dataset
	at      ref
	record  viewRecord
}

// viewRecord is the last block of a view's object.
type viewRecord struct {
	time       time.Time
	versions   []ref
	definition string
	selection  extent // in the same object
}

func (v *viewRecord) encode() []byte {
	var w wire.Writer
	w.Fixed(uint64(v.time.UnixMicro()))
	w.Int(len(v.versions))
	for _, at := range v.versions {
		at.encode(&w)
	}
	w.Text(v.definition)
	v.selection.encode(&w)
	return w.Data
}

func (v *viewRecord) decode(r *wire.Reader) {
	v.time = decodeTime(r)
	for range r.Count(len(id{})) {
		v.versions = append(v.versions, decodeRef(r))
	}
	v.definition, v.selection = r.Text(), decodeExtent(r, maxSelectionBytes)
}

// SaveView stores a view under its name. The selection is apart from the definition so that listing views need not read it.
func (d *Dataset) SaveView(ctx context.Context, v SavedView, selection []byte, replace bool) error {
	if err := checkName(ViewName, v.Name); err != nil {
		return err
	}
	if len(v.Definition) > maxMetadataBytes/2 || len(selection) > maxSelectionBytes {
		return fault.New(fault.ErrLimit, "view %q is too large to save; export it as a dataset", v.Name)
	}
	record := viewRecord{time: now(), definition: string(v.Definition)}
	for _, version := range v.Versions {
		if err := d.checkOwn(ctx, version); err != nil {
			return err
		}
		record.versions = append(record.versions, version.ref)
	}
	start, err := d.sync(ctx)
	if err != nil {
		return err
	}
	staged := newStaging(ctx, d.store, 1)
	defer staged.discard()
	at, err := record.stage(staged, selection)
	if err != nil {
		return err
	}
	return d.publish(ctx, staged, func(next *entry) error {
		if _, taken := next.refs[ViewName.key(v.Name)]; taken && !replace {
			return fault.New(fault.ErrConflict, "there is already a view %q", v.Name)
		}
		next.refs[ViewName.key(v.Name)] = at
		return d.checkSpared(ctx, next, start.cleanup, staged.keys, v.Versions...)
	})
}

func (v *viewRecord) stage(staged *staging, selection []byte) (ref, error) {
	object, err := staged.create(viewFolder, newID())
	if err != nil {
		return ref{}, err
	}
	at, err := object.write(selection)
	if err != nil {
		return ref{}, err
	}
	v.selection = at.extent
	return object.finish(v.encode())
}

// LoadView returns the view that has a name now.
func (d *Dataset) LoadView(ctx context.Context, name string) (*SavedView, error) {
	newest, err := d.sync(ctx)
	if err != nil {
		return nil, err
	}
	at, ok := newest.refs[ViewName.key(name)]
	if !ok {
		return nil, newest.errNoName("saved view", name, ViewName)
	}
	v := &SavedView{Name: name, dataset: d, at: at}
	if err := d.readMetadata(ctx, viewFolder, at, v.record.decode); err != nil {
		return nil, err
	}
	v.Time, v.Definition = v.record.time, []byte(v.record.definition)
	for _, pinned := range v.record.versions {
		version, err := d.loadVersion(ctx, pinned)
		if err != nil {
			return nil, err
		}
		v.Versions = append(v.Versions, version)
	}
	return v, nil
}

// Selection reads the selection of a loaded view.
func (v *SavedView) Selection(ctx context.Context) ([]byte, error) {
	return v.dataset.readBlock(asMetadata(ctx), v.at.object.key(viewFolder), v.record.selection)
}

// Bytes is the stored size of a loaded view.
func (v *SavedView) Bytes() int64 { return v.at.offset + int64(v.at.padded()) }
