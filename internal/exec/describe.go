package exec

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/view"
)

// describe is the result of DESCRIBE.
func describe(fields []column.Field) *view.View {
	var names, kinds, dtypes, shapes []string
	for _, f := range fields {
		kind := f.Kind.String()
		if f.Upright {
			kind += " (upright)"
		}
		names, kinds = append(names, f.Name), append(kinds, kind)
		dtypes, shapes = append(dtypes, f.DType.String()), append(shapes, column.FormatShape(f.Shape))
	}
	return tableOf([]string{"name", "kind", "dtype", "shape"}, texts(names), texts(kinds), texts(dtypes), texts(shapes))
}
