package planner

import (
	"slices"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/lang"
)

// checkFree refuses a name that another column has in any case, since queries that spell it loosely would change their meaning.
func (p *editor) checkFree(n *lang.Name) error {
	for i, f := range p.schema {
		if f.Name == n.Name || strings.EqualFold(f.Name, n.Name) && !slices.Contains(p.edit.Tensors, i) {
			return p.errorf(n, "there is already a column %q", f.Name)
		}
	}
	return nil
}

func (p *editor) addColumn(s *lang.AddColumn) error {
	err := p.checkFree(s.Column)
	if p.edit.Skip = err != nil && s.IfNotExists; p.edit.Skip {
		return nil
	}
	if err == nil && s.Type != nil {
		p.edit.Type, err = p.columnType(s.Type)
	}
	if err != nil || s.Value == nil {
		return err
	}
	value, err := p.binder(p.columns, "ADD COLUMN").bind(s.Value)
	if err != nil {
		return rewordAggregate(err)
	}
	switch t := p.edit.Type; {
	case t != nil:
		if t.Kind == column.Label {
			t.Classes = value.Type().Classes
		}
		if err := p.checkFit(s.Value, value.Type(), column.Field{Name: s.Column.Name, Type: *t}); err != nil {
			return err
		}
	case value.Type().DType == column.Null:
		return p.hinted(s.Value, "write the type after the name, as in: ADD COLUMN score FLOAT", "this value does not tell the column's type")
	}
	return p.change(s, nil, []expr.Expr{value}, []lang.Node{s.Value})
}

// columnType reads the types of CAST, and those that only a stored tensor can have.
func (p *editor) columnType(t *lang.ColumnType) (*column.Type, error) {
	switch t.Name {
	case "LABEL", "CLASS_LABEL":
		return &column.Type{DType: column.Int64, Shape: t.Shape, Kind: column.Label}, nil
	case "IMAGE", "UPRIGHT_IMAGE":
		image := &column.Type{DType: column.Uint8, Shape: t.Shape, Kind: column.Image, Encoded: true, Upright: t.Name == "UPRIGHT_IMAGE"}
		if t.Shape == nil {
			image.Shape = []int{column.Varies, column.Varies, column.Varies}
		} else if len(t.Shape) != 3 {
			return nil, p.hinted(t, "for colour images of any size, write IMAGE[][][3]", "an image has three axes: height, width and channels")
		}
		return image, nil
	}
	def, err := function.Cast(t.Name)
	if err != nil {
		return nil, p.blame(err, t, nil)
	}
	bound, err := def.Bind([]function.Arg{{Type: column.Type{DType: column.Text, Shape: t.Shape}}})
	if err != nil {
		return nil, p.blame(err, t, nil)
	}
	return &bound.Type, nil
}

func (p *editor) dropColumn(s *lang.DropColumn) error {
	if p.edit.Skip = s.IfExists && len(p.columns.find(s.Column)) == 0; p.edit.Skip {
		return nil
	}
	_, err := p.target(s.Column)
	if err == nil && len(p.schema) == 1 {
		return p.hinted(s.Column, "add another first", "cannot drop the only column")
	}
	return err
}

func (p *editor) renameColumn(s *lang.RenameColumn) error {
	if _, err := p.target(s.From); err != nil {
		return err
	}
	return p.checkFree(s.To)
}

func (p *editor) addClasses(s *lang.AddClasses) error {
	f, err := p.target(s.Column)
	if err != nil {
		return err
	}
	if f.Kind != column.Label {
		return p.errorf(s.Column, "column %q is not a class label", f.Name)
	}
	for _, name := range s.Names {
		value, err := p.binder(nil, "ADD CLASS").bind(name)
		if err != nil {
			return err
		}
		c, ok := value.(*expr.Const)
		if !ok || c.Result.DType != column.Text || c.Value.Nulls.Any() || c.Value.Flat().Nulls.Any() || slices.Contains(c.Value.Flat().Strs, "") {
			return p.errorf(name, "a class name is text, and neither empty nor NULL")
		}
		p.edit.Classes = append(p.edit.Classes, c.Value.Flat().Strs...)
	}
	return nil
}
