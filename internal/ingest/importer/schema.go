package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
)

// FieldIndex finds a column, or returns -1.
func FieldIndex(fields []column.Field, name string) int {
	return slices.IndexFunc(fields, func(f column.Field) bool { return f.Name == name })
}

// TextField is a column of text.
func TextField(name string) column.Field {
	return column.Field{Name: name, Type: column.Type{DType: column.Text}}
}

// MatchSchema returns the index in want of each field of have, or an error that lists every difference.
func MatchSchema(have, want []column.Field, haveName, wantName string) ([]int, error) {
	var problems []string
	indexes := make([]int, len(have))
	for i, f := range have {
		switch indexes[i] = FieldIndex(want, f.Name); {
		case indexes[i] < 0:
			problems = append(problems, fmt.Sprintf("column %q is in %s but not in %s", f.Name, haveName, wantName))
		case FieldIndex(have, f.Name) != i:
			problems = append(problems, fmt.Sprintf("column %q is in %s twice", f.Name, haveName))
		case !fits(f.Type, want[indexes[i]].Type):
			problems = append(problems, fmt.Sprintf("column %q is %s in %s but %s in %s",
				f.Name, Describe(f.Type), haveName, Describe(want[indexes[i]].Type), wantName))
		}
	}
	for _, f := range want {
		if FieldIndex(have, f.Name) < 0 {
			problems = append(problems, fmt.Sprintf("column %q is in %s but not in %s", f.Name, wantName, haveName))
		}
	}
	if problems != nil {
		return nil, errors.New(strings.Join(problems, "; "))
	}
	return indexes, nil
}

// fits reports whether a column of type want can take values of type have. The writer checks the axes that vary.
func fits(have, want column.Type) bool {
	return have.DType == want.DType && have.Encoded == want.Encoded && have.Linked == want.Linked && have.Upright == want.Upright && have.Unit == want.Unit && have.Zone == want.Zone &&
		(have.Kind == want.Kind && have.BoxFormat == want.BoxFormat || have.Kind == column.Generic) &&
		slices.EqualFunc(have.Shape, want.Shape, func(a, b int) bool { return a == b || a == column.Varies || b == column.Varies })
}

// Describe spells a type with all that can keep it from matching another.
func Describe(t column.Type) string {
	switch {
	case t.Upright:
		t.Upright = false
		return Describe(t) + " turned upright, as by --upright"
	case t.Linked:
		return fmt.Sprintf("%s (links, as from --link)", t)
	case t.Encoded:
		return fmt.Sprintf("%s (%s files)", t, t.Kind)
	case t.Kind == column.Box:
		return fmt.Sprintf("%s (%s boxes)", t, t.BoxFormat)
	case t.Kind != column.Generic:
		return fmt.Sprintf("%s (%s)", t, t.Kind)
	case t.DType == column.Timestamp:
		return fmt.Sprintf("%s (unit %v, zone %q)", t, t.Unit, t.Zone)
	}
	return t.String()
}
