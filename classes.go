package tensorql

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

// classNames numbers the names of one tensor. The store cannot forget a name, so new ones wait here until their rows pass.
type classNames struct {
	dtype         column.DType
	stored, fresh []string
	ids           map[string]int // of both; made on first use
}

func (c *classNames) id(name string) (int, error) {
	if c.ids == nil {
		c.ids = make(map[string]int, len(c.stored))
		for id, class := range c.stored {
			c.ids[class] = id
		}
	}
	if id, ok := c.ids[name]; ok {
		return id, nil
	}
	id := len(c.ids)
	if _, err := coerce(column.Of(column.Int64, []int64{int64(id)}), c.dtype); err != nil {
		return 0, fault.New(ErrLimit, "%s has no id left for the class %q; use a wider dtype", c.dtype, name)
	}
	if !utf8.ValidString(name) {
		return 0, fmt.Errorf("class name %q is not UTF-8", name)
	}
	c.ids[name], c.fresh = id, append(c.fresh, name)
	return id, nil
}

func (c *classNames) dropFresh() {
	for _, name := range c.fresh {
		delete(c.ids, name)
	}
	c.fresh = nil
}

// storeClasses gives the store the new names, if it will take the rows that have them.
func (w *Writer) storeClasses(vectors []*column.Vector) error {
	if !slices.ContainsFunc(w.classes, func(c classNames) bool { return c.fresh != nil }) {
		return nil
	}
	if err := w.checkRows(vectors); err != nil {
		return err
	}
	// Only a tensor's first name can still be refused, so those go first.
	for _, first := range []bool{true, false} {
		for i := range w.classes {
			c := &w.classes[i]
			if first != (len(c.stored) == 0) {
				continue
			}
			for _, name := range c.fresh {
				if _, err := w.store.ClassID(i, name); err != nil {
					return err
				}
			}
			c.stored, c.fresh = append(c.stored, c.fresh...), nil
		}
	}
	return nil
}

func (w *Writer) checkRows(vectors []*column.Vector) error {
	for i, f := range w.fields {
		if vectors[i].Len != vectors[0].Len {
			return fmt.Errorf("tensor %q: it has %d rows where the first tensor has %d", f.Name, vectors[i].Len, vectors[0].Len)
		}
		f.Classes = w.classes[i].stored
		f.Classes = append(f.Classes, w.classes[i].fresh...)
		if row, err := tensorstore.CheckRows(f.Type, vectors[i]); err != nil {
			return fmt.Errorf("tensor %q, row %d: %w", f.Name, w.store.Rows()+int64(row), err)
		}
	}
	return nil
}
