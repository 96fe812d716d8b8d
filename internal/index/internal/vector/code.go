package vector

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

// After the rotation values are close to normal, so that steps and errors are known in standard deviations.
const (
	byteStep  = 5.5 / math.MaxInt8
	levelStep = 0.335 // the best for 16 even levels

	// The tangent of the angle between a residual and its code.
	signsError  = 0.76
	levelsError = 0.11

	leastRadius = 1e-12
)

// quantize writes a - b at eight bits a value, and returns its length and what 1 stands for.
func quantize(dst []int8, a, b []float32) (length, step float32) {
	length = root(kernel.SquaredL2F32(a, b))
	step = byteStep * max(length, leastRadius) / root(float32(len(dst)))
	kernel.Quantize(dst, a, b, 1/step)
	return length, step
}

// residual is a direction less a centre, ready to be multiplied by codes.
type residual struct {
	values       []int8
	length, step float32
	sum          float32 // of the values

	full []byte // a plane of ones
	dots [planes]int32
}

func newResidual(width int) *residual {
	return &residual{values: make([]int8, width), full: bytes.Repeat([]byte{math.MaxUint8}, width/8)}
}

func (r *residual) set(direction, centre []float32) {
	r.length, r.step = quantize(r.values, direction, centre)
	kernel.PlaneDots(r.dots[:1], r.full, r.values)
	r.sum = float32(r.dots[0])
}

// withSigns is the product with a vector of ±1/2, given the sum that its plane picks.
func (r *residual) withSigns(picked int32) float32 { return r.step * (float32(picked) - r.sum/2) }

// withLevels is the product with a code's levels, which lie evenly about 0.
func (r *residual) withLevels(picked int32, rest []byte) float32 {
	kernel.PlaneDots(r.dots[1:], rest, r.values)
	for _, dot := range r.dots[1:] {
		picked = 2*picked + dot
	}
	return r.step * (float32(picked) - r.sum*(1<<planes-1)/2)
}

// encode writes the planes and the factors, other than the norm, of a direction.
func (r *residual) encode(code []byte, factors, direction, centre []float32) {
	width, radius := len(r.full), root(kernel.SquaredL2F32(direction, centre))
	step := levelStep * max(radius, leastRadius) / root(float32(len(direction)))
	kernel.Quantize(r.values, direction, centre, (256>>planes)/step)
	// A level is the top bits of a value, once that is made unsigned.
	const lowBits = 0x0101010101010101
	values := column.BytesOf(r.values)
	for i := 0; i < width; i += 8 {
		var words [planes]uint64
		for strip := range 8 {
			levels := binary.LittleEndian.Uint64(values[strip*width+i:]) ^ lowBits<<7
			for p := range words {
				words[p] |= levels >> (7 - p) & lowBits << strip
			}
		}
		for p, word := range words {
			binary.LittleEndian.PutUint64(code[p*width+i:], word)
		}
	}
	// The factors make the estimate of the residual's product with itself exact.
	r.set(direction, centre)
	kernel.PlaneDots(r.dots[:1], code, r.values)
	factors[ofRadius], factors[ofSigns], factors[ofLevels] = radius, 0, 0
	if radius > leastRadius {
		factors[ofSigns] = radius * radius / r.withSigns(r.dots[0])
		factors[ofLevels] = radius * radius / r.withLevels(r.dots[0], code[width:])
	}
}
