package order

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/kernel"
)

// The values come from testdata/reference.py. If they change, saved loader states resume on other rows.
func TestPinnedOrder(t *testing.T) {
	text, err := os.ReadFile("testdata/pinned.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases []struct {
		Spec   Spec
		Epoch  int
		Stride int64
		Rows   []int64
	}
	if err := json.Unmarshal(text, &cases); err != nil || len(cases) == 0 {
		t.Fatalf("%d cases: %v", len(cases), err)
	}
	run := func() {
		for _, c := range cases {
			got := make([]int64, len(c.Rows))
			if c.Spec.Epoch(c.Epoch).Fill(got, 0, c.Stride); !slices.Equal(got, c.Rows) {
				t.Errorf("%+v, epoch %d, SIMD %s:\ngot  %v\nwant %v", c.Spec, c.Epoch, kernel.Level(), got, c.Rows)
			}
		}
	}
	run()
	defer kernel.Disable()()
	run()
}
