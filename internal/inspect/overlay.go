package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/view"
)

// Overlays says what is drawn over the pictures in a column.
type Overlays struct {
	Boxes, Masks bool
	Warning      string // names the columns that are left out, because they would be drawn in the wrong place. It is not escaped
}

// OverlaysOf looks at a view's columns, and reads no row.
func OverlaysOf(v *tensorql.View, name string) (o Overlays) {
	core := inside.View(v)
	image := slices.IndexFunc(core.Fields, func(f column.Field) bool { return f.Name == name })
	var misfits []string
	for col, f := range core.Fields {
		switch {
		case image < 0 || col == image || !isBoxes(f.Type) && !isMask(f.Type) && !isSegmentation(f):
		case !fitsOver(core, col, image):
			misfits = append(misfits, f.Name)
		case isBoxes(f.Type):
			o.Boxes = true
		default:
			o.Masks = true
		}
	}
	if misfits != nil {
		o.Warning = fmt.Sprintf("not drawn: %s (the query crops or turns %s differently); NORMALIZE moves boxes into a crop, and a mask takes the same slices",
			shorten(strings.Join(misfits, ", ")), shorten(name))
	}
	return o
}

// fitsOver reports whether a column of boxes, masks or polygons has the coordinates of a column of pictures.
func fitsOver(v *view.View, col, image int) bool {
	moves := movesOf(overStored(v, image))
	switch f := v.Fields[col]; {
	case isBoxes(f.Type):
		return moves == nil || isComputed(overStored(v, col))
	case isMask(f.Type):
		return slices.Equal(moves, movesOf(overStored(v, col)))
	}
	return moves == nil
}

// overStored returns a column's expression, with those of the views below put in.
func overStored(v *view.View, col int) expr.Expr {
	e := v.Exprs[col]
	for below, ok := v.Source.(*view.View); ok; below, ok = below.Source.(*view.View) {
		e = expr.Substitute(e, below.Exprs)
	}
	return e
}

// isComputed reports whether boxes are more than a choice of stored ones. Whoever computes them says where they lie.
func isComputed(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.Shared:
		return isComputed(e.X)
	case *expr.Call:
		_, chosen := e.Syntax.(*lang.Subscript)
		return !chosen || isComputed(e.Args[0])
	}
	return false
}

// movesOf lists the steps of an expression that put pixels elsewhere.
func movesOf(e expr.Expr) (moves []string) {
	expr.Walk(e, func(e expr.Expr) bool {
		call, ok := e.(*expr.Call)
		if !ok || e.Type().Rank() < 2 {
			return e.Type().Rank() >= 2
		}
		if subscript, ok := call.Syntax.(*lang.Subscript); ok {
			moves = append(moves, slicesOf(subscript, call.Args[0].Type())...)
		} else if call.Def.Name == "TRANSPOSE" || call.Def.Name == "RESHAPE" {
			moves = append(moves, call.Def.Name)
		}
		return true
	})
	return moves
}

// slicesOf gives each slice that cuts an axis, with that axis. A choice of channels, or an index, as of a frame, moves no pixel.
func slicesOf(s *lang.Subscript, of column.Type) (cuts []string) {
	last := of.Rank() - 1
	hasChannels, axis := last >= 2 && (of.Shape[last] == column.Varies && of.Kind == column.Image || of.Shape[last] > 0 && of.Shape[last] <= 4), 0
	for _, index := range s.Indexes {
		switch index := index.(type) {
		case *lang.Ellipsis:
			axis += of.Rank() - len(s.Indexes)
		case *lang.Slice:
			if whole := index.From == nil && index.To == nil && index.Step == nil; !whole && (axis != last || !hasChannels) {
				cuts = append(cuts, fmt.Sprint(axis, " ", lang.Format(index)))
			}
		}
		axis++
	}
	return cuts
}
