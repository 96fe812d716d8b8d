package naive

import "slices"

// Row has a value for each column.
type Row = []Value

// Table is rows in order. Its methods leave it as it is.
type Table []Row

// Expr computes a value from a row.
type Expr func(Row) Value

func evalAll(row Row, exprs []Expr) Row {
	out := make(Row, len(exprs))
	for i, e := range exprs {
		out[i] = e(row)
	}
	return out
}

// Select computes columns.
func (t Table) Select(exprs ...Expr) Table {
	out := make(Table, len(t))
	for i, row := range t {
		out[i] = evalAll(row, exprs)
	}
	return out
}

// Where keeps the rows for which a condition is true, asking in order.
func (t Table) Where(condition Expr) Table {
	var out Table
	for _, row := range t {
		if condition(row) == true {
			out = append(out, row)
		}
	}
	return out
}

// SortKey is one key of ORDER BY.
type SortKey struct {
	Expr
	Desc, NullsFirst bool
}

func (k SortKey) compare(a, b Value) int {
	switch {
	case a == nil || b == nil:
		return int(count((a == nil) != k.NullsFirst) - count((b == nil) != k.NullsFirst))
	case k.Desc && !IsNaN(a) && !IsNaN(b):
		return Order(b, a)
	}
	return Order(a, b)
}

// OrderBy sorts stably.
func (t Table) OrderBy(keys ...SortKey) Table {
	values, places := make([][]Value, len(keys)), make([]int, len(t))
	for i, row := range t {
		places[i] = i
		for k, key := range keys {
			values[k] = append(values[k], key.Expr(row))
		}
	}
	slices.SortFunc(places, func(i, j int) int {
		for k, key := range keys {
			if order := key.compare(values[k][i], values[k][j]); order != 0 {
				return order
			}
		}
		return i - j
	})
	out := make(Table, len(t))
	for i, place := range places {
		out[i] = t[place]
	}
	return out
}

// Limit skips offset rows and keeps n, among the rows of each value of the keys.
func (t Table) Limit(n, offset int, per ...Expr) Table {
	seen := map[string]int{}
	return t.Where(func(row Row) Value {
		k := string(key(nil, evalAll(row, per)))
		seen[k]++
		return seen[k] > offset && seen[k] <= offset+n
	})
}

// Distinct keeps the first of equal rows.
func (t Table) Distinct() Table { return t.Limit(1, 0, func(row Row) Value { return row }) }

// GroupBy returns the rows of each value of the keys, in order of first appearance.
func (t Table) GroupBy(keys ...Expr) []Table {
	if len(keys) == 0 {
		return []Table{t}
	}
	var groups []Table
	places := map[string]int{}
	for _, row := range t {
		k := string(key(nil, evalAll(row, keys)))
		if _, ok := places[k]; !ok {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], row)
	}
	return groups
}

// Join tries every pair of rows. The kind is INNER, LEFT, RIGHT or FULL, and the widths are the sides' numbers of columns.
func Join(kind string, left, right Table, leftWidth, rightWidth int, on Expr) Table {
	var out Table
	var pair Row
	matched := make([]bool, len(right))
	for _, l := range left {
		before := len(out)
		for i, r := range right {
			if pair = append(append(pair[:0], l...), r...); on(pair) == true {
				out, matched[i] = append(out, slices.Clone(pair)), true
			}
		}
		if len(out) == before && (kind == "LEFT" || kind == "FULL") {
			out = append(out, slices.Concat(l, make(Row, rightWidth)))
		}
	}
	for i, r := range right {
		if !matched[i] && (kind == "RIGHT" || kind == "FULL") {
			out = append(out, slices.Concat(make(Row, leftWidth), r))
		}
	}
	return out
}

// Combine is UNION, INTERSECT or EXCEPT by value, in the order of the left side.
func Combine(op string, all bool, left, right Table) Table {
	if op == "UNION" {
		left = slices.Concat(left, right)
	}
	if !all {
		left = left.Distinct()
	}
	if op == "UNION" {
		return left
	}
	partners := map[string]int{}
	for _, row := range right {
		partners[string(key(nil, row))]++
	}
	return left.Where(func(row Row) Value {
		k := string(key(nil, row))
		partners[k]--
		return (partners[k] >= 0) == (op == "INTERSECT")
	})
}
