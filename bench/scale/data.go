//go:build linux || darwin

package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/imagecodec"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

const (
	appendRows = 1 << 18
	classes    = 1000
	pictures   = 251
	// stretchRows is a page's worth of scalars, and a page of equal values takes no room.
	stretchRows = 1 << 14
)

// A row's values are a function of its number, so answers can be checked without the engine.
type row uint64

func rowAt(n int64) row {
	x := uint64(n+1) * 0x9e3779b97f4a7c15
	x = (x ^ x>>32) * 0xd6e8feb86659fd93
	return row(x ^ x>>32)
}

func (r row) score() float32 { return float32(r>>40) / (1 << 24) }
func (r row) label() int32   { return int32(r & (1<<20 - 1) * classes >> 20) }
func (r row) width() int32   { return 64 + int32(r>>20&1023) }
func (r row) height() int32  { return 64 + int32(r>>30&1023) }

func tableColumns(from, to int64) map[string]any {
	n := int(to - from)
	label, width, height, score, sample := make([]int32, n), make([]int32, n), make([]int32, n), make([]float32, n), make([]byte, 8*n)
	for i := range n {
		r := rowAt(from + int64(i))
		label[i], score[i], width[i], height[i] = r.label(), r.score(), r.width(), r.height()
		binary.LittleEndian.PutUint64(sample[8*i:], uint64(from)+uint64(i))
	}
	return map[string]any{"label": label, "score": score, "width": width, "height": height, "sample": tensorql.Array{Shape: []int{n, 8}, Data: sample}}
}

func generateTable(ctx context.Context, s subject) (result, error) {
	return generate(ctx, s, tableColumns, []tensorql.Tensor{
		{Name: "label", DType: tensorql.Int32, Kind: tensorql.ClassLabel},
		{Name: "score", DType: tensorql.Float32},
		{Name: "width", DType: tensorql.Int32},
		{Name: "height", DType: tensorql.Int32},
		{Name: "sample", DType: tensorql.Uint8, Shape: []int{8}},
	})
}

func generateStretches(ctx context.Context, s subject) (result, error) {
	stretch := make([]int32, appendRows)
	return generate(ctx, s, func(from, to int64) map[string]any {
		for i := range stretch {
			stretch[i] = int32((from + int64(i)) / stretchRows)
		}
		return map[string]any{"stretch": stretch[:to-from]}
	}, []tensorql.Tensor{{Name: "stretch", DType: tensorql.Int32}})
}

func generate(ctx context.Context, s subject, columns func(from, to int64) map[string]any, schema []tensorql.Tensor) (result, error) {
	start := time.Now()
	d, err := tensorql.Create(ctx, s.Location, schema)
	if err != nil {
		return result{}, err
	}
	w := d.NewWriter(ctx)
	defer w.Abort()
	for from := int64(0); from < s.Rows && err == nil; from += appendRows {
		err = w.AppendColumns(columns(from, min(from+appendRows, s.Rows)))
	}
	if err == nil {
		err = w.Commit("generated")
	}
	return rate(start, s.Rows), errors.Join(err, d.Close())
}

// generateImages gives each row a PNG of one shade. Small pages make each file a decode unit, as a photo is under the defaults.
func generateImages(ctx context.Context, s subject) (result, error) {
	start := time.Now()
	store, err := exec.Access{}.Target(s.Location)
	if err != nil {
		return result{}, err
	}
	image := column.Type{DType: column.Uint8, Kind: column.Image, Encoded: true, Shape: []int{1, 1, 1}}
	fields := []column.Field{{Name: "image", Type: image}, {Name: "score", Type: column.Type{DType: column.Float32}}}
	d, err := tensorstore.Prepare(ctx, store, fields, tensorstore.Options{PageBytes: 256, Indexer: index.Builder{}})
	if err != nil {
		return result{}, err
	}
	var files [pictures]string
	for shade := range files {
		files[shade] = string(imagecodec.EncodePNG([]byte{byte(shade)}, 1, 1, 1, false))
	}
	w := d.NewWriter(ctx)
	defer w.Abort()
	for from := int64(0); from < s.Rows && err == nil; from += appendRows {
		images, scores := column.Empty(image), make([]float32, min(appendRows, s.Rows-from))
		for i := range scores {
			images.Push(i, image.Shape)
			images.Strs, images.Len = append(images.Strs, files[(from+int64(i))%pictures]), i+1
			scores[i] = rowAt(from + int64(i)).score()
		}
		err = w.Append([]*column.Vector{images, column.Of(column.Float32, scores)})
	}
	if err == nil {
		_, err = w.Commit("generated")
	}
	return rate(start, s.Rows), errors.Join(err, d.Close())
}

func since(start time.Time) result { return result{Seconds: time.Since(start).Seconds()} }

func rate(start time.Time, rows int64) result {
	r := since(start)
	r.Note = fmt.Sprintf("%.3g million rows/s", float64(rows)/r.Seconds/1e6)
	return r
}
