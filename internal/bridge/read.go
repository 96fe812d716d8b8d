package bridge

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/view"
)

func init() {
	method("view.rows", readRows)
	method("view.chunk", readChunk)
	method("view.arrow", readArrow)
}

// readRows reads the rows at some indexes of a view.
func readRows(c *call, v *tensorql.View, a struct {
	Indexes []int64
	Decode  bool
},
) (any, error) {
	core := inside.View(v)
	for _, i := range a.Indexes {
		if i < 0 || i >= core.Len() {
			return nil, fault.New(tensorql.ErrNotFound, "no row %d in a view of %d rows", i, core.Len())
		}
	}
	rows, err := core.Rows.Map(column.List(a.Indexes))
	if err != nil {
		return nil, err
	}
	exprs := slices.Clone(core.Exprs)
	for i := 0; a.Decode && i < len(exprs); i++ {
		exprs[i] = expr.Decoded(exprs[i])
	}
	return c.putVectors(core.WithRows(view.ListOf(rows.Listed())).Collect(c.ctx, exprs))
}

// readChunk reads a few megabytes of rows, from an index on: of one column, or else of all.
func readChunk(c *call, v *tensorql.View, a struct {
	From   int64
	Column *int
	Decode bool
},
) (any, error) {
	core := *inside.View(v)
	if a.From < 0 || a.From >= core.Len() {
		return nil, fault.New(tensorql.ErrNotFound, "no row %d in a view of %d rows", a.From, core.Len())
	}
	if i := a.Column; i != nil {
		if *i < 0 || *i >= len(core.Fields) {
			return nil, fault.New(tensorql.ErrNotFound, "no column %d in a view of %d", *i, len(core.Fields))
		}
		core.Fields, core.Exprs = core.Fields[*i:*i+1], core.Exprs[*i:*i+1]
	}
	return c.putVectors(core.ReadChunk(c.ctx, a.From, a.Decode))
}

// readArrow writes an IPC stream of at most one record, which starts at an index. At the view's end it has only the schema.
func readArrow(c *call, v *tensorql.View, a struct{ From int64 }) (any, error) {
	core := inside.View(v)
	if a.From < 0 || a.From > core.Len() {
		return nil, fault.New(tensorql.ErrNotFound, "no row %d in a view of %d rows", a.From, core.Len())
	}
	records := export.NewRecords(c.ctx, core)
	records.StartAt(a.From)
	w := ipc.NewWriter(c, ipc.WithSchema(records.Schema()))
	if records.Next() {
		if err := w.Write(records.RecordBatch()); err != nil {
			return nil, err
		}
	}
	return nil, cmp.Or(records.Err(), w.Close())
}

// vector is a [column.Vector] in the reply's bulk data.
type vector struct {
	DType string
	Len   int
	Nulls *span `json:",omitempty"` // a bit for each row, up to the last that is set

	Data span  // the elements, or the bytes of strings or files
	Ends *span `json:",omitempty"` // where each string or file ends in Data, as int64

	Shapes *span   `json:",omitempty"` // as int64: one for all rows, or one for each
	Rank   int     `json:",omitempty"`
	Elems  *vector `json:",omitempty"`
}

func (c *call) putVectors(vectors []*column.Vector, err error) (any, error) {
	out := make([]*vector, len(vectors))
	for i := 0; err == nil && i < len(vectors); i++ {
		out[i] = c.putVector(vectors[i])
	}
	return out, err
}

func (c *call) putVector(v *column.Vector) *vector {
	out := &vector{DType: v.DType.String(), Len: v.Len}
	if v.Nulls.Any() {
		out.Nulls = new(c.put(column.BytesOf(v.Nulls)))
	}
	switch {
	case v.Elems != nil:
		shapes := make([]int64, len(v.Shapes))
		for i, n := range v.Shapes {
			shapes[i] = int64(n)
		}
		out.Rank, out.Shapes, out.Elems = v.Rank, new(c.put(column.BytesOf(shapes))), c.putVector(v.Elems)
	case v.Encoded():
		out.DType = column.Bytes.String()
		c.putStrings(out, v.Strs)
	case v.DType.IsString():
		c.putStrings(out, v.Strs)
	default:
		out.Data = c.put(v.Data)
	}
	return out
}

func (c *call) putStrings(out *vector, strs []string) {
	out.Data = c.put(nil)
	ends := make([]int64, len(strs))
	for i, s := range strs {
		n, _ := c.Write(column.StringBytes(s)) // a failure is the call's
		out.Data[1] += n
		ends[i] = int64(out.Data[1])
	}
	out.Ends = new(c.put(column.BytesOf(ends)))
}
