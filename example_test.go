package tensorql_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/tensorql/tensorql"
)

// pets makes a dataset of three tiny pictures for the examples.
func pets(ctx context.Context) (ds *tensorql.Dataset, remove func()) {
	folder, err := os.MkdirTemp("", "pets")
	check(err)
	ds, err = tensorql.Create(ctx, folder, []tensorql.Tensor{
		{Name: "image", DType: tensorql.Uint8, Shape: []int{2, 2}, Kind: tensorql.Image},
		{Name: "label", Kind: tensorql.ClassLabel, Classes: []string{"cat", "dog"}},
	})
	check(err)
	w := ds.NewWriter(ctx)
	defer w.Abort()
	check(w.AppendColumns(map[string]any{
		"image": tensorql.Array{Shape: []int{3, 2, 2}, Data: []uint8{0, 1, 2, 3, 10, 20, 30, 40, 200, 200, 100, 100}},
		"label": []string{"cat", "dog", "dog"},
	}))
	check(w.Commit("Three pets"))
	return ds, func() { check(errors.Join(ds.Close(), os.RemoveAll(folder))) }
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	dogs, err := ds.Query(ctx, "SELECT * WHERE label = ?", "dog")
	check(err)
	rows, err := dogs.Bitmap(ctx)
	check(err)
	fmt.Println(dogs.Len(), "dogs, in rows", rows.ToArray())

	// A view can be queried again. The slice is computed only when the row is read.
	bright, err := dogs.Query(ctx, "SELECT image[0] AS top WHERE AVG(image) > 100")
	check(err)
	row, err := bright.Row(ctx, 0)
	check(err)
	fmt.Println(row["top"].(tensorql.Array).Data)
	// Output:
	// 2 dogs, in rows [1 2]
	// [200 200]
}

func ExampleWriter() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	w := ds.NewWriter(ctx)
	defer w.Abort()
	check(w.Append(tensorql.Row{"image": [][]uint8{{1, 2}, {3, 4}}, "label": "bird"}))
	check(w.Append(tensorql.Row{"image": nil, "label": 0}))
	fmt.Println(w.Append(tensorql.Row{"image": [][]uint8{{1, 2}}, "label": 0}))
	check(w.Commit("Two more"))

	fmt.Println(ds.Len(), ds.Schema()[1].Classes)
	// Output:
	// tensor "image", row 2: shape [1,2] does not fit [2,2]
	// 5 [cat dog bird]
}

func ExampleColumn() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	view, err := ds.Query(ctx, "SELECT AVG(image) AS brightness ORDER BY brightness DESC")
	check(err)
	brightness, err := tensorql.Column[float64](ctx, view, "brightness")
	check(err)
	fmt.Println(brightness)
	// Output: [150 25 1.5]
}

func ExampleView_Arrow() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	view, err := ds.Query(ctx, "SELECT CLASS_NAME(label) AS name, COUNT(*) AS n GROUP BY label")
	check(err)
	records, err := view.Arrow(ctx)
	check(err)
	defer records.Release()
	for records.Next() {
		fmt.Println(records.RecordBatch().Column(0), records.RecordBatch().Column(1))
	}
	check(records.Err())
	// Output: ["cat" "dog"] [1 2]
}

func ExampleDataset_Register() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	check(ds.Register(tensorql.Function{
		Name: "shout", Args: 1, Result: tensorql.Tensor{DType: tensorql.Text},
		Call: func(_ context.Context, args []any) (any, error) {
			text, ok := args[0].(string)
			if !ok {
				return nil, nil
			}
			return strings.ToUpper(text) + "!", nil
		},
	}))
	view, err := ds.Query(ctx, "SELECT SHOUT(CLASS_NAME(label)) AS call")
	check(err)
	calls, err := tensorql.Column[string](ctx, view, "call")
	check(err)
	fmt.Println(calls)
	// Output: [CAT! DOG! DOG!]
}

func ExampleDataset_Query_errors() {
	ctx := context.Background()
	ds, remove := pets(ctx)
	defer remove()

	_, err := ds.Query(ctx, "SELECT * WHERE lable = 1")
	fmt.Println(errors.Is(err, tensorql.ErrBadQuery))
	fmt.Println(err)
	// Output:
	// true
	// no column "lable"
	//   SELECT * WHERE lable = 1
	//                  ^^^^^
	// did you mean "label"?
}
