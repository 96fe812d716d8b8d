package api_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"math"
	"slices"
	"time"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/s3test"
)

// This file states what types.tql holds: a tensor of each dtype, kind and form.

const (
	typeRows = 20
	varies   = tensorql.Varies
	targets  = "s3://" + s3test.Bucket + "/targets/"
)

// typed is a tensor and its samples.
type typed struct {
	tensorql.Tensor
	value   func(row int) any // as read
	written func(row int) any // if that is something else
}

// isNull gives each tensor pages with no NULL, with some and with only NULLs.
func isNull(row int) bool { return row == 7 || row >= 12 && row < 18 }

func each[T any](n int, at func(i int) T) []T {
	out := make([]T, n)
	for i := range out {
		out[i] = at(i)
	}
	return out
}

func array[T any](at func(i int) T, shape ...int) tensorql.Array {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return tensorql.Array{Shape: shape, Data: each(n, at)}
}

// ofDType gives a tensor of scalars, and one of ragged samples, some empty and some with NULL elements.
func ofDType[T any](t tensorql.Tensor, values ...T) []typed {
	at := func(i int) T { return values[i%len(values)] }
	t.Name = string(t.DType) + t.Name
	lists := t
	lists.Name, lists.Shape = "lists/"+t.Name, []int{varies}
	return []typed{{Tensor: t, value: func(row int) any { return at(row) }}, {Tensor: lists, value: func(row int) any {
		a := array(func(i int) T { return at(row + i) }, row%4)
		if row%8 == 3 {
			a.Nulls = []bool{false, true, false}
		}
		return a
	}}}
}

func typedTensors() []typed {
	type tensor = tensorql.Tensor
	nan, inf, minusZero := math.NaN(), math.Inf(1), math.Copysign(0, -1)
	moment := time.Date(2024, 2, 29, 12, 30, 15, 123456789, time.UTC)
	all := slices.Concat(
		ofDType(tensor{DType: tensorql.Bool}, true, false, false),
		ofDType[int8](tensor{DType: tensorql.Int8}, math.MinInt8, 0, math.MaxInt8),
		ofDType[int16](tensor{DType: tensorql.Int16}, math.MinInt16, -1, math.MaxInt16),
		ofDType[int32](tensor{DType: tensorql.Int32}, math.MinInt32, 2, math.MaxInt32),
		ofDType[int64](tensor{DType: tensorql.Int64}, math.MinInt64, 3, math.MaxInt64),
		ofDType[uint8](tensor{DType: tensorql.Uint8}, 255),
		ofDType[uint16](tensor{DType: tensorql.Uint16}, 65535, 65530, 65400),
		ofDType[uint32](tensor{DType: tensorql.Uint32}, 0, 70000, math.MaxUint32),
		ofDType[uint64](tensor{DType: tensorql.Uint64}, 1, 1<<40, math.MaxUint64),
		ofDType(tensor{DType: tensorql.Float16}, 0.5, -65504, float32(nan), float32(inf), 0x1p-24),
		ofDType(tensor{DType: tensorql.BFloat16}, 1.5, -0x1p100, float32(nan), float32(minusZero)),
		ofDType(tensor{DType: tensorql.Float32}, 0.1, math.MaxFloat32, float32(nan), float32(-inf), float32(minusZero)),
		ofDType(tensor{DType: tensorql.Float64}, math.Pi, math.SmallestNonzeroFloat64, nan, inf, minusZero),
		ofDType(tensor{DType: tensorql.Text}, "", "naïve 猫", "a", "line\nbreak", "nul\x00", "\"quoted\""),
		ofDType(tensor{DType: tensorql.Bytes}, []byte{0, 255, 254, 0, 1, 2, 3, 4, 5, 6, 7, 8}, []byte{}),
		ofDType(tensor{DType: tensorql.JSON}, json.RawMessage(`{"a":[1,2.5,null]}`), json.RawMessage(`"text"`), json.RawMessage(`7`)),
		ofDType(tensor{DType: tensorql.Timestamp, Name: "_ns", Unit: time.Nanosecond, Zone: "UTC"}, moment, time.Unix(-1, 1).UTC()),
	)
	for _, unit := range []time.Duration{time.Second, time.Millisecond, time.Microsecond} {
		all = append(all, typed{
			Tensor: tensor{Name: fmt.Sprint("timestamp_", unit.Nanoseconds()), DType: tensorql.Timestamp, Unit: unit},
			value:  func(row int) any { return moment.AddDate(-100*row, 0, 0).Truncate(unit) },
		})
	}
	for _, format := range []string{"xywh", "xyxy", "cxcywh"} {
		all = append(all, typed{
			Tensor: tensor{Name: format, DType: tensorql.Float32, Kind: tensorql.BBox, BoxFormat: format, Shape: []int{varies, 4}},
			value:  func(row int) any { return array(func(i int) float32 { return float32(row+i) / 4 }, row%3, 4) },
		})
	}
	file := func(row int) any { return pngOf(picture(row)) }
	pixels := func(row int) any { return picture(row) }
	blob := func(row int) any { return fmt.Append(nil, "clip ", row) }
	address := func(suffix string) func(int) any {
		return func(row int) any { return fmt.Sprint(targets, row, suffix) }
	}
	encoded := tensor{DType: tensorql.Uint8, Kind: tensorql.Image, Encoded: true, Shape: []int{varies, varies, varies}}
	photo, upright, linked, depth := encoded, encoded, encoded, encoded
	photo.Name, upright.Name, upright.Upright, linked.Name, linked.Linked = "photo", "upright", true, "linked", true
	depth.Name, depth.Kind, depth.DType = "depth", tensorql.Mask, tensorql.Uint16
	return append(all, []typed{
		{photo, pixels, file},
		{upright, pixels, func(row int) any { return sideways(picture(row)) }},
		{linked, pixels, address(".png")},
		{depth, func(row int) any { return array(func(i int) uint16 { return uint16(row<<8 | i) }, 2, 3, 1) }, func(row int) any {
			return pngBytes(&image.Gray16{Pix: each(12, func(i int) byte { return []byte{byte(row), byte(i / 2)}[i%2] }), Stride: 6, Rect: image.Rect(0, 0, 3, 2)})
		}},
		{tensor{Name: "audio", DType: tensorql.Bytes, Kind: tensorql.Audio}, blob, nil},
		{tensor{Name: "video", DType: tensorql.Bytes, Kind: tensorql.Video, Linked: true}, blob, address(".bin")},
		{tensor{Name: "label", DType: tensorql.Uint8, Kind: tensorql.ClassLabel, Classes: classes}, func(row int) any { return uint8(row % 3) }, nil},
		{tensor{Name: "ids", DType: tensorql.Int32, Kind: tensorql.ClassLabel, Shape: []int{varies}}, func(row int) any {
			return array(func(i int) int32 { return int32(row + i) }, row%3)
		}, nil},
		{tensor{Name: "embedding", DType: tensorql.Float32, Kind: tensorql.Embedding, Shape: []int{3}}, func(row int) any {
			return array(func(i int) float32 { return float32(row - i) }, 3)
		}, nil},
		{tensor{Name: "mask", DType: tensorql.Bool, Kind: tensorql.Mask, Shape: []int{2, 0, varies}}, func(row int) any {
			return array(func(int) bool { return true }, 2, 0, row%2)
		}, nil},
		{tensor{Name: "tiled", DType: tensorql.Uint16, Kind: tensorql.Image, Shape: []int{varies, varies, 3}}, func(row int) any {
			side := 1
			if row%9 == 0 {
				side = 15
			}
			return array(func(i int) uint16 { return uint16(row + 7*i) }, side, side+2, 3)
		}, nil},
	}...)
}

