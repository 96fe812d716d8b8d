package tensorql_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/tensorql/tensorql"
)

func TestArrowRecordsOutliveTheDataset(t *testing.T) {
	const rows = 70_000 // more than one record holds
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ds, err := tensorql.Create(t.Context(), t.TempDir(), []tensorql.Tensor{{Name: "pair", DType: tensorql.Int32, Shape: []int{2}}})
	check(err)
	want := make([]int32, 2*rows)
	for i := range want {
		want[i] = int32(i)
	}
	w := ds.NewWriter(t.Context())
	check(w.AppendColumns(map[string]any{"pair": tensorql.Array{Shape: []int{rows, 2}, Data: want}}))
	check(w.Commit("Add pairs"))
	v, err := ds.Query(t.Context(), "SELECT pair")
	check(err)

	reader, err := v.Arrow(t.Context())
	check(err)
	if name, _ := reader.Schema().Field(0).Metadata.GetValue("ARROW:extension:name"); name != "arrow.fixed_shape_tensor" {
		t.Errorf("the extension is %q", name)
	}
	var records []arrow.RecordBatch
	for record, err := range array.IterFromReader(reader) {
		check(err)
		record.Retain()
		records = append(records, record)
	}
	unread, err := v.Arrow(t.Context())
	check(err)
	check(ds.Close())

	var got []int32
	for _, record := range records {
		got = append(got, record.Column(0).(*array.FixedSizeList).ListValues().(*array.Int32).Int32Values()...)
	}
	if len(records) < 2 || !slices.Equal(got, want) {
		t.Errorf("%d records hold %d elements that are not those written", len(records), len(got))
	}
	if unread.Next() || !errors.Is(unread.Err(), tensorql.ErrClosed) {
		t.Errorf("reading after Close: %v", unread.Err())
	}
	if _, err := v.Arrow(t.Context()); !errors.Is(err, tensorql.ErrClosed) {
		t.Errorf("Arrow after Close: %v", err)
	}
}
