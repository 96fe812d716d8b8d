// Seed writes the tables on its standard input as datasets in the folder that it is given.
// It is here because no importer makes lists of named labels, or boxes.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/tensorql/tensorql"
)

type table struct {
	Name   string
	Schema []tensorql.Tensor
	Rows   [][]cell
}

// cell is one sample. With no field set it is NULL.
type cell struct {
	Shape  []int
	Ints   []int64
	Floats []float64
	NaN    bool
	Bool   *bool
	Text   *string
	JSON   json.RawMessage
}

func (c cell) value() any {
	switch {
	case c.NaN:
		return math.NaN()
	case c.Bool != nil:
		return *c.Bool
	case c.Text != nil:
		return *c.Text
	case c.JSON != nil:
		return c.JSON
	case c.Ints != nil:
		return sample(c.Shape, c.Ints)
	case c.Floats != nil:
		return sample(c.Shape, c.Floats)
	}
	return nil
}

func sample[T any](shape []int, data []T) any {
	if len(shape) == 0 {
		return data[0]
	}
	return tensorql.Array{Shape: shape, Data: data}
}

func write(ctx context.Context, folder string, t table) (err error) {
	ds, err := tensorql.Create(ctx, filepath.Join(folder, t.Name), t.Schema)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ds.Close()) }()
	w := ds.NewWriter(ctx)
	defer w.Abort()
	for _, cells := range t.Rows {
		row := tensorql.Row{}
		for i, c := range cells {
			row[t.Schema[i].Name] = c.value()
		}
		if err := w.Append(row); err != nil {
			return err
		}
	}
	return w.Commit("Seed")
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: seed FOLDER < TABLES.json")
	}
	var tables []table
	if err := json.NewDecoder(os.Stdin).Decode(&tables); err != nil {
		log.Fatal(err)
	}
	for _, t := range tables {
		if err := write(context.Background(), os.Args[1], t); err != nil {
			log.Fatalf("%s: %v", t.Name, err)
		}
	}
}
