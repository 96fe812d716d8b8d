package tensorstore

import (
	"slices"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/imagecodec"
)

// maxSurveyedElems is the mean sample size up to which a page of tensors has statistics. Larger samples
// span most values anyway, and looking would slow the writing of images and embeddings.
const maxSurveyedElems = 512

// encoder turns rows into pages, reusing its memory.
type encoder struct {
	buffer []byte
	keys   []uint64
	// plainPages is how many more pages of text are written without trying a dictionary, after one with hardly a repeat.
	plainPages int
}

// encode fills in p, all but its place, and returns its data, which may be v's memory or the encoder's.
func (e *encoder) encode(p *page, v *column.Vector, t column.Type) []byte {
	flat := v.Flat()
	p.rows, p.nulls, p.layout = v.Len, v.Nulls, v.Layout
	p.Stats = Stats{Nulls: int64(v.Nulls.Count()), Keys: allKeys}
	if !t.Encoded && flat.Len <= v.Len*maxSurveyedElems {
		e.survey(&p.Stats, flat)
	}
	if t.Linked {
		p.Keys = surveyLinks(flat)
	}
	e.buffer = e.buffer[:0]
	if p.elemNulls = v.Elems != nil && flat.Nulls.Any(); p.elemNulls {
		e.buffer = append(e.buffer, make([]byte, p.nullBytes())...)
		copy(e.buffer, column.BytesOf(flat.Nulls))
	}
	switch {
	case t.Encoded:
		return e.encodeFiles(p, v.Strs, t.Linked)
	case t.DType.IsString():
		return e.encodeStrings(p, flat)
	case storedNarrow(t):
		return e.encodeNarrow(p)
	case p.elemNulls:
		e.buffer = append(e.buffer, flat.Data...)
		return e.buffer
	}
	return flat.Data
}

// survey finds the range of flat's elements. It leaves the keys of scalars in e.keys.
func (e *encoder) survey(s *Stats, flat *column.Vector) {
	e.keys = slices.Grow(e.keys[:0], flat.Len)[:flat.Len]
	if flat.DType.IsString() {
		for i, text := range flat.Strs {
			e.keys[i] = column.TextKey(text)
		}
	} else {
		flat.Keys(e.keys)
	}
	lo, hi, floats := noKeys.Lo, noKeys.Hi, flat.DType.IsFloat()
	for i, key := range e.keys {
		switch {
		case flat.Nulls.Get(i):
		case floats && key == column.NaNKey:
			s.NaNs++
		default:
			lo, hi = min(lo, key), max(hi, key)
		}
	}
	s.Keys = column.KeyRange{Lo: lo, Hi: hi}
}

func (e *encoder) encodeNarrow(p *page) []byte {
	p.encoding, p.width = encodingNarrow, narrowWidth(p.Keys)
	for row := range p.nulls.All {
		e.keys[row] = p.Keys.Lo
	}
	return e.narrow(p.width, -p.Keys.Lo)
}

// narrow writes e.keys, moved by an amount, in the given width.
func (e *encoder) narrow(width uint8, by uint64) []byte {
	size := len(e.keys) * int(width)
	e.buffer = slices.Grow(e.buffer, size)[:size]
	switch width {
	case 1:
		shift(e.buffer, e.keys, by)
	case 2:
		shift(column.As[uint16](e.buffer), e.keys, by)
	case 4:
		shift(column.As[uint32](e.buffer), e.keys, by)
	case 8:
		shift(column.As[uint64](e.buffer), e.keys, by)
	}
	return e.buffer
}

func (e *encoder) encodeStrings(p *page, flat *column.Vector) []byte {
	p.encoding = encodingStrings
	if flat.Len == 1 && !p.elemNulls {
		return column.StringBytes(flat.Strs[0])
	}
	if p.layout.Rank > 0 || !e.encodeDictionary(p, flat.Strs) {
		e.buffer = appendStrings(e.buffer, flat.Strs)
	}
	return e.buffer
}

// encodeDictionary reports false, having written nothing, if a dictionary would not save a quarter of the bytes.
func (e *encoder) encodeDictionary(p *page, strs []string) bool {
	if e.plainPages > 0 {
		e.plainPages--
		return false
	}
	codes := map[string]uint64{}
	var words []string
	plain, packed := 0, 2*len(strs)
	for _, s := range strs {
		plain += 4 + len(s)
		if _, ok := codes[s]; !ok {
			codes[s], words = 0, append(words, s)
			packed += 4 + len(s)
		}
	}
	if 4*packed > 3*plain {
		if len(strs) >= 256 && 16*len(words) > 15*len(strs) {
			e.plainPages = 15
		}
		return false
	}
	// In a sorted dictionary the strings of a range or a prefix have consecutive codes.
	slices.Sort(words)
	for code, s := range words {
		codes[s] = uint64(code)
	}
	for i, s := range strs {
		e.keys[i] = codes[s]
	}
	p.encoding, p.distinct = encodingDictionary, len(words)
	p.width = max(1, narrowWidth(column.KeyRange{Hi: uint64(len(words) - 1)}))
	e.narrow(p.width, 0)
	e.buffer = append(e.buffer, make([]byte, p.codeBytes()-len(e.buffer))...)
	e.buffer = appendStrings(e.buffer, words)
	return true
}

func (e *encoder) encodeFiles(p *page, files []string, linked bool) []byte {
	p.encoding = encodingFiles
	end := 0
	for _, f := range files {
		end += len(f)
		format := 0
		if !linked {
			format = max(0, slices.Index(fileFormats, imagecodec.Sniff(column.StringBytes(f))))
		}
		p.files = append(p.files, file{end, uint8(format)})
	}
	if len(files) == 1 {
		return column.StringBytes(files[0])
	}
	for _, f := range files {
		e.buffer = append(e.buffer, f...)
	}
	return e.buffer
}
