package transform

import "fmt"

// resize scales an image to exact, or else its shorter side to shorter.
type resize struct {
	exact   size
	shorter int
}

type resizeScratch struct {
	vertical, horizontal bilinear
	betweenPasses        buffer
	strip                stripScratch
	nearestRows          []int
	nearestColumns       []int
}

func parseResize(args []string) (step, error) {
	if len(args) < 1 || len(args) > 2 {
		return nil, fmt.Errorf("expected one or two sizes, not %d", len(args))
	}
	first, err := parseSide(args[0])
	if err != nil || len(args) == 1 {
		return resize{shorter: first}, err
	}
	second, err := parseSide(args[1])
	return resize{exact: size{first, second}}, err
}

func (r resize) fixed() bool { return r.shorter == 0 }

// shape rounds the longer side down, as torchvision does.
func (r resize) shape(in size) size {
	switch {
	case r.fixed():
		return r.exact
	case in.h == 0 || in.w == 0:
		return in
	case in.h < in.w:
		return size{r.shorter, r.shorter * in.w / in.h}
	}
	return size{r.shorter * in.h / in.w, r.shorter}
}

// apply rounds to bytes after each axis, so their order shows in the result. It is that of Pillow 13,
// which also keeps the image between the passes no larger than the input or the output.
func (resize) apply(dst, src image, scratch *Scratch) {
	s := &scratch.resize
	switch {
	case dst.size == src.size:
		copy(dst.pix, src.pix)
	case dst.w == src.w:
		s.scaleHeight(dst, src)
	case dst.h == src.h:
		s.scaleWidth(dst, src)
	case src.h-dst.h > max(0, 2*(src.w-dst.w)):
		between := s.betweenPasses.image(size{dst.h, src.w}, src.depth)
		s.scaleHeight(between, src)
		s.scaleWidth(dst, between)
	default:
		between := s.betweenPasses.image(size{src.h, dst.w}, src.depth)
		s.scaleWidth(between, src)
		s.scaleHeight(dst, between)
	}
}

func (resize) applyNearest(dst, src image, scratch *Scratch) {
	s := &scratch.resize
	s.nearestRows = nearest(s.nearestRows[:0], src.h, dst.h)
	s.nearestColumns = nearest(s.nearestColumns[:0], src.w, dst.w)
	for y, from := range s.nearestRows {
		out, in := dst.pix[y*dst.rowBytes():][:dst.rowBytes()], src.pix[from*src.rowBytes():]
		if src.depth == 1 {
			for x, from := range s.nearestColumns {
				out[x] = in[from]
			}
			continue
		}
		for x, from := range s.nearestColumns {
			copy(out[x*src.depth:], in[from*src.depth:][:src.depth])
		}
	}
}

// nearest appends the input index under the centre of each output pixel.
// It finds the centres by repeated addition, whose rounding settles ties as Pillow's does.
func nearest(indexes []int, in, out int) []int {
	scale := float64(in) / float64(out)
	centre := float64(scale / 2)
	for range out {
		indexes = append(indexes, min(int(centre), in-1))
		centre += scale
	}
	return indexes
}