func picture(row int) tensorql.Array {
	return array(func(i int) uint8 { return uint8(row*31 + i*i) }, 6+row%2, 9, 3)
}

func pngBytes(m image.Image) []byte {
	var file bytes.Buffer
	must(png.Encode(&file, m))
	return file.Bytes()
}

func pngOf(rgb tensorql.Array) []byte {
	m := image.NewNRGBA(image.Rect(0, 0, rgb.Shape[1], rgb.Shape[0]))
	m.Pix = m.Pix[:0]
	for pixel := range slices.Chunk(rgb.Data.([]uint8), 3) {
		m.Pix = append(append(m.Pix, pixel...), 255)
	}
	return pngBytes(m)
}

// sideways is a PNG with the EXIF orientation 5, which says that its rows are to be the columns.
func sideways(rgb tensorql.Array) []byte {
	const headerEnd = 33
	h, w := rgb.Shape[0], rgb.Shape[1]
	file := pngOf(array(func(i int) uint8 { return rgb.Data.([]uint8)[(i/3%h*w+i/3/h)*3+i%3] }, w, h, 3))
	chunk := []byte("eXIfMM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x05\x00\x00\x00\x00\x00\x00")
	length, sum := binary.BigEndian.AppendUint32(nil, uint32(len(chunk)-4)), binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(chunk))
	return slices.Concat(file[:headerEnd], length, chunk, sum, file[headerEnd:])
}

// typedRows returns the rows of types.tql, as they are written or as they are read.
func typedRows(written bool) []tensorql.Row {
	tensors := typedTensors()
	return each(typeRows, func(i int) tensorql.Row {
		row := tensorql.Row{}
		for _, t := range tensors {
			switch {
			case isNull(i):
				row[t.Name] = nil
			case written && t.written != nil:
				row[t.Name] = t.written(i)
			default:
				row[t.Name] = t.value(i)
			}
		}
		return row
	})
}
