package planner

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
)

const ifHint = "IF(condition, a, b) chooses element by element"

func (o operand) isTensor() bool { return o.value.Type().Rank() > 0 }

func (b *binder) choice(e *lang.Case) (expr.Expr, error) {
	var ifs, thens []lang.Expr
	for _, when := range e.Whens {
		ifs, thens = append(ifs, when.If), append(thens, when.Then)
	}
	otherwise := e.Else
	if otherwise == nil {
		otherwise = &lang.Literal{Span: e.Span, Kind: lang.Null, Text: "NULL"}
	}
	var conditions []operand
	var err error
	if e.Operand != nil {
		conditions, err = b.compareEach(e.Operand, []string{"="}, ifs)
	} else {
		conditions, err = b.operands(ifs)
	}
	if err != nil {
		return nil, err
	}
	values, err := b.operands(append(thens, otherwise))
	if err != nil {
		return nil, err
	}
	if ranksDiffer(values) {
		return nil, b.hinted(e, ifHint, "CASE chooses whole samples, so its values must have the same number of axes")
	}
	return b.branches(e, conditions, values)
}

// ranksDiffer passes over a plain NULL, which may stand for a tensor of any rank.
func ranksDiffer(values []operand) bool {
	ranks := map[int]bool{}
	for _, v := range values {
		if t := v.value.Type(); t.DType != column.Null || t.Rank() > 0 {
			ranks[t.Rank()] = true
		}
	}
	return len(ranks) > 1
}

// ifCall makes a CASE of an IF that chooses whole samples, so that it computes only the value that a row takes.
func (b *binder) ifCall(def *function.Def, c *lang.Call, operands []operand) (expr.Expr, error) {
	named := slices.ContainsFunc(operands, func(o operand) bool { return o.name != "" })
	if len(operands) != 3 || named || operands[0].isTensor() || ranksDiffer(operands[1:]) {
		return b.invoke(def, c, operands)
	}
	values := operands[1:]
	args, _ := argsOf(values)
	function.NamesAsClasses(args)
	for i, arg := range args {
		values[i].value = asBound(values[i].value, arg)
	}
	return b.branches(c, operands[:1], values)
}

// branches takes a value for each condition, and one more for the other rows.
func (b *binder) branches(syntax lang.Node, conditions, values []operand) (expr.Expr, error) {
	args, nodes := argsOf(values)
	t, err := function.Unify(args)
	if err != nil {
		return nil, b.blame(err, syntax, nodes)
	}
	result := &expr.Case{Info: expr.Info{Result: t, Syntax: syntax}}
	for i, value := range values {
		if i < len(conditions) {
			condition, err := b.oneBoolean(conditions[i], ifHint)
			if err != nil {
				return nil, err
			}
			result.Parts = append(result.Parts, condition)
		}
		result.Parts = append(result.Parts, expr.Convert(value.value, t))
	}
	if slices.ContainsFunc(slices.Concat(conditions, values), operand.varies) {
		return result, nil
	}
	return b.fold(result, syntax)
}

// condition binds an expression that must be one boolean.
func (b *binder) condition(e lang.Expr) (expr.Expr, error) {
	x, err := b.bind(e)
	if err != nil {
		return nil, err
	}
	return b.asCondition(x, e)
}

func (b *binder) asCondition(x expr.Expr, syntax lang.Node) (expr.Expr, error) {
	return b.oneBoolean(operand{value: x, syntax: syntax}, containsHint(x, syntax))
}

// containsHint recognises a list of labels that is compared with one class.
func containsHint(x expr.Expr, syntax lang.Node) string {
	call, isCall := x.(*expr.Call)
	e, isBinary := syntax.(*lang.Binary)
	if !isCall || !isBinary || e.Op != "=" || len(call.Args) != 2 {
		return ""
	}
	if _, literal := e.Y.(*lang.Literal); !literal || call.Args[0].Type().Kind != column.Label {
		return ""
	}
	return "CONTAINS(" + lang.Format(e.X) + ", " + lang.Format(e.Y) + ") finds the rows that have this class"
}

// oneBoolean makes a condition of x. Should x have several elements, the error offers the remedy first, if there is one.
func (b *binder) oneBoolean(x operand, remedy string) (expr.Expr, error) {
	if t := x.value.Type(); t.DType == column.Bool && t.Rank() == 0 {
		return x.value, nil
	}
	hint := "ANY(...) or ALL(...) gives one boolean for a tensor"
	if remedy != "" {
		hint = remedy + "; " + hint
	}
	// Where lengths vary, only a row shows the mistake, which is the query's all the same.
	place := b.errorf(x.syntax, "")
	def := function.Condition(func(message string) error {
		err := *place
		err.Message, err.Hint = message, hint
		return &err
	})
	return b.invoke(def, x.syntax, []operand{x})
}
