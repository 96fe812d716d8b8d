package tensorql_test

import (
	"go/build"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/tensorql/tensorql"

// layers lists the packages from the bottom up. One may import only those on earlier lines.
// A package that is not listed has the place of the folder that it is in.
var layers = [][]string{
	{"internal/apilist", "internal/diskcache", "internal/fault", "internal/foreign", "internal/formula", "internal/kernel", "internal/objstore", "internal/release", "internal/s3test", "internal/scanner", "internal/suggest", "internal/wire"},
	{"internal/column"},
	{"internal/imagecodec", "internal/parallel", "internal/rowlist"},
	{"internal/tensorstore", "internal/function", "internal/transform"},
	{"internal/index", "tql"},
	{"internal/lang"},
	{"internal/expr", "internal/ingest"},
	{"internal/view"},
	{"internal/plan", "internal/saved", "internal/export", "internal/fill", "internal/store"},
	{"internal/planner"},
	{"internal/exec"},
	{"internal/inside"},
	{"."},
	{"loader", "internal/inspect", "internal/serving"},
	{"flight", "internal/bridge", "internal/repl", "internal/ui"},
	{"cmd/tql", "bench", "examples", "integration", "docs", "stress", "internal/querytest"},
}

// placeOf returns the listed package that dir belongs to, and its layer.
func placeOf(dir string) (string, int) {
	for layer, packages := range layers {
		if i := slices.IndexFunc(packages, func(p string) bool { return dir == p || strings.HasPrefix(dir, p+"/") }); i >= 0 {
			return packages[i], layer
		}
	}
	return "", -1
}

func TestImportsPointDownwards(t *testing.T) {
	checked := 0
	err := filepath.WalkDir(".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if dir != "." && (entry.Name()[0] == '.' || entry.Name() == "testdata" || dir == "bin") {
			return fs.SkipDir
		}
		pkg, _ := build.ImportDir(dir, 0)
		dir = filepath.ToSlash(dir)
		owner, layer := placeOf(dir)
		if layer < 0 && len(pkg.GoFiles) > 0 {
			t.Errorf("%s has no place in the layers", dir)
		}
		for _, path := range pkg.Imports {
			imported, ours := strings.CutPrefix(path+"/.", module+"/")
			if !ours {
				continue
			}
			checked++
			other, below := placeOf(strings.TrimSuffix(imported, "/."))
			if other != owner && (below >= layer || owner == "internal/lang" && other != "internal/scanner" && other != "tql") {
				t.Errorf("%s must not import %s", dir, path)
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
