package bridge

import (
	"context"
	"fmt"
	"strings"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
)

func init() {
	define("query", func(c *call, a queryArgs) (any, error) {
		return c.query(a, func(ctx context.Context, text string, args ...any) (*tensorql.View, error) {
			return tensorql.Query(ctx, text, append(args, c.withWarnings(a.Open))...)
		})
	})
	method("dataset.query", func(c *call, d *tensorql.Dataset, a queryArgs) (any, error) { return c.query(a, d.Query) })
	method("view.query", func(c *call, v *tensorql.View, a queryArgs) (any, error) { return c.query(a, v.Query) })
	method("dataset.view", func(c *call, d *tensorql.Dataset, a nameArgs) (any, error) { return c.keepView(d.View(c.ctx, a.Name)) })

	define("remake", func(c *call, a remakeArgs) (any, error) {
		blank, err := tensorql.Query(c.ctx, anyQuery, c.withWarnings(a.Open))
		if err != nil {
			return nil, err
		}
		return nil, c.remake(blank, a.Recipe)
	})
	method("dataset.remake", func(c *call, d *tensorql.Dataset, a remakeArgs) (any, error) {
		blank, err := d.Query(c.ctx, anyQuery)
		if err != nil {
			return nil, err
		}
		return nil, c.remake(blank, a.Recipe)
	})
	method("view.recipe", func(c *call, v *tensorql.View, _ none) (any, error) { return nil, c.putRecipe(v, true) })

	method("view.positions", func(c *call, v *tensorql.View, _ none) (any, error) {
		positions, err := v.Positions(c.ctx)
		return c.put(column.BytesOf(positions)), err
	})
	method("view.table", func(c *call, v *tensorql.View, o export.TableOptions) (any, error) {
		var text strings.Builder
		err := export.Table(c.ctx, &text, inside.View(v), o)
		return text.String(), err
	})
	method("view.save", func(c *call, v *tensorql.View, a withOptions[tensorql.SaveOptions]) (any, error) {
		return nil, v.Save(c.ctx, a.Target, a.Options)
	})
	method("view.warm", func(c *call, v *tensorql.View, _ none) (any, error) { return v.Warm(c.ctx) })
}

// anyQuery reads nothing. Its view leads to the engine.
const anyQuery = "SELECT 0"

type queryArgs struct {
	Text    string
	Params  []any
	Options tensorql.QueryOptions
	Open    tensorql.OpenOptions // where no dataset is open
}

func (c *call) query(a queryArgs, run func(context.Context, string, ...any) (*tensorql.View, error)) (any, error) {
	if err := c.decodeParams(a.Params); err != nil {
		return nil, err
	}
	return c.keepView(run(c.ctx, a.Text, append(a.Params, a.Options)...))
}

func (c *call) decodeParams(params []any) (err error) {
	for i, p := range params {
		if params[i], err = c.value(p); err != nil {
			return fault.New(tensorql.ErrBadQuery, "parameter %d: %w", i+1, err)
		}
	}
	return nil
}

type viewInfo struct {
	Rows     int64
	Schema   []tensorql.Tensor
	Seed     *uint64
	Version  string // that the dataset stands at, which an edit has moved
	NoRecipe string // why the view cannot be made again; otherwise the bulk data is its recipe
}

// keepView sends the recipe at once, since a process that has been forked can no longer ask for it.
func (c *call) keepView(v *tensorql.View, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	c.keep(v, nil)
	info := viewInfo{Rows: v.Len(), Schema: v.Schema()}
	if seed, used := v.Seed(); used {
		info.Seed = &seed
	}
	if d := inside.Engine(v).Dataset; d != nil {
		info.Version = d.Head().ID()
	}
	if err := c.putRecipe(v, false); err != nil {
		info.NoRecipe = err.Error()
	}
	for _, warning := range v.Warnings() {
		c.server.warn(warning)
	}
	return info, nil
}

func (c *call) putRecipe(v *tensorql.View, withRows bool) error {
	recipe, err := inside.Engine(v).Session.Recipe(c.ctx, inside.View(v), withRows)
	if err != nil {
		return fmt.Errorf("the view cannot be made again in another process: %w", err)
	}
	c.put(recipe)
	return nil
}

type remakeArgs struct {
	Recipe span
	Open   tensorql.OpenOptions // where no dataset is open
}

func (c *call) remake(blank *tensorql.View, recipe span) error {
	encoded, err := c.bytes(recipe)
	if err != nil {
		return err
	}
	e := inside.Engine(blank)
	v, err := e.Session.Remake(c.ctx, e.Dataset, encoded)
	if err == nil {
		c.keep(inside.With(blank, v), nil)
	}
	return err
}
