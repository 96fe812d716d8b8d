package loader

import (
	"math"
	"testing"
)

func TestFractionsAreNotMovedAsPixels(t *testing.T) {
	// The first scene is 130 wide and 40 high, and its box is 4, 6, 34, 30.
	const fractions = "SELECT image, NORMALIZE(boxes, [0, 0, 130, 40]) AS boxes LIMIT 1"
	ds := scenes(t)
	_, err := failure(t, must(New(query(t, ds, fractions), Options{BatchSize: 1, Transform: "flip(p=1)"})))
	wantError(t, err, `"boxes"`, "fractions of the image")

	for _, c := range []struct {
		text, spec string
		want       [4]float64
	}{
		{"SELECT image, boxes * SHAPE(image)[[1, 0, 1, 0]] AS boxes FROM (" + fractions + ")", "flip(p=1)", [4]float64{96, 6, 126, 30}},
		{fractions, "chw", [4]float64{4.0 / 130, 6.0 / 40, 34.0 / 130, 30.0 / 40}},
		{"SELECT image, boxes * 0 AS boxes LIMIT 1", "flip(p=1)", [4]float64{130, 0, 130, 0}},
	} {
		var got []float32
		each(t, must(New(query(t, ds, c.text), Options{BatchSize: 1, Transform: c.spec})), 0, func(b *Batch) {
			got = append(got, rowOf[float32](b, "boxes", 0)...)
		})
		for i, want := range c.want {
			if len(got) != len(c.want) || math.Abs(float64(got[i])-want) > 1e-4 {
				t.Fatalf("%s under %s: got %v, want %v", c.text, c.spec, got, c.want)
			}
		}
	}
}
