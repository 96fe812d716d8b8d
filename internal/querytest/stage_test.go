package querytest

import (
	"errors"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/index"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

var rewrite = flag.Bool("rewrite", false, "replace the expected results in the scripts with the engine's")

// cramped is tiny, with caches that hold a few pages and leaves.
var cramped = func() tensorstore.Options {
	o := tiny
	o.PageCacheBytes, o.MetadataCacheBytes = 2000, 2000
	return o
}()

// stage is a script's datasets on disk. Queries find them by name when dir is the current folder.
type stage struct {
	dir     string
	views   map[string]*view.View // the open one is also under ""
	session *exec.Session
	writer  *tensorstore.Writer // the open dataset's transaction, if one has begun
}

func (s *script) stage(t testing.TB, l layout) stage {
	st := stage{dir: t.TempDir(), views: map[string]*view.View{}, session: newSession(t)}
	for _, d := range slices.Backward(s.datasets) {
		disk := newHastyDisk(t, filepath.Join(st.dir, d.name))
		var store objstore.Store = disk
		if l.sizes == cramped {
			store = struct{ objstore.Store }{disk} // which maps nothing, and so counts as remote
		}
		st.views[d.name] = l.store(t, d, store)
		st.views[""] = st.views[d.name]
	}
	return st
}

func TestScripts(t *testing.T) {
	for _, s := range loadScripts(t) {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			if strings.Contains(s.path, "indexes") { // which makes its own
				s.run(t, layout{sizes: tensorstore.Options{Indexer: index.Builder{}}}, settings()[:1])
				s.run(t, layout{}, settings()[1:2])
				return
			}
			if !s.writes() {
				s.run(t, layout{}, settings())
				s.run(t, layout{sizes: tiny}, settings())
				s.run(t, layout{edited: 1}, settings()[:2])
				s.run(t, layout{tiny, 2}, settings()[:2])
				s.run(t, layout{cramped, 2}, settings()[:1])
				s.run(t, layout{sizes: withIndexes(tiny)}, settings()[:1])
				s.run(t, layout{withIndexes(tensorstore.Options{}), 1}, settings()[:1])
				return
			}
			s.run(t, layout{}, settings()[:1])
			s.run(t, layout{sizes: tiny}, settings()[1:2])
			if !strings.Contains(s.path, "versions") { // which shows the history
				s.run(t, layout{tiny, 1}, settings()[:1])
				s.run(t, layout{sizes: cramped}, settings()[:1])
				s.run(t, layout{sizes: withIndexes(tiny)}, settings()[:1])
			}
		})
		if *rewrite {
			check(t, os.WriteFile(s.path, []byte(strings.Join(s.paragraphs, "\n\n")+"\n"), 0o644))
		}
	}
}

// writes reports whether the script changes its datasets, so that it needs new ones for each setting.
func (s *script) writes() bool { return strings.HasPrefix(filepath.Base(s.path), "edit") }

func (s *script) run(t *testing.T, l layout, settings []setting) {
	staged := s.stage(t, l)
	t.Chdir(staged.dir)
	failed := map[int]bool{}
	for n, setting := range settings {
		leave, st := setting.enter(), staged
		st.views = maps.Clone(st.views)
		for i := range s.cases {
			c := &s.cases[i]
			if strings.HasPrefix(c.text, "EXPLAIN") && (setting.rulesOff != nil || l.sizes.Indexer == everywhere{}) {
				continue
			}
			got := st.run(t, c, setting)
			if strings.HasPrefix(c.text, "SHOW") {
				got = commitOrTime.ReplaceAllString(got, "*")
			}
			if *rewrite && n == 0 && l.edited == 0 && l.sizes.PageRows == 0 && setting.rulesOff == nil {
				head, _, _ := strings.Cut(s.paragraphs[c.paragraph], dashes)
				c.want, s.paragraphs[c.paragraph] = got, head+dashes+"\n"+got
			}
			if got != c.want && !failed[i] {
				failed[i] = true
				t.Errorf("%s:%d (%s, tiny sizes: %t, remote: %t, edited: %t, indexed: %t)\n%s\n---- got\n%s\n---- want\n%s",
					s.path, c.line, setting, l.sizes.PageRows > 0, l.sizes == cramped, l.edited != 0, l.sizes.Indexer != nil, c.text, got, c.want)
			}
		}
		leave()
	}
	if t.Failed() {
		t.FailNow()
	}
}

// These differ from run to run.
var (
	reportedCommit = regexp.MustCompile(`\b[0-9a-f]{8}\)$`)
	commitOrTime   = regexp.MustCompile(`\b[0-9a-f]{16,}\b|\d{4}-\d\d-\d\dT[\d:.]+`)
)

// request says what a case runs on. A dataset is read as it is now, and a kept result as it was.
func (st *stage) request(t *testing.T, c *scriptCase) exec.Request {
	r := exec.Request{Text: c.text, Input: st.views[c.on], Params: c.params}
	if r.Input == nil || len(r.Input.Versions) == 0 {
		return r
	}
	r.Dataset = r.Input.Versions[0].Dataset()
	switch c.transaction {
	case "begin":
		st.writer = r.Dataset.NewWriter(t.Context())
		t.Cleanup(st.writer.Abort)
	case "commit":
		_, err := st.writer.Commit("Transaction")
		check(t, err)
		st.writer = nil
	case "abort":
		st.writer.Abort()
		st.writer = nil
	}
	if c.on == "" {
		r.Writer = st.writer
	}
	if r.Input.Whole() != nil {
		r.Input = newest(t, r.Dataset, r.Writer)
	}
	return r
}

// run returns the result as a script has it. What no script may expect comes with a blank line, which none can hold.
func (st *stage) run(t *testing.T, c *scriptCase, s setting) string {
	if st.views[c.on] == nil && c.on != "" {
		return "\nthere is no view " + c.on
	}
	v, err := s.query(t.Context(), st.session, st.request(t, c))
	var rows naive.Table
	if err == nil {
		rows, err = readAll(t.Context(), v)
	}
	if err == nil {
		err = reread(t.Context(), v, rows)
	}
	switch {
	case errors.Is(err, fault.ErrInternal) || errors.Is(err, errMisread):
		return "\n" + err.Error()
	case err != nil:
		return "error: " + strings.ReplaceAll(err.Error(), st.dir+string(filepath.Separator), "")
	case v.Report != "":
		return reportedCommit.ReplaceAllString(v.Report, "*)")
	case c.as != "":
		st.views[c.as] = v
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
