package ingest

import (
	"slices"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/column"
)

func labelField(classes []string) column.Field {
	return column.Field{Name: "label", Type: column.Type{DType: column.Int64, Kind: column.Label, Classes: classes}}
}

func checkClassNames(names []string) error {
	seen := make(map[string]bool, len(names))
	for _, name := range names {
		switch {
		case name == "" || !utf8.ValidString(name):
			return usage("a class name must be UTF-8 and not empty, unlike %q", name)
		case seen[name]:
			return usage("class name %q is given twice", name)
		}
		seen[name] = true
	}
	return nil
}

// nameClasses gives the class names, if there are any, to the integer column called label or labels, or to the only one.
func nameClasses(fields []column.Field, names []string) error {
	if len(names) == 0 {
		return nil
	}
	var integers, named []int
	for i, f := range fields {
		if !f.DType.IsInteger() {
			continue
		}
		if f.Rank() == 0 {
			integers = append(integers, i)
		}
		if f.Name == "label" || f.Name == "labels" {
			named = append(named, i)
		}
	}
	if named == nil {
		named = integers
	}
	if len(named) != 1 {
		return usage("class names need a column of integers, called label or labels if there are several, and the source has %d", len(named))
	}
	f := &fields[named[0]]
	if slices.Equal(f.Shape, []int{len(names)}) && len(names) > 1 {
		return usage("column %q has one integer for each class, so it looks one-hot; class names need ids, such as its argmax", f.Name)
	}
	f.Kind, f.Classes = column.Label, names
	return nil
}

// renumber returns labels with each id i changed to ids[i], which their dtype must be able to hold.
func renumber(labels *column.Vector, ids []int64) (*column.Vector, error) {
	flat := labels.Flat()
	out := column.New(flat.DType, flat.Len)
	out.Nulls = flat.Nulls
	for i := range flat.Len {
		if flat.Nulls.Get(i) {
			continue
		}
		id := flat.Int(i)
		if id < 0 || id >= int64(len(ids)) {
			return nil, usage("class id %d has no name; the names given cover ids 0 to %d", id, len(ids)-1)
		}
		out.SetInt(i, ids[id])
	}
	if labels.Rank > 0 {
		out = column.Tensors(labels.Len, labels.Layout, out)
		out.Nulls = labels.Nulls
	}
	return out, nil
}
