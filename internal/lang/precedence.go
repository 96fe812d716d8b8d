package lang

// precedence is how tightly an operator binds. The order is DuckDB's.
type precedence int

const (
	precNone precedence = iota
	precOr
	precAnd
	precNot
	precIs
	precCompare
	precMatch // BETWEEN, IN, LIKE
	precConcat
	precAdd
	precMultiply
	precSign
	precOperand
)

// chains reports whether "a op b op c" has a meaning.
func (p precedence) chains() bool { return p != precCompare && p != precMatch }

// left is the loosest precedence that a left operand can have without parentheses.
func (p precedence) left() precedence {
	if p.chains() {
		return p
	}
	return p + 1
}

func infixPrecedence(op string) precedence {
	switch op {
	case "OR":
		return precOr
	case "AND":
		return precAnd
	case "IS", "ISNULL", "NOTNULL", "IS DISTINCT FROM", "IS NOT DISTINCT FROM":
		return precIs
	case "=", "!=", "<", "<=", ">", ">=":
		return precCompare
	case "NOT", "BETWEEN", "IN", "LIKE", "ILIKE", "GLOB":
		return precMatch
	case "||":
		return precConcat
	case "+", "-":
		return precAdd
	case "*", "/", "//", "%":
		return precMultiply
	}
	return precNone
}

func prefixPrecedence(op string) precedence {
	if op == "NOT" {
		return precNot
	}
	return precSign
}

func precedenceOf(e Expr) precedence {
	switch e := e.(type) {
	case *Logical:
		return infixPrecedence(e.Op)
	case *Binary:
		return infixPrecedence(e.Op)
	case *Unary:
		return prefixPrecedence(e.Op)
	case *Is:
		return precIs
	case *Between, *In, *Like:
		return precMatch
	case *Literal:
		if e.isNumber() && !e.isUnsignedNumber() {
			return precSign
		}
	}
	return precOperand
}

func (l *Literal) isNumber() bool { return l.Kind == Integer || l.Kind == Float }

func (l *Literal) isUnsignedNumber() bool { return l.isNumber() && l.Text != "" && l.Text[0] != '-' }
