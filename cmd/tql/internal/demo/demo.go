// Package demo embeds a small sample of Fashion-MNIST, which make_sample.py cuts and LICENSE covers.
package demo

import (
	"context"
	"embed"
	"os"
	"path/filepath"

	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

//go:embed sample
var sample embed.FS

// Credit names the sample's source.
const Credit = "Fashion-MNIST (Copyright 2017 Zalando SE, MIT licence)"

const message = "Write the demo: 2000 images of " + Credit

// Write imports the sample as a new dataset.
func Write(ctx context.Context, location string, store objstore.Options) error {
	folder, err := os.MkdirTemp("", "tql-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder) //nolint:errcheck // the dataset does not depend on it
	if err := os.CopyFS(folder, sample); err != nil {
		return err
	}
	_, err = ingest.Import(ctx, location, []string{filepath.Join(folder, "sample")}, ingest.Options{
		ClassNames: []string{"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"},
		Message:    message,
		Store:      store,
	})
	return err
}

// Is reports whether a version is the one that Write made.
func Is(v *tensorstore.Version) bool { return v.Message() == message }
