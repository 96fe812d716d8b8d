package lang

// Expr is an expression. Parentheses leave no node.
type Expr interface {
	Node
	expr()
}

// LiteralKind says how to read the text of a [Literal].
type LiteralKind uint8

// The kinds of literal.
const (
	Null LiteralKind = iota
	Bool
	Integer
	Float
	String
)

// Literal is a constant. A minus sign directly before a number is part of it.
type Literal struct {
	Span
	Kind LiteralKind
	Text string // TRUE or FALSE, the number as written, or the string without quotes and escapes
}

// Param is a question mark.
type Param struct {
	Span
	Index int // zero-based, in order of appearance
}

// Name refers to a column or an alias.
type Name struct {
	Span
	Table  string // the part before the dot, if any
	Name   string
	Quoted bool
}

// Star is * or table.*, in a select list or in COUNT(*).
type Star struct {
	Span
	Table   string
	Exclude []*Name
}

// Unary is a prefix operator.
type Unary struct {
	Span
	Op string // -, + or NOT
	X  Expr
}

// Binary is an infix operator other than AND and OR.
type Binary struct {
	Span
	Op   string // + - * / // % || = != < <= > >=, IS DISTINCT FROM or IS NOT DISTINCT FROM
	X, Y Expr
}

// Logical is a chain of two or more terms, kept flat so that a long one is not a deep tree.
type Logical struct {
	Span
	Op    string // AND or OR
	Terms []Expr
}

// Is is "x IS [NOT] NULL", or the same with TRUE or FALSE.
type Is struct {
	Span
	X    Expr
	Not  bool
	What string // NULL, TRUE or FALSE
}

// Between is "x [NOT] BETWEEN low AND high".
type Between struct {
	Span
	X, Low, High Expr
	Not          bool
}

// In is "x [NOT] IN set".
type In struct {
	Span
	X   Expr
	Not bool
	Set Expr // a *List, a *Subquery, a *Param, or an *Array
}

// List is the parenthesised list after IN, or a row of VALUES.
type List struct {
	Span
	Items []Expr
}

// Like is a match against a pattern.
type Like struct {
	Span
	Op                 string // LIKE, ILIKE or GLOB
	Not                bool
	X, Pattern, Escape Expr
}

// Case is a CASE expression.
type Case struct {
	Span
	Operand Expr // nil when each When is a condition
	Whens   []*When
	Else    Expr
}

// When is one branch of a [Case].
type When struct {
	Span
	If, Then Expr
}

// Cast is CAST(x AS type) or x::type.
type Cast struct {
	Span
	X    Expr
	Type string // in upper case
}

// Call is a function call.
type Call struct {
	Span
	Name     string // in upper case
	Distinct bool
	Args     []*Arg
	Filter   Expr // the condition of "FILTER (WHERE ...)"
}

// Arg is an argument of a [Call].
type Arg struct {
	Span
	Name  string // in lower case, for "axis=0"
	If    Expr   // for "condition: weight"
	Value Expr
}

// Array is a tensor literal.
type Array struct {
	Span
	Items []Expr
}

// Subscript is x[...].
type Subscript struct {
	Span
	X       Expr
	Indexes []Expr // each a *Slice, an *Ellipsis or any other expression
}

// Slice is "start:stop:step" in a [Subscript]. Parts left out are nil.
type Slice struct {
	Span
	From, To, Step Expr
}

// Ellipsis is "..." in a [Subscript].
type Ellipsis struct{ Span }

// Subquery is a query used as a value or as the set after IN.
type Subquery struct {
	Span
	Query *Query
}

func (*Literal) expr()   {}
func (*Param) expr()     {}
func (*Name) expr()      {}
func (*Star) expr()      {}
func (*Unary) expr()     {}
func (*Binary) expr()    {}
func (*Logical) expr()   {}
func (*Is) expr()        {}
func (*Between) expr()   {}
func (*In) expr()        {}
func (*List) expr()      {}
func (*Like) expr()      {}
func (*Case) expr()      {}
func (*Cast) expr()      {}
func (*Call) expr()      {}
func (*Array) expr()     {}
func (*Subscript) expr() {}
func (*Slice) expr()     {}
func (*Ellipsis) expr()  {}
func (*Subquery) expr()  {}
