// Package api_test holds each release to what docs/compatibility.md promises: the listing of the Go API, and the data in testdata.
package api_test

import (
	"flag"
	"fmt"
	"go/build"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/apilist"

	// These make go test forget a cached pass when one of them changes.
	_ "github.com/tensorql/tensorql/flight"
	_ "github.com/tensorql/tensorql/loader"
)

const module = "github.com/tensorql/tensorql"

var public = []string{".", "flight", "loader", "tql"}

var update = flag.Bool("update", false, "add what is new to go.txt")

func TestGoListing(t *testing.T) {
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(pkg string) (io.ReadCloser, error) {
		list := exec.CommandContext(t.Context(), "go", "list", "-export", "-f", "{{.Export}}", pkg)
		list.Stderr = os.Stderr
		file, err := list.Output()
		if err != nil {
			return nil, err
		}
		return os.Open(strings.TrimSpace(string(file)))
	})
	var facts []string
	for _, dir := range public {
		pkg, err := compiled.Import(path.Join(module, dir))
		if err != nil {
			t.Fatal(err)
		}
		l := lister{t: t, pkg: pkg}
		for _, name := range pkg.Scope().Names() {
			if o := pkg.Scope().Lookup(name); o.Exported() {
				l.object(o)
			}
		}
		facts = append(facts, l.facts...)
	}
	if err := apilist.Check("go.txt", facts, *update); err != nil {
		t.Error(err)
	}
}

func TestNoOtherPackageIsPublic(t *testing.T) {
	var found []string
	err := fs.WalkDir(os.DirFS(".."), ".", func(dir string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if name := entry.Name(); dir != "." && (name[0] == '.' || dir == "bin" || name == "testdata" || name == "internal") {
			return fs.SkipDir
		}
		pkg, _ := build.ImportDir(filepath.Join("..", dir), 0)
		if pkg.Name != "main" && slices.ContainsFunc(pkg.GoFiles, func(file string) bool { return file != "doc.go" }) {
			found = append(found, dir)
		}
		return nil
	})
	if err != nil || !slices.Equal(found, public) {
		t.Errorf("programs can import %q, and only %q are listed (%v); put a new package under internal, or list it to keep it for ever", found, public, err)
	}
}

// lister states what programs can rely on in a package, in the manner of the Go project's api files.
type lister struct {
	t     *testing.T
	pkg   *types.Package
	facts []string
}

func (l *lister) add(format string, args ...any) {
	l.facts = append(l.facts, "pkg "+l.pkg.Name()+", "+fmt.Sprintf(format, args...))
}

func (l *lister) object(o types.Object) {
	switch o := o.(type) {
	case *types.Const:
		l.add("const %s %s = %s", o.Name(), l.spell(o.Type()), o.Val().ExactString())
	case *types.Var:
		l.add("var %s %s", o.Name(), l.spell(o.Type()))
	case *types.Func:
		l.add("func %s%s", o.Name(), l.signature(o.Signature()))
	case *types.TypeName:
		l.declaration(o.Name(), o.Type())
	}
}

func (l *lister) declaration(name string, t types.Type) {
	if alias, ok := t.(*types.Alias); ok {
		l.add("type %s = %s", name, l.spell(alias.Rhs()))
		return
	}
	if s, ok := t.Underlying().(*types.Struct); ok {
		l.add("type %s struct", name)
		for i := range s.NumFields() {
			if f := s.Field(i); f.Exported() {
				l.add("type %s struct, %s", name, strings.TrimSpace(f.Name()+" "+l.spell(f.Type())+" "+s.Tag(i)))
			}
		}
	} else {
		l.add("type %s %s", name, l.spell(t.Underlying()))
	}
	ofValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		receiver := name
		if ofValue.Lookup(m.Obj().Pkg(), m.Obj().Name()) == nil {
			receiver = "*" + name
		}
		if f := m.Obj().(*types.Func); f.Exported() {
			l.add("method (%s) %s%s", receiver, f.Name(), l.signature(f.Signature()))
		}
	}
}

func (l *lister) signature(s *types.Signature) string {
	var generic []string
	for p := range s.TypeParams().TypeParams() {
		generic = append(generic, p.Obj().Name()+" "+l.spell(p.Constraint()))
	}
	text := l.spell(s)
	if text = strings.TrimPrefix(text, "func"); generic != nil {
		text = "[" + strings.Join(generic, ", ") + "]" + text
	}
	return text
}

func (l *lister) spell(t types.Type) string {
	return types.TypeString(unnamed(t), func(other *types.Package) string {
		switch ours, ok := strings.CutPrefix(other.Path(), module); {
		case other == l.pkg:
			return ""
		case ok && slices.Contains(strings.Split(ours, "/"), "internal"):
			l.t.Errorf("package %s shows programs a type of %s", l.pkg.Name(), other.Path())
		case !ok && strings.Contains(other.Path(), "."): // another major version of a library is another type
			return other.Path()
		}
		return other.Name()
	})
}

// unnamed leaves out the names of a function's parameters, on which no program depends.
func unnamed(t types.Type) types.Type {
	s, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	each := func(vars *types.Tuple) *types.Tuple {
		var list []*types.Var
		for v := range vars.Variables() {
			list = append(list, types.NewParam(token.NoPos, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(list...)
	}
	return types.NewSignatureType(nil, nil, nil, each(s.Params()), each(s.Results()), s.Variadic())
}
