package planner

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/lang"
)

// linkFunction binds LINK and URL, which work on where samples lie and not on their values.
func (b *binder) linkFunction(c *lang.Call) (expr.Expr, error) {
	operands, err := b.arguments(c)
	if err != nil {
		return nil, err
	}
	most, usage := 2, "write LINK(url) or LINK(url, 'audio')"
	if c.Name == "URL" {
		most, usage = 1, "write URL(x)"
	}
	if len(operands) == 0 || len(operands) > most || slices.ContainsFunc(operands, func(o operand) bool { return o.name != "" }) {
		return nil, b.hinted(c, usage, "%s does not take these arguments", c.Name)
	}
	x := operands[0].value
	if c.Name == "URL" {
		if !x.Type().Linked {
			return nil, b.errorf(c.Args[0], "URL needs a linked tensor, and this %s is stored or computed", x.Type())
		}
		return &expr.Address{Info: expr.Info{Result: column.Type{DType: column.Text}, Syntax: c}, X: x}, nil
	}
	if t := x.Type(); t.Rank() > 0 || t.DType != column.Text && t.DType != column.Null {
		return nil, b.errorf(c.Args[0], "LINK needs an address as text, not %s", t)
	}
	kind := "image"
	if len(operands) == 2 {
		kind = ""
		if k, ok := operands[1].value.(*expr.Const); ok && k.Result.DType == column.Text && k.Result.Rank() == 0 {
			kind = k.Value.Strs[0]
		}
	}
	t, ok := linkedType(kind)
	if !ok {
		return nil, b.errorf(c.Args[1], "a link leads to an 'image', a 'mask', 'audio', 'video' or 'bytes'")
	}
	return &expr.Link{Info: expr.Info{Result: t, Syntax: c}, X: x, Links: b.Links}, nil
}

func linkedType(name string) (column.Type, bool) {
	switch kind, _ := column.ParseKind(name); {
	case name == "bytes":
		return column.Type{DType: column.Bytes, Linked: true}, true
	case kind == column.Audio || kind == column.Video:
		return column.Type{DType: column.Bytes, Kind: kind, Linked: true}, true
	case kind == column.Image || kind == column.Mask:
		shape := []int{column.Varies, column.Varies, column.Varies}
		return column.Type{DType: column.Uint8, Shape: shape, Kind: kind, Encoded: true, Linked: true}, true
	}
	return column.Type{}, false
}
