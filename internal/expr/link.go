package expr

import (
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// Link is the sample at the address that X gives. Nothing is known of it yet, so even its shape takes a fetch.
type Link struct {
	Info
	X     Expr
	Links *tensorstore.Links
}

// LinkTo takes text as the addresses of samples of the linked type t.
func LinkTo(x Expr, t column.Type, links *tensorstore.Links) *Link {
	return &Link{Info{t, syntaxOf(x)}, x, links}
}

func (l *Link) children() []Expr   { return []Expr{l.X} }
func (l *Link) with(x []Expr) Expr { return &Link{l.Info, x[0], l.Links} }

func (l *Link) eval(b *Batch, detail column.Detail) (*column.Vector, error) {
	urls, err := l.X.eval(b, column.Values)
	if err != nil {
		return nil, err
	}
	v, row, err := l.Links.Make(b.Context, l.Result, urls, detail)
	if err != nil {
		return nil, b.Explain(l, &function.RowError{Row: row, Err: err})
	}
	if detail == column.Notes {
		return column.LinkNotes(v), nil
	}
	return v, nil
}

// guessedTargetBytes paces the fetching of targets whose sizes are not known.
const guessedTargetBytes = 256 << 10

// Address is where the samples of X, which is linked, lie.
type Address struct {
	Info
	X Expr
}

func (a *Address) children() []Expr   { return []Expr{a.X} }
func (a *Address) with(x []Expr) Expr { return &Address{a.Info, x[0]} }

func (a *Address) eval(b *Batch, _ column.Detail) (*column.Vector, error) {
	records, err := a.X.eval(b, column.Links)
	if err != nil {
		return nil, err
	}
	urls := column.New(column.Text, records.Len)
	urls.Nulls = records.Nulls
	for row, record := range records.Strs {
		l, err := column.ParseLink(record)
		if err != nil && !records.Nulls.Get(row) {
			return nil, b.Explain(a, &function.RowError{Row: row, Err: err})
		}
		urls.Strs[row] = l.URL
	}
	return urls, nil
}

// Records is a linked expression whose values are its link records, as a linked tensor stores them.
type Records struct{ X Expr }

// Type implements [Expr].
func (r *Records) Type() column.Type { return r.X.Type() }

func (r *Records) String() string     { return r.X.String() }
func (r *Records) children() []Expr   { return []Expr{r.X} }
func (r *Records) with(x []Expr) Expr { return &Records{x[0]} }

func (r *Records) eval(b *Batch, _ column.Detail) (*column.Vector, error) {
	return r.X.eval(b, column.Links)
}

// addUnfollowed adds a linked expression of which only the records are read.
func (d *demand) addUnfollowed(e Expr) {
	const recordBytes = 256
	switch e := e.(type) {
	case *Column:
		d.parts += recordBytes
	case *Shared:
		d.addUnfollowed(e.X)
	case *Lookup:
		d.addUnfollowed(e.X)
		d.add(e.At)
	case *Case:
		for i, part := range e.Parts {
			if i%2 == 1 || i == len(e.Parts)-1 {
				d.addUnfollowed(part)
			} else {
				d.add(part)
			}
		}
	default:
		d.add(e)
	}
}

// Follows reports whether evaluating expressions over t follows links.
func Follows(t Table, exprs ...Expr) bool { return demandOf(t, exprs).follows }
