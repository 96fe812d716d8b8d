package inspect

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/column"
)

// Notes is what the rest of a row says about its picture.
type Notes struct {
	Width, Height int // of the picture at full size; 0 if there is none
	Boxes         []Box
	Caption       string // the row's class names, or else its first text. It is not escaped

	sample sample
	image  int
}

// Box is in pixels of the picture at full size.
type Box struct {
	X, Y, W, H float64
	Label      string // its class's name, if the row has a label for each box
	Class      int64  // for [Colour]
}

// Annotations reads what goes with the picture in a column. Masks are read only when they are drawn.
func Annotations(ctx context.Context, v *tensorql.View, name string, row int64) (*Notes, error) {
	s, col, err := locate(v, name, row)
	if err != nil {
		return nil, err
	}
	n := &Notes{sample: s, image: col}
	if t := s.Fields[col].Type; drawable(t) {
		shape, err := s.shape(ctx, col)
		if err != nil {
			return nil, err
		}
		if shape != nil {
			r := rasterOf(t, shape)
			n.Width, n.Height = r.w, r.h
		}
	}
	for i, f := range s.Fields {
		if isBoxes(f.Type) && n.Width > 0 && fitsOver(s.View, i, col) {
			if err := n.addBoxes(ctx, i); err != nil {
				return nil, err
			}
		}
	}
	n.Caption, err = s.caption(ctx)
	return n, err
}

func isBoxes(t column.Type) bool {
	return t.Kind == column.Box && t.DType.IsNumber() && (t.Rank() == 1 || t.Rank() == 2)
}

func isLabel(t column.Type) bool {
	return t.Kind == column.Label && t.DType.IsInteger() && t.Rank() <= 1
}

func (n *Notes) addBoxes(ctx context.Context, col int) error {
	value, err := n.sample.value(ctx, col)
	if value == nil || value.Shape(0)[value.Rank-1] != 4 {
		return err
	}
	elems := value.Elems
	classes, err := n.sample.classesFor(ctx, col, elems.Len/4)
	if err != nil {
		return err
	}
	sx, sy := 1.0, 1.0
	if inFractions(elems) && min(n.Width, n.Height) > 2 {
		sx, sy = float64(n.Width), float64(n.Height)
	}
	for i := range elems.Len / 4 {
		b := Box{X: elems.Float(4*i) * sx, Y: elems.Float(4*i+1) * sy, W: elems.Float(4*i+2) * sx, H: elems.Float(4*i+3) * sy, Class: int64(col)}
		switch n.sample.Fields[col].BoxFormat {
		case "xyxy":
			b.W, b.H = b.W-b.X, b.H-b.Y
		case "cxcywh":
			b.X, b.Y = b.X-b.W/2, b.Y-b.H/2
		}
		if classes != nil {
			b.Label, b.Class = classes[i].name, classes[i].id
		}
		if finite(b.X+b.W) && finite(b.Y+b.H) && b.W >= 0 && b.H >= 0 && !elems.Nulls.AnyIn(4*i, 4*i+4) {
			n.Boxes = append(n.Boxes, b)
		}
	}
	return nil
}

// inFractions reports whether boxes run from 0 to 1, as YOLO's and NORMALIZE's do, perhaps with some overhang.
func inFractions(elems *column.Vector) bool {
	for i := range elems.Len {
		if math.Abs(elems.Float(i)) >= 2 {
			return false
		}
	}
	return elems.DType.IsFloat()
}

type class struct {
	id   int64
	name string
}

func className(t column.Type, id int64) string {
	if id >= 0 && id < int64(len(t.Classes)) {
		return t.Classes[id]
	}
	return strconv.FormatInt(id, 10)
}

func (s sample) classes(ctx context.Context, col int) ([]class, error) {
	value, err := s.value(ctx, col)
	if value == nil {
		return nil, err
	}
	ids := value.Flat()
	classes := make([]class, ids.Len)
	for i := range classes {
		if !ids.Nulls.Get(i) {
			classes[i] = class{ids.Int(i), shorten(className(s.Fields[col].Type, ids.Int(i)))}
		}
	}
	return classes, nil
}

// classesFor finds a label for each of a column's objects, or returns nil. Of several columns with the right number of them, it takes
// the one whose name starts most alike (pred_boxes and pred_labels), then a list before a scalar, and then the nearest.
func (s sample) classesFor(ctx context.Context, col, objects int) ([]class, error) {
	var candidates []int
	for i, f := range s.Fields {
		if isLabel(f.Type) {
			candidates = append(candidates, i)
		}
	}
	fitness := func(i int) []int {
		a, b, alike := s.Fields[col].Name, s.Fields[i].Name, 0
		for alike < min(len(a), len(b)) && a[alike] == b[alike] {
			alike++
		}
		return []int{strings.LastIndexAny(a[:alike], "_/. "), s.Fields[i].Rank(), -max(i-col, col-i), i}
	}
	slices.SortFunc(candidates, func(i, j int) int { return slices.Compare(fitness(j), fitness(i)) })
	for _, i := range candidates {
		if classes, err := s.classes(ctx, i); err != nil || len(classes) == objects {
			return classes, err
		}
	}
	return nil, nil
}

func (s sample) caption(ctx context.Context) (string, error) {
	const mostNames = 12
	var names []string
	for i, f := range s.Fields {
		if !isLabel(f.Type) {
			continue
		}
		classes, err := s.classes(ctx, i)
		if err != nil {
			return "", err
		}
		for _, c := range classes {
			if c.name != "" && len(names) < mostNames && !slices.Contains(names, c.name) {
				names = append(names, c.name)
			}
		}
	}
	if len(names) > 0 {
		return shorten(strings.Join(names, ", ")), nil
	}
	text := slices.IndexFunc(s.Fields, func(f column.Field) bool { return f.DType == column.Text })
	if text < 0 {
		return "", nil
	}
	value, err := s.value(ctx, text)
	if value == nil || value.Flat().Len == 0 || value.Flat().Nulls.Get(0) {
		return "", err
	}
	return shorten(value.Flat().Strs[0]), nil
}
