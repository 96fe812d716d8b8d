package frompath_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/ingest"
	"github.com/tensorql/tensorql/internal/ingest/importtest"
)

// files makes a folder in which each file, named with * for its extension, has two rows and, if damaged, a bad one between.
func files(t *testing.T, extension, names string, damaged bool) string {
	lines, members := []string{"a,b\n1,2\n", "x\n", "3,4\n"}, []importtest.Member{{Name: "1.cls", Data: []byte("1")}, {Name: "2.cls"}, {Name: "3.cls", Data: []byte("3")}}
	if extension == "jsonl" {
		lines[0], lines[2] = `{"a": 1}`+"\n", `{"a": 3}`+"\n"
	}
	if !damaged {
		lines[1], members = "", append(members[:1], members[2])
	}
	dir, data := t.TempDir(), []byte(strings.Join(lines, ""))
	if extension == "tar" {
		data = importtest.Tar(t, members...)
	}
	for name := range strings.FieldsSeq(strings.ReplaceAll(names, "*", extension)) {
		importtest.Write(t, dir, name, data)
	}
	return dir
}

// Parquet and Arrow have their cases in package columnar.
func TestTextAndShards(t *testing.T) {
	for _, extension := range []string{"csv", "jsonl", "tar"} {
		t.Run(extension, func(t *testing.T) {
			for names, want := range map[string]string{
				"test.* train.*":                     "test,test,train,train",
				"train/0.* val/0.*":                  "train,train,val,val",
				"web-train-00.* web-validation-00.*": "train,train,validation,validation",
				"train-00000-of-00001.*":             "train,train",
				"train.*":                            "absent",
				"train/0.* train/1.*":                "absent",
				"extra.* test.* train.*":             "absent",
			} {
				importtest.New(t, ingest.Options{SkipErrors: true}, files(t, extension, names, true)).Want(t, "split", want)
			}
			importtest.New(t, ingest.Options{}, files(t, extension, "year=2023/0.* year=2024/0.*", false)).Want(t, "year", "2023,2023,2024,2024")

			both, more := files(t, extension, "test.* train.*", false), files(t, extension, "val.*", false)
			d := importtest.Into(t, importtest.New(t, ingest.Options{}, both).Path, ingest.Options{Append: true}, more)
			d.Want(t, "split", "test,test,train,train,val,val")
			d.WantWarning(t, "")
			lone := importtest.New(t, ingest.Options{}, filepath.Join(more, "val."+extension))
			importtest.Into(t, lone.Path, ingest.Options{Append: true}, both).Want(t, "split", "absent")
		})
	}
}

func TestAStoredColumnWins(t *testing.T) {
	dir := t.TempDir()
	importtest.Write(t, dir, "test.csv", []byte("a,split\n1,x\n"))
	importtest.Write(t, dir, "train.csv", []byte("a,split\n2,y\n"))
	importtest.New(t, ingest.Options{}, dir).Want(t, "split", "x,y")
}

func TestATypedValueThatIsSkipped(t *testing.T) {
	dir, o := t.TempDir(), ingest.Options{SkipErrors: true}
	o.Text.Types = map[string]string{"a": "int8"}
	importtest.Write(t, dir, "test.csv", []byte("a,b\n1,1\n999,2\n"))
	importtest.Write(t, dir, "train.csv", []byte("a,b\n999,3\n"))
	importtest.Write(t, dir, "val.csv", []byte("a,b\n4,4\n"))
	importtest.New(t, o, dir).Want(t, "split", "test,val")
}
