package columnar

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/fromarrow"
	"github.com/tensorql/tensorql/internal/ingest/importer"
	"github.com/tensorql/tensorql/internal/ingest/media"
)

// converter makes batches of one file's rows.
type converter struct {
	*table
	file    int
	plan    *fromarrow.Plan
	outputs []output
	targets []int     // the table's index for each output
	ids     [][]int64 // and the table's id for each of its classes, where they differ
}

func (t *table) newConverter(file int, plan *fromarrow.Plan) (c *converter, err error) {
	c = &converter{table: t, file: file, plan: plan, outputs: t.outputs(plan)}
	if c.targets, err = t.match(c.outputs); err != nil {
		return nil, err
	}
	c.ids = make([][]int64, len(c.outputs))
	for i, o := range c.outputs {
		if all := t.stored[c.targets[i]].Classes; !slices.Equal(o.Classes, all[:min(len(all), len(o.Classes))]) {
			index := importer.IndexOf(all)
			for _, name := range o.Classes {
				c.ids[i] = append(c.ids[i], index[name])
			}
		}
	}
	return c, nil
}

// batch converts rows, and leaves out or refuses those that cannot be.
func (c *converter) batch(p Piece) (b importer.Batch, err error) {
	path, rejected := c.files[c.file].Path, map[int]error{}
	b.Vectors = make([]*column.Vector, len(c.stored), len(c.fields))
	i := 0
	for _, col := range c.plan.Columns {
		name := c.outputs[i].Name
		reject := func(row int, why error) {
			if rejected[row] == nil {
				rejected[row] = fmt.Errorf("column %q, row %d: %w", name, p.First+int64(row), why)
			}
		}
		vectors := []*column.Vector{col.Convert(p.Rows, reject)}
		if m, ok := c.media[col.Name]; ok && col.Files != nil {
			vectors = c.checkFiles(m, col.Files, vectors[0], p, reject)
		}
		for _, v := range vectors {
			b.Vectors[c.targets[i]] = c.fit(i, v)
			i++
		}
	}
	for _, d := range c.derived {
		b.Vectors = append(b.Vectors, d.Rows(c.file, p.Rows.Len))
	}
	if len(rejected) == 0 {
		return b, nil
	}
	for _, row := range slices.Sorted(maps.Keys(rejected)) {
		skip, err := c.job.Skip(path, rejected[row])
		if err != nil {
			return b, err
		}
		b.Skipped = append(b.Skipped, skip)
	}
	var kept []int
	for row := range p.Rows.Len {
		if rejected[row] == nil {
			kept = append(kept, row)
		}
	}
	for k, v := range b.Vectors {
		b.Vectors[k] = v.Take(kept)
	}
	return b, nil
}

// checkFiles makes images or clips of a vector of bytes.
func (c *converter) checkFiles(m media.Column, of *fromarrow.Files, files *column.Vector, p Piece, reject fromarrow.Reject) []*column.Vector {
	var paths *column.Vector
	if of.Paths != nil {
		paths = of.Paths.Convert(p.Rows, reject)
	}
	vectors := make([]*column.Vector, len(m.Fields))
	for i, f := range m.Fields {
		vectors[i] = column.Empty(f.Type)
	}
	for row, data := range files.Strs {
		var values []*column.Vector
		var err error
		if !files.Nulls.Get(row) {
			values, err = m.Row(media.File{Data: column.StringBytes(data), Origin: fmt.Sprintf("%s, row %d", c.files[c.file].Path, p.First+int64(row))})
		} else if paths != nil && !paths.Nulls.Get(row) {
			err = importer.Unsupported("it holds only the path %.200q, and not the file", paths.Strs[row])
		}
		if err != nil {
			reject(row, err)
		}
		for i, v := range vectors {
			if err != nil || values == nil {
				v.AppendNull()
			} else {
				v.Append(values[i], 0, 1)
			}
		}
	}
	return vectors
}

// fit gives an output the table's type and class ids.
func (c *converter) fit(i int, v *column.Vector) *column.Vector {
	switch t := c.stored[c.targets[i]].Type; {
	case c.outputs[i].takes(t) && v.Rank == 0:
		return column.AllNull(t, v.Len)
	case c.outputs[i].takes(t):
		v.DType, v.Elems = t.DType, column.AllNull(column.Type{DType: t.DType}, v.Elems.Len)
	case c.ids[i] != nil:
		flat := v.Flat()
		for k := range flat.Len {
			if id := flat.Int(k); id >= 0 && id < int64(len(c.ids[i])) {
				flat.SetInt(k, c.ids[i][id])
			}
		}
	}
	return v
}
