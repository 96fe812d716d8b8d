package function

import "github.com/tensorql/tensorql/internal/column"

func weightFunctions() []builtin {
	return []builtin{{
		name: "MAX_WEIGHT", min: 2, max: many, bind: weights(func(a, b float64) float64 { return max(a, b) }),
		signature: "MAX_WEIGHT(condition: weight, ...)",
		doc:       "For SAMPLE BY: the greatest weight whose condition is true, or 0 if none is. NULL weights are skipped.",
		example:   "MAX_WEIGHT(1 < 2: 0.5, TRUE: 0.25, FALSE: 9)", result: "0.5",
	}, {
		name: "SUM_WEIGHT", min: 2, max: many, bind: weights(func(a, b float64) float64 { return a + b }),
		signature: "SUM_WEIGHT(condition: weight, ...)",
		doc:       "For SAMPLE BY: the sum of the weights whose conditions are true, or 0 if none is. NULL weights are skipped.",
		example:   "SUM_WEIGHT(1 < 2: 0.5, TRUE: 0.25, FALSE: 9)", result: "0.75",
	}}
}

// weights takes conditions and their weights in turn.
func weights(combine func(a, b float64) float64) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		if len(c.args)%2 != 0 {
			return Bound{}, &ArgError{len(c.args) - 1, c.name + " needs a weight for each condition", "write condition: weight"}
		}
		for i, arg := range c.args {
			var err error
			switch {
			case arg.Type.Rank() > 0:
				err = c.needs(i, "scalars", "")
			case i%2 == 0:
				err = c.booleans(i)
			default:
				err = c.numbers(i)
			}
			if err != nil {
				return Bound{}, err
			}
		}
		return Bound{Type: scalarOf(column.Float64), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
			out, started := make([]float64, n), make([]bool, n)
			for k := 0; k < len(args); k += 2 {
				holds, weight := args[k].Data, values[float64](args[k+1])
				nulls, mh, mw := nullsOf(n, args[k], args[k+1]), mask(args[k]), mask(args[k+1])
				for i := range out {
					switch {
					case holds[i&mh] == 0 || nulls.Get(i):
					case started[i]:
						out[i] = combine(out[i], weight[i&mw])
					default:
						out[i], started[i] = weight[i&mw], true
					}
				}
			}
			return column.Of(column.Float64, out), nil
		}}, nil
	}
}
