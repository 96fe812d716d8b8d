package lang

// Span is a range of bytes in the query text.
type Span struct{ Start, End int }

// Pos returns the span itself, so that every node that embeds one is a [Node].
func (s Span) Pos() Span { return s }

// Node is any part of a syntax tree.
type Node interface{ Pos() Span }

// Statement is a *[Query], *[Explain], *[Describe], *[CreateView], *[DropView], *[Show] or an [Edit].
type Statement interface {
	Node
	statement()
}

// Explain asks for the plan of a query and, with Analyze, for what running it cost.
type Explain struct {
	Span
	Analyze bool
	Query   *Query
}

// Describe asks for the columns of a source.
type Describe struct {
	Span
	Source Source // nil for the open dataset
}

// Query is a body and the clauses that apply to the whole of it.
type Query struct {
	Span
	With        []*Binding
	Body        Body
	OrderBy     []*OrderKey
	Approximate bool
	Effort      Expr // of APPROXIMATE; nil for the usual
	ArrangeBy   []Expr
	Limit       *Limit
	Offset      Expr
	Sample      *Sample
	Summarize   *Summarize
}

// Binding is one "name AS (query)" of a WITH clause.
type Binding struct {
	Span
	Name  string
	Query *Query
}

// Body is a *[Select], a *[SetOp], or a *[Query] in parentheses.
type Body interface {
	Node
	body()
}

// Select is a select list and the clauses up to UNGROUP BY.
type Select struct {
	Span
	Distinct bool
	Items    []*Item
	From     Source // nil for the open dataset
	Where    Expr
	Expand   *Expand
	GroupBy  []Expr
	GroupAll bool // GROUP BY ALL
	Having   Expr
	Ungroup  bool
}

// SetOp combines the rows of two queries.
type SetOp struct {
	Span
	Op          string // UNION, INTERSECT or EXCEPT
	All         bool
	Left, Right Body
}

// Item is one entry of a select list.
type Item struct {
	Span
	Expr  Expr // a *Star, or a *Subscript of one, stands for several columns
	Alias string
}

// Expand is the EXPAND BY clause.
type Expand struct {
	Span
	Before, After Expr // After is nil when one number is given
	Overlap       bool // true unless OVERLAP FALSE
	Name          string
}

// OrderKey is one key of ORDER BY.
type OrderKey struct {
	Span
	Expr       Expr
	Desc       bool
	NullsFirst bool
}

// Limit is "LIMIT n [PERCENT] [PER e, ...]".
type Limit struct {
	Span
	Count   Expr
	Percent bool
	Per     []Expr
}

// Sample is the SAMPLE BY clause.
type Sample struct {
	Span
	Weight  Expr
	Replace bool // true unless REPLACE FALSE
	Limit   *Limit
	Seed    Expr
}

// Summarize is the SUMMARIZE BY clause.
type Summarize struct {
	Span
	Embedding Expr
	Limit     *Limit
}

// Source is a *[Table], *[Derived] or *[Join].
type Source interface {
	Node
	source()
}

// Table names a dataset, a view or a WITH binding.
type Table struct {
	Span
	Dataset string // before a dot, if any
	Name    string
	Quoted  bool // written in quotes of either kind, so possibly a path or URL
	Path    bool // written in single quotes, so nothing else
	At      Expr // the version: a string or a *Param; nil without AT
	Alias   string
}

// Derived is a subquery in FROM.
type Derived struct {
	Span
	Query *Query
	Alias string
}

// Join pairs the rows of two sources. A comma between sources is a CROSS join.
type Join struct {
	Span
	Kind        string // INNER, LEFT, RIGHT, FULL or CROSS
	Left, Right Source
	On          Expr
	Using       []*Name
}

func (*Query) statement()    {}
func (*Explain) statement()  {}
func (*Describe) statement() {}

func (*Select) body() {}
func (*SetOp) body()  {}
func (*Query) body()  {}

func (*Table) source()   {}
func (*Derived) source() {}
func (*Join) source()    {}
