package ingest

import (
	"maps"
	"reflect"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"
)

// An import that one release began must be resumable by the next.
func TestSettingsAreStoredByFlag(t *testing.T) {
	o := Options{ClassNames: []string{"a", "b"}}
	o.Text.Delimiter, o.Text.Nulls, o.Text.Types, o.Columns.Resize = ";", []string{}, map[string]string{"y": "text", "x": "bool"}, 256
	want := map[string]uint32{}
	for flag, text := range map[string]string{"--class-names": `["a","b"]`, "--delimiter": `";"`, "--type": `{"x":"bool","y":"text"}`, "--resize": "256"} {
		want[flag] = uint32(xxh3.HashString(text))
	}
	if got, err := o.settings(); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestSettingsCoverEveryOption(t *testing.T) {
	mayDiffer := []string{"AllowPrivate", "Connections", "PerHost", "Attempts", "Timeout"}
	var o Options
	for _, group := range []any{&o.Text, &o.Columns} {
		for field, value := range reflect.ValueOf(group).Elem().Fields() {
			switch value.Kind() {
			case reflect.Bool:
				value.SetBool(true)
			case reflect.String:
				value.SetString("x")
			case reflect.Slice:
				value.Set(reflect.ValueOf([]string{"x"}))
			case reflect.Map:
				value.Set(reflect.ValueOf(map[string]string{"x": "y"}))
			default:
				value.SetInt(1)
			}
			if got, err := o.settings(); err != nil || (len(got) == 0) != slices.Contains(mayDiffer, field.Name) {
				t.Errorf("%s gives the settings %v, %v", field.Name, got, err)
			}
			value.SetZero()
		}
	}
}
