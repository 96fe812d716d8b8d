package exec

import (
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/view"
)

func (r *run) distinct(v *view.View, keys []expr.Expr) (*view.View, error) {
	return r.firsts("DISTINCT", v, keys)
}

// firsts keeps the first row with each value of some keys over v's source.
func (r *run) firsts(operator string, v *view.View, keys []expr.Expr) (*view.View, error) {
	var next int32
	return r.newClasses(operator, keys).choose(v, keys, func(class int32) bool {
		first := class == next
		if first {
			next++
		}
		return first
	})
}
