package ui

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/tql"
)

const (
	neighbours = 200
	maxVector  = 1 << 14 // elements that are written into a query
)

// similar returns a query for the rows most like one. A column of the dataset is searched in all of it, and the row named by
// its place in a commit, which needs no scan. Any other column is searched in the result, for the value written out.
func similar(ctx context.Context, r *http.Request, held *result) (any, error) {
	row, err := number(r, "row", 0, held.Len()-1)
	if err != nil {
		return nil, err
	}
	core, name := inside.View(held.View), r.FormValue("column")
	col := slices.IndexFunc(core.Fields, func(f column.Field) bool { return f.Name == name })
	if col < 0 || core.Fields[col].Rank() == 0 || !core.Fields[col].DType.IsNumber() {
		return nil, fault.New(fault.ErrBadQuery, "%q is not a column of vectors", name)
	}
	one, err := held.Query(ctx, fmt.Sprintf("SELECT %s AS x LIMIT 1 OFFSET %d", tql.QuoteName(name), row))
	if err != nil {
		return nil, err
	}
	usable, err := one.Query(ctx, "SELECT x WHERE L2_NORM(x) > 0 AND L2_NORM(x) < CAST('Infinity' AS DOUBLE)")
	if err != nil {
		return nil, err
	}
	if usable.Len() == 0 {
		return nil, fault.New(fault.ErrBadQuery, "this row's %q is NULL, zero or not finite, so nothing is like it", name)
	}
	var target, from string
	fields := core.Fields
	if stored := core.Stored(core.Exprs[col]); stored != nil && len(core.Versions) == 1 && core.Versions[0].ID() == held.pin.At {
		positions, err := one.Positions(ctx)
		if err != nil {
			return nil, err
		}
		name, fields = stored.Name, core.Versions[0].Schema()
		target = fmt.Sprintf("(SELECT %s FROM dataset AT '%.12s' LIMIT 1 OFFSET %d)", tql.QuoteName(name), held.pin.At, positions[0])
	} else {
		q, err := parseQuery(held.pin.Text)
		if err != nil {
			return nil, err
		}
		from = "\nFROM (" + lang.Format(q) + ")"
		if target, err = asJSON(ctx, inside.View(usable)); err != nil {
			return nil, err
		}
		if strings.Count(target, ",") >= maxVector {
			return nil, fault.New(fault.ErrLimit, "a computed vector of over %d elements is too long to write into a query", maxVector)
		}
	}
	alias := "similarity"
	for slices.ContainsFunc(fields, func(f column.Field) bool { return strings.EqualFold(f.Name, alias) }) {
		alias += "_"
	}
	return map[string]string{"text": fmt.Sprintf("SELECT *, COSINE_SIMILARITY(%s, %s) AS %s%s\nORDER BY %[3]s DESC APPROXIMATE LIMIT %[5]d",
		tql.QuoteName(name), target, alias, from, neighbours)}, nil
}
