package exec

import (
	"github.com/tensorql/tensorql/internal/plan"
	"github.com/tensorql/tensorql/internal/view"
)

func (r *run) arrange(n *plan.Arrange, v *view.View) (*view.View, error) {
	keys := v.Lower(n.Keys...)
	rows, _, err := r.newClasses("ARRANGE BY", keys).bucket(v, keys)
	if err != nil {
		return nil, err
	}
	return r.listed("ARRANGE BY", v, rows)
}
