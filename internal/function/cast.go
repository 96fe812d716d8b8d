package function

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/suggest"
)

// typeNames holds SQL's names and NumPy's. Where they clash, as over INT8, NumPy's wins: it is what schemas show.
func typeNames() map[string]column.DType {
	names := map[string]column.DType{
		"BOOLEAN": column.Bool,
		"TINYINT": column.Int8, "SMALLINT": column.Int16, "INTEGER": column.Int32, "INT": column.Int32, "BIGINT": column.Int64,
		"UTINYINT": column.Uint8, "USMALLINT": column.Uint16, "UINTEGER": column.Uint32, "UBIGINT": column.Uint64,
		"HALF": column.Float16, "REAL": column.Float32, "FLOAT": column.Float32, "FLOAT4": column.Float32,
		"DOUBLE": column.Float64, "DOUBLE PRECISION": column.Float64, "FLOAT8": column.Float64,
		"VARCHAR": column.Text, "CHAR": column.Text, "STRING": column.Text, "STR": column.Text,
		"BLOB": column.Bytes, "BYTEA": column.Bytes,
		"DATETIME": column.Timestamp, "DATE": column.Timestamp,
	}
	for d := column.Bool; d <= column.JSON; d++ {
		names[strings.ToUpper(d.String())] = d
	}
	return names
}

// Cast returns the operator that converts each element to the named type.
func Cast(typeName string) (*Def, error) {
	names, name := typeNames(), strings.ToUpper(typeName)
	d, ok := names[name]
	if !ok {
		hint := suggest.Near(name, slices.Sorted(maps.Keys(names)))
		if strings.HasPrefix(name, "DECIMAL") || strings.HasPrefix(name, "NUMERIC") {
			hint = "there are no exact decimals; ROUND(CAST(x AS DOUBLE), 2) gives the nearest float"
		} else if hint == "" {
			hint = "try BIGINT, DOUBLE, TEXT, BOOLEAN, JSON, TIMESTAMP, or a dtype such as UINT8"
		}
		return nil, fault.New(fault.ErrBadQuery, "no type %s: %s", quote(typeName), hint)
	}
	return builtin{name: "CAST", min: 1, max: 1, bind: func(c *call) (Bound, error) {
		from := c.args[0].Type
		to := castType(from, d, name == "DATE")
		convert, err := castConversion(c.args[0], to, name == "DATE")
		if err != nil {
			return Bound{}, &ArgError{Index: 0, Message: err.Error()}
		}
		return Bound{Type: to, Eval: func(args []*column.Vector, _ int) (*column.Vector, error) {
			return convert.rows(args[0], d)
		}}, nil
	}}.def(""), nil
}

func castType(from column.Type, d column.DType, date bool) column.Type {
	to := column.Type{DType: d, Shape: from.Shape}
	switch {
	case date:
		to.Unit = time.Second
	case d == column.Timestamp && from.DType == d:
		to.Unit, to.Zone = from.Unit, from.Zone
	case d == column.Timestamp:
		to.Unit = time.Microsecond
	case d.IsNumber() && (from.Kind == column.Box || from.Kind == column.Embedding || from.Kind == column.Mask):
		to.Kind, to.BoxFormat = from.Kind, from.BoxFormat
	case from.Kind == column.Image && (d == column.Uint8 || d == column.Uint16):
		to.Kind = column.Image
	}
	return to
}

func castConversion(arg Arg, to column.Type, date bool) (converter, error) {
	from := arg.Type
	switch f := from.DType; {
	case date && f == column.JSON:
		convert, err := toDate(scalarOf(column.Text), to)
		return converter(jsonToText).then(convert), err
	case date && (f == column.Text || f == column.Timestamp):
		return toDate(from, to)
	case sameElements(from, to):
		return func(v *column.Vector) (*column.Vector, error) { return v, nil }, nil
	case f == column.Text && to.DType == column.JSON:
		return relabelStrings(column.JSON), nil
	case arg.Literal && f.IsFloat() && to.DType.IsInteger():
		// In DuckDB 2.5 is a decimal, which rounds away from zero, while floats round to even.
		return toNumber(to.DType, math.Round), nil
	}
	return conversion(from, to)
}
