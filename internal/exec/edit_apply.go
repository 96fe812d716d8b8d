package exec

import (
	"errors"
	"fmt"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/planner"
	"github.com/tensorql/tensorql/internal/store"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// editor carries out a planned edit. The plan reads a version, which the writer's changes leave as it was.
type editor struct {
	*run
	*planner.Edit
	w *tensorstore.Writer
}

func (e *editor) apply(statement lang.Edit) (outcome, error) {
	if e.Skip {
		return outcome{sentence: "Nothing to do"}, nil
	}
	switch s := statement.(type) {
	case *lang.Insert:
		return e.notingClasses(e.insert)
	case *lang.Delete:
		return e.delete()
	case *lang.Update:
		return e.notingClasses(e.update)
	case *lang.AddColumn:
		return e.addColumn(s)
	case *lang.DropColumn:
		done := outcome{sentence: fmt.Sprintf("Dropped column %q", e.w.Field(e.Tensors[0]).Name)}
		return done, e.w.DropTensor(e.Tensors[0])
	case *lang.RenameColumn:
		done := outcome{sentence: fmt.Sprintf("Renamed column %q to %q", e.w.Field(e.Tensors[0]).Name, s.To.Name)}
		return done, e.w.RenameTensor(e.Tensors[0], s.To.Name)
	case *lang.AddClasses:
		return e.addClasses(s)
	case *lang.CreateIndex:
		return e.createIndex()
	case *lang.DropIndex:
		return e.dropIndex()
	}
	return outcome{}, fmt.Errorf("no edit runs a %T", statement)
}

func affected(verb string, rows int64) outcome { return outcome{rows, verb + " " + rowCount(rows)} }

// notingClasses tells of the class names that an edit brought, since one may be a misspelling.
func (e *editor) notingClasses(edit func() (outcome, error)) (outcome, error) {
	before := e.w.Schema()
	done, err := edit()
	if err != nil {
		return done, err
	}
	for i, f := range before {
		if added := e.w.Field(i).Classes[len(f.Classes):]; len(added) == 1 {
			done.sentence += fmt.Sprintf("; %q has the new class %q", f.Name, export.Cut(added[0], 60))
		} else if len(added) > 1 {
			done.sentence += fmt.Sprintf("; %q has %d new classes", f.Name, len(added))
		}
	}
	return done, nil
}

func (e *editor) insert() (outcome, error) {
	var count int64
	for _, rows := range e.Rows {
		v, err := e.node(rows.Plan)
		if err != nil {
			return outcome{}, err
		}
		err = store.Append(e.ctx, e.w, v, nil)
		if unfit, ok := errors.AsType[*store.Error](err); ok {
			unfit.Row += count
			err = e.place(unfit, rows.Written[unfit.Column])
		}
		if err != nil {
			return outcome{}, err
		}
		count += v.Len()
	}
	return affected("Inserted", count), nil
}

func (e *editor) delete() (outcome, error) {
	v, err := e.node(e.Rows[0].Plan)
	if err != nil || v.Len() == 0 {
		return affected("Deleted", 0), err
	}
	doomed, ok := v.StoredBitmap()
	if !ok {
		doomed = roaring64.New()
		err = v.Stream(e.ctx, nil, func(rows column.Rows, _ []*column.Vector) error {
			doomed.AddMany(column.As[uint64](column.BytesOf(rows.Listed())))
			return nil
		})
	}
	if err == nil {
		err = e.w.Delete(doomed)
	}
	return affected("Deleted", v.Len()), err
}

func (e *editor) update() (outcome, error) {
	v, err := e.node(e.Rows[0].Plan)
	if err == nil && v.Len() > 0 {
		err = e.w.Update(e.Tensors, e.fill(v, e.Tensors))
	}
	if err != nil {
		return outcome{}, err
	}
	return affected("Updated", v.Len()), nil
}

// fill stores the columns of v, which selects rows of the dataset, in those rows of some tensors.
func (e *editor) fill(v *view.View, tensors []int) tensorstore.Fill {
	return func(write func(column.Rows, []*column.Vector) error) error {
		err := store.Stream(e.ctx, e.w, v, tensors, write)
		unfit, ok := errors.AsType[*store.Error](err)
		if !ok {
			return err
		}
		at, err := v.Rows.Map(column.Range(unfit.Row, unfit.Row+1))
		if err != nil {
			return err
		}
		unfit.Row = at.At(0)
		return e.place(unfit, e.Rows[0].Written[unfit.Column])
	}
}

func (e *editor) addColumn(s *lang.AddColumn) (outcome, error) {
	done := outcome{sentence: fmt.Sprintf("Added column %q", s.Column.Name)}
	if e.Rows == nil {
		return done, e.w.AddTensor(column.Field{Name: s.Column.Name, Type: *e.Type}, nil)
	}
	v, err := e.node(e.Rows[0].Plan)
	if err != nil {
		return done, err
	}
	var f column.Field
	if e.Type != nil {
		f.Type = *e.Type
	} else if f, err = store.Declare(v, 0); err != nil {
		return done, err
	}
	f.Name, done.rows = s.Column.Name, v.Len()
	return done, e.w.AddTensor(f, e.fill(v, []int{len(e.w.Schema())}))
}

func (e *editor) addClasses(s *lang.AddClasses) (outcome, error) {
	index := e.Tensors[0]
	before := e.w.Field(index)
	for _, name := range e.Classes {
		if _, err := e.w.ClassID(index, name); err != nil {
			return outcome{}, e.place(err, s.Column)
		}
	}
	added, noun := len(e.w.Field(index).Classes)-len(before.Classes), "classes"
	if added == 1 {
		noun = "class"
	}
	return outcome{sentence: fmt.Sprintf("Added %d %s to %q", added, noun, before.Name)}, nil
}
