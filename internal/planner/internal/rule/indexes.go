package rule

import (
	"context"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/parallel"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// sampledSegments is how many segments' indexes are opened to judge a check's cost.
const sampledSegments = 3

// useIndexes gives each check the index that answers it, where that is cheaper than a scan.
func useIndexes(ctx context.Context, n plan.Node) plan.Node {
	if filter, ok := n.(*plan.Filter); ok {
		chooseIndexes(ctx, filter.Where, filter.Input)
	}
	return n
}

func chooseIndexes(ctx context.Context, p plan.Predicate, input plan.Node) {
	switch p := p.(type) {
	case *plan.Check:
		chooseIndex(ctx, p, input)
	case plan.And:
		for _, part := range p {
			chooseIndexes(ctx, part, input)
		}
	case plan.Or:
		for _, part := range p {
			chooseIndexes(ctx, part, input)
		}
	}
}

func chooseIndex(ctx context.Context, c *plan.Check, input plan.Node) {
	columns := expr.Columns(true, c.Expr)
	if len(columns) != 1 {
		return
	}
	v, e := lower(input, columns[0])
	if v == nil || v.Stored(e) == nil {
		return
	}
	stored := v.Stored(e)
	for _, kind := range stored.Indexes() {
		if filter := indexFilter(kind, c); filter != nil && pays(ctx, stored, filter, c.Test) {
			c.Index = &plan.IndexUse{Filter: filter, Column: stored}
			return
		}
	}
}

// indexFilter returns a check as a kind of index answers it, or nil.
func indexFilter(kind tensorstore.IndexKind, c *plan.Check) index.Filter {
	switch kind {
	case tensorstore.ValueIndex:
		return valueFilter(c)
	case tensorstore.TextIndex:
		return wordFilter(c)
	}
	return nil
}

// lower returns the view whose rows n has, in the order of their source, and an expression over n's columns as one over that source.
// It returns nil if there is no such view.
func lower(n plan.Node, e expr.Expr) (*view.View, expr.Expr) {
	switch n := n.(type) {
	case *plan.Scan:
		if _, reordered := n.View.Rows.(view.List); !reordered {
			return n.View, n.View.Lower(e)[0]
		}
	case *plan.Project:
		return lower(n.Input, expr.Substitute(e, n.Values))
	case *plan.Number:
		if scan, ok := n.Input.(*plan.Scan); ok && scan.View.Rows == (view.Span{To: scan.View.Source.Len()}) {
			return lower(scan, e)
		}
	case *plan.Limit:
		if n.Per == nil {
			return lower(n.Input, e)
		}
	case *plan.Named, *plan.Filter:
		return lower(*n.Inputs()[0], e)
	}
	return nil, nil
}

// pays compares the costs in a few of the indexed segments that statistics leave open.
// An index that cannot be read is chosen, so that running the query reports it.
func pays(ctx context.Context, c *tensorstore.Column, filter index.Filter, test *tensorstore.Test) bool {
	segments, err := c.Version().Segments(ctx)
	if err != nil {
		return false
	}
	var open []*tensorstore.Segment
	for i := range segments {
		if s := &segments[i]; c.IndexedIn(s, filter.Kind()) && (test == nil || test.Judge(c.StatsIn(s)) == tensorstore.Maybe) {
			open = append(open, s)
		}
	}
	n, workers, saved := min(len(open), sampledSegments), 1, 0.0
	if c.Version().Dataset().Remote() {
		workers = n
	}
	err = parallel.Ordered(ctx, workers, n, func(_, i int) (float64, error) {
		x, err := c.Index(ctx, open[i*len(open)/n], filter.Kind())
		if err != nil {
			return 0, err
		}
		find, scan, err := filter.Costs(x)
		return scan - find, err
	}, func(gain float64) error {
		saved += gain
		return nil
	})
	return err != nil || saved > 0
}
