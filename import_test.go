package tensorql

import (
	"reflect"
	"testing"
	"time"
)

// No internal type may show in the API, so the importer has options of its own, and each must be handed on.
func TestEveryImportOptionIsHandedOn(t *testing.T) {
	all := ImportOptions{
		Format: "csv", Append: true, Message: "m", MaxExpansion: 1, Open: OpenOptions{At: "b", Region: "r", AllowLinks: []string{"/"}},
		ClassNames: []string{"a"}, Link: true, Upright: true, Text: ImportTextOptions{Header: true}, Columns: ImportColumnOptions{Resize: 1},
		SkipErrors: true, ReportFile: "f", CommitRows: 1, CommitInterval: time.Second, Resume: true, Progress: func(int64, float64) {},
	}
	for _, options := range []any{all, all.internal()} {
		for field, value := range reflect.ValueOf(options).Fields() {
			if value.IsZero() {
				t.Errorf("%T.%s is not set", options, field.Name)
			}
		}
	}
}
