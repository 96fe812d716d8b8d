package function

import (
	"errors"
	"slices"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
)

func TestStepsKeepRowsInPlace(t *testing.T) {
	const n, odd = 2*stepRows + 3, stepRows + 5
	texts := stored(n, column.OfStrings(column.Text, slices.Repeat([]string{"a"}, n)))
	patterns := slices.Repeat([]string{"b"}, n)
	patterns[odd] = "a"
	bound, _, vectors := mustBind(t, lookup(t, "REGEXP_MATCHES"), texts, stored(n, column.OfStrings(column.Text, patterns)))
	got, err := bound.run(vectors, n)
	want := make([]byte, n)
	if want[odd] = 1; err != nil || !slices.Equal(got.Data, want) {
		t.Fatalf("got %v, %v", got, err)
	}
	vectors[1].Strs[odd] = "("
	_, err = bound.run(vectors, n)
	if failed, ok := errors.AsType[*RowError](err); !ok || failed.Row != odd {
		t.Errorf("got %#v, want an error at row %d", err, odd)
	}
}
