package ingest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/fault"
)

func TestParquetFixtures(t *testing.T) { matchFixtures(t, "testdata/parquet") }

func TestParquetRefusals(t *testing.T) {
	for name, want := range map[string]string{
		"jagged":   `column "x", row 20: it holds lists of 2 and of 1 items`,
		"hole":     `column "x", row 0: a list inside it is NULL`,
		"map":      `column "x" has the type "map<`,
		"huge":     `column "x", row 1: int64 cannot keep the digits of the decimal 9223372036854775808`,
		"inexact":  "9007199254740993.00",
		"permuted": "permutation",
	} {
		wantKind(t, refuse(t, Options{}, []string{"testdata/parquet/refused/" + name + ".parquet"}, name+".parquet", want), errors.ErrUnsupported)
	}
	_ = refuse(t, Options{}, []string{"testdata/parquet/refused/latin1.parquet"}, "latin1.parquet", `"x", row 0`, "not UTF-8")
	cut := write(t, t.TempDir(), "cut", readFile(t, "testdata/parquet/first.parquet")[:200])
	wantKind(t, refuse(t, Options{}, []string{cut}, "cut", "cannot read it as Parquet"), fault.ErrCorrupt)
}

func TestParquetFilesAppend(t *testing.T) {
	root := t.TempDir()
	first := write(t, root, "part=1/a", readFile(t, "testdata/parquet/first.parquet"))
	write(t, root, "part=2/a", readFile(t, "testdata/parquet/second.parquet"))
	write(t, root, "_metadata", readFile(t, first))
	d := importNew(t, Options{ClassNames: []string{"no", "yes"}}, root)
	d.want(t, "name", "p,q,r")
	d.want(t, "label", "1=yes,0=no,NULL")
	d.wantWarning(t, "do not become columns")
	_ = refuse(t, Options{}, []string{first, "testdata/parquet/no_rows.parquet"}, "no_rows.parquet", `column "a" is in this file but not in`)
}

func TestParquetWarnsOfWhatChanges(t *testing.T) {
	d := importNew(t, Options{}, "testdata/parquet/scalars.parquet")
	for _, want := range []string{`"long" is a decimal`, "ms since midnight", "a count of us", `"null" has no type`} {
		d.wantWarning(t, want)
	}
	importNew(t, Options{}, "testdata/parquet/first.parquet").wantWarning(t, "")
}

func TestParquetChecksums(t *testing.T) {
	for _, name := range []string{"checksums_v1.parquet", "checksums_v2.parquet"} {
		// A dictionary page, and the first and a later data page, in either row group.
		for word, col := range map[string]string{"<word 3>": "coded", "<WORD 3>": "plain", "<WORD 29>": "plain", "<WORD 39>": "plain"} {
			data := readFile(t, "testdata/parquet/"+name)
			data[bytes.Index(data, []byte(word))+1] ^= 1
			path := write(t, t.TempDir(), name, data)
			wantKind(t, refuse(t, Options{}, []string{path}, name, `column "`+col+`": the checksum of the page`), fault.ErrCorrupt)
		}
	}
}

// Without checksums a changed byte may go unseen, but it must not crash the reader or give columns of unequal length.
func TestDamagedParquet(t *testing.T) {
	sound, dir := readFile(t, "testdata/parquet/nested.parquet"), t.TempDir()
	refused := 0
	for at := 4; at < len(sound); at += 13 {
		data := slices.Clone(sound)
		data[at] ^= 1 << (at % 8)
		err := withParquet(write(t, dir, "damaged", data), func(p *parquetFile) error {
			return p.read(t.Context(), func(vectors []*column.Vector) error {
				for _, v := range vectors {
					if v.Len != vectors[0].Len || v.Flat().Len != v.Offset(v.Len) {
						t.Errorf("a change at byte %d gives a malformed vector", at)
					}
				}
				return nil
			})
		})
		if err != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func TestParquetCorpus(t *testing.T) {
	root := corpus(t, "parquet")
	var digests map[string]string
	check(t, json.Unmarshal(readFile(t, "testdata/parquet_corpus.json"), &digests))
	for name, want := range digests {
		t.Run(name, func(t *testing.T) {
			text := strings.Join(slices.Concat(importNew(t, Options{}, filepath.Join(root, name)).columns()...), "\n")
			if got := fmt.Sprintf("%x", sha256.Sum256([]byte(text))); got != want {
				t.Errorf("pyarrow reads other values than %.500q", text)
			}
		})
	}
	for name, want := range map[string]string{
		"hadoop_lz4_compressed.parquet": `column "c0" is compressed with LZ4`,
		"unknown-logical-type.parquet":  "invalid logical type",
		"int96_from_spark.parquet":      "outside the Arrow nanosecond range",
		"nested_lists.snappy.parquet":   "not rectangular",
		"nested_maps.snappy.parquet":    `has the type "map<`,
	} {
		_ = refuse(t, Options{}, []string{filepath.Join(root, name)}, name, want)
	}
}
