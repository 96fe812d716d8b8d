package expr

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/tql"
)

// Table is anything whose rows can be read in any order.
type Table interface {
	Len() int64
	// Read returns rows of a column, which may be [PositionColumn] or [IDColumn]. No row is negative.
	// It may build the result in spare, if that is not nil: a vector from column.Empty of the column's type.
	Read(ctx context.Context, col int, rows column.Rows, detail column.Detail, spare *column.Vector) (*column.Vector, error)
	// RowBytes estimates the memory that one row of a column takes, with images decoded.
	RowBytes(col int) float64
}

// The columns that every table has beside its own. They are NULL for a row that stands for no one stored row.
const (
	PositionColumn = -1 // int64: the row's place in its dataset version
	IDColumn       = -2 // text: the row's stable identity
)

// Hidden refers to [PositionColumn] or [IDColumn].
func Hidden(col int) *Column {
	if col == IDColumn {
		return NewColumn(col, column.Field{Name: "ROW_ID()", Type: column.Type{DType: column.Text}})
	}
	return NewColumn(col, column.Field{Name: "position", Type: column.Type{DType: column.Int64}})
}

// Batch is some rows of a table. It remembers what it has read, and belongs to one goroutine.
type Batch struct {
	Context context.Context
	Table   Table
	Rows    column.Rows

	known  map[known]*column.Vector
	unread map[*Shared]*unread
	// A batch of some of another's rows takes from what that knows.
	parent *Batch
	places []int
}

type known struct {
	col     int
	decoded bool
	shared  *Shared
}

// Eval returns the value of e for each row.
func (b *Batch) Eval(e Expr) (*column.Vector, error) { return b.Read(e, column.Values) }

// Read is Eval for callers that may need less than the values.
func (b *Batch) Read(e Expr, detail column.Detail) (*column.Vector, error) {
	if b.Rows.Len() == 0 {
		return trim(column.Empty(e.Type()), detail), nil
	}
	v, err := e.eval(b, detail)
	if err != nil {
		return nil, err
	}
	return trim(v, detail).Repeat(b.Rows.Len()), nil
}

// EvalAll evaluates several expressions.
func (b *Batch) EvalAll(exprs []Expr) ([]*column.Vector, error) {
	vectors := make([]*column.Vector, len(exprs))
	for i, e := range exprs {
		var err error
		if vectors[i], err = b.Eval(e); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// trim gives all outlines one form, so that they can be joined.
func trim(v *column.Vector, detail column.Detail) *column.Vector {
	if detail != column.Values && v.Elems != nil {
		return v.Outline()
	}
	return v
}

// Over returns a batch of n rows in which one column holds the given values and no other can be read.
func Over(ctx context.Context, col int, values *column.Vector) *Batch {
	return &Batch{Context: ctx, Rows: column.Range(0, int64(values.Len)), known: map[known]*column.Vector{{col: col}: values}}
}

// Constant evaluates an expression that uses no row.
func Constant(e Expr) (*column.Vector, error) {
	return (&Batch{Context: context.Background(), Rows: column.Range(0, 1)}).Eval(e)
}

func (b *Batch) of(rows column.Rows) *Batch {
	return &Batch{Context: b.Context, Table: b.Table, Rows: rows}
}

// subset returns a batch of the rows at some places in b.
func (b *Batch) subset(places []int) *Batch {
	sub := b.of(b.Rows.Take(places))
	sub.parent, sub.places = b, places
	return sub
}

// recall returns what b or a batch that it is part of has computed for a key, or nil.
func (b *Batch) recall(key known) *column.Vector {
	v := b.known[key]
	if v == nil && b.parent != nil {
		if v = b.parent.recall(key); v != nil && v.Len > 1 {
			v = v.Take(b.places)
		}
	}
	return v
}

// remember returns what compute gave the last time it was called with this key.
func (b *Batch) remember(key known, compute func() (*column.Vector, error)) (v *column.Vector, err error) {
	if v = b.recall(key); v == nil {
		if v, err = compute(); err != nil {
			return nil, err
		}
	}
	if b.known == nil {
		b.known = map[known]*column.Vector{}
	}
	b.known[key] = v
	return v, nil
}

// Explain names the tensors that e uses and, for a function.RowError, the row.
func (b *Batch) Explain(e Expr, err error) error {
	var where []string
	for _, c := range Columns(false, e) {
		if c.Index >= 0 {
			where = append(where, "tensor "+strconv.Quote(c.Name))
		}
	}
	if at := new(function.RowError); errors.As(err, &at) && b.Table != nil {
		row := b.Rows.At(min(at.Row, b.Rows.Len()-1))
		position, failed := b.Table.Read(b.Context, PositionColumn, column.Range(row, row+1), column.Values, nil)
		if failed == nil && !position.Nulls.Get(0) {
			row = position.Int(0)
		}
		where = append(where, fmt.Sprint("row ", row))
	}
	if placed, ok := errors.AsType[*tql.Error](err); ok { // the query is to blame, and the row only shows it
		mistake := *placed
		if len(where) > 0 {
			mistake.Message += " (" + strings.Join(where, ", ") + ")"
		}
		return fault.Mark(fault.ErrBadQuery, &mistake)
	}
	switch e.(type) {
	case *Decode, *Link:
	default:
		err = fmt.Errorf("%.200s: %w", e, err)
	}
	if len(where) == 0 {
		return err
	}
	return fmt.Errorf("%s: %w", strings.Join(where, ", "), err)
}

// ReadSparse reads rows of which the negative ones stand for NULL, through a function that takes only the others.
func ReadSparse(rows []int64, read func(column.Rows) (*column.Vector, error)) (*column.Vector, error) {
	present, places := make([]int64, 0, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		if places[i] = -1; row >= 0 {
			places[i], present = len(present), append(present, row)
		}
	}
	v, err := read(column.List(present))
	if err != nil || len(present) == len(rows) {
		return v, err
	}
	return v.Take(places), nil
}
