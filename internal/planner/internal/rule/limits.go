package rule

import "github.com/tensorql/tensorql/internal/plan"

// maxTopK is the most rows for which keeping the best so far beats sorting all.
const maxTopK = 20_000

// pushLimits tells a sort or filter under a LIMIT how many rows are wanted.
func pushLimits(n plan.Node) plan.Node {
	limit, ok := n.(*plan.Limit)
	if !ok || limit.Per != nil || limit.Count.Percent != nil || limit.Count.Rows == plan.NoLimit {
		return n
	}
	wanted := limit.Offset + limit.Count.Rows
	for input := limit.Input; wanted >= 0; {
		switch below := input.(type) {
		case *plan.Project:
			input = below.Input
			continue
		case *plan.Filter:
			below.Limit = wanted
		case *plan.Sort:
			if wanted <= maxTopK {
				below.Limit = wanted
			}
		}
		break
	}
	return n
}
