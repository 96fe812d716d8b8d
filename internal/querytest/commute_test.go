package querytest

import (
	"crypto/md5"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

var (
	createTable  = regexp.MustCompile(`^CREATE TABLE (\w+)\((.*)\)$`)
	insertValues = regexp.MustCompile(`^INSERT INTO (\w+) VALUES\((.*)\)$`)
	insertAll    = regexp.MustCompile(`^INSERT INTO (\w+) SELECT \* FROM (\w+)$`)
	tableName    = regexp.MustCompile(`\btab\d\b`)
)

// sqlTables plays the statements of a sqllogictest file.
type sqlTables map[string]*dataset

func (tables sqlTables) apply(t *testing.T, statement string) {
	if m := createTable.FindStringSubmatch(statement); m != nil {
		tables[m[1]] = &dataset{}
		for declaration := range strings.SplitSeq(m[2], ",") {
			words := strings.Fields(declaration)
			dtype := map[string]column.DType{"INTEGER": column.Int32, "FLOAT": column.Float64, "TEXT": column.Text}[words[1]]
			tables[m[1]].fields = append(tables[m[1]].fields, column.Field{Name: words[0], Type: column.Type{DType: dtype}})
		}
	} else if m := insertValues.FindStringSubmatch(statement); m != nil {
		var row naive.Row
		for i, cell := range strings.Split(m[2], ",") {
			value, err := parseScalar(tables[m[1]].fields[i].Type, strings.Trim(cell, "'"))
			check(t, err)
			row = append(row, value)
		}
		tables[m[1]].rows = append(tables[m[1]].rows, row)
	} else if m := insertAll.FindStringSubmatch(statement); m != nil {
		tables[m[1]].rows = append(tables[m[1]].rows, tables[m[2]].rows...)
	} else if !strings.Contains(statement, " INDEX ") {
		t.Fatalf("cannot play %s", statement)
	}
}

// The file's tables differ only in their indexes. Here they differ in the size of their pages.
func TestSQLiteCommute(t *testing.T) {
	corpus := os.Getenv("TQL_CORPUS")
	if corpus == "" {
		t.Skip("TQL_CORPUS does not name the folder of public test files")
	}
	content, err := os.ReadFile(filepath.Join(corpus, "sqllogictest", "commute.test"))
	check(t, err)
	tables, views, session, ran := sqlTables{}, map[string]*view.View{}, newSession(t), 0
	for record := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
		kind, body, _ := strings.Cut(strings.TrimSpace(record), "\n")
		if kind == "statement ok" {
			tables.apply(t, body)
		}
		if !strings.HasPrefix(kind, "query I rowsort") {
			continue
		}
		text, want, _ := strings.Cut(body, dashes)
		name := tableName.FindString(text)
		if views[name] == nil {
			views[name] = tables[name].store(t, objstore.NewMemory(), tensorstore.Options{PageRows: len(views), SegmentRows: 3 * len(views)})
		}
		v, err := session.Query(t.Context(), exec.Request{Text: strings.ReplaceAll(text, name, "dataset"), Input: views[name]})
		check(t, err)
		rows, err := readAll(t.Context(), v)
		check(t, err)
		if got := recorded(rows); got != strings.TrimSpace(want) {
			t.Fatalf("%s\ngot\n%s\nwant%s", text, got, want)
		}
		ran++
	}
	if want := strings.Count(string(content), "\nquery "); ran != want || ran == 0 {
		t.Errorf("ran %d of %d queries", ran, want)
	}
}

// recorded writes one column as the file does: sorted as text, and hashed if it is long.
func recorded(rows naive.Table) string {
	const hashThreshold = 8
	var lines []string
	for _, row := range rows {
		lines = append(lines, formatValue(row[0]))
	}
	slices.Sort(lines)
	text := strings.Join(lines, "\n")
	if len(lines) > hashThreshold {
		return fmt.Sprintf("%d values hashing to %x", len(lines), md5.Sum([]byte(text+"\n")))
	}
	return text
}
