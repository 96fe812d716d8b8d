package exec

import (
	"bytes"
	"encoding/binary"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/kernel"
)

// Of Roaring's portable format.
const (
	roaringCookie  = 12346 // no container is a list of runs
	containerWords = 1 << 16 / 64
	maxArray       = 4096 // a container with more values is a bitmap
)

// bitmapMaker turns masks into Roaring bitmaps. It writes their serialised form for the library to read in place,
// which is several times quicker than adding values or the library's FromDense.
type bitmapMaker struct {
	places       [maxArray + kernel.SetBitsSlack]uint16
	containers   []container
	header, body []byte
}

type container struct {
	key, count, start int
}

// bitmapOf returns the set bits of a mask, moved up by offset.
func (m *bitmapMaker) bitmapOf(mask column.Bits, offset uint32) (*roaring.Bitmap, error) {
	if shift := int(offset % 64); shift != 0 {
		aligned := make(column.Bits, len(mask)+1)
		for i, word := range mask {
			aligned[i] |= word << shift
			aligned[i+1] = word >> (64 - shift)
		}
		mask = aligned
	}
	m.containers, m.body = m.containers[:0], m.body[:0]
	for word := int(offset / 64); len(mask) > 0; {
		skipped := word % containerWords
		n := min(len(mask), containerWords-skipped)
		m.add(word/containerWords, skipped, mask[:n])
		word, mask = word+n, mask[n:]
	}
	header := 8 + 8*len(m.containers)
	data := binary.LittleEndian.AppendUint32(m.header[:0], roaringCookie)
	data = binary.LittleEndian.AppendUint32(data, uint32(len(m.containers)))
	for _, c := range m.containers {
		data = binary.LittleEndian.AppendUint32(data, uint32(c.key|(c.count-1)<<16))
	}
	for _, c := range m.containers {
		data = binary.LittleEndian.AppendUint32(data, uint32(header+c.start))
	}
	m.header = data
	bitmap := roaring.New()
	if len(m.body) < 8*containerWords*len(m.containers) {
		_, err := bitmap.FromUnsafeBytes(bytes.Join([][]byte{m.header, m.body}, nil)) // which does not clear its memory first
		return bitmap, err
	}
	// Dense containers each fill a size class of the heap, where together with a header they would waste a fifth.
	m.header = append(m.header, m.body...)
	_, err := bitmap.FromUnsafeBytes(m.header)
	bitmap.CloneCopyOnWriteContainers()
	return bitmap, err
}

// add writes the container whose words, after some that are skipped, start with the given ones.
func (m *bitmapMaker) add(key, skipped int, words column.Bits) {
	c := container{key, kernel.SetBits(m.places[:], words, 64*skipped, maxArray), len(m.body)}
	switch {
	case c.count == 0:
		return
	case c.count <= maxArray:
		m.body = append(m.body, column.BytesOf(m.places[:c.count])...)
	default:
		c.count = words.Count()
		m.body = append(m.body, make([]byte, 8*containerWords)...)
		copy(m.body[c.start+8*skipped:], column.BytesOf(words))
	}
	m.containers = append(m.containers, c)
}
