package tensorstore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/wire"
)

// maxAxis bounds the length of an axis, also where another axis is empty.
const maxAxis = column.MaxSampleBytes

// tensor is a column of the schema. Its id is random, so that it is known again after a rename, on any branch.
type tensor struct {
	id uint64
	column.Field
	indexes indexSet
}

func newTensor(f column.Field) tensor {
	f.Shape, f.Classes = slices.Clone(f.Shape), slices.Clone(f.Classes)
	return tensor{rand.Uint64(), f, defaultIndexes(f.Type)}
}

func fieldsOf(tensors []tensor) []column.Field {
	fields := make([]column.Field, len(tensors))
	for i, t := range tensors {
		fields[i] = t.Field
	}
	return fields
}

// sameType reports whether two tensors store their samples alike. Their class names may differ.
func sameType(a, b tensor) bool {
	sameShape := slices.Equal(a.Shape, b.Shape)
	a.Classes, a.Shape, b.Classes, b.Shape = nil, nil, nil, nil
	return sameShape && reflect.DeepEqual(a.Type, b.Type)
}

// matchTensors returns, for each of a, the index of the same tensor in b, or -1.
// Tensors that were added apart count as the same if they agree in name and type.
func matchTensors(a, b []tensor) []int {
	match, taken := slices.Repeat([]int{-1}, len(a)), make([]bool, len(b))
	for _, key := range []func(tensor) any{func(t tensor) any { return t.id }, func(t tensor) any { return t.Name }} {
		index := map[any]int{}
		for k, t := range b {
			index[key(t)] = k
		}
		for i, t := range a {
			if k, ok := index[key(t)]; ok && match[i] < 0 && !taken[k] && sameType(t, b[k]) {
				match[i], taken[k] = k, true
			}
		}
	}
	return match
}

func newSchema(fields []column.Field) ([]tensor, error) {
	tensors := make([]tensor, len(fields))
	for i, f := range fields {
		tensors[i] = newTensor(f)
	}
	return tensors, checkSchema(tensors)
}

func checkSchema(tensors []tensor) error {
	if len(tensors) == 0 {
		return errors.New("a dataset needs at least one tensor")
	}
	names, ids := map[string]bool{}, map[uint64]bool{}
	for _, t := range tensors {
		if t.Name == "" || !utf8.ValidString(t.Name) {
			return fmt.Errorf("a tensor's name must be UTF-8 and not empty, unlike %q", t.Name)
		}
		if names[t.Name] || ids[t.id] {
			return fmt.Errorf("tensor %q is in the schema twice", t.Name)
		}
		names[t.Name], ids[t.id] = true, true
		if err := checkType(t.Type); err != nil {
			return fmt.Errorf("tensor %q: %w", t.Name, err)
		}
	}
	return nil
}

func checkType(t column.Type) error {
	units := []time.Duration{time.Second, time.Millisecond, time.Microsecond, time.Nanosecond}
	switch {
	case t.DType == column.Null:
		return errors.New("it needs a dtype")
	case t.DType > column.JSON:
		return fmt.Errorf("there is no dtype %d", t.DType)
	case t.Kind > column.Video:
		return fmt.Errorf("there is no kind %d", t.Kind)
	case t.Rank() > column.MaxRank:
		return fault.New(fault.ErrLimit, "it has %d axes, and the limit is %d", t.Rank(), column.MaxRank)
	case slices.ContainsFunc(t.Shape, func(n int) bool { return n < column.Varies || n > maxAxis }):
		return fmt.Errorf("its shape %v has an impossible length", t.Shape)
	case t.Encoded && (t.Rank() != 3 || t.DType != column.Uint8 && t.DType != column.Uint16):
		return fmt.Errorf("encoded images are uint8 or uint16 with three axes, not %s", t)
	case t.Encoded && t.Kind != column.Image && t.Kind != column.Mask:
		return fmt.Errorf("only images and masks can be encoded, not kind %s", t.Kind)
	case t.Upright && !t.Encoded:
		return errors.New("only encoded images can be upright, as only files have an orientation")
	case t.Linked && !t.Encoded && (t.DType != column.Bytes || t.Rank() > 0):
		return fmt.Errorf("only encoded images and scalar bytes can be linked, not %s", t)
	case t.Kind == column.Label && !t.DType.IsInteger():
		return fmt.Errorf("a class label is an integer, not %s", t.DType)
	case t.Kind != column.Label && len(t.Classes) > 0:
		return errors.New("only a class label has class names")
	case t.Kind == column.Box && !slices.Contains([]string{"xywh", "xyxy", "cxcywh"}, t.BoxFormat):
		return fmt.Errorf("its box format is %q, not xywh, xyxy or cxcywh", t.BoxFormat)
	case t.Kind == column.Box && (t.Rank() == 0 || t.Shape[t.Rank()-1] != 4 || !t.DType.IsNumber()):
		return fmt.Errorf("boxes are numbers with a last axis of 4, not %s", t)
	case t.DType == column.Timestamp && !slices.Contains(units, t.Unit):
		return fmt.Errorf("its unit is %v, not a second, millisecond, microsecond or nanosecond", t.Unit)
	case t.DType != column.Timestamp && t.Unit != 0:
		return errors.New("only a timestamp has a unit")
	}
	if t.Fixed() {
		if _, err := sampleVolume(t.Shape, t.DType); err != nil {
			return err
		}
	}
	return checkClasses(t)
}

