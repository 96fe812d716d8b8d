package index

import (
	"slices"
	"testing"
)

func FuzzPosting(f *testing.F) {
	const limit = 200_000
	for _, step := range []uint32{1, 7, 3000, 90_000} {
		var rows []uint32
		for row := uint32(5); row < limit && len(rows) < 5000; row += step {
			rows = append(rows, row)
		}
		payload, u := slices.Clone(new(postingWriter).encode(rows)), union{limit: limit}
		if err := u.add(len(rows), payload); err != nil || !slices.Equal(u.result().ToArray(), rows) {
			f.Errorf("rows %d apart do not come back: %v", step, err)
		}
		f.Add(len(rows), payload)
	}
	f.Fuzz(func(t *testing.T, count int, payload []byte) {
		u := union{limit: limit}
		if u.add(count, payload) != nil {
			return
		}
		if rows := u.result().ToArray(); !slices.IsSorted(rows) || len(rows) > 0 && rows[len(rows)-1] >= limit {
			t.Errorf("got the rows %v", rows)
		}
	})
}
