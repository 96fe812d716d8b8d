package querytest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/exec"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/tensorstore"
)

var rewrite = flag.Bool("rewrite", false, "replace the expected results in the scripts with the engine's")

const dashes = "\n----"

// script is a file of the form that the package comment describes.
type script struct {
	path       string
	paragraphs []string
	datasets   []dataset
	cases      []scriptCase
}

type scriptCase struct {
	paragraph, line int
	text, want      string
	params          []expr.Const
	on, as          string
}

func loadScripts(t tester) []*script {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no scripts: %v", err)
	}
	scripts := make([]*script, len(paths))
	for i, path := range paths {
		content, err := os.ReadFile(path)
		check(t, err)
		s := &script{path: path, paragraphs: strings.Split(strings.TrimSpace(string(content)), "\n\n")}
		line := 1
		for p, paragraph := range s.paragraphs {
			if err := s.add(p, line); err != nil {
				t.Fatalf("%s:%d: %v", path, line, err)
			}
			line += strings.Count(paragraph, "\n") + 2
		}
		scripts[i] = s
	}
	return scripts
}

func (s *script) add(paragraph, line int) error {
	head, want, isQuery := strings.Cut(s.paragraphs[paragraph], dashes)
	lines := slices.DeleteFunc(strings.Split(head, "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
	switch {
	case len(lines) == 0:
		return nil
	case !isQuery:
		return s.addDataset(lines)
	}
	c := scriptCase{paragraph: paragraph, line: line, want: strings.TrimPrefix(want, "\n")}
	for ; len(lines) > 0 && strings.HasPrefix(lines[0], `\`); lines = lines[1:] {
		if err := c.direct(lines[0]); err != nil {
			return err
		}
	}
	c.text = strings.Join(lines, "\n")
	s.cases = append(s.cases, c)
	return nil
}

func (s *script) addDataset(lines []string) (err error) {
	name, ok := strings.CutPrefix(lines[0], "dataset ")
	if !ok || len(lines) < 2 {
		return errors.New("want a dataset and its columns, or a query and four dashes")
	}
	d := dataset{name: name}
	if d.fields, err = parseFields(lines[1]); err != nil {
		return err
	}
	for _, line := range lines[2:] {
		cells := strings.Split(line, "|")
		if len(cells) != len(d.fields) {
			return fmt.Errorf("%q is not %d cells", line, len(d.fields))
		}
		row := make(naive.Row, len(cells))
		for i, cell := range cells {
			if row[i], err = parseValue(d.fields[i].Type, strings.TrimSpace(cell)); err != nil {
				return err
			}
		}
		d.rows = append(d.rows, row)
	}
	s.datasets = append(s.datasets, d)
	return nil
}

func (c *scriptCase) direct(line string) error {
	switch directive, rest, _ := strings.Cut(line, " "); directive {
	case `\on`:
		c.on = rest
	case `\as`:
		c.as = rest
	case `\param`:
		declared, text, _ := strings.Cut(rest, " ")
		t, err := parseType(declared)
		if err != nil {
			return err
		}
		value, err := parseValue(t, text)
		if err != nil {
			return err
		}
		c.params = append(c.params, paramOf(t, value))
	default:
		return fmt.Errorf("no directive %s", directive)
	}
	return nil
}

// stage is a script's datasets on disk. Queries find them by name when dir is the current folder.
type stage struct {
	dir     string
	views   map[string]*view.View // the open one is also under ""
	session *exec.Session
}

func (s *script) stage(t testing.TB, sizes tensorstore.Options) stage {
	st := stage{t.TempDir(), map[string]*view.View{}, newSession(t)}
	for _, d := range slices.Backward(s.datasets) {
		store, err := objstore.NewDisk(filepath.Join(st.dir, d.name))
		check(t, err)
		st.views[d.name] = d.store(t, store, sizes)
		st.views[""] = st.views[d.name]
	}
	return st
}

func TestScripts(t *testing.T) {
	for _, s := range loadScripts(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			for _, sizes := range []tensorstore.Options{{}, tiny} {
				s.run(t, sizes)
			}
		})
		if *rewrite {
			check(t, os.WriteFile(s.path, []byte(strings.Join(s.paragraphs, "\n\n")+"\n"), 0o644))
		}
	}
}

func (s *script) run(t *testing.T, sizes tensorstore.Options) {
	st := s.stage(t, sizes)
	t.Chdir(st.dir)
	failed := map[int]bool{}
	for n, setting := range settings() {
		leave, views := setting.enter(), maps.Clone(st.views)
		for i := range s.cases {
			c := &s.cases[i]
			if strings.HasPrefix(c.text, "EXPLAIN") && setting.rulesOff != nil {
				continue
			}
			got := c.run(t.Context(), st.session, setting, views)
			if *rewrite && n == 0 && sizes != tiny {
				head, _, _ := strings.Cut(s.paragraphs[c.paragraph], dashes)
				c.want, s.paragraphs[c.paragraph] = got, head+dashes+"\n"+got
			}
			if got != c.want && !failed[i] {
				failed[i] = true
				t.Errorf("%s:%d (%s, tiny sizes: %t)\n%s\n---- got\n%s\n---- want\n%s", s.path, c.line, setting, sizes == tiny, c.text, got, c.want)
			}
		}
		leave()
	}
	if t.Failed() {
		t.FailNow()
	}
}

// run returns the result as a script has it. What no script may expect comes with a blank line, which none can hold.
func (c *scriptCase) run(ctx context.Context, session *exec.Session, s setting, views map[string]*view.View) string {
	if views[c.on] == nil && c.on != "" {
		return "\nthere is no view " + c.on
	}
	v, err := s.query(ctx, session, exec.Request{Text: c.text, Input: views[c.on], Params: c.params})
	var rows naive.Table
	if err == nil {
		rows, err = readAll(ctx, v)
	}
	if err == nil {
		err = reread(ctx, v, rows)
	}
	switch {
	case errors.Is(err, fault.ErrInternal) || errors.Is(err, errMisread):
		return "\n" + err.Error()
	case err != nil:
		return "error: " + err.Error()
	case c.as != "":
		views[c.as] = v
	}
	var names, lines []string
	for _, f := range v.Fields {
		names = append(names, f.Name)
	}
	if !v.IsPlan {
		lines = append(lines, strings.Join(names, " | "))
	}
	for _, row := range rows {
		lines = append(lines, formatValues(row, " | "))
	}
	return strings.Join(lines, "\n")
}
