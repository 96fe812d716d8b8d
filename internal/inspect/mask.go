package inspect

import (
	"context"
	"image"

	"github.com/tensorql/tensorql/internal/column"
)

func isMask(t column.Type) bool { return t.Kind == column.Mask && drawable(t) && t.Rank() <= 3 }

// DrawMasks tints a picture of any size by the row's mask tensors and COCO segmentations.
func (n *Notes) DrawMasks(ctx context.Context, picture *image.NRGBA) error {
	for col, f := range n.sample.Fields {
		if col == n.image || n.Width == 0 || !isMask(f.Type) && !isSegmentation(f) || !fitsOver(n.sample.View, col, n.image) {
			continue
		}
		value, err := n.sample.value(ctx, col)
		if err != nil {
			return err
		}
		if value == nil || value.Flat().Len == 0 {
			continue
		}
		l := newLayer(picture.Rect.Size())
		if isMask(f.Type) {
			err = n.addMask(ctx, l, col, value)
		} else {
			err = n.addSegmentation(ctx, l, col, value.Strs[0])
		}
		if err != nil {
			return err
		}
		l.tint(picture)
	}
	return nil
}

// addMask lays a tensor over the whole picture. One plane holds class ids, a file in colour a colour for each class,
// and otherwise there is a plane for each object, along the first axis or the last. Zero is the background.
func (n *Notes) addMask(ctx context.Context, l *layer, col int, value *column.Vector) error {
	shape, elems, encoded := value.Shape(0), value.Elems, n.sample.Fields[col].Encoded
	h, w, planes := shape[0], shape[1], 1
	pixelStep, planeStep := 1, 1
	switch {
	case len(shape) == 2:
	case !encoded && (h != n.Height || w != n.Width) && (shape[1] == n.Height && shape[2] == n.Width || shape[0] < shape[2]):
		planes, h, w = shape[0], shape[1], shape[2]
		planeStep = h * w
	default:
		planes, pixelStep = shape[2], shape[2]
	}
	var classes []class
	if encoded && planes%2 == 0 {
		planes-- // alpha
	} else if !encoded && len(shape) == 3 {
		var err error
		if classes, err = n.sample.classesFor(ctx, col, planes); err != nil {
			return err
		}
	}
	for i := range l.objects {
		at, r := (nearest(i/l.w, l.h, h)*w+nearest(i%l.w, l.w, w))*pixelStep, &l.objects[i]
		for plane := range planes {
			e := at + plane*planeStep
			switch f := elems.Float(e); {
			case !(f >= 0.5) || elems.Nulls.Get(e): // also NaN
			case classes != nil && (planes > 1 || f < 1.5):
				*r = region{plane + 1, classes[plane].id}
			case encoded || planes == 1:
				*r = region{1, r.class + int64(min(f+0.5, 1<<40))<<(8*plane)}
			default:
				*r = region{plane + 1, int64(plane)}
			}
		}
	}
	return nil
}
