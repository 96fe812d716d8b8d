// Package transform parses a spec, such as "random_resized_crop(224),flip,normalize,chw", and applies it to images
// and to the masks and boxes that go with them. The steps mean what they do in torchvision.
//
// Steps do not run one by one. A Pipeline draws a Plan for each image, in which crops, padding and flips have
// become windows on either side of each resize. Only the pixels that those windows show are computed,
// and one last pass scales them and lays them out. Images are height x width x channels, without gaps.
//
// To add a step that moves pixels, implement step and list it in stepKinds.
package transform

import (
	"errors"
	"fmt"

	"github.com/tensorql/tensorql/internal/column"
)

// An Image describes decoded pixels.
type Image struct {
	H, W, Channels int
	DType          column.DType // Uint8, Uint16 or Float32
}

// A Pipeline is a parsed spec. It is safe for concurrent use.
type Pipeline struct {
	steps     []step
	resizes   int
	grey      bool
	greyAfter int       // so many steps
	mean, std []float64 // nil without normalize; a single value serves every channel
	chw       bool
}

// ChannelsFirst reports whether the spec has chw.
func (p *Pipeline) ChannelsFirst() bool { return p.chw }

// Moves reports whether the spec crops, resizes or flips.
func (p *Pipeline) Moves() bool { return len(p.steps) > 0 }

// Size gives the height and width that an h x w image ends with. Any of the four may be column.Varies.
func (p *Pipeline) Size(h, w int) (oh, ow int, err error) {
	s := size{h, w}
	if s.known() {
		plan, err := p.Draw(0, h, w)
		oh, ow = plan.Size()
		return oh, ow, err
	}
	for _, st := range p.steps {
		s = st.shape(s)
	}
	return s.h, s.w, nil
}

// Output gives the three axes and the element type of a transformed image. If want is column.Null the type stays as it is,
// unless the spec normalizes. Integers are scaled to the range of the new type, which for floats is 0 to 1.
func (p *Pipeline) Output(in Image, want column.DType) (shape []int, dtype column.DType, err error) {
	if dtype, err = p.dtype(in.DType, want); err != nil {
		return nil, 0, err
	}
	channels, err := p.channels(in.Channels)
	if err != nil {
		return nil, 0, err
	}
	h, w, err := p.Size(in.H, in.W)
	switch {
	case err != nil:
		return nil, 0, err
	case p.chw:
		return []int{channels, h, w}, dtype, nil
	}
	return []int{h, w, channels}, dtype, nil
}

func (p *Pipeline) dtype(in, want column.DType) (column.DType, error) {
	switch {
	case in != column.Uint8 && in != column.Uint16 && in != column.Float32:
		return 0, fmt.Errorf("an image must be uint8, uint16 or float32, not %s", in)
	case want == column.Null && p.mean != nil:
		return column.Float32, nil
	case want == column.Null:
		return in, nil
	case want == column.Float32 || want == column.Float16:
		return want, nil
	case want != column.Uint8 && want != in:
		return 0, fmt.Errorf("a transform gives uint8, float32 or float16, not %s", want)
	case p.mean != nil:
		return 0, fmt.Errorf("%s cannot hold what normalize gives; ask for float32 or float16", want)
	case in == column.Float32:
		return 0, errors.New("a float32 image has no fixed range to scale to uint8; ask for float32 or float16")
	}
	return want, nil
}

func (p *Pipeline) channels(n int) (int, error) {
	if p.grey {
		if n == 0 || n > 4 {
			return 0, fmt.Errorf("grayscale needs 1 to 4 channels, not %d", n)
		}
		n = 1
	}
	switch values := max(len(p.mean), len(p.std)); {
	case values <= 1 || values == n:
		return n, nil
	case n == column.Varies:
		return 0, fmt.Errorf("normalize has values for %d channels, and the number of channels varies", values)
	default:
		return 0, fmt.Errorf("normalize has values for %d channels, and the image has %d; "+
			"give one for each channel or one for all, as in normalize(mean=0.5,std=0.5)", values, n)
	}
}
