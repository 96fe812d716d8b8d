package planner

import (
	"slices"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
)

// aliases are the select list's AS names, which other clauses may use.
type aliases struct {
	items  []*lang.Item
	active []*lang.Item // being bound, so that none refers to itself
	bound  map[aliasUse]expr.Expr
}

// aliasUse tells apart the sets of rows that one alias may be bound over.
type aliasUse struct {
	item   *lang.Item
	group  *grouping
	expand *expansion
}

func newAliases(items []*lang.Item) *aliases {
	return &aliases{
		items: slices.DeleteFunc(slices.Clone(items), func(item *lang.Item) bool { return item.Alias == "" }),
		bound: map[aliasUse]expr.Expr{},
	}
}

func (a *aliases) find(n *lang.Name) *lang.Item {
	for _, item := range matching(a.items, n.Name, func(item *lang.Item) string { return item.Alias }) {
		if n.Table == "" && !slices.Contains(a.active, item) {
			return item
		}
	}
	return nil
}

// circular reports whether n is an alias that is being bound, by way of another.
func (a *aliases) circular(n *lang.Name) bool {
	i := slices.IndexFunc(a.active, func(item *lang.Item) bool { return item.Alias == n.Name })
	return n.Table == "" && i >= 0 && i < len(a.active)-1
}

func (a *aliases) names() []string {
	var names []string
	for _, item := range a.items {
		if !slices.Contains(a.active, item) {
			names = append(names, item.Alias)
		}
	}
	return names
}

// item binds an entry of the select list, once however often its alias is used.
func (b *binder) item(item *lang.Item) (expr.Expr, error) {
	a, use := b.aliases, aliasUse{item, b.group, b.expand}
	if x, ok := a.bound[use]; ok {
		return x, nil
	}
	if b.group != nil {
		if key := b.group.keyOf(a.bound[aliasUse{item, nil, b.expand}]); key != nil {
			return key, nil
		}
	}
	a.active = append(a.active, item)
	x, err := b.bind(item.Expr)
	a.active = a.active[:len(a.active)-1]
	if err != nil {
		return nil, err
	}
	if item.Alias != "" {
		x = expr.Share(x)
	}
	a.bound[use] = x
	return x, nil
}

// name binds a column or an alias. The column wins, except that after grouping an alias beats a column that is no key.
func (b *binder) name(n *lang.Name) (expr.Expr, error) {
	item := b.aliases.find(n)
	switch {
	case len(b.scope.find(n)) > 0:
	case item != nil:
		return b.item(item)
	case b.aliases.circular(n):
		return nil, b.errorf(n, "the alias %q is defined in terms of itself", n.Name)
	}
	c, err := b.resolve(b.scope, n, b.aliases.names())
	switch {
	case err != nil:
		return nil, err
	case b.group == nil:
		return c.value, nil
	}
	if key := b.group.keyOf(c.value); key != nil {
		return key, nil
	}
	if item != nil && len(b.aliases.active) == 0 && b.clause != "SELECT" {
		return b.item(item)
	}
	return b.perGroup(c.value, n)
}
