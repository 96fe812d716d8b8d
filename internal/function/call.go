package function

import (
	"fmt"
	"math"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

// many is the most arguments of a function that takes any number.
const many = math.MaxInt

// builtin describes a built-in [Def], and the checks that come before its own.
type builtin struct {
	name                            string
	aliases                         []string
	signature, doc, example, result string

	min, max                int  // the number of unnamed arguments
	axis                    bool // whether axis= may follow them
	shapeOnly, takesEncoded bool

	bind func(*call) (Bound, error)
}

func (b builtin) def(group string) *Def {
	return &Def{
		Name: b.name, Aliases: b.aliases, Group: group, Signature: b.signature, Doc: b.doc, Example: b.example, Result: b.result,
		ShapeOnly: b.shapeOnly, TakesEncoded: b.takesEncoded,
		Bind: func(args []Arg) (Bound, error) {
			if err := b.check(args); err != nil {
				return Bound{}, err
			}
			c := &call{name: b.name, given: args, args: args}
			bound, err := b.bind(c)
			if err != nil {
				return Bound{}, err
			}
			if err := checkRank(bound.Type.Rank()); err != nil {
				return Bound{}, err
			}
			return c.finish(bound), nil
		},
	}
}

func (b builtin) check(args []Arg) error {
	usage := ""
	if b.signature != "" {
		usage = "write " + b.signature
	}
	count := len(args)
	for i, arg := range args {
		switch {
		case arg.Name == "":
		case !b.axis || arg.Name != "axis":
			return &ArgError{i, fmt.Sprintf("%s takes no argument named %q", b.name, arg.Name), usage}
		case i != len(args)-1:
			return &ArgError{i, "axis= must come once, and last", usage}
		default:
			count--
		}
	}
	if count >= b.min && count <= b.max {
		return nil
	}
	takes := fmt.Sprintf("%d to %d arguments", b.min, b.max)
	switch b.max {
	case many:
		takes = fmt.Sprintf("%d or more arguments", b.min)
	case 1:
		takes = "1 argument"
	case b.min:
		takes = fmt.Sprintf("%d arguments", b.min)
	}
	if len(args) == 0 {
		return fault.New(fault.ErrBadQuery, "%s takes %s, and was given none", b.name, takes)
	}
	return &ArgError{min(b.max, len(args)-1), fmt.Sprintf("%s takes %s, not %d", b.name, takes, count), usage}
}

// call is one use of a built-in while it is being bound. It gathers the conversions that the arguments need,
// so that a kernel sees only the types that it asked for.
type call struct {
	name        string
	given       []Arg // as the caller will pass them
	args        []Arg // as the kernel will see them
	conversions []argConversion
}

type argConversion struct {
	index   int
	convert converter
}

func (c *call) dtype(i int) column.DType { return c.args[i].Type.DType }

// replace puts another constant in the place of argument i.
func (c *call) replace(i int, t column.Type, value *column.Vector) {
	c.args[i].Type, c.args[i].Const = t, value
	c.given[i] = c.args[i]
}

// apply converts the elements of argument i to type to: now if it is constant, and otherwise batch by batch.
func (c *call) apply(i int, to column.Type, convert converter) error {
	to.Shape = c.args[i].Type.Shape
	if c.args[i].Const != nil {
		value, err := convert.rows(c.args[i].Const, to.DType)
		if err != nil {
			return &ArgError{Index: i, Message: err.Error()}
		}
		c.replace(i, to, value)
		return nil
	}
	if c.conversions == nil {
		c.args = slices.Clone(c.args)
	}
	c.args[i].Type = to
	c.conversions = append(c.conversions, argConversion{i, func(v *column.Vector) (*column.Vector, error) {
		return convert.rows(v, to.DType)
	}})
	return nil
}

// convert is [Convert] for argument i.
func (c *call) convert(i int, to column.Type) error {
	from := c.args[i].Type
	if sameElements(from, to) {
		return nil
	}
	convert, err := conversion(from, to)
	if err != nil {
		return &ArgError{Index: i, Message: err.Error()}
	}
	return c.apply(i, to, convert)
}

// numbers lets the given arguments be numbers, booleans, NULL, or JSON for the number that it holds.
func (c *call) numbers(indexes ...int) error {
	for _, i := range indexes {
		switch d := c.dtype(i); {
		case d == column.JSON:
			if err := c.held(i, column.Float64); err != nil {
				return err
			}
		case !isNumeric(d):
			return c.needs(i, "numbers", "")
		}
	}
	return nil
}

// integers lets the given arguments be integers or NULL.
func (c *call) integers(indexes ...int) error {
	for _, i := range indexes {
		if d := c.dtype(i); !d.IsInteger() && d != column.Null {
			return c.needs(i, "an integer here", "")
		}
	}
	return nil
}

// texts makes the given arguments text: a label gives its name, and JSON the text that it holds.
func (c *call) texts(indexes ...int) error {
	for _, i := range indexes {
		var err error
		switch t := c.args[i].Type; {
		case t.DType == column.JSON:
			err = c.held(i, column.Text)
		case t.DType == column.Text || t.DType == column.Null || isNamed(t):
			err = c.convert(i, scalarOf(column.Text))
		default:
			err = c.needs(i, "text", "CAST(x AS TEXT) gives the text of a value")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// booleans makes argument i booleans: JSON gives the one that it holds.
func (c *call) booleans(i int) error {
	switch c.dtype(i) {
	case column.JSON:
		return c.held(i, column.Bool)
	case column.Bool, column.Null:
		return c.convert(i, scalarOf(column.Bool))
	}
	return c.needs(i, "true or false", "compare it with something, as in x != 0")
}

// truths makes argument i booleans, counting any number but zero as true.
func (c *call) truths(i int) error {
	if c.dtype(i).IsNumber() {
		return c.convert(i, scalarOf(column.Bool))
	}
	return c.booleans(i)
}

func (c *call) held(i int, d column.DType) error { return c.apply(i, scalarOf(d), heldAs(d)) }

// needs blames argument i for being of the wrong type.
func (c *call) needs(i int, what, hint string) error {
	return &ArgError{i, fmt.Sprintf("%s needs %s, not %s", c.name, what, c.given[i].Type), hint}
}

// hasBareNull reports whether an argument is a plain NULL, which may stand for a tensor of any rank.
func (c *call) hasBareNull() bool {
	return slices.ContainsFunc(c.args, func(a Arg) bool { return isBareNull(a.Type) })
}

// finish makes the kernel convert its arguments, and compute one row only when all are constant.
// The kernel may itself return one row that serves for all.
func (c *call) finish(b Bound) Bound {
	eval, conversions := b.Eval, c.conversions
	if conversions != nil {
		b.fusion = fusion{}
	}
	b.arity = len(c.args)
	b.Eval = func(args []*column.Vector, n int) (*column.Vector, error) {
		if conversions != nil {
			args = slices.Clone(args)
		}
		for _, conv := range conversions {
			var err error
			if args[conv.index], err = conv.convert(args[conv.index]); err != nil {
				return nil, err
			}
		}
		rows := n
		if allConstant(args) {
			rows = 1
		}
		out, err := eval(args, rows)
		if err != nil {
			return nil, err
		}
		return repeat(out, n)
	}
	switch {
	case b.slow:
		b.Eval, b.EvalContext = nil, inSteps(b.Type, b.Eval)
	case b.prepare != nil:
		b.Eval, b.EvalContext = nil, b.prepare.before(b.Eval)
	}
	return b
}

func alwaysNull(t column.Type) Bound {
	return Bound{Type: t, Eval: func(_ []*column.Vector, n int) (*column.Vector, error) { return column.AllNull(t, n), nil }}
}

func scalarOf(d column.DType) column.Type { return column.Type{DType: d} }

func isBareNull(t column.Type) bool { return t.DType == column.Null && t.Rank() == 0 }

// isNumeric reports whether arithmetic takes d. A boolean counts as 0 or 1.
func isNumeric(d column.DType) bool { return d <= column.Float64 }

// elementType is what stays of t when its elements are rearranged.
func elementType(t column.Type, shape []int) column.Type {
	out := column.Type{DType: t.DType, Shape: shape, Unit: t.Unit, Zone: t.Zone}
	if t.Kind == column.Label || t.DType.IsString() {
		out.Kind, out.Classes = t.Kind, t.Classes
	}
	return out
}
