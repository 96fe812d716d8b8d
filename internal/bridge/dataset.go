package bridge

import (
	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/inside"
)

func init() {
	define("open", open)
	method("dataset.state", func(_ *call, d *tensorql.Dataset, _ none) (any, error) { return stateOf(d), nil })
	method("dataset.schema", func(_ *call, d *tensorql.Dataset, _ none) (any, error) { return d.Schema(), nil })
	method("dataset.origin", func(_ *call, d *tensorql.Dataset, _ none) (any, error) { return d.Origin() })
	method("dataset.close", func(_ *call, d *tensorql.Dataset, _ none) (any, error) { return nil, d.Close() })
	method("dataset.refresh", func(c *call, d *tensorql.Dataset, _ none) (any, error) { return nil, d.Refresh(c.ctx) })
}

// none is the arguments of an operation that has none.
type none struct{}

type datasetState struct {
	Version, Branch, Location string
	Rows                      int64
}

func stateOf(d *tensorql.Dataset) datasetState {
	return datasetState{d.Version(), d.Branch(), d.Location(), d.Len()}
}

func (c *call) withWarnings(o tensorql.OpenOptions) tensorql.OpenOptions {
	o.Warn = c.server.warn
	return o
}

type openArgs struct {
	Location string
	Options  tensorql.OpenOptions
	Schema   []tensorql.Tensor // if not nil, the dataset is created
	Version  string            // where to stand on the branch, if not at its newest version
}

func open(c *call, a openArgs) (_ any, err error) {
	var d *tensorql.Dataset
	if a.Schema != nil {
		d, err = tensorql.Create(c.ctx, a.Location, a.Schema, c.withWarnings(a.Options))
	} else {
		d, err = tensorql.Open(c.ctx, a.Location, c.withWarnings(a.Options))
	}
	if err != nil {
		return nil, err
	}
	c.keep(d, func() { _ = d.Close() }) // a client that cares for the error calls dataset.close
	if a.Version != "" && a.Version != d.Version() {
		blank, err := d.Query(c.ctx, anyQuery)
		if err != nil {
			return nil, err
		}
		if err := inside.Engine(blank).Dataset.StandAt(c.ctx, a.Version); err != nil {
			return nil, err
		}
	}
	return stateOf(d), nil
}
