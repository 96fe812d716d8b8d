package text

import (
	"encoding/binary"
	"errors"
	"math"
)

const (
	chunkPostings = 128
	skipBytes     = 12 // last row, end of its bytes, most repeats, fewest words
	endOfRows     = math.MaxUint32
)

// posting is a word's place in one text.
type posting struct{ row, repeats, words uint32 }

// postingList gathers a word's postings. A build holds millions, so it keeps no more than the bytes.
type postingList struct {
	data        []byte
	count, last uint32
	repeats     uint32 // in the text being read
}

func (l *postingList) add(p posting) {
	l.data = binary.AppendUvarint(l.data, uint64(p.row-l.last))
	if p.repeats == 1 {
		l.data = binary.AppendUvarint(l.data, uint64(p.words)<<1)
	} else {
		l.data = binary.AppendUvarint(binary.AppendUvarint(l.data, uint64(p.words)<<1|1), uint64(p.repeats))
	}
	l.count, l.last = l.count+1, p.row
}

// appendPayload puts a table of the chunks, if there are several, ahead of the postings.
func (l *postingList) appendPayload(payload []byte) []byte {
	var chunk [chunkPostings]posting
	last, rest := uint32(0), l.data
	for left := int(l.count); l.count > chunkPostings && left > 0; left -= chunkPostings {
		postings := chunk[:min(left, chunkPostings)]
		rest, _ = decode(postings, rest, last)
		best := bestOf(postings)
		last = best.row
		payload = binary.LittleEndian.AppendUint32(payload, last)
		payload = binary.LittleEndian.AppendUint32(payload, uint32(len(l.data)-len(rest)))
		payload = binary.LittleEndian.AppendUint16(payload, uint16(min(best.repeats, math.MaxUint16)))
		payload = binary.LittleEndian.AppendUint16(payload, uint16(min(best.words, math.MaxUint16)))
	}
	return append(payload, l.data...)
}

// bestOf has the last row of some postings, and scores at least as well as any.
func bestOf(postings []posting) posting {
	best := posting{words: math.MaxUint32}
	for _, p := range postings {
		best = posting{p.row, max(best.repeats, p.repeats), min(best.words, p.words)}
	}
	return best
}

func decode(postings []posting, data []byte, last uint32) (rest []byte, ok bool) {
	next := func() uint64 {
		n, size := binary.Uvarint(data)
		if size <= 0 || n > math.MaxUint32 {
			ok, size = false, len(data)
		}
		data = data[size:]
		return n
	}
	ok = true
	row := uint64(last)
	for i := range postings {
		if len(data) >= 2 && (data[0]|data[1])&0x80|data[1]&1 == 0 {
			row += uint64(data[0])
			postings[i], data = posting{uint32(row), 1, uint32(data[1] >> 1)}, data[2:]
			continue
		}
		row += next()
		words, repeats := next(), uint64(1)
		if words&1 == 1 {
			repeats = next()
		}
		postings[i] = posting{uint32(row), uint32(repeats), uint32(words >> 1)}
	}
	return data, ok && row < endOfRows
}

var errPostings = errors.New("a word's rows do not fit their count or their segment")

// cursor walks a word's postings forward, and decodes only the chunks in which it stops. On damage it ends, and sets err.
type cursor struct {
	count       int
	skips, data []byte
	lone        posting // the best of a list that has no table
	rows        uint32  // every row is below it
	err         error

	chunk    int       // no earlier one is of interest
	postings []posting // what is left of that chunk, if it has been decoded
	room     [chunkPostings]posting
}

func newCursor(count int, payload []byte, rows int) *cursor {
	c := &cursor{count: count, data: payload, rows: uint32(rows)}
	switch table := skipBytes * c.chunks(); {
	case count > rows || count > chunkPostings && table > len(payload):
		c.fail()
	case count > chunkPostings:
		c.skips, c.data = payload[:table], payload[table:]
	case count > 0:
		c.load()
		c.lone = bestOf(c.postings)
	}
	return c
}

func (c *cursor) chunks() int { return (c.count + chunkPostings - 1) / chunkPostings }

func (c *cursor) fail() { c.err, c.count, c.postings = errPostings, 0, nil }

func (c *cursor) best(chunk int) posting {
	if c.skips == nil {
		return c.lone
	}
	skip := c.skips[chunk*skipBytes:]
	best := posting{binary.LittleEndian.Uint32(skip), uint32(binary.LittleEndian.Uint16(skip[8:])), uint32(binary.LittleEndian.Uint16(skip[10:]))}
	if best.repeats == math.MaxUint16 {
		best.repeats = math.MaxUint32
	}
	return best
}

func (c *cursor) load() {
	last, start := uint32(0), 0
	if c.chunk > 0 {
		skip := c.skips[(c.chunk-1)*skipBytes:]
		last, start = binary.LittleEndian.Uint32(skip), int(binary.LittleEndian.Uint32(skip[4:]))
	}
	c.postings = c.room[:min(chunkPostings, c.count-c.chunk*chunkPostings)]
	_, ok := decode(c.postings, c.data[min(start, len(c.data)):], last)
	if last = c.postings[len(c.postings)-1].row; !ok || last >= c.rows || c.skips != nil && last != c.best(c.chunk).row {
		c.fail()
	}
}

// skipTo passes over the chunks that end before a row, and reports whether any is left.
func (c *cursor) skipTo(row uint32) bool {
	for ; c.chunk < c.chunks(); c.chunk, c.postings = c.chunk+1, nil {
		if c.best(c.chunk).row >= row {
			return true
		}
	}
	return false
}

// seek returns the first posting at or after a row. Past the last its row is endOfRows.
func (c *cursor) seek(row uint32) posting {
	if n := len(c.postings); n == 0 || c.postings[n-1].row < row {
		if c.skipTo(row) {
			c.load()
		}
		if c.postings == nil {
			return posting{row: endOfRows}
		}
	}
	for c.postings[0].row < row {
		c.postings = c.postings[1:]
	}
	return c.postings[0]
}

// ceiling scores at least as well as any posting in the rows from..to. It has no repeats if there is none.
func (c *cursor) ceiling(from, to uint32) posting {
	if !c.skipTo(from) || c.postings != nil && c.seek(from).row >= to {
		return posting{}
	}
	ceiling := c.best(c.chunk)
	for chunk := c.chunk + 1; chunk < c.chunks() && ceiling.row < to-1; chunk++ {
		ceiling = bestOf([]posting{ceiling, c.best(chunk)})
	}
	return ceiling
}
