package plan

import (
	"fmt"
	"math"
	"math/big"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Sort orders rows by scalar keys, stably.
type Sort struct {
	Unary
	Keys  []SortKey
	Limit int64 // only this many of the first rows are needed

	Effort    float64 // that APPROXIMATE asks for, or Exact
	Shortlist *Shortlist
}

// Exact is the effort of a [Sort] that may miss no row.
const Exact = 0

// Shortlist is how an index puts forward the candidates of a [Sort] that has a limit.
type Shortlist struct {
	index.Ranking
	Column *tensorstore.Column
}

// SortKey is one key of a [Sort].
type SortKey struct {
	Expr             expr.Expr
	Desc, NullsFirst bool
}

func (k SortKey) String() string {
	text := k.Expr.String()
	if k.Desc {
		text += " DESC"
	}
	if k.NullsFirst {
		text += " NULLS FIRST"
	}
	return text
}

// Exprs implements [Node].
func (s *Sort) Exprs() []*expr.Expr {
	out := make([]*expr.Expr, len(s.Keys))
	for i := range s.Keys {
		out[i] = &s.Keys[i].Expr
	}
	return out
}

// Describe implements [Node].
func (s *Sort) Describe() []string {
	if s.Limit == NoLimit {
		return []string{"Sort by " + list(s.Keys)}
	}
	lines := []string{fmt.Sprintf("Top %d by %s", s.Limit, list(s.Keys))}
	if s.Shortlist == nil {
		return lines
	}
	among := "candidates"
	if s.Shortlist.Kind() == tensorstore.VectorIndex {
		among = fmt.Sprint("approximate candidates, effort ", s.Effort)
	}
	return append(lines, fmt.Sprintf("among %s  [%s index on %s]", among, s.Shortlist.Kind(), s.Shortlist.Column.Name))
}

// Count is a number of rows, or a share of them.
type Count struct {
	Rows    int64    // or NoLimit
	Percent *big.Rat // if set, Rows is unused
}

// Of returns the count for an input of n rows, and n if there is no limit. A share rounds down.
func (c Count) Of(n int64) int64 {
	if c.Percent != nil {
		share := new(big.Rat).Mul(c.Percent, big.NewRat(n, 100))
		if rows := new(big.Int).Quo(share.Num(), share.Denom()); rows.IsInt64() {
			return rows.Int64()
		}
		return math.MaxInt64
	}
	if c.Rows == NoLimit {
		return n
	}
	return c.Rows
}

func (c Count) String() string {
	switch {
	case c.Percent != nil:
		percent, _ := c.Percent.Float64()
		return fmt.Sprint(percent, "%")
	case c.Rows == NoLimit:
		return "all"
	}
	return fmt.Sprint(c.Rows)
}

// Limit skips Offset rows and keeps Count. With Per, it does so among the rows of each value.
type Limit struct {
	Unary
	Offset int64
	Count  Count
	Per    []expr.Expr
}

// Exprs implements [Node].
func (l *Limit) Exprs() []*expr.Expr { return places(l.Per) }

// Describe implements [Node].
func (l *Limit) Describe() []string {
	text := "Limit " + l.Count.String()
	if l.Per != nil {
		text += " per " + list(l.Per)
	}
	if l.Offset > 0 {
		text += fmt.Sprint(" offset ", l.Offset)
	}
	return []string{text}
}

// Keyed is embedded by operators that tell rows apart by some values.
type Keyed struct {
	Unary
	Keys []expr.Expr
}

// Exprs implements [Node].
func (k *Keyed) Exprs() []*expr.Expr { return places(k.Keys) }

// Distinct keeps the first row with each value of the keys.
type Distinct struct{ Keyed }

// Describe implements [Node].
func (d *Distinct) Describe() []string { return []string{"Distinct " + list(d.Keys)} }

// Arrange brings rows with equal keys together, in order of first appearance.
type Arrange struct{ Keyed }

// Describe implements [Node].
func (a *Arrange) Describe() []string { return []string{"Arrange by " + list(a.Keys)} }

// Sample draws rows in proportion to a float64 weight.
type Sample struct {
	Unary
	Weight  expr.Expr
	Replace bool
	Count   Count
	Key     uint64 // of the random numbers
}

// Exprs implements [Node].
func (s *Sample) Exprs() []*expr.Expr { return []*expr.Expr{&s.Weight} }

// Describe implements [Node].
func (s *Sample) Describe() []string {
	how := "with"
	if !s.Replace {
		how = "without"
	}
	return []string{fmt.Sprintf("Sample %s by %s, %s replacement", s.Count, s.Weight, how)}
}

// Summarize picks rows whose float32 embeddings are far apart.
type Summarize struct {
	Unary
	Embedding expr.Expr
	Count     Count
}

// Exprs implements [Node].
func (s *Summarize) Exprs() []*expr.Expr { return []*expr.Expr{&s.Embedding} }

// Describe implements [Node].
func (s *Summarize) Describe() []string {
	return []string{fmt.Sprintf("Summarize %s by %s", s.Count, s.Embedding)}
}
