package hashing

// textStore keeps keys of up to maxKeyBytes by id. It holds no pointer for each, which the garbage collector would
// have to follow, and grows by blocks, so that nothing large is copied.
type textStore struct {
	blocks []textBlock
	bytes  int64
}

const blockTexts = 1 << 12

type textBlock struct {
	data []byte
	ends []uint32
}

func (s *textStore) add(text []byte) {
	if n := len(s.blocks); n == 0 {
		s.blocks = append(s.blocks, textBlock{})
	} else if last := s.blocks[n-1]; len(last.ends) == blockTexts {
		s.blocks = append(s.blocks, textBlock{make([]byte, 0, len(last.data)*17/16), make([]uint32, 0, blockTexts)})
	}
	b := &s.blocks[len(s.blocks)-1]
	b.data = append(b.data, text...)
	b.ends = append(b.ends, uint32(len(b.data)))
	s.bytes += int64(len(text)) + 4
}

func (s *textStore) at(id int32) []byte {
	b, i := &s.blocks[id/blockTexts], id%blockTexts
	if i == 0 {
		return b.data[:b.ends[0]]
	}
	return b.data[b.ends[i-1]:b.ends[i]]
}
