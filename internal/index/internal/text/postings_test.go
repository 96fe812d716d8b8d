package text

import "testing"

// SmallSections gives a few hundred texts several sections.
func SmallSections(t *testing.T) {
	before := sectionBytes
	sectionBytes = 12_000
	t.Cleanup(func() { sectionBytes = before })
}

func FuzzCursor(f *testing.F) {
	const rows = 100_000
	for _, n := range []uint32{1, chunkPostings, 3*chunkPostings + 1} {
		var l postingList
		for i := range n {
			l.add(posting{i * 200, 1 + i%3, 3 + i*i})
		}
		f.Add(uint16(n), l.appendPayload(nil), uint16(150))
	}
	f.Fuzz(func(t *testing.T, count uint16, payload []byte, stride uint16) {
		c := newCursor(int(count), payload, rows)
		for row := uint32(0); ; {
			c.ceiling(row, row+windowRows)
			p := c.seek(row)
			if p.row == endOfRows {
				return
			}
			if p.row < row || p.row >= rows {
				t.Fatalf("seeking row %d gave %+v", row, p)
			}
			row = p.row + 1 + uint32(stride)
		}
	})
}