func checkClasses(t column.Type) error {
	seen := make(map[string]bool, len(t.Classes))
	for id, name := range t.Classes {
		if seen[name] {
			return fmt.Errorf("class name %q is given twice", name)
		}
		if err := checkClass(t.DType, id, name); err != nil {
			return err
		}
		seen[name] = true
	}
	return nil
}

func checkClass(d column.DType, id int, name string) error {
	bits := 8 * d.Size()
	if d.IsSigned() {
		bits--
	}
	if id>>bits > 0 {
		return fault.New(fault.ErrLimit, "%s cannot number more than %d classes; use a wider dtype", d, id)
	}
	if !utf8.ValidString(name) {
		return fmt.Errorf("class name %q is not UTF-8", name)
	}
	return nil
}

// sampleVolume is column.Volume for a shape that is not yet trusted.
func sampleVolume(shape []int, d column.DType) (int, error) {
	bytes := float64(max(d.Size(), 1))
	for _, n := range shape {
		if n < 0 {
			return 0, fmt.Errorf("shape %v has a negative length", shape)
		}
		bytes *= float64(max(n, 1))
	}
	if bytes > column.MaxSampleBytes {
		return 0, fault.New(fault.ErrLimit, "a sample of %s%s is over the limit of 4 GiB; cut it into several rows", d, column.FormatShape(shape))
	}
	return column.Volume(shape), nil
}

// The flags that say how a tensor keeps its samples.
const (
	storedEncoded = 1 << iota
	storedLinked
	storedUpright
)

func (t tensor) storage() (flags int) {
	if t.Encoded {
		flags |= storedEncoded
	}
	if t.Linked {
		flags |= storedLinked
	}
	if t.Upright {
		flags |= storedUpright
	}
	return flags
}

func (t tensor) encode(w *wire.Writer) {
	w.Fixed(t.id)
	w.Text(t.Name)
	w.Int(int(t.DType))
	w.Int(int(t.Kind))
	w.Int(t.storage())
	w.Int(t.Rank())
	for _, n := range t.Shape {
		w.Int(n + 1)
	}
	w.Texts(t.Classes)
	w.Text(t.BoxFormat)
	w.Int(int(t.Unit))
	w.Text(t.Zone)
	w.Int(int(t.indexes))
}

func decodeTensor(r *wire.Reader) (t tensor) {
	t.id = r.Fixed()
	t.Name = r.Text()
	t.DType = column.DType(r.Int(int(column.JSON)))
	t.Kind = column.Kind(r.Int(int(column.Video)))
	storage := r.Int(storedEncoded | storedLinked | storedUpright)
	t.Encoded, t.Linked, t.Upright = storage&storedEncoded != 0, storage&storedLinked != 0, storage&storedUpright != 0
	for range r.Int(column.MaxRank) {
		t.Shape = append(t.Shape, r.Int(maxAxis+1)-1)
	}
	t.Classes = r.Texts()
	t.BoxFormat = r.Text()
	t.Unit = time.Duration(r.Int(int(time.Second)))
	t.Zone = r.Text()
	t.indexes = indexSet(r.Int(1<<indexKinds - 1))
	return t
}
