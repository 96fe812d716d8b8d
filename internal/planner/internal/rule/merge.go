package rule

import (
	"slices"

	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// mergeTests makes one pass of the tests on a column that must all hold, such as the two ends of a BETWEEN.
func mergeTests(n plan.Node) plan.Node {
	if filter, ok := n.(*plan.Filter); ok {
		filter.Where = merge(filter.Where)
	}
	return n
}

func merge(p plan.Predicate) plan.Predicate {
	switch p := p.(type) {
	case plan.Or:
		for i, part := range p {
			p[i] = merge(part)
		}
	case plan.And:
		first := map[int]*plan.Check{}
		return slices.DeleteFunc(p, func(part plan.Predicate) bool {
			check, ok := part.(*plan.Check)
			if !ok {
				if or, ok := part.(plan.Or); ok {
					merge(or)
				}
				return false
			}
			if check.Test == nil || check.Test.Loose {
				return false
			}
			into := first[check.Column.Index]
			if into == nil {
				first[check.Column.Index] = check
				return false
			}
			into.Test = &tensorstore.Test{Keys: into.Test.Keys.Intersect(check.Test.Keys), Null: into.Test.Null && check.Test.Null}
			into.Merged = append(into.Merged, check)
			return true
		})
	}
	return p
}
