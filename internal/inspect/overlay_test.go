package inspect

import (
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql"
)

func TestNothingIsDrawnInTheWrongPlace(t *testing.T) {
	all := viewOf(t, []tensorql.Tensor{
		{Name: "image", Kind: tensorql.Image, DType: tensorql.Uint8, Shape: []int{varies, varies, 3}},
		{Name: "boxes", Kind: tensorql.BBox, DType: tensorql.Float32, Shape: []int{varies, 4}},
		{Name: "mask", Kind: tensorql.Mask, DType: tensorql.Uint8, Shape: []int{varies, varies}},
		{Name: "segmentation", DType: tensorql.JSON},
	}, tensorql.Row{
		"image": tensorql.Array{Shape: []int{10, 12, 3}, Data: make([]uint8, 360)}, "boxes": [][]float32{{6, 4, 2, 3}},
		"mask": tensorql.Array{Shape: []int{10, 12}, Data: slices.Repeat([]uint8{1}, 120)}, "segmentation": "[[[0,0,12,0,12,10,0,10]]]",
	})
	stored := []Box{{X: 6, Y: 4, W: 2, H: 3, Class: 1}}
	for _, test := range []struct {
		items, leftOut string
		boxes          []Box
		masked         bool
	}{
		{"image, boxes, mask", "", stored, true},
		{"image[:, :, ::-1], boxes[0:1], mask", "", stored, true},
		{"image[..., :1] / 2 AS image, boxes, segmentation", "", stored, true},
		{"image[2:, 4:], boxes[0:1], mask, segmentation", "boxes, mask, segmentation", nil, false},
		{"image[:, ::-1] / 2 AS image, boxes", "boxes", nil, false},
		{"TRANSPOSE(image, [1, 0, 2]) AS image, boxes", "boxes", nil, false},
		{"* FROM (SELECT image[2:], boxes LIMIT 1)", "boxes", nil, false},
		{"image[2:], mask[:, 2:]", "mask", nil, false},
		{"image, boxes, mask[2:]", "mask", stored, false},
		{"image[2:, 4:], NORMALIZE(boxes, [4, 2, 8, 8]) AS moved, mask[2:, 4:]", "", []Box{{X: 2, Y: 2, W: 2, H: 3, Class: 1}}, true},
	} {
		v := must(all.Query(t.Context(), "SELECT "+test.items))
		o, n, picture := OverlaysOf(v, "image"), must(Annotations(t.Context(), v, "image", 0)), image.NewNRGBA(image.Rect(0, 0, 4, 4))
		must(0, n.DrawMasks(t.Context(), picture))
		leftOut, _, _ := strings.Cut(strings.TrimPrefix(o.Warning, "not drawn: "), " (")
		if leftOut != test.leftOut || o.Boxes != (test.boxes != nil) || o.Masks != test.masked {
			t.Errorf("%s: %+v", test.items, o)
		}
		if masked := picture.NRGBAAt(1, 1).A != 0; !slices.Equal(n.Boxes, test.boxes) || masked != test.masked {
			t.Errorf("%s: the boxes are %v, and masked is %v", test.items, n.Boxes, masked)
		}
	}
}
