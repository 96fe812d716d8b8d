package tensorql

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tensorql/tensorql/internal/export"
)

// Arrow streams the view's rows as Arrow records of a few megabytes. The context covers all reading; check the reader's
// Err after its last record. Records own their memory, so they stay valid after the dataset is closed.
//
// A tensor of fixed shape is an arrow.fixed_shape_tensor, a ragged one with one axis a list, and any other an
// arrow.variable_shape_tensor. These extension types, and arrow.json, come as their storage types, named in the
// field's metadata. Labels with names are dictionaries, encoded images are their files as binary, and bfloat16 is float32.
func (v *View) Arrow(ctx context.Context) (array.RecordReader, error) {
	// An ended context or a closed dataset is reported now, and not as a reader with no records.
	if err := v.core().Use(ctx.Err); err != nil {
		return nil, err
	}
	return export.NewRecords(ctx, v.core()), nil
}
