// Quickstart writes a small dataset, queries it, and streams the view as a training loop would.
//
//	go run ./examples/quickstart
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/loader"
)

func main() {
	folder, err := os.MkdirTemp("", "quickstart")
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(run(context.Background(), folder), os.RemoveAll(folder)); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, folder string) (err error) {
	ds, err := tensorql.Create(ctx, folder, []tensorql.Tensor{
		{Name: "image", Kind: tensorql.Image, DType: tensorql.Uint8, Shape: []int{8, 8}},
		{Name: "label", Kind: tensorql.ClassLabel, Classes: []string{"cat", "dog"}},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ds.Close()) }()
	if err := write(ctx, ds); err != nil {
		return err
	}

	// The view holds no pixels: the crop is computed as each batch is read.
	view, err := ds.Query(ctx, "SELECT image[2:6, 2:6] AS crop, label WHERE label = ? AND AVG(image) >= 50", "dog")
	if err != nil {
		return err
	}
	fmt.Printf("%d of %d rows match\n", view.Len(), ds.Len())
	return stream(ctx, view)
}

// write commits 100 images, cats and dogs in turn. All pixels of the image in row i are i.
func write(ctx context.Context, ds *tensorql.Dataset) error {
	w := ds.NewWriter(ctx)
	defer w.Abort()
	for i := range 100 {
		image := tensorql.Array{Shape: []int{8, 8}, Data: bytes.Repeat([]uint8{uint8(i)}, 8*8)}
		if err := w.Append(tensorql.Row{"image": image, "label": i % 2}); err != nil {
			return err
		}
	}
	return w.Commit("Add 100 pets")
}

func stream(ctx context.Context, view *tensorql.View) error {
	l, err := loader.New(view, loader.Options{BatchSize: 10, Shuffle: true, Seed: 1})
	if err != nil {
		return err
	}
	sum := 0
	for batch, err := range l.Epoch(ctx, 0) {
		if err != nil {
			return err
		}
		pixels, err := loader.Values[uint8](batch, "crop") // valid until the end of this pass of the loop
		if err != nil {
			return err
		}
		for _, p := range pixels {
			sum += int(p)
		}
		fmt.Println("a batch of shape", batch.Columns[0].Shape())
	}
	fmt.Println("the pixels sum to", sum)
	return nil
}
