package planner

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/suggest"
)

// operand is a bound argument, with the place that an error in it points to.
type operand struct {
	value  expr.Expr
	syntax lang.Node
	name   string
}

func (o operand) varies() bool {
	_, constant := o.value.(*expr.Const)
	return !constant
}

func (b *binder) operands(exprs []lang.Expr) ([]operand, error) {
	operands := make([]operand, len(exprs))
	for i, e := range exprs {
		value, err := b.bind(e)
		if err != nil {
			return nil, err
		}
		operands[i] = operand{value: value, syntax: e}
	}
	return operands, nil
}

func argsOf(operands []operand) ([]function.Arg, []lang.Node) {
	args, nodes := make([]function.Arg, len(operands)), make([]lang.Node, len(operands))
	for i, o := range operands {
		args[i], nodes[i] = function.Arg{Type: o.value.Type(), Name: o.name}, o.syntax
		if c, ok := o.value.(*expr.Const); ok {
			args[i].Const = c.Value
			_, args[i].Literal = c.Syntax.(*lang.Literal)
		}
	}
	return args, nodes
}

// apply binds some expressions and gives them to an operator.
func (b *binder) apply(op string, syntax lang.Node, exprs ...lang.Expr) (expr.Expr, error) {
	def, _ := b.Functions.Lookup(op)
	return b.applyDef(def, syntax, exprs...)
}

func (b *binder) applyDef(def *function.Def, syntax lang.Node, exprs ...lang.Expr) (expr.Expr, error) {
	operands, err := b.operands(exprs)
	if err != nil {
		return nil, err
	}
	return b.invoke(def, syntax, operands)
}

// operator calls a built-in by name.
func (b *binder) operator(op string, syntax lang.Node, operands ...operand) (expr.Expr, error) {
	def, _ := b.Functions.Lookup(op)
	return b.invoke(def, syntax, operands)
}

// invoke fits a function to its operands. If they are all constants, so is the result.
func (b *binder) invoke(def *function.Def, syntax lang.Node, operands []operand) (expr.Expr, error) {
	operands = slices.Clone(operands)
	for i := range operands {
		o := &operands[i]
		if !def.TakesEncoded && (!def.ShapeOnly || i > 0) {
			o.value = expr.Decoded(o.value)
		}
		if _, random := o.value.(*expr.Random); random && i == 0 && def.Name == "%" {
			return nil, b.hinted(syntax, "for a tenth of the rows, write RANDOM() < 0.1", "RANDOM() is a float from 0 to 1, not an integer")
		}
	}
	args, nodes := argsOf(operands)
	bound, err := def.Bind(args)
	if err != nil {
		return nil, b.blame(err, syntax, nodes)
	}
	bound.Type.Linked = false // what is computed lies nowhere
	call := &expr.Call{Info: expr.Info{Result: bound.Type, Syntax: syntax}, Def: def, Bound: bound, Args: make([]expr.Expr, len(args))}
	for i, o := range operands {
		call.Args[i] = asBound(o.value, args[i])
	}
	if bound.Survey != nil {
		call.Surveyed = new(sync.Once)
	} else if !slices.ContainsFunc(operands, operand.varies) {
		return b.fold(call, syntax)
	}
	return call, nil
}

// asBound returns x or, if x is a constant that binding has replaced, the new one.
func asBound(x expr.Expr, arg function.Arg) expr.Expr {
	if c, ok := x.(*expr.Const); ok && (c.Value != arg.Const || !c.Result.Equal(arg.Type)) {
		return &expr.Const{Info: expr.Info{Result: arg.Type, Syntax: c.Syntax}, Value: arg.Const}
	}
	return x
}

// fold computes an expression of constants. One that fails is left as it is, since no row may come to need it.
func (p *planner) fold(e expr.Expr, syntax lang.Node) (expr.Expr, error) {
	value, err := expr.Constant(e)
	if err != nil {
		return e, nil //nolint:nilerr // the row that needs it will meet the error
	}
	return &expr.Const{Info: expr.Info{Result: e.Type(), Syntax: syntax}, Value: value}, p.checkConstant(syntax, value)
}

func (b *binder) call(c *lang.Call) (expr.Expr, error) {
	def, known := b.Functions.Lookup(c.Name)
	if !known || def.Group == "" {
		return nil, b.hinted(c, cmp.Or(insteadOf(c.Name), suggest.Near(c.Name, b.Functions.Names())), "no function %s", c.Name)
	}
	if c.Filter != nil {
		return b.filtered(c)
	}
	if result, ok, err := b.aggregate(def.Name, c); ok || err != nil {
		return result, err
	}
	if c.Distinct {
		return nil, b.errorf(c, "DISTINCT belongs in an aggregate, and here %s works within each row", c.Name)
	}
	if def.Group == "Links" {
		return b.linkFunction(c)
	}
	if def.Bind == nil {
		return b.rowFunction(c)
	}
	operands, err := b.arguments(c)
	if err != nil {
		return nil, err
	}
	if def.Name == "IF" {
		return b.ifCall(def, c, operands)
	}
	return b.invoke(def, c, operands)
}

// arguments binds those of a call. A "condition: weight" pair becomes two.
func (b *binder) arguments(c *lang.Call) ([]operand, error) {
	var operands []operand
	weights := c.Name == "MAX_WEIGHT" || c.Name == "SUM_WEIGHT"
	for _, arg := range c.Args {
		if (arg.If != nil) != weights {
			return nil, b.errorf(arg, "MAX_WEIGHT and SUM_WEIGHT, and no other functions, take arguments of the form condition: weight")
		}
		if weights {
			condition, err := b.condition(arg.If)
			if err != nil {
				return nil, err
			}
			operands = append(operands, operand{value: condition, syntax: arg.If})
		}
		value, err := b.bind(arg.Value)
		if err != nil {
			return nil, err
		}
		operands = append(operands, operand{value, arg, arg.Name})
	}
	return operands, nil
}
