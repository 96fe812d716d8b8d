package querytest

import (
	"errors"
	"testing"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/lang"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/tql"
)

// FuzzQuery runs any text on the datasets of one of the scripts. It must end, and not in a panic; and where it gives rows,
// it must give the same ones when printed and parsed again, and with no rule applied.
func FuzzQuery(f *testing.F) {
	var stages []stage
	for i, s := range loadScripts(f) {
		stages = append(stages, s.stage(f, layout{tiny, 1}))
		for _, c := range s.cases {
			f.Add(uint8(i), c.text)
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		st := stages[int(which)%len(stages)]
		statement, err := lang.Parse(text)
		if err != nil {
			if bad := new(tql.Error); !errors.As(err, &bad) || bad.Error() == "" {
				t.Fatalf("got a %T: %v", err, err)
			}
			return
		}
		printed := lang.Format(statement)
		again, err := lang.Parse(printed)
		if err != nil || lang.Format(again) != printed {
			t.Fatalf("%q does not parse as itself: %v", printed, err)
		}
		if !st.hasSources(statement) {
			return
		}
		t.Chdir(st.dir)
		st.crossCheck(t, text)
	})
}

// crossCheck runs a statement as it is, and as it prints with no rule applied. It reports whether both gave rows.
func (st stage) crossCheck(t *testing.T, text string) bool {
	statement, err := lang.Parse(text)
	check(t, err)
	want, ok := st.attempt(t, settings()[0], statement, text)
	got, alsoOK := st.attempt(t, settings()[1], statement, lang.Format(statement))
	if _, plan := statement.(*lang.Explain); ok && alsoOK && !plan {
		if err := sameRows(got, want); err != nil {
			t.Errorf("%s, without the rules: %v", text, err)
		}
	}
	return ok && alsoOK
}

// hasSources keeps the fuzzer from opening any path or URL but the stage's own.
func (st stage) hasSources(statement lang.Statement) bool {
	ok := true
	lang.Walk(statement, func(n lang.Node) bool {
		if table, is := n.(*lang.Table); is && table.Quoted && (table.Name == "" || st.views[table.Name] == nil) {
			ok = false
		}
		return ok
	})
	return ok
}

// attempt returns the first rows of a query, or of the dataset after an edit that is then dropped, unless it fails in a way that it may.
func (st stage) attempt(t *testing.T, s setting, statement lang.Statement, text string) (naive.Table, bool) {
	const maxChecks, maxRows = 50_000, 200
	ctx := newFuse(t, maxChecks)
	request := exec.Request{Text: text, Input: st.views[""], MemoryBudget: 1 << 20, TempDir: st.dir}
	if _, edit := statement.(lang.Edit); edit && request.Input != nil {
		request.Dataset = request.Input.Versions[0].Dataset()
		request.Writer = request.Dataset.NewWriter(t.Context())
		defer request.Writer.Abort()
	}
	v, err := s.query(ctx, st.session, request)
	if err == nil && request.Writer != nil {
		v = newest(t, request.Dataset, request.Writer)
	}
	var rows naive.Table
	if err == nil {
		v = v.WithRows(v.Rows.Slice(0, min(v.Len(), maxRows)))
		rows, err = readAll(ctx, v)
	}
	if err == nil {
		err = reread(ctx, v, rows)
	}
	if errors.Is(err, fault.ErrInternal) || errors.Is(err, errMisread) && ctx.Err() == nil {
		t.Errorf("%s, with %s: %v", text, s, err)
	}
	return rows, err == nil
}
