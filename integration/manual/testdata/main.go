// The program around the manual's Go blocks, which may assume ctx, the demo as ds, and the reader's own functions below.
package main

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"net"
	"os"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/flight"
	"github.com/tensorql/tensorql/loader"
)

func main() {
	ctx := context.Background()
	ds, err := tensorql.Open(ctx, "demo.tql")
	use(err)
	use(pages[os.Args[1]](ctx, ds))
}

func use(values ...any) {
	for _, value := range values {
		if err, failed := value.(error); failed {
			panic(err)
		}
	}
}

func losses(batch *loader.Batch) []float32 { return make([]float32, batch.Len) }

func embed(view *tensorql.View) tensorql.Array {
	rows := int(view.Len())
	return tensorql.Array{Shape: []int{rows, 768}, Data: make([]float32, rows*768)}
}

var pages = map[string]func(context.Context, *tensorql.Dataset) error{
	// The pages go here.
}
