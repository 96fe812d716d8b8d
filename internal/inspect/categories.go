package inspect

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/tql"
)

// quotable reports whether text can go through a terminal, a text box and a URL unchanged.
func quotable(text string) bool {
	return len(text) <= maxLabel && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

// labelOf quotes a value that could not be seen, or would pass for NULL.
func labelOf(value string) string {
	if value == "NULL" || strings.Trim(value, " ") != value || value == "" {
		return "'" + shorten(value) + "'"
	}
	return shorten(value)
}

// classLiteral names a class in a query, by its id where the name would not do.
func (h *histogram) classLiteral(id int64) string {
	if name := className(h.Type, id); quotable(name) && !strings.ContainsAny(name, "*?") {
		if first := slices.Index(h.Classes, name); first >= 0 && int64(first) == id && !slices.Contains(h.Classes[first+1:], name) {
			return tql.QuoteString(name)
		}
	}
	return strconv.FormatInt(id, 10)
}

// ofValues counts scalar labels, text or bools.
func (h *histogram) ofValues(ctx context.Context) ([]Bin, error) {
	groups, err := h.values.Query(ctx, "SELECT x, COUNT(*) AS n GROUP BY x", h.options)
	if err != nil {
		return nil, err
	}
	top, err := groups.Query(ctx, fmt.Sprintf("SELECT x, n, HASH(x) ORDER BY x IS NULL DESC, n DESC, x LIMIT %d", h.most.Values+1), h.options)
	if err != nil {
		return nil, err
	}
	vectors, err := inside.View(top).Collect(ctx, inside.View(top).Exprs)
	if err != nil {
		return nil, err
	}
	values, counts, hashes := vectors[0], vectors[1], vectors[2]
	var bins []Bin
	var unlike []string
	rest, kinds := h.values.Len(), groups.Len()
	for i := 0; i < values.Len && len(bins) < h.most.Values; i++ {
		rest, kinds = rest-counts.Int(i), kinds-1
		left, label, literal := h.x, "", ""
		switch {
		case values.Nulls.Get(i):
			h.nulls = counts.Int(i)
			continue
		case h.DType == column.Bool:
			label = strconv.FormatBool(values.Int(i) != 0)
			literal = strings.ToUpper(label)
		case h.DType != column.Text:
			label, literal = className(h.Type, values.Int(i)), h.classLiteral(values.Int(i))
		case quotable(values.Strs[i]):
			label, literal = values.Strs[i], tql.QuoteString(values.Strs[i])
		default:
			left, label, literal = "HASH("+h.x+")", values.Strs[i], strconv.FormatInt(hashes.Int(i), 10)
		}
		bins = append(bins, Bin{Label: labelOf(label), Count: counts.Int(i), Condition: left + " = " + literal})
		unlike = append(unlike, left, literal)
	}
	return append(bins, Bin{Label: fmt.Sprintf("(%d more)", kinds), Count: rest, Condition: noneOf(unlike)}), nil
}

// noneOf makes a condition that is true where none of some pairs, each an operand and a literal, is equal.
func noneOf(pairs []string) string {
	literals := map[string][]string{}
	for pair := range slices.Chunk(pairs, 2) {
		literals[pair[0]] = append(literals[pair[0]], pair[1])
	}
	var terms []string
	for _, left := range slices.Sorted(maps.Keys(literals)) {
		terms = append(terms, left+" NOT IN ("+strings.Join(literals[left], ", ")+")")
	}
	return strings.Join(terms, " AND ")
}

// ofLists counts the rows that hold each of the commonest classes, and those that hold any other.
func (h *histogram) ofLists(ctx context.Context) ([]Bin, error) {
	type tally struct{ rows, lastRow int64 }
	tallies := map[int64]*tally{}
	var row, empty int64
	err := h.each(ctx, func(v *column.Vector) {
		for i := range v.Len {
			if row++; v.Nulls.Get(i) {
				continue
			}
			if v.Offset(i) == v.Offset(i+1) {
				empty++
			}
			for e := v.Offset(i); e < v.Offset(i+1); e++ {
				switch t := tallies[v.Elems.Int(e)]; {
				case v.Elems.Nulls.Get(e):
				case t == nil:
					tallies[v.Elems.Int(e)] = &tally{1, row}
				case t.lastRow != row:
					t.rows, t.lastRow = t.rows+1, row
				}
			}
		}
	})
	if err != nil {
		return nil, err
	}
	ids := slices.SortedFunc(maps.Keys(tallies), func(a, b int64) int { return cmp.Or(cmp.Compare(tallies[b].rows, tallies[a].rows), cmp.Compare(a, b)) })
	var bins []Bin
	var shown []string
	for _, id := range ids[:min(len(ids), h.most.Values)] {
		literal := h.classLiteral(id)
		shown = append(shown, literal)
		bins = append(bins, Bin{Label: labelOf(className(h.Type, id)), Count: tallies[id].rows, Condition: "CONTAINS(" + h.x + ", " + literal + ")"})
	}
	if len(shown) < len(ids) {
		anyOther := func(x string) string { return "ANY(" + x + " NOT IN (" + strings.Join(shown, ", ") + "))" }
		rest, err := h.values.Query(ctx, "SELECT x WHERE "+anyOther("x"), h.options)
		if err != nil {
			return nil, err
		}
		bins = append(bins, Bin{Label: fmt.Sprintf("(%d more)", len(ids)-len(shown)), Count: rest.Len(), Condition: anyOther(h.x)})
	}
	return append(bins, Bin{Label: "(empty)", Count: empty, Condition: "SIZE(" + h.x + ") = 0"}), nil
}
