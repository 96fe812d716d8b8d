// Command driver serves the integration tests, which need many queries a second and the loader's batches.
//
// A request is a line of JSON on standard input. Its answer is a series of frames, the last of which is marked.
// A frame is a line of JSON and then as many bytes as that says.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/loader"
)

type request struct {
	Dataset, Query string
	Load           *loader.Options // nil asks for an Arrow stream
	Epoch          int
}

type frame struct {
	Size  int    `json:"size"`
	Last  bool   `json:"last"`
	Error string `json:"error,omitempty"`

	// A batch has a frame for each column.
	Column    string              `json:"column,omitempty"`
	DType     tensorql.DType      `json:"dtype,omitempty"`
	Positions []tensorql.Position `json:"positions,omitempty"`
	Shape     []int               `json:"shape,omitempty"`
	RowShapes [][]int             `json:"row_shapes,omitempty"`
	Offsets   []int               `json:"offsets,omitempty"`
}

type driver struct {
	out     *bufio.Writer
	path    string
	dataset *tensorql.Dataset
}

func main() {
	d := driver{out: bufio.NewWriter(os.Stdout)}
	for requests := json.NewDecoder(os.Stdin); ; {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		last := frame{Last: true}
		if err := d.answer(context.Background(), r); err != nil {
			last.Error = err.Error()
		}
		if err := errors.Join(d.send(last, nil), d.out.Flush()); err != nil {
			log.Fatal(err)
		}
	}
}

func (d *driver) send(f frame, body []byte) error {
	f.Size = len(body)
	if err := json.NewEncoder(d.out).Encode(f); err != nil {
		return err
	}
	_, err := d.out.Write(body)
	return err
}

// open keeps the latest dataset open.
func (d *driver) open(ctx context.Context, path string) error {
	if path == d.path {
		return nil
	}
	next, err := tensorql.Open(ctx, path)
	if err == nil {
		if d.dataset != nil {
			err = d.dataset.Close()
		}
		d.path, d.dataset = path, next
	}
	return err
}

func (d *driver) answer(ctx context.Context, r request) error {
	if err := d.open(ctx, r.Dataset); err != nil {
		return err
	}
	view, err := d.dataset.Query(ctx, r.Query)
	if err != nil {
		return err
	}
	if r.Load != nil {
		return d.sendEpoch(ctx, view, r)
	}
	return d.sendArrow(ctx, view)
}

func (d *driver) sendArrow(ctx context.Context, view *tensorql.View) error {
	records, err := view.Arrow(ctx)
	if err != nil {
		return err
	}
	defer records.Release()
	var stream bytes.Buffer
	w := ipc.NewWriter(&stream, ipc.WithSchema(records.Schema()))
	for records.Next() {
		if err := w.Write(records.RecordBatch()); err != nil {
			return err
		}
	}
	if err := errors.Join(records.Err(), w.Close()); err != nil {
		return err
	}
	return d.send(frame{}, stream.Bytes())
}

func (d *driver) sendEpoch(ctx context.Context, view *tensorql.View, r request) error {
	l, err := loader.New(view, *r.Load)
	if err != nil {
		return err
	}
	for batch, err := range l.Epoch(ctx, r.Epoch) {
		if err != nil {
			return err
		}
		for _, c := range batch.Columns {
			f := frame{Column: c.Name(), DType: c.DType(), Positions: batch.Positions, Shape: c.Shape(), Offsets: c.Offsets()}
			for row := 0; c.Ragged() && row < batch.Len; row++ {
				f.RowShapes = append(f.RowShapes, c.RowShape(row))
			}
			if err := d.send(f, c.Bytes()); err != nil {
				return err
			}
		}
	}
	return nil
}
