package transform

import (
	"fmt"

	"github.com/tensorql/tensorql/internal/imagecodec"
)

// maxPixels is the limit that no step may take an image past.
const maxPixels = imagecodec.MaxPixels

// A stage is the source image or the result of a resize, seen through the crops and flips that follow.
type stage struct {
	base size
	y, x window
}

func newStage(base size) stage { return stage{base, whole(base.h), whole(base.w)} }

func (s *stage) size() size { return size{s.y.n, s.x.n} }

// A Plan is a Pipeline with every choice made, for one image.
type Plan struct {
	pipeline  *Pipeline
	stages    [maxResizes + 1]stage // each but the last is resized into the next
	last      int
	greyStage int // or -1
}

// Draw makes the plan for an h x w image, as a pure function of key and that size. The plan's Size does not depend on key.
// Each random step has a stream of its own, so its draws do not depend on the fixed steps around it.
func (p *Pipeline) Draw(key uint64, h, w int) (Plan, error) {
	plan, seeds := Plan{pipeline: p, greyStage: -1}, stream(key)
	plan.stages[0] = newStage(size{h, w})
	if len(p.steps) > 0 && (h < 1 || w < 1) {
		return Plan{}, fmt.Errorf("cannot transform an empty image (height %d, width %d)", h, w)
	}
	if p.grey {
		plan.greyStage = 0
	}
	for i, st := range p.steps {
		var r stream
		if st.random() {
			r = stream(seeds.next())
		}
		m, err := st.move(plan.stages[plan.last].size(), r)
		if err != nil {
			return Plan{}, err
		}
		if to := m.resize; to.w > 0 && to.h > maxPixels/to.w {
			return Plan{}, fmt.Errorf("the transform would take an image of height %d and width %d to height %d and width %d, "+
				"past the limit of %d million pixels; give resize both a height and a width", h, w, to.h, to.w, maxPixels/1_000_000)
		}
		if plan.add(m); i < p.greyAfter {
			plan.greyStage = plan.last
		}
	}
	return plan, nil
}

func (p *Plan) add(m move) {
	s := &p.stages[p.last]
	s.y, s.x = s.y.crop(m.crop.top, m.crop.h), s.x.crop(m.crop.left, m.crop.w)
	if m.resize != (size{}) && m.resize != m.crop.size {
		p.last++
		s = &p.stages[p.last]
		*s = newStage(m.resize)
	}
	if m.flip {
		s.x = s.x.flipped()
	}
}

// Size is that of the transformed image.
func (p *Plan) Size() (h, w int) { return p.stages[p.last].y.n, p.stages[p.last].x.n }

// Boxes moves boxes of four values, in pixels, with the image, and clips them to what is left of it.
// The format is xywh, xyxy or cxcywh. A box that is cropped away keeps its row, and has no area. dst may be src.
func (p *Plan) Boxes(dst, src []float32, format string) {
	for i := 0; i+4 <= len(src); i += 4 {
		for axis := range 2 {
			a, b := float64(src[i+axis]), float64(src[i+axis+2])
			switch format {
			case "xyxy":
				a, b = p.moveEdges(axis, a, b)
			case "cxcywh":
				a, b = p.moveEdges(axis, a-b/2, a+b/2)
				a, b = (a+b)/2, b-a
			default:
				a, b = p.moveEdges(axis, a, a+b)
				b -= a
			}
			dst[i+axis], dst[i+axis+2] = float32(a), float32(b)
		}
	}
}

const across, down = 0, 1 // the axes, in the order of a box's values

func (s *stage) along(axis int) (base int, w window) {
	if axis == down {
		return s.base.h, s.y
	}
	return s.base.w, s.x
}

func (p *Plan) moveEdges(axis int, a, b float64) (float64, float64) {
	var before window
	for k := range p.last + 1 {
		base, w := p.stages[k].along(axis)
		if k > 0 {
			a, b = a*float64(base)/float64(before.n), b*float64(base)/float64(before.n)
		}
		if a, b = w.place(a), w.place(b); w.step < 0 {
			a, b = b, a
		}
		before = w
	}
	return a, b
}
