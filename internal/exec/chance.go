package exec

import (
	"math/rand/v2"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/view"
)

// chance is a query's seed, and whether the result has come to depend on it.
type chance struct {
	view.Chance
	inputDrawn bool
	used       bool
}

// newChance takes the request's seed, or else that of the view that it reads, so that one seed repeats both queries.
func newChance(r Request) *chance {
	c := &chance{Chance: view.Chance{Seed: rand.Uint64N(1 << 53), SeedDrawn: true}} // small enough to pass through JSON
	if r.Input != nil && r.Input.SeedUsed {
		c.Chance, c.inputDrawn = r.Input.Chance, r.Input.SeedDrawn
	}
	if r.Seed != nil {
		c.Seed, c.SeedDrawn = *r.Seed, false
	}
	return c
}

// use returns the key of the query's random numbers, which are not those of an earlier query with the same seed under it.
func (c *chance) use() uint64 {
	c.used = true
	return expr.Mix(c.Seed, c.SeedUses)
}

// follow keeps the query's random numbers apart from those of a saved view that it reads, unless it has some already.
func (c *chance) follow(v *view.View) {
	if !c.used {
		c.SeedUses = max(c.SeedUses, v.SeedUses)
	}
}

// result returns how the query's result depends on the seed.
func (c *chance) result() view.Chance {
	out := c.Chance
	if c.used {
		out.SeedUsed = true
		out.SeedUses++
	}
	out.SeedDrawn = out.SeedUsed && c.SeedDrawn || c.inputDrawn
	return out
}
