package tensorstore

import "github.com/tensorql/tensorql/internal/column"

// stringBlock is n stored strings. The end of the last is the end of the block, so one large string is stored as it is.
type stringBlock struct {
	n     int
	ends  []uint32
	bytes []byte
}

// endBytes is the size of the ends of n strings.
func endBytes(n int) int { return 4 * max(n-1, 0) }

func openStrings(data []byte, n int) stringBlock {
	return stringBlock{n, column.As[uint32](data[:endBytes(n)]), data[endBytes(n):]}
}

// start is where string i begins. For i == n it is the end of the bytes.
func (b stringBlock) start(i int) int {
	switch i {
	case 0:
		return 0
	case b.n:
		return len(b.bytes)
	}
	return int(b.ends[i-1])
}

func (b stringBlock) at(i int) []byte { return b.bytes[b.start(i):b.start(i+1)] }

// slice copies strings from..to out of the block with one allocation for their bytes.
func (b stringBlock) slice(from, to int) []string {
	base := b.start(from)
	all := string(b.bytes[base:b.start(to)])
	out := make([]string, to-from)
	start := 0
	for i := range out {
		end := b.start(from+i+1) - base
		out[i], start = all[start:end], end
	}
	return out
}

func (b stringBlock) valid() bool {
	last := uint32(0)
	for _, end := range b.ends {
		if end < last {
			return false
		}
		last = end
	}
	return int(last) <= len(b.bytes)
}

// appendStrings writes strings as a block.
func appendStrings(data []byte, strs []string) []byte {
	ends := make([]uint32, 0, len(strs))
	end := 0
	for _, s := range strs {
		end += len(s)
		ends = append(ends, uint32(end))
	}
	data = append(data, column.BytesOf(ends)[:endBytes(len(strs))]...)
	for _, s := range strs {
		data = append(data, s...)
	}
	return data
}
