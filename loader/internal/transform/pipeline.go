// Package transform parses a transform spec, such as "resize(256)", and applies it to decoded images.
//
// Images are height x width x channels, without gaps. To add a step, implement step in a file of its own
// and list it in stepKinds.
package transform

import "fmt"

// maxPixels is the limit on a decoded image, which no step may take an image past.
const maxPixels = 500_000_000

type size struct{ h, w int }

// An image has pixels of depth bytes each.
type image struct {
	size
	depth int
	pix   []uint8
}

func (m image) rowBytes() int { return m.w * m.depth }

// A step is one item of a spec. It is never applied to an empty image.
type step interface {
	shape(in size) size
	// fixed reports whether shape ignores its argument.
	fixed() bool
	// apply transforms a picture, whose bytes are intensities.
	apply(dst, src image, s *Scratch)
	// applyNearest transforms a mask, whose pixels may be moved but not mixed.
	applyNearest(dst, src image, s *Scratch)
}

// A Pipeline is a parsed spec. It is safe for concurrent use.
type Pipeline struct{ steps []step }

// Scratch is one worker's working memory, which grows to suit the largest image. The zero value is ready.
type Scratch struct {
	betweenSteps [2]buffer
	resize       resizeScratch
}

type buffer []uint8

// take returns n bytes, whatever they hold.
func (b *buffer) take(n int) []uint8 {
	if len(*b) < n {
		*b = make([]uint8, n+n/4)
	}
	return (*b)[:n]
}

func (b *buffer) image(s size, depth int) image { return image{s, depth, b.take(s.h * s.w * depth)} }

// Shape returns the size of the output for an h x w input.
func (p *Pipeline) Shape(h, w int) (oh, ow int) {
	s := size{h, w}
	for _, st := range p.steps {
		s = st.shape(s)
	}
	return s.h, s.w
}

// Fixed returns the size of the output if it does not depend on the input.
func (p *Pipeline) Fixed() (oh, ow int, ok bool) {
	for i, st := range p.steps {
		if st.fixed() {
			oh, ow = (&Pipeline{p.steps[i:]}).Shape(1, 1)
			return oh, ow, true
		}
	}
	return 0, 0, false
}

// Check says why an h x w image cannot be transformed, if it cannot. Call it before allocating by Shape:
// resize(256) makes a long, thin image enormous.
func (p *Pipeline) Check(h, w int) error {
	s := size{h, w}
	for _, st := range p.steps {
		if s.h < 1 || s.w < 1 {
			return fmt.Errorf("cannot transform an empty image (height %d, width %d)", h, w)
		}
		if s = st.shape(s); s.h > maxPixels/s.w {
			return fmt.Errorf("the transform would take an image of height %d and width %d to height %d and width %d, "+
				"past the limit of %d million pixels; give resize both a height and a width", h, w, s.h, s.w, maxPixels/1_000_000)
		}
	}
	return nil
}

// Apply transforms the h x w picture in src into dst, which must hold the pixels that Shape gives and
// not overlap src. All channels, alpha too, are treated alike. An empty picture gives zeros.
func (p *Pipeline) Apply(dst, src []uint8, h, w, channels int, s *Scratch) {
	p.run(dst, image{size{h, w}, channels, src[:h*w*channels]}, s, step.apply)
}

// ApplyNearest is Apply for a mask, whose elements take elemSize bytes each and are never mixed.
func (p *Pipeline) ApplyNearest(dst, src []uint8, h, w, channels, elemSize int, s *Scratch) {
	depth := channels * elemSize
	p.run(dst, image{size{h, w}, depth, src[:h*w*depth]}, s, step.applyNearest)
}

func (p *Pipeline) run(dst []uint8, src image, s *Scratch, apply func(st step, dst, src image, s *Scratch)) {
	oh, ow := p.Shape(src.h, src.w)
	out := image{size{oh, ow}, src.depth, dst[:oh*ow*src.depth]}
	switch {
	case len(src.pix) == 0:
		clear(out.pix)
	case len(p.steps) == 0:
		copy(out.pix, src.pix)
	default:
		last := len(p.steps) - 1
		for i, st := range p.steps[:last] {
			next := s.betweenSteps[i%2].image(st.shape(src.size), src.depth)
			apply(st, next, src, s)
			src = next
		}
		apply(p.steps[last], out, src, s)
	}
}
