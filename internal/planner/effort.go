package planner

import (
	"maps"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/plan"
)

// Above a join, a group or a renumbering, each column of the input is computed apart from the others. So where
// step after step makes two columns out of both of the last two, the work doubles each time.
const maxReads = 1 << 16

// effort is the reads that computing a column takes, by the columns that it reads from the nearest such operator.
type effort map[source]float64

type source struct {
	node plan.Node
	col  int
}

func (e effort) total() (reads float64) {
	for _, n := range e {
		reads += n
	}
	return reads
}

func effortOf(x expr.Expr, input []effort) effort {
	sum := effort{}
	for _, c := range expr.Columns(false, x) {
		if c.Index >= 0 {
			maps.Copy(sum, input[c.Index])
		}
	}
	return sum
}

// checkEffort refuses a plan that would never finish.
func (p *planner) checkEffort(root plan.Node, at lang.Node) error {
	if p.efforts(root); p.mostReads > maxReads {
		return p.overLimit(at, "write a step's result to a dataset, and go on from there",
			"the steps of this query compute the same columns over and over; the limit is %d reads for one value", maxReads)
	}
	return nil
}

// efforts returns that of each of n's columns.
func (p *planner) efforts(n plan.Node) []effort {
	if known, ok := p.measured[n]; ok {
		return known
	}
	var columns []effort
	for _, input := range n.Inputs() {
		columns = append(columns, p.efforts(*input)...)
	}
	switch n := n.(type) {
	case *plan.Project:
		input := columns
		columns = make([]effort, len(n.Values))
		for i, x := range n.Values {
			columns[i] = effortOf(x, input)
			p.mostReads = max(p.mostReads, columns[i].total())
		}
	case *plan.Scan, *plan.Number, *plan.Join, *plan.Ungroup, *plan.Expand, *plan.SetOp, *plan.Group:
		input := columns
		columns = make([]effort, len(n.Fields()))
		for i := range columns {
			columns[i] = effort{{n, i}: max(1, readsBelow(n, i, input))}
		}
	}
	p.measured[n] = columns
	return columns
}

// readsBelow is what one column of n takes, given the efforts of all its inputs' columns.
func readsBelow(n plan.Node, col int, input []effort) float64 {
	switch n := n.(type) {
	case *plan.SetOp:
		return max(input[col].total(), input[len(n.Result)+n.RightOrder[col]].total())
	case *plan.Group:
		if a := n.Columns[col]; a.Fold == plan.First || a.Fold == plan.Stack {
			return effortOf(a.Arg, input).total()
		}
	default:
		if col < len(input) {
			return input[col].total()
		}
	}
	return 1
}
