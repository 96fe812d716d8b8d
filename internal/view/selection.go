package view

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/rowlist"
)

// Selection says which rows of its source a view has, in order. It is a [Span], a *[Bitmap] or a [List].
type Selection interface {
	Len() int64
	// Map turns rows of the view into rows of the source.
	Map(rows column.Rows) (column.Rows, error)
	// Slice keeps rows from..to of the view.
	Slice(from, to int64) Selection
}

// Span selects the rows From..To.
type Span struct{ From, To int64 }

// Len implements [Selection].
func (s Span) Len() int64 { return s.To - s.From }

// Map implements [Selection].
func (s Span) Map(rows column.Rows) (column.Rows, error) {
	if rows.List == nil {
		return column.Range(s.From+rows.From, s.From+rows.To), nil
	}
	if s.From == 0 {
		return rows, nil
	}
	list := make([]int64, len(rows.List))
	for i, row := range rows.List {
		list[i] = s.From + row
	}
	return column.List(list), nil
}

// Slice implements [Selection].
func (s Span) Slice(from, to int64) Selection { return Span{s.From + from, s.From + to} }

// List selects rows in any order, perhaps more than once.
type List struct{ *rowlist.List }

// ListOf selects the given rows.
func ListOf(rows []int64) List { return List{rowlist.Of(rows)} }

// Map implements [Selection].
func (l List) Map(rows column.Rows) (column.Rows, error) {
	if rows.Len() == 0 {
		return column.Rows{}, nil
	}
	list, err := l.Read(rows)
	return column.List(list), err
}

// Slice implements [Selection].
func (l List) Slice(from, to int64) Selection { return List{l.List.Slice(from, to)} }
