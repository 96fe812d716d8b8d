// Package fromarrow turns Arrow columns into vectors: lists become tensors, and a struct's fields columns named a/b.
package fromarrow

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// Plan converts the arrays of one Arrow field. It is safe for concurrent use.
type Plan struct {
	Fields []column.Field // the columns that the field becomes
	Notes  []string       // what a user should know of the conversion
	leaves []leaf
}

// leaf is the way from the field's array to one column's elements.
type leaf struct {
	steps   []step
	convert converter
}

// step enters a struct's field or, if it has axes, a list.
type step struct {
	field int
	axes  []int // one, or a fixed-shape tensor's several
}

// NewPlan refuses, as errors.ErrUnsupported, a field that holds a type with no counterpart.
func NewPlan(f arrow.Field) (*Plan, error) {
	p := &Plan{}
	return p, p.add(f.Name, f, nil)
}

func (p *Plan) add(name string, f arrow.Field, steps []step) error {
	steps = slices.Clip(steps)
	storage, extension, details := unwrap(f)
	if !slices.Contains([]string{"", "arrow.json", "arrow.uuid", "arrow.bool8", tensorExtension}, extension) {
		p.note(name, fmt.Sprintf("has the extension type %q, and is imported as it is stored", extension))
	}
	switch t := storage.(type) {
	case *arrow.StructType:
		for i, child := range t.Fields() {
			if err := p.add(name+"/"+child.Name, child, append(steps, step{field: i})); err != nil {
				return err
			}
		}
		return nil
	case *arrow.ListType, *arrow.LargeListType:
		return p.add(name, t.(arrow.ListLikeType).ElemField(), append(steps, step{axes: []int{column.Varies}}))
	case *arrow.FixedSizeListType:
		axes := []int{int(t.Len())}
		if extension == tensorExtension {
			var err error
			if axes, err = tensorAxes(details, axes[0]); err != nil {
				return fmt.Errorf("column %q: %w", name, err)
			}
		}
		return p.add(name, t.ElemField(), append(steps, step{axes: axes}))
	}
	s, ok := scalarOf(storage, extension)
	if !ok {
		return fault.New(errors.ErrUnsupported, "column %q has the type %q, which cannot be imported", name, storage)
	}
	if s.note != "" {
		p.note(name, s.note)
	}
	for _, step := range steps {
		s.Shape = append(s.Shape, step.axes...)
	}
	if s.Rank() > column.MaxRank {
		return fault.New(fault.ErrLimit, "column %q has %d axes, and the limit is %d", name, s.Rank(), column.MaxRank)
	}
	p.Fields, p.leaves = append(p.Fields, column.Field{Name: name, Type: s.Type}), append(p.leaves, leaf{steps, s.convert})
	return nil
}

func (p *Plan) note(name, what string) {
	p.Notes = append(p.Notes, fmt.Sprintf("column %q %s", name, what))
}

// unwrap finds a field's extension type, which arrow-go leaves in the metadata unless it is registered.
func unwrap(f arrow.Field) (storage arrow.DataType, extension, details string) {
	if t, ok := f.Type.(arrow.ExtensionType); ok {
		return t.StorageType(), t.ExtensionName(), t.Serialize()
	}
	extension, _ = f.Metadata.GetValue(ipc.ExtensionTypeKeyName)
	details, _ = f.Metadata.GetValue(ipc.ExtensionMetadataKeyName)
	return f.Type, extension, details
}

const tensorExtension = "arrow.fixed_shape_tensor"

func tensorAxes(details string, volume int) ([]int, error) {
	var tensor struct{ Shape, Permutation []int }
	err := json.Unmarshal([]byte(details), &tensor)
	switch {
	case err != nil || slices.ContainsFunc(tensor.Shape, func(n int) bool { return n < 0 }) || column.Volume(tensor.Shape) != volume:
		return nil, fault.New(fault.ErrCorrupt, "%.100q does not describe a tensor of %d elements", details, volume)
	case !slices.IsSorted(tensor.Permutation):
		return nil, fault.New(errors.ErrUnsupported, "its tensors have the permutation %v; save them in row-major order", tensor.Permutation)
	case len(tensor.Shape) == 0:
		return []int{1}, nil
	}
	return tensor.Shape, nil
}
