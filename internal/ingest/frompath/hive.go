package frompath

import (
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/ingest/importer"
)

const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// partitions makes columns of folder names such as year=2024. Above the source such a name may be chance, as in runs/lr=0.1/,
// so there it counts only if it tells files apart, or the dataset being appended to has the column.
func (t *table) partitions() (all []Column) {
	inside := map[string]bool{}
	for i, f := range t.files {
		for key := range partitionsOf(f.Inner) {
			inside[key] = true
		}
		for key, value := range partitionsOf(filepath.ToSlash(f.Path)) {
			k := slices.IndexFunc(all, func(d Column) bool { return d.Name == key })
			if k < 0 {
				field := importer.TextField(key)
				k, all = len(all), append(all, Column{field, column.AllNull(field.Type, len(t.files))})
			}
			if value != hiveNull {
				all[k].values.Strs[i] = value
				all[k].values.Nulls.Clear(i)
			}
		}
	}
	all = slices.DeleteFunc(all, func(d Column) bool {
		_, wanted := t.job.ExistingField(d.Name)
		differs := slices.ContainsFunc(d.values.Strs, func(s string) bool { return s != d.values.Strs[0] })
		return importer.FieldIndex(t.stored, d.Name) >= 0 || !inside[d.Name] && !differs && !wanted
	})
	for i, d := range all {
		if old, ok := t.job.ExistingField(d.Name); !ok || old.DType != column.Text {
			if numbers := asIntegers(d.values); numbers != nil {
				all[i].DType, all[i].values = column.Int64, numbers
			}
		}
	}
	return all
}

func partitionsOf(file string) func(yield func(key, value string) bool) {
	return func(yield func(key, value string) bool) {
		for folder := range strings.SplitSeq(path.Dir(file), "/") {
			if key, value, ok := strings.Cut(folder, "="); ok && key != "" && !yield(unescape(key), unescape(value)) {
				return
			}
		}
	}
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		s = plain
	}
	return importer.EscapeInvalid(s)
}

// asIntegers returns nil unless every value is an integer, spelled so that nothing is lost, as the zeros of 007 would be.
func asIntegers(v *column.Vector) *column.Vector {
	numbers := column.New(column.Int64, v.Len)
	numbers.Nulls = v.Nulls
	for i, s := range v.Strs {
		n, _ := strconv.ParseInt(s, 10, 64)
		if numbers.SetInt(i, n); strconv.FormatInt(n, 10) != s && !v.Nulls.Get(i) {
			return nil
		}
	}
	return numbers
}
