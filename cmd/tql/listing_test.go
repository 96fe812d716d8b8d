package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/tensorql/tensorql/cmd/tql/internal/cli"
	"github.com/tensorql/tensorql/internal/apilist"
	"github.com/tensorql/tensorql/internal/function"
	"github.com/tensorql/tensorql/internal/repl"
)

// reports names the struct in package cli that each call prints under --json.
var reports = map[string]string{
	"import": "importReport", "info": "infoReport", "load": "epochReport", "export": "exportReport", "serve": "serveReport", "ui": "uiReport",
	"demo": "demoReport", "version": "versionReport", "log": "commitReport", "diff": "diffReport", "diff --rows": "rowChange",
	"branch": "nameReport", "tag": "nameReport", "merge": "mergeReport", "revert": "revertReport", "compact": "compactReport", "gc": "gcReport",
	"verify": "verifyReport", "copy": "copyReport", "cache info": "cacheReport", "cache warm": "warmReport", "cache clear": "clearReport",
}

func TestListing(t *testing.T) {
	facts := slices.Concat(callFacts(), keyFacts(t), variableFacts(t))
	var help strings.Builder
	if err := (&repl.Shell{Out: &help}).Script(t.Context(), strings.NewReader(".help")); err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(?m)^(\.\w+) `).FindAllStringSubmatch(help.String(), -1) {
		facts = append(facts, "dot command "+match[1])
	}
	for _, def := range function.NewRegistry().Defs() {
		for _, name := range append([]string{def.Name}, def.Aliases...) {
			facts = append(facts, "function "+name)
		}
	}
	if err := apilist.Check("../../api/cli.txt", facts, *update); err != nil {
		t.Error(err)
	}
}

// publicCommands lists tql itself and all below it that is not hidden.
func publicCommands(n *kong.Node) []*kong.Node {
	found := []*kong.Node{n}
	for _, child := range n.Children {
		if !child.Hidden {
			found = append(found, publicCommands(child)...)
		}
	}
	return found
}

// callFacts words what can be typed so that allowing more only adds a fact.
func callFacts() (facts []string) {
	stated := regexp.MustCompile(`\(default ([^ )]+)\)`)
	add := func(subject string, v *kong.Value) {
		facts = append(facts, subject)
		if !v.Required && v.Flag == nil {
			facts = append(facts, subject+" is optional")
		}
		if v.IsCumulative() {
			facts = append(facts, subject+" repeats")
		}
		for _, value := range cli.Values(v) {
			facts = append(facts, subject+" takes "+value)
		}
		if match := stated.FindStringSubmatch(v.Help); v.HasDefault {
			facts = append(facts, subject+" defaults to "+v.Default)
		} else if match != nil {
			facts = append(facts, subject+" defaults to "+match[1])
		}
	}
	for _, c := range publicCommands(program().Model()) {
		facts = append(facts, c.FullPath())
		for i, v := range c.Positional {
			add(fmt.Sprintf("%s argument %d", c.FullPath(), i+1), v)
		}
		for _, f := range c.Flags {
			subject := c.FullPath() + " --" + f.Name
			add(subject, f.Value)
			if !f.IsBool() {
				facts = append(facts, subject+" takes a value")
			}
			if f.Required {
				facts = append(facts, subject+" is required")
			}
			if f.Short != 0 {
				facts = append(facts, subject+" is also -"+string(f.Short))
			}
		}
		if c.Leaf() && slices.ContainsFunc(cli.Flags(c), func(f *kong.Flag) bool { return f.Name == "at" }) {
			facts = append(facts, c.FullPath()+" --at")
		}
	}
	return facts
}

// keyFacts gives the path and the type of each key. It reads the source, since a run shows only the keys that it happens to have.
func keyFacts(t *testing.T) (facts []string) {
	types, unused := map[string]ast.Expr{}, map[*ast.Field]bool{}
	paths, _ := filepath.Glob("internal/cli/*.go")
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			if spec, ok := n.(*ast.TypeSpec); ok {
				types[spec.Name.Name] = spec.Type
			} else if field, ok := n.(*ast.Field); ok && keyOf(field) != "" {
				unused[field] = true
			}
		}
	}
	var add func(path string, e ast.Expr)
	add = func(path string, e ast.Expr) {
		switch e := e.(type) {
		case *ast.StarExpr:
			add(path, e.X)
		case *ast.ArrayType:
			add(path+"[]", e.Elt)
		case *ast.StructType:
			for _, field := range e.Fields.List {
				if delete(unused, field); keyOf(field) != "" {
					add(path+"."+keyOf(field), field.Type)
				} else if field.Names == nil {
					add(path, field.Type)
				}
			}
		case *ast.SelectorExpr:
			facts = append(facts, path+" is "+strings.ToLower(e.Sel.Name))
		case *ast.Ident:
			if types[e.Name] != nil {
				add(path, types[e.Name])
			} else {
				facts = append(facts, path+" is "+strings.TrimRight(strings.TrimPrefix(e.Name, "u"), "0123456789"))
			}
		}
	}
	for call, report := range reports {
		add("tql "+call+" --json ", types[report])
	}
	for field := range unused {
		t.Errorf("the key %q is in no struct that reports names", keyOf(field))
	}
	return facts
}

func keyOf(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
	return key
}

func variableFacts(t *testing.T) (facts []string) {
	read := regexp.MustCompile(`[Ee]nv\("(TQL_\w+)"\)`)
	for _, root := range []string{".", "../../internal"} {
		err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.Contains(path, "test") {
				return err
			}
			source, err := os.ReadFile(path)
			for _, match := range read.FindAllSubmatch(source, -1) {
				facts = append(facts, "variable "+string(match[1]))
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return facts
}
