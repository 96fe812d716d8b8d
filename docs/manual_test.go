// Package docs_test runs the queries in tql.md, keeps its generated parts current, and checks links. integration/manual runs the other examples.
package docs_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql"
	"github.com/tensorql/tensorql/internal/export"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/inside"
)

var update = flag.Bool("update", false, "rewrite the results and the function reference in tql.md")

const generatedFromHere = "<!-- The rest of this page is generated from the function registry by make generate. -->\n"

var example = regexp.MustCompile("(?s)```sql\n(.*?)\n```\n(```text\n.*?```\n)?")

// commitID is random, so the manual shows the same one everywhere.
var commitID = regexp.MustCompile(`version [0-9a-f]{8}`)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLanguageManual(t *testing.T) {
	path, err := filepath.Abs("tql.md")
	check(t, err)
	page, err := os.ReadFile(path)
	check(t, err)
	ds := exampleDatasets(t)

	prose, _, _ := strings.Cut(string(page), generatedFromHere)
	want := example.ReplaceAllStringFunc(prose, func(block string) string {
		query := example.FindStringSubmatch(block)[1]
		var result bytes.Buffer
		if v, err := ds.Query(t.Context(), query); err != nil {
			fmt.Fprintln(&result, "error:", err)
		} else if report := inside.View(v).Report; report != "" {
			fmt.Fprintln(&result, commitID.ReplaceAllString(report, "version 3fa9c1d2"))
		} else {
			check(t, export.Table(t.Context(), &result, inside.View(v), export.TableOptions{MaxRows: 40}))
		}
		now := "```sql\n" + query + "\n```\n```text\n" + result.String() + "```\n"
		if now != block && !*update {
			t.Errorf("the manual has\n%s\nbut the query gives\n%s", block, &result)
		}
		return now
	}) + generatedFromHere + reference()
	if *update {
		check(t, os.WriteFile(path, []byte(want), 0o666))
	} else if want != string(page) {
		t.Error("tql.md is out of date: run make generate")
	}
}

func TestFunctionExamples(t *testing.T) {
	for _, def := range function.NewRegistry().Defs() {
		v, err := tensorql.Query(t.Context(), "SELECT "+def.Example+" AS x")
		check(t, err)
		var line strings.Builder
		check(t, export.JSONL(t.Context(), &line, inside.View(v)))
		compact := strings.NewReplacer(" ", "", "\n", "", ".0,", ",", ".0]", "]", ".0}", "}").Replace
		if got := compact(line.String()); got != compact(`{"x":`+def.Result+"}") {
			t.Errorf("%s gives %s, and the manual says %s", def.Example, got, def.Result)
		}
	}
}

func reference() string {
	defs := function.NewRegistry().Defs()
	cell := strings.NewReplacer("|", `\|`).Replace
	var out strings.Builder
	var groups []string
	for _, first := range defs {
		if slices.Contains(groups, first.Group) {
			continue
		}
		groups = append(groups, first.Group)
		fmt.Fprintf(&out, "\n### %s\n\n| Function | Meaning | Example |\n|---|---|---|\n", first.Group)
		for _, def := range defs {
			if def.Group != first.Group {
				continue
			}
			doc := def.Doc
			if def.Aliases != nil {
				doc += " Also " + strings.Join(def.Aliases, ", ") + "."
			}
			fmt.Fprintf(&out, "| `%s` | %s | `%s` is `%s` |\n", cell(def.Signature), cell(doc), cell(def.Example), cell(def.Result))
		}
	}
	return out.String()
}

// exampleDatasets writes the manual's two datasets in a new working folder, and returns the one that queries read.
func exampleDatasets(t *testing.T) *tensorql.Dataset {
	t.Chdir(t.TempDir())
	create := func(name string, schema []tensorql.Tensor, columns map[string]any) *tensorql.Dataset {
		ds, err := tensorql.Create(t.Context(), name, schema)
		check(t, err)
		t.Cleanup(func() { check(t, ds.Close()) })
		w := ds.NewWriter(t.Context())
		check(t, w.AppendColumns(columns))
		check(t, w.Commit(""))
		return ds
	}
	create("species.tql", []tensorql.Tensor{{Name: "kind", Kind: tensorql.ClassLabel}, {Name: "legs", DType: tensorql.Int8}},
		map[string]any{"kind": []string{"dog", "cat"}, "legs": []int{4, 4}})
	return create("pets.tql", []tensorql.Tensor{
		{Name: "name", DType: tensorql.Text},
		{Name: "label", Kind: tensorql.ClassLabel},
		{Name: "score", DType: tensorql.Float32},
		{Name: "image", DType: tensorql.Uint8, Shape: []int{2, 2}, Kind: tensorql.Image},
		{Name: "boxes", DType: tensorql.Int16, Shape: []int{tensorql.Varies, 4}, Kind: tensorql.BBox},
		{Name: "embedding", DType: tensorql.Float32, Shape: []int{2}, Kind: tensorql.Embedding},
		{Name: "meta", DType: tensorql.JSON},
	}, map[string]any{
		"name":      []string{"Tom", "Rex", "Mia", "Pip", "Bo"},
		"label":     []string{"cat", "dog", "cat", "bird", "dog"},
		"score":     []any{0.5, 0.9, 0.25, 0.75, nil},
		"image":     tensorql.Array{Shape: []int{5, 2, 2}, Data: []uint8{0, 1, 2, 3, 10, 20, 30, 40, 200, 101, 0, 5, 9, 9, 9, 9, 50, 120, 70, 80}},
		"boxes":     [][][]int{{{0, 0, 4, 4}}, {{1, 1, 2, 2}}, {{0, 0, 1, 2}, {2, 2, 5, 5}}, {}, {{3, 0, 6, 2}}},
		"embedding": [][]float32{{1, 0}, {0, 1}, {2, 1}, {-3, 0}, {0, 2}},
		"meta":      []any{`{"age": 3}`, `{"age": 7}`, `{"age": "old"}`, `{}`, nil},
	})
}
