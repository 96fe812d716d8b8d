package fill

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestBatchesInAnyOrderWithLittleMemory(t *testing.T) {
	const rows, batch, hold = 3000, 70, 4 << 10
	random := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		row    func(i int64) int64
		spills bool
	}{
		"in order":           {func(i int64) int64 { return i / 2 }, false},
		"two epochs":         {func(i int64) int64 { return i % rows }, true},
		"random, some gone":  {func(int64) int64 { return random.Int64N(rows+1) - 1 }, true},
		"backwards, to gone": {func(i int64) int64 { return max(rows-1-i, -1) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			store, err := objstore.Open(t.TempDir(), objstore.Options{})
			check(t, err)
			temp := t.TempDir()
			t.Setenv("TMPDIR", temp)
			waiting := func() bool {
				entries, err := os.ReadDir(temp)
				check(t, err)
				return len(entries) > 0
			}
			d, err := tensorstore.Prepare(t.Context(), store, []column.Field{{Name: "x", Type: column.Type{DType: column.Int64}}}, tensorstore.Options{SegmentRows: 1000})
			check(t, err)
			w, want := d.NewWriter(t.Context()), slices.Repeat([]int64{-1}, rows)
			defer w.Abort()
			check(t, w.Append([]*column.Vector{column.Of(column.Int64, want)}))

			check(t, Tensor(t.Context(), w, 0, hold, func(write Write) error {
				targets, values := make([]int64, batch), make([]int64, batch)
				for i := int64(0); i+batch <= 2*rows; i += batch {
					for k := range targets {
						if targets[k], values[k] = c.row(i+int64(k)), i+int64(k); targets[k] >= 0 {
							want[targets[k]] = values[k]
						}
					}
					check(t, write(targets, column.Of(column.Int64, values)))
				}
				if waiting() != c.spills {
					t.Errorf("values wait on disk: %v", !c.spills)
				}
				return nil
			}))
			if waiting() {
				t.Error("temporary files are left")
			}
			version, err := w.Commit("")
			check(t, err)
			check(t, tensorstore.Use([]*tensorstore.Dataset{d}, func() error {
				got, err := version.Columns()[0].Read(t.Context(), column.Range(0, rows), column.Values, nil)
				if err == nil && !slices.Equal(column.As[int64](got.Data), want) {
					t.Error("the tensor does not hold each row's last value")
				}
				return err
			}))
			check(t, d.Close())
		})
	}
}
