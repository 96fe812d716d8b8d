package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/tensorstore"
)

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
	if isDataset(ctx, ".") {
		return ".", nil
	}
	entries, _ := os.ReadDir(".") // a folder that cannot be listed offers no dataset
	var found []string
	for _, entry := range entries {
		if !entry.Type().IsRegular() && isDataset(ctx, entry.Name()) {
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
	const most = 5
	list := strings.Join(found[:min(len(found), most)], ", ")
	if len(found) > most {
		list += fmt.Sprintf(" and %d more", len(found)-most)
	}
	return "", usage("this folder has several datasets (%s); choose one with -d PATH or TQL_DATASET", list)
}

func isDataset(ctx context.Context, path string) bool {
	store, err := objstore.Open(path)
	if err != nil {
		return false
	}
	defer store.Close() //nolint:errcheck // only read
	return tensorstore.Exists(ctx, store)
}

// withVersion calls f with the newest version of a dataset.
func withVersion(ctx context.Context, location string, f func(*tensorstore.Version) error) error {
	store, err := objstore.Open(location)
	if err != nil {
		return err
	}
	dataset, err := tensorstore.Open(ctx, store, tensorstore.Options{})
	if err != nil {
		return err
	}
	return errors.Join(f(dataset.Head()), dataset.Close())
}
