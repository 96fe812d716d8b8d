package exec

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

func (r *run) limit(n *plan.Limit, v *view.View) (*view.View, error) {
	if n.Per == nil {
		from := min(n.Offset, v.Len())
		return v.WithRows(v.Rows.Slice(from, from+min(n.Count.Of(v.Len()), v.Len()-from))), nil
	}
	keys := v.Lower(n.Per...)
	c := r.newClasses("LIMIT PER", keys)
	var quotas, seen tally
	if n.Count.Percent != nil {
		err := c.each(v, keys, func(_ column.Rows, ids []int32) error {
			for _, id := range ids {
				quotas.add(id, 1)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for class, size := range quotas {
			quotas[class] = n.Count.Of(size)
		}
	}
	return c.choose(v, keys, func(class int32) bool {
		quota, place := n.Count.Rows, seen.add(class, 1)-1-n.Offset
		if quotas != nil {
			quota = quotas[class]
		}
		return place >= 0 && place < quota
	})
}

// tally is a count for each class, which come in order of first appearance.
type tally []int64

// add changes a class's count and returns it.
func (t *tally) add(class int32, n int64) int64 {
	for int(class) >= len(*t) {
		*t = append(*t, 0)
	}
	(*t)[class] += n
	return (*t)[class]
}
