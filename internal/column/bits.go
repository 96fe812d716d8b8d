package column

import (
	"math/bits"

	"github.com/tensorql/tensorql/internal/kernel"
)

// Bits is a dense set of small numbers. Bits past its end count as clear, so nil is the empty set.
type Bits []uint64

// NewBits returns n clear bits.
func NewBits(n int) Bits { return make(Bits, (n+63)/64) }

// Get reports whether bit i is set.
func (b Bits) Get(i int) bool { return i>>6 < len(b) && b[i>>6]>>(i&63)&1 != 0 }

// Set sets bit i, growing the set if need be.
func (b *Bits) Set(i int) {
	if missing := i>>6 + 1 - len(*b); missing > 0 {
		*b = append(*b, make(Bits, missing)...)
	}
	(*b)[i>>6] |= 1 << (i & 63)
}

// Clear clears bit i, which must lie inside the set.
func (b Bits) Clear(i int) { b[i>>6] &^= 1 << (i & 63) }

// Count is the number of set bits.
func (b Bits) Count() int {
	n := 0
	for _, w := range b {
		n += bits.OnesCount64(w)
	}
	return n
}

// Any reports whether a bit is set.
func (b Bits) Any() bool {
	for _, w := range b {
		if w != 0 {
			return true
		}
	}
	return false
}

// All yields the set bits in order.
func (b Bits) All(yield func(int) bool) {
	for i, w := range b {
		for ; w != 0; w &= w - 1 {
			if !yield(i<<6 + bits.TrailingZeros64(w)) {
				return
			}
		}
	}
}

// Word returns the 64 bits that start at bit i.
func (b Bits) Word(i int) uint64 {
	var w uint64
	if k := i >> 6; k < len(b) {
		w = b[k] >> (i & 63)
		if i&63 != 0 && k+1 < len(b) {
			w |= b[k+1] << (64 - i&63)
		}
	}
	return w
}

// Slice copies bits from..to into a set of their own, which is nil if none is set.
func (b Bits) Slice(from, to int) Bits {
	if len(b) == 0 || from == to {
		return nil
	}
	out := NewBits(to - from)
	for i := range out {
		out[i] = b.Word(from + i<<6)
	}
	out[len(out)-1] &= ^uint64(0) >> (-(to - from) & 63)
	if !out.Any() {
		return nil
	}
	return out
}

// Union returns the bits set in a or in b. The result may be one of the two.
func Union(a, b Bits) Bits {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(b) == 0 {
		return a
	}
	out := append(Bits(nil), a...)
	for i, w := range b {
		out[i] |= w
	}
	return out
}

// Fill sets bits 0..n and clears the rest.
func (b Bits) Fill(n int) {
	if full := b[:n>>6]; len(full) > 0 {
		full[0] = ^uint64(0)
		for done := 1; done < len(full); done *= 2 { // copy is vectorised, and a loop is not
			copy(full[done:], full[:done])
		}
	}
	clear(b[n>>6:])
	if n&63 != 0 {
		b[n>>6] = 1<<(n&63) - 1
	}
}

// AnyIn reports whether a bit in from..to is set.
func (b Bits) AnyIn(from, to int) bool {
	for ; to-from >= 64; from += 64 {
		if b.Word(from) != 0 {
			return true
		}
	}
	return b.Word(from)&(1<<(to-from)-1) != 0
}

// Keep clears each bit at+i, for i below n, whose bit i in mask is clear. A nil mask clears all n.
func (b Bits) Keep(at, n int, mask Bits) {
	i := 0
	if at&63 == 0 && len(mask) >= n>>6 {
		kernel.And(b[at>>6:], mask[:n>>6])
		i = n &^ 63
	}
	for i < n {
		shift := (at + i) & 63
		width := min(64-shift, n-i)
		b[(at+i)>>6] &^= (^mask.Word(i) & (1<<width - 1)) << shift
		i += width
	}
}
