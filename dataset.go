package tensorql

import (
	"context"
	"errors"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// Dataset is an open dataset. It stands at one version, which on a branch moves on with its own commits and with Refresh.
type Dataset struct {
	store   *tensorstore.Dataset
	session *exec.Session
}

// Open opens the dataset in a folder, at s3://bucket/prefix, or, to read only, at an http:// or https:// URL.
func Open(ctx context.Context, location string, options ...OpenOptions) (*Dataset, error) {
	o := last(options)
	d, err := o.unopened()
	if err != nil {
		return nil, err
	}
	if d.store, err = d.session.Access.Open(ctx, location, o.At); err != nil {
		return nil, err
	}
	return d, nil
}

// Create makes a dataset with no rows, in a folder or under an s3:// prefix that is missing or empty.
func Create(ctx context.Context, location string, schema []Tensor, options ...OpenOptions) (*Dataset, error) {
	d, err := Prepare(ctx, location, schema, options...)
	if err != nil {
		return nil, err
	}
	if _, err := d.store.NewWriter(ctx).Commit("Create the dataset"); err != nil {
		return nil, errors.Join(err, d.store.Close())
	}
	return d, nil
}

// Prepare is Create that writes nothing yet. The dataset exists from its first commit, so a job that fails before then leaves none.
// Any number of processes can prepare it in order to [Writer.Stage] its rows.
func Prepare(ctx context.Context, location string, schema []Tensor, options ...OpenOptions) (*Dataset, error) {
	o := last(options)
	if o.At != "" && o.At != "main" {
		return nil, fmt.Errorf("cannot create a dataset at the ref %q: a new one starts on the branch main", o.At)
	}
	d, err := o.unopened()
	if err != nil {
		return nil, err
	}
	fields := make([]column.Field, len(schema))
	for i, t := range schema {
		var err error
		if fields[i], err = t.field(); err != nil {
			return nil, err
		}
	}
	objects, err := objstore.Open(location, o.store())
	if err != nil {
		return nil, err
	}
	d.store, err = tensorstore.Prepare(ctx, objects, fields, tensorstore.Options{Indexer: index.Builder{}, Cache: d.session.Access.Cache, Links: d.session.Access.Links})
	if err != nil {
		return nil, err
	}
	return d, nil
}

// Schema returns the tensors as they were declared.
func (d *Dataset) Schema() []Tensor { return tensorsOf(d.store.Head().Schema()) }

// Len is the number of rows.
func (d *Dataset) Len() int64 { return d.store.Head().Rows() }

// Version is the id of the commit that the dataset stands at.
func (d *Dataset) Version() string { return d.store.Head().ID() }

// Location is the path or URL that the dataset was opened with.
func (d *Dataset) Location() string { return d.store.Location() }

// Branch is the branch that commits go to, or empty if the dataset was opened at a tag or a commit.
func (d *Dataset) Branch() string { return d.store.Branch() }

// Refresh moves to the branch's newest version, to see what others have committed.
func (d *Dataset) Refresh(ctx context.Context) error { return d.store.Refresh(ctx) }

// Query runs a TQL statement. There is one of args for each ? in it, and perhaps a [QueryOptions].
// An edit, such as DELETE, is one commit, and gives one row: the number of "rows" affected, and the new "version".
func (d *Dataset) Query(ctx context.Context, text string, args ...any) (*View, error) {
	return d.query(ctx, exec.Request{Text: text, Input: view.OfVersion(d.store.Head())}, args)
}

// Close frees the dataset, and those that its queries named in FROM. It waits for writes to the disk cache.
func (d *Dataset) Close() error {
	if d.store == nil {
		return d.session.Close()
	}
	return errors.Join(d.store.Close(), d.session.Close())
}
