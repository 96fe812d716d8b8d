package tensorstore

import (
	"bytes"
	"math"
	"sort"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

// maxRangePasses is how many ranges are worth a pass of a SIMD kernel each, rather than a look-up for each value.
const maxRangePasses = 16

// matcher tests the rows of one page after another, reusing its masks.
type matcher struct {
	mask, spare column.Bits

	// The last dictionary and its codes that pass, since neighbouring pages often have the same.
	words    []byte
	distinct int
	passing  column.Bits
	ranges   column.KeySet
}

// matchers keeps the masks, which a filter would otherwise allocate for each condition and morsel.
var matchers = sync.Pool{New: func() any { return new(matcher) }}

func (m *matcher) release() {
	*m = matcher{mask: m.mask, spare: m.spare}
	matchers.Put(m)
}

// match returns which of rows from..to of the cursor's page pass. Bits past the last row are arbitrary.
func (m *matcher) match(c *cursor, t *Test, from, to int) (column.Bits, error) {
	p, n := c.page, to-from
	if words := (n + 63) / 64; cap(m.mask) < words {
		m.mask = make(column.Bits, words)
	} else {
		m.mask = m.mask[:words]
	}
	switch {
	case !t.Loose && len(t.Keys) == 0:
		clear(m.mask)
	case !t.Loose && t.Keys.Covers(allKeys):
		m.mask.Fill(n)
	default:
		data, err := c.data()
		if err != nil {
			return nil, err
		}
		if err := m.matchValues(c, t, data, from, to); err != nil {
			return nil, err
		}
	}
	for i := 0; p.nulls != nil && i < len(m.mask); i++ {
		if nulls := p.nulls.Word(from + 64*i); t.Null {
			m.mask[i] |= nulls
		} else {
			m.mask[i] &^= nulls
		}
	}
	return m.mask, nil
}

func (m *matcher) matchValues(c *cursor, t *Test, data []byte, from, to int) error {
	p := c.page
	switch {
	case p.encoding == encodingNarrow:
		data = data[from*int(p.width) : to*int(p.width)]
		c.bytes += len(data)
		m.matchNarrow(data, p.width, to-from, t.Keys, p.Keys)
	case p.encoding == encodingPlain:
		data = data[from*c.DType.Size() : to*c.DType.Size()]
		c.bytes += len(data)
		m.matchFloats(column.Vector{DType: c.DType, Len: to - from, Data: data}, t.Keys)
	case p.encoding == encodingDictionary:
		if err := m.testDictionary(c, t, data); err != nil {
			return err
		}
		c.bytes += (to-from)*int(p.width) + len(data) - p.codeBytes()
		m.matchCodes(data[from*int(p.width):to*int(p.width)], p.width, to-from)
	case t.Substring != "":
		block := openStrings(data, p.rows)
		c.bytes += block.start(to) - block.start(from)
		m.search(block, from, to, column.StringBytes(t.Substring))
	default:
		v, size := p.slice(data, c.DType, from, to)
		c.bytes += size
		passing, err := t.Strings(v)
		clear(m.mask[copy(m.mask, passing):])
		return err
	}
	return nil
}

// union sets the mask to the union of what pass writes for each of n ranges.
func (m *matcher) union(n int, pass func(i int, mask column.Bits)) {
	if n == 0 {
		clear(m.mask)
		return
	}
	pass(0, m.mask)
	for i := 1; i < n; i++ {
		m.spare = append(m.spare[:0], m.mask...)
		pass(i, m.mask)
		for k, w := range m.spare {
			m.mask[k] |= w
		}
	}
}

// each sets the mask by asking about each of n rows.
func (m *matcher) each(n int, passes func(row int) bool) {
	clear(m.mask)
	for row := range n {
		if passes(row) {
			m.mask[row>>6] |= 1 << (row & 63)
		}
	}
}

// matchNarrow compares offsets as they are stored, by moving the ranges to the page's base.
func (m *matcher) matchNarrow(data []byte, width uint8, n int, keys column.KeySet, held column.KeyRange) {
	keys = keys.Overlapping(held)
	if len(keys) > maxRangePasses {
		p := page{width: width}
		m.each(n, func(row int) bool { return keys.Has(held.Lo + p.narrowAt(data, row)) })
		return
	}
	m.union(len(keys), func(i int, mask column.Bits) {
		lo, hi := max(keys[i].Lo, held.Lo)-held.Lo, min(keys[i].Hi, held.Hi)-held.Lo
		switch width {
		case 0:
			mask.Fill(n)
		case 1:
			kernel.Between8(mask, data, uint8(lo), uint8(hi))
		case 2:
			kernel.Between16(mask, column.As[uint16](data), uint16(lo), uint16(hi))
		case 4:
			kernel.Between32(mask, column.As[uint32](data), uint32(lo), uint32(hi))
		default:
			kernel.Between64(mask, column.As[uint64](data), lo, hi)
		}
	})
}

func (m *matcher) testDictionary(c *cursor, t *Test, data []byte) (err error) {
	p := c.page
	if p.distinct == m.distinct && bytes.Equal(data[p.codeBytes():], m.words) {
		return nil
	}
	if m.passing, err = t.Strings(column.OfStrings(c.DType, p.dictionary(data).slice(0, p.distinct))); err != nil {
		return err
	}
	m.words, m.distinct, m.ranges = data[p.codeBytes():], p.distinct, m.ranges[:0]
	for code := range m.passing.All {
		if last := len(m.ranges) - 1; last >= 0 && m.ranges[last].Hi+1 == uint64(code) {
			m.ranges[last].Hi++
		} else {
			m.ranges = append(m.ranges, column.KeyRange{Lo: uint64(code), Hi: uint64(code)})
		}
	}
	return nil
}

func (m *matcher) matchCodes(codes []byte, width uint8, n int) {
	if len(m.ranges) > maxRangePasses {
		p := page{width: width}
		m.each(n, func(row int) bool { return m.passing.Get(int(p.narrowAt(codes, row))) })
		return
	}
	m.matchNarrow(codes, width, n, m.ranges, allKeys)
}

var numberKeys = column.KeyRange{Lo: column.FloatKey(math.Inf(-1)), Hi: column.FloatKey(math.Inf(1))}

func (m *matcher) matchFloats(v column.Vector, keys column.KeySet) {
	if len(keys) > maxRangePasses || v.DType.Size() == 2 {
		m.each(v.Len, func(row int) bool { return keys.Has(column.FloatKey(v.Float(row))) })
		return
	}
	// No range holds NaN for the kernels, so a set with NaN is tested through its complement.
	invert := keys.Has(column.NaNKey)
	if invert {
		keys = keys.Complement()
	}
	keys = keys.Overlapping(numberKeys)
	m.union(len(keys), func(i int, mask column.Bits) {
		lo, hi := floatBounds(keys[i])
		if v.DType == column.Float64 && lo <= hi {
			kernel.BetweenF64(mask, column.As[float64](v.Data), lo, hi)
		} else if lo32, hi32 := -floor32(-lo), floor32(hi); v.DType == column.Float32 && lo32 <= hi32 {
			kernel.BetweenF32(mask, column.As[float32](v.Data), lo32, hi32)
		} else {
			clear(mask)
		}
	})
	for i := 0; invert && i < len(m.mask); i++ {
		m.mask[i] = ^m.mask[i]
	}
}

// floatBounds returns the least and greatest floats whose keys lie in r.
func floatBounds(r column.KeyRange) (lo, hi float64) {
	// The key just below zero's would be that of -0.0, which no float has.
	if r.Hi == column.FloatKey(0)-1 {
		r.Hi--
	}
	return column.KeyFloat(max(r.Lo, numberKeys.Lo)), column.KeyFloat(min(r.Hi, numberKeys.Hi))
}

// floor32 is the greatest float32 that is at most f.
func floor32(f float64) float32 {
	if near := float32(f); float64(near) <= f {
		return near
	}
	return math.Nextafter32(float32(f), float32(math.Inf(-1)))
}

// search looks through the bytes of all rows at once, and finds the row of each hit afterwards.
func (m *matcher) search(block stringBlock, from, to int, needle []byte) {
	clear(m.mask)
	text := block.bytes[:block.start(to)]
	for row, at := from, block.start(from); ; {
		i := kernel.Index(text[at:], needle)
		if i < 0 {
			return
		}
		at += i
		row += sort.Search(to-row, func(k int) bool { return block.start(row+k+1) > at })
		// Whether this hit lies in the row or runs over its end, no later one in the row matters.
		end := block.start(row + 1)
		if at+len(needle) <= end {
			m.mask.Set(row - from)
		}
		at = end
	}
}
