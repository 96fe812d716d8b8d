package tensorql

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tensorql/tensorql/internal/column"
)

// DType is the type of a tensor's elements.
type DType string

// The element types.
const (
	Bool      DType = "bool"
	Int8      DType = "int8"
	Int16     DType = "int16"
	Int32     DType = "int32"
	Int64     DType = "int64"
	Uint8     DType = "uint8"
	Uint16    DType = "uint16"
	Uint32    DType = "uint32"
	Uint64    DType = "uint64"
	Float16   DType = "float16"
	BFloat16  DType = "bfloat16"
	Float32   DType = "float32"
	Float64   DType = "float64"
	Timestamp DType = "timestamp"
	Text      DType = "text"
	Bytes     DType = "bytes"
	JSON      DType = "json"
)

// Kind says what a tensor stands for.
type Kind string

// The kinds of tensor.
const (
	Generic    Kind = "generic"
	Image      Kind = "image"
	Mask       Kind = "mask"
	ClassLabel Kind = "class_label"
	BBox       Kind = "bbox"
	Embedding  Kind = "embedding"
	Audio      Kind = "audio"
	Video      Kind = "video"
)

// Varies is the length of an axis that may differ from row to row.
const Varies = -1

// Tensor describes a column of a dataset or a view.
type Tensor struct {
	Name  string
	DType DType
	Shape []int // of one sample: a length or Varies for each axis, and empty for a scalar
	Kind  Kind  // default Generic

	// Encoded keeps each sample of an Image or Mask as the file it came in: JPEG, PNG, WebP, GIF, BMP or TIFF.
	// DType (default Uint8) and Shape (default all Varies) describe the decoded height, width and channels.
	Encoded bool
	// Upright turns an Encoded tensor's pixels by each file's EXIF orientation whenever they are decoded, and Shape is that after the turn.
	// By default they come as stored. Boxes and other tensors are never turned.
	Upright bool
	// Linked leaves each sample where it is, and stores its address, size and checksum. The tensor is Encoded or scalar Bytes.
	// It is written as a string with a URL or an absolute path, and read as if it were stored. See [OpenOptions.AllowLinks].
	Linked bool

	Classes   []string      // a ClassLabel's names, by id
	BoxFormat string        // a BBox's convention: "xywh" (the default), "xyxy" or "cxcywh"
	Unit      time.Duration // a Timestamp's tick: a second, millisecond, microsecond (the default) or nanosecond
	Zone      string        // a Timestamp's time zone, such as "UTC"; empty for none
}

func (t Tensor) field() (column.Field, error) {
	if t.Encoded {
		t.DType, t.Kind = cmp.Or(t.DType, Uint8), cmp.Or(t.Kind, Image)
		if t.Shape == nil {
			t.Shape = []int{Varies, Varies, Varies}
		}
	}
	switch {
	case t.Kind == ClassLabel:
		t.DType = cmp.Or(t.DType, Int64)
	case t.Kind == BBox:
		t.BoxFormat = cmp.Or(t.BoxFormat, "xywh")
	case t.DType == Timestamp:
		t.Unit = cmp.Or(t.Unit, time.Microsecond)
	}
	if t.DType == "" {
		return column.Field{}, fmt.Errorf("tensor %q needs a DType", t.Name)
	}
	dtype, ok := column.ParseDType(string(t.DType))
	if !ok {
		return column.Field{}, fmt.Errorf("tensor %q: unknown dtype %q", t.Name, t.DType)
	}
	kind, ok := column.ParseKind(string(cmp.Or(t.Kind, Generic)))
	if !ok {
		return column.Field{}, fmt.Errorf("tensor %q: unknown kind %q", t.Name, t.Kind)
	}
	return column.Field{Name: t.Name, Type: column.Type{
		DType: dtype, Shape: t.Shape, Kind: kind, Encoded: t.Encoded, Upright: t.Upright, Linked: t.Linked,
		Classes: t.Classes, BoxFormat: t.BoxFormat, Unit: t.Unit, Zone: t.Zone,
	}}, nil
}

func tensorsOf(fields []column.Field) []Tensor {
	tensors := make([]Tensor, len(fields))
	for i, f := range fields {
		tensors[i] = Tensor{
			Name: f.Name, DType: DType(f.DType.String()), Shape: slices.Clone(f.Shape), Kind: Kind(f.Kind.String()), Encoded: f.Encoded,
			Upright: f.Upright, Linked: f.Linked, Classes: slices.Clone(f.Classes), BoxFormat: f.BoxFormat, Unit: f.Unit, Zone: f.Zone,
		}
	}
	return tensors
}
