package tensorql_test

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/loader"
)

func ExampleWriter_Query() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	w := ds.NewWriter(ctx)
	defer w.Abort()
	_, err := w.Query("DELETE WHERE AVG(image) < ?", 10)
	check(err)
	_, err = w.Query("ALTER ADD COLUMN brightness AS AVG(image)")
	check(err)
	check(w.Append(tensorql.Row{"image": nil, "label": "bird", "brightness": nil}))
	check(w.Commit("Clean up"))

	diff, err := ds.Diff(ctx, "HEAD~1", "HEAD")
	check(err)
	fmt.Println("removed", diff.Removed, "added", diff.Added, "new classes", diff.Tensors[0].AddedClasses, "new tensor", diff.Tensors[1].After)
	// Output: removed {0} added {2} new classes [bird] new tensor brightness
}

func ExampleWriter_SetColumn() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	dogs, err := ds.Query(ctx, "SELECT image WHERE label = 'dog' ORDER BY AVG(image) DESC")
	check(err)
	w := ds.NewWriter(ctx)
	defer w.Abort()
	check(w.AddColumn(tensorql.Tensor{Name: "rank", DType: tensorql.Int8}))
	_, err = w.SetColumn(dogs, "rank", []int{1, 2})
	check(err)
	check(w.Commit("Rank the dogs"))

	view, err := ds.Query(ctx, "SELECT COALESCE(rank, 0) AS rank")
	check(err)
	fmt.Println(tensorql.Column[int64](ctx, view, "rank"))
	// Output: [0 2 1] <nil>
}

// losses stands for a model. Its loss is an image's first pixel.
func losses(batch *loader.Batch) (out []float32) {
	pixels, err := loader.Values[uint8](batch, "image")
	check(err)
	for i := range batch.Len {
		out = append(out, float32(pixels[4*i]))
	}
	return out
}

func ExampleWriter_StreamColumn() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()
	view, err := ds.Query(ctx, "SELECT image")
	check(err)
	l, err := loader.New(view, loader.Options{BatchSize: 2, Shuffle: true})
	check(err)

	w := ds.NewWriter(ctx)
	defer w.Abort()
	check(w.AddColumn(tensorql.Tensor{Name: "loss", DType: tensorql.Float32}))
	_, err = w.StreamColumn(view, "loss", func(put tensorql.Put) error {
		for batch, err := range l.Epoch(ctx, 0) {
			if err == nil {
				err = put(batch.Positions, losses(batch))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	check(err)
	check(w.Commit("Record each sample's loss"))

	view, err = ds.Query(ctx, "SELECT loss")
	check(err)
	fmt.Println(tensorql.Column[float32](ctx, view, "loss"))
	// Output: [0 10 200] <nil>
}

func ExampleView_Save() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	dogs, err := ds.Query(ctx, "SELECT * WHERE label = 'dog'")
	check(err)
	check(dogs.Save(ctx, "dogs"))
	_, err = ds.Query(ctx, "DELETE WHERE label = 'dog'")
	check(err)

	dogs, err = ds.View(ctx, "dogs")
	check(err)
	fmt.Println(ds.Len(), "pet now, and still", dogs.Len(), "dogs in the view")
	// Output: 1 pet now, and still 2 dogs in the view
}

func ExampleView_Export() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()
	folder, err := os.MkdirTemp("", "tops")
	check(err)

	view, err := ds.Query(ctx, "SELECT image[0] AS top, label WHERE label = ?", "dog")
	check(err)
	_, err = view.Export(ctx, folder)
	check(err)

	tops, err := tensorql.Open(ctx, folder)
	check(err)
	origin, err := tops.Origin()
	check(err)
	fmt.Println(tops.Len(), "rows of", origin.Queries[0].Text, origin.Queries[0].Params)
	check(errors.Join(tops.Close(), os.RemoveAll(folder)))
	// Output: 2 rows of SELECT image[0] AS top, label WHERE label = ? ["dog"]
}

func ExampleDataset_Merge() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	check(ds.CreateBranch(ctx, "review", "HEAD"))
	review, err := tensorql.Open(ctx, ds.Location(), tensorql.OpenOptions{At: "review"})
	check(err)
	_, err = review.Query(ctx, "UPDATE SET label = 'cat' WHERE AVG(image) > 100")
	check(errors.Join(err, review.Close()))
	_, err = ds.Query(ctx, "DELETE WHERE AVG(image) > 100")
	check(err)

	_, err = ds.Merge(ctx, "review")
	if clash, ok := errors.AsType[*tensorql.ConflictError](err); ok {
		fmt.Println(clash.Conflicts[0].Rows, "row in conflict")
		_, err = ds.Merge(ctx, "review", tensorql.MergeOptions{Prefer: tensorql.Theirs})
	}
	check(err)
	fmt.Println(ds.Len(), "pets")
	// Output:
	// 1 row in conflict
	// 3 pets
}
