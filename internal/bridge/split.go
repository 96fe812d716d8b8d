package bridge

import (
	"bytes"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/inside"
)

func init() {
	method("dataset.split", splitQuery)
	method("view.split", func(c *call, v *tensorql.View, o tensorql.SplitOptions) (any, error) {
		return c.putParts(v.Split(c.ctx, o))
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
	return c.putParts(d.Split(c.ctx, a.Text, append(a.Params, a.Options, a.Split)...))
}

type partInfo struct {
	Rows, Bytes int64
	Exact       bool
	Share       span
}

// putParts sends the plan once.
func (c *call) putParts(parts []tensorql.Part, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	infos := make([]partInfo, len(parts))
	for i, p := range parts {
		infos[i] = partInfo{p.Rows, p.Bytes, p.Exact, c.put(p.Share)}
	}
	return map[string]any{"Plan": c.put(parts[0].Plan), "Parts": infos}, nil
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
