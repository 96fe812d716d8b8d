package bridge

import (
	"bytes"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/inside"
)

func init() {
	method("dataset.split", splitQuery)
	method("view.split", func(c *call, v *tensorql.View, o tensorql.SplitOptions) (any, error) {
		parts, err := v.Split(c.ctx, o)
		if err != nil {
			return nil, err
		}
		return c.putParts(v.Schema(), parts), nil
	})
	method("dataset.part", openPart)
	define("part", func(c *call, a partArgs) (any, error) {
		blank, err := tensorql.Query(c.ctx, anyQuery, c.withWarnings(a.Open))
		if err != nil {
			return nil, err
		}
		return openPart(c, inside.Owner(blank).(*tensorql.Dataset), a)
	})
}

func splitQuery(c *call, d *tensorql.Dataset, a struct {
	queryArgs
	Split tensorql.SplitOptions
},
) (any, error) {
	if err := c.decodeParams(a.Params); err != nil {
		return nil, err
	}
	parts, err := d.Split(c.ctx, a.Text, append(a.Params, a.Options, a.Split)...)
	if err != nil {
		return nil, err
	}
	planned, err := d.Query(c.ctx, a.Text, append(a.Params, a.Options, inside.PlanOnly{})...)
	if err != nil {
		return nil, err
	}
	return c.putParts(planned.Schema(), parts), nil
}

type partInfo struct {
	Rows, Bytes int64
	Exact       bool
	Share       span
}

// putParts sends the plan once.
func (c *call) putParts(schema []tensorql.Tensor, parts []tensorql.Part) any {
	infos := make([]partInfo, len(parts))
	for i, p := range parts {
		infos[i] = partInfo{p.Rows, p.Bytes, p.Exact, c.put(p.Share)}
	}
	return map[string]any{"Schema": schema, "Plan": c.put(parts[0].Plan), "Parts": infos}
}

type partArgs struct {
	Plan, Share span
	Options     tensorql.QueryOptions
	Open        tensorql.OpenOptions // where no dataset is open
}

func openPart(c *call, d *tensorql.Dataset, a partArgs) (any, error) {
	plan, err := c.bytes(a.Plan)
	if err != nil {
		return nil, err
	}
	share, err := c.bytes(a.Share)
	if err != nil {
		return nil, err
	}
	return c.keepView(d.Part(c.ctx, tensorql.Part{Plan: bytes.Clone(plan), Share: bytes.Clone(share)}, a.Options))
}
