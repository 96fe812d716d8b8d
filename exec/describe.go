package exec

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/view"
)

// describe is the result of DESCRIBE.
func describe(fields []column.Field) *view.View {
	var names, kinds, dtypes, shapes []string
	for _, f := range fields {
		names, kinds = append(names, f.Name), append(kinds, f.Kind.String())
		dtypes, shapes = append(dtypes, f.DType.String()), append(shapes, column.FormatShape(f.Shape))
	}
	return textView([]string{"name", "kind", "dtype", "shape"}, names, kinds, dtypes, shapes)
}

func textView(names []string, columns ...[]string) *view.View {
	values, fields := &view.Values{Rows: int64(len(columns[0]))}, make([]column.Field, len(names))
	for i, name := range names {
		fields[i] = column.Field{Name: name, Type: column.Type{DType: column.Text}}
		values.Vectors = append(values.Vectors, column.OfStrings(column.Text, columns[i]))
	}
	return view.Of(values, fields, 1)
}
