package lang

// Edit is a statement that changes the open dataset: an *[Insert], *[Delete], *[Update], *[AddColumn],
// *[DropColumn], *[RenameColumn], *[AddClasses], *[CreateIndex] or *[DropIndex].
type Edit interface {
	Statement
	// Target returns the table that the statement names, or nil if it leaves that out.
	Target() *Table
}

// Insert appends the rows of a query, or rows that are written out.
type Insert struct {
	Span
	Table   *Table
	Columns []*Name // nil if none are listed
	Query   *Query  // nil for VALUES
	Values  []*List
}

// Delete removes the rows that meet a condition.
type Delete struct {
	Span
	Table *Table
	Where Expr
}

// Update gives columns new values.
type Update struct {
	Span
	Table *Table
	Set   []*Assignment
	Where Expr // nil for every row
}

// Assignment is one "column = e" of an [Update].
type Assignment struct {
	Span
	Column *Name
	Value  Expr
}

// AddColumn adds a column. It has a type, a value or both.
type AddColumn struct {
	Span
	Table       *Table
	IfNotExists bool
	Column      *Name
	Type        *ColumnType
	Value       Expr // after AS or DEFAULT
}

// ColumnType is a type such as TEXT, FLOAT[128] or FLOAT[][4].
type ColumnType struct {
	Span
	Name  string // in upper case
	Shape []int  // -1 for an axis whose length is left open
}

// DropColumn removes a column.
type DropColumn struct {
	Span
	Table    *Table
	IfExists bool
	Column   *Name
}

// RenameColumn gives a column another name.
type RenameColumn struct {
	Span
	Table    *Table
	From, To *Name
}

// AddClasses is "ALTER ADD CLASS 'name', ... TO column".
type AddClasses struct {
	Span
	Table  *Table
	Names  []Expr // each a string or a *Param
	Column *Name
}

// CreateView saves the result of a query under a name.
type CreateView struct {
	Span
	Replace bool
	Name    *Name
	Query   *Query
	Text    string // the query as it was written
}

// DropView removes a saved view.
type DropView struct {
	Span
	IfExists bool
	Name     *Name
}

// Show lists what a dataset has beside its rows.
type Show struct {
	Span
	What string // VIEWS, INDEXES, VERSIONS, BRANCHES or TAGS
}

// Target implements [Edit].
func (s *Insert) Target() *Table { return s.Table }

// Target implements [Edit].
func (s *Delete) Target() *Table { return s.Table }

// Target implements [Edit].
func (s *Update) Target() *Table { return s.Table }

// Target implements [Edit].
func (s *AddColumn) Target() *Table { return s.Table }

// Target implements [Edit].
func (s *DropColumn) Target() *Table { return s.Table }

// Target implements [Edit].
func (s *RenameColumn) Target() *Table { return s.Table }

// Target implements [Edit].
func (s *AddClasses) Target() *Table { return s.Table }

func (*Insert) statement()       {}
func (*Delete) statement()       {}
func (*Update) statement()       {}
func (*AddColumn) statement()    {}
func (*DropColumn) statement()   {}
func (*RenameColumn) statement() {}
func (*AddClasses) statement()   {}
func (*CreateView) statement()   {}
func (*DropView) statement()     {}
func (*Show) statement()         {}
