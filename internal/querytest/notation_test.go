package querytest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/querytest/naive"
)

// parseType reads a dtype, perhaps with a shape, and any of: a kind, png, classes=a,b, bbox=xyxy and unit=1ms.
func parseType(words ...string) (t column.Type, err error) {
	name, shape, _ := strings.Cut(words[0], "[")
	var ok bool
	if t.DType, ok = column.ParseDType(name); !ok {
		return t, fmt.Errorf("no dtype %q", name)
	}
	if t.DType == column.Timestamp {
		t.Unit = time.Second
	}
	for _, axis := range strings.FieldsFunc(shape, func(r rune) bool { return r == ',' || r == ']' }) {
		n, err := strconv.Atoi(strings.Replace(axis, "?", strconv.Itoa(column.Varies), 1))
		if err != nil {
			return t, err
		}
		t.Shape = append(t.Shape, n)
	}
	for _, word := range words[1:] {
		switch option, value, _ := strings.Cut(word, "="); option {
		case "png":
			t.Kind, t.Encoded = column.Image, true
		case "classes":
			t.Kind, t.Classes = column.Label, strings.Split(value, ",")
		case "bbox":
			t.Kind, t.BoxFormat = column.Box, value
		case "unit":
			if t.Unit, err = time.ParseDuration(value); err != nil {
				return t, err
			}
		default:
			if t.Kind, ok = column.ParseKind(option); !ok {
				return t, fmt.Errorf("no option %q", word)
			}
		}
	}
	return t, nil
}

// parseFields reads names and types with | between them.
func parseFields(line string) ([]column.Field, error) {
	var fields []column.Field
	for declaration := range strings.SplitSeq(line, "|") {
		words := strings.Fields(declaration)
		if len(words) < 2 {
			return nil, fmt.Errorf("%q is not a name and a type", declaration)
		}
		t, err := parseType(words[1:]...)
		if err != nil {
			return nil, err
		}
		fields = append(fields, column.Field{Name: words[0], Type: t})
	}
	return fields, nil
}

var listToken = regexp.MustCompile(`[\[\]]|[^\[\], ]+`)

// parseValue reads a cell. Text needs no quotes, unless it is empty.
func parseValue(t column.Type, text string) (naive.Value, error) {
	if t.Rank() == 0 {
		return parseScalar(t, text)
	}
	open := [][]naive.Value{nil}
	for _, token := range listToken.FindAllString(text, -1) {
		last := len(open) - 1
		switch {
		case token == "[":
			open = append(open, []naive.Value{})
		case token == "]" && last > 0:
			open[last-1] = append(open[last-1], open[last])
			open = open[:last]
		default:
			value, err := parseScalar(t, token)
			if err != nil {
				return nil, err
			}
			open[last] = append(open[last], value)
		}
	}
	if len(open) != 1 || len(open[0]) != 1 {
		return nil, fmt.Errorf("%q is not one tensor", text)
	}
	return open[0][0], nil
}

const timeLayout = "2006-01-02T15:04:05.999999999"

func parseScalar(t column.Type, text string) (naive.Value, error) {
	switch d := t.DType; {
	case text == "NULL":
		return nil, nil
	case d.IsString():
		return strings.TrimPrefix(text, "''"), nil
	case d.IsFloat():
		return strconv.ParseFloat(text, 64)
	case d == column.Bool:
		return strconv.ParseBool(text)
	case d == column.Timestamp:
		at, err := time.Parse(timeLayout, text)
		return naive.Time(at.UnixNano()), err
	case slices.Contains(t.Classes, text):
		return naive.Label{ID: int64(slices.Index(t.Classes, text)), Name: text}, nil
	case d == column.Uint64:
		return strconv.ParseUint(text, 10, 64)
	}
	return strconv.ParseInt(text, 10, 64)
}

// formatValue undoes parseValue, to the digits that a float32 has.
func formatValue(value naive.Value) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case []naive.Value:
		return "[" + formatValues(v, ", ") + "]"
	case float64:
		return strconv.FormatFloat(v, 'g', 7, 64)
	case naive.Label:
		return v.Name
	case naive.Time:
		return time.Unix(0, int64(v)).UTC().Format(timeLayout)
	case string:
		if v == "" {
			return "''"
		}
	}
	return fmt.Sprint(value)
}

func formatValues(values []naive.Value, separator string) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = formatValue(v)
	}
	return strings.Join(texts, separator)
}
