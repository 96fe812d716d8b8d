package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/inspect"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// DatasetArgument is for the commands that take nothing else, where it is what people type first.
type DatasetArgument struct {
	Location string `arg:"" optional:"" name:"dataset" offer:"paths" help:"The same as -d."`
}

// AfterApply is called by kong, once all flags are set.
func (a *DatasetArgument) AfterApply(g *globals) error {
	if a.Location != "" && g.Dataset != "" {
		return errors.New("the dataset is named twice, with -d and as an argument")
	}
	g.Dataset = cmp.Or(a.Location, g.Dataset)
	return nil
}

// named returns the dataset that the user named, or "".
func (e *Env) named() string { return cmp.Or(e.Dataset, os.Getenv("TQL_DATASET")) }

// locate returns the dataset to use. Its error says how to name or make one.
func (e *Env) locate(ctx context.Context) (string, error) {
	if location := e.named(); location != "" {
		return location, nil
	}
	return discover(ctx)
}

func discover(ctx context.Context) (string, error) {
	if isDataset(ctx, ".", objstore.Options{}) {
		return ".", nil
	}
	entries, _ := os.ReadDir(".") // a folder that cannot be listed offers no dataset
	var found []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() && isDataset(ctx, entry.Name(), objstore.Options{}) {
			found = append(found, entry.Name())
		}
	}
	switch len(found) {
	case 0:
		return "", hinted{fault.New(tensorql.ErrNotFound, "no dataset was named, and there is none in this folder"), []string{
			"name one with -d PATH or TQL_DATASET, or make one with tql import SOURCE -d PATH or tql demo",
		}}
	case 1:
		return found[0], nil
	}
	return "", usage("this folder has several datasets (%s); choose one with -d PATH or TQL_DATASET", some(found, 5))
}

func isDataset(ctx context.Context, location string, options objstore.Options) bool {
	store, err := objstore.Open(location, options)
	if err != nil {
		return false
	}
	defer store.Close() //nolint:errcheck // only read
	return tensorstore.Exists(ctx, store)
}

// withDataset calls f with the dataset to use, opened at --at.
func (e *Env) withDataset(ctx context.Context, f func(*tensorql.Dataset) error) error {
	location, err := e.locate(ctx)
	if err != nil {
		return err
	}
	d, err := tensorql.Open(ctx, location, e.openOptions())
	if err != nil {
		return err
	}
	defer d.Close() //nolint:errcheck // a commit is durable by then
	return f(d)
}

// versionOf reaches what the root package does not show.
func versionOf(ctx context.Context, d *tensorql.Dataset, ref string) (*tensorstore.Version, error) {
	v, err := inspect.At(ctx, d, ref)
	if err != nil {
		return nil, err
	}
	return inside.View(v).Whole(), nil
}
