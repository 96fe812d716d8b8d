package saved

import (
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

func encoded(t testing.TB, s view.Selection) (tensorstore.SavedView, []byte) {
	param := expr.Const{Info: expr.Info{Result: column.Type{DType: column.Uint8}}, Value: column.Of(column.Uint8, []uint8{9})}
	record, body, err := Encode("v", &view.Origin{
		Text: "q", Params: []expr.Const{param}, Chance: view.Chance{Seed: 7, SeedUsed: true, SeedUses: 1},
		Outcome: &view.Outcome{Rows: s.Len(), Columns: []string{"c"}, Selection: s},
	})
	if err != nil {
		t.Fatal(err)
	}
	return record, body
}

func rowsOf(t testing.TB, s view.Selection) []int64 {
	rows, err := s.Map(column.Range(0, s.Len()))
	if err != nil {
		t.Fatal(err)
	}
	return rows.Listed()
}

func selections() []view.Selection {
	return []view.Selection{
		view.Span{From: 3, To: 9}, view.ListOf([]int64{5, 2, 2}), view.ListOf([]int64{900, 600, 300, 1}),
		view.NewBitmap([]view.Part{{Start: 0, Bits: roaring.BitmapOf(1, 70_000)}, {Start: 1 << 33, Bits: roaring.BitmapOf(0, 1, 2, 3, 4, 5)}}),
	}
}

// The expected bytes were worked out from docs/format.md.
func TestBytesFollowTheFormat(t *testing.T) {
	record, body := encoded(t, view.ListOf([]int64{5, 2, 2}))
	const (
		definition = "01" + "03" + "0171" + "07" + "01"
		param      = "06" + "00" + "00" + "00000000" + "01" + "00" + "09"
		step       = "0171" + "01" + param + "070101" + "00" + "00" + "00" + "00"
		outcome    = "03" + "010163" + "01" + "00" + "02" + "03" + "00" + "04" + "02" + "03"
	)
	if got, want := hex.EncodeToString(record.Definition)+" "+hex.EncodeToString(body), definition+" 01"+step+"01"+outcome; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSelectionsComeBack(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), selections()
	for width := range 61 {
		rows := make([]int64, []int{0, 1, 2, runRows, runRows + 1, 3000}[width%6])
		for i := range rows {
			rows[i] = random.Int64N(1 << width)
		}
		all = append(all, view.ListOf(rows), view.ListOf(slices.Sorted(slices.Values(rows))))
	}
	for i, s := range all {
		record, body := encoded(t, s)
		o, err := Decode(&record, body, Spill{Budget: 10_000, Dir: t.TempDir()})
		if err != nil || !slices.Equal(rowsOf(t, o.Outcome.Selection), rowsOf(t, s)) {
			t.Fatalf("selection %d came back as another: %v", i, err)
		}
	}
}

func TestListsArePacked(t *testing.T) {
	const n = 100_000
	shuffled, byClass := make([]int64, n), make([]int64, n)
	for i, row := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		shuffled[i], byClass[i] = int64(row), int64(i%(n/10)*10+i/(n/10))
	}
	for bits, rows := range map[int][]int64{18: shuffled, 3: byClass} {
		if _, body := encoded(t, view.ListOf(rows)); 8*len(body) > bits*n {
			t.Errorf("%d rows take %d bytes, which is over %d bits each", n, len(body), bits)
		}
	}
}

func TestCutOrNewerViewsAreRefused(t *testing.T) {
	for _, s := range selections() {
		record, body := encoded(t, s)
		for n := range body {
			if _, err := Decode(&record, body[:n], Spill{}); !errors.Is(err, fault.ErrCorrupt) {
				t.Fatalf("the first %d bytes gave %v", n, err)
			}
		}
		if _, err := Decode(&record, append(body, 0), Spill{}); !errors.Is(err, fault.ErrCorrupt) {
			t.Fatalf("a byte too many gave %v", err)
		}
		record.Definition[0]++
		if _, err := Decode(&record, body, Spill{}); !errors.Is(err, errors.ErrUnsupported) {
			t.Fatalf("a later format gave %v", err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range selections() {
		record, body := encoded(f, s)
		f.Add(record.Definition, body)
	}
	f.Fuzz(func(t *testing.T, definition, body []byte) {
		o, err := Decode(&tensorstore.SavedView{Definition: definition}, body, Spill{})
		if err != nil {
			if !errors.Is(err, fault.ErrCorrupt) && !errors.Is(err, errors.ErrUnsupported) {
				t.Fatal(err)
			}
			return
		}
		record, again, err := Encode("v", o)
		if err == nil {
			_, err = Decode(&record, again, Spill{})
		}
		if err != nil {
			t.Fatalf("what was read cannot be written and read again: %v", err)
		}
	})
}
