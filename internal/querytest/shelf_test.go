package querytest

import (
	"fmt"
	"strings"

	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/expr"
	"github.com/tensorql/tensorql/internal/objstore"
	"github.com/tensorql/tensorql/internal/querytest/naive"
	"github.com/tensorql/tensorql/internal/tensorstore"
	"github.com/tensorql/tensorql/internal/view"
)

// shelf is an open dataset with a history and saved views.
type shelf struct {
	t       tester
	d       *tensorstore.Dataset
	session *exec.Session
}

// numbers has ids from 0, a label that is cat for even ones, and a score that is a permutation of the ids for n = 20.
func numbers(t tester, n int) dataset {
	return generated(t, "id int64 | label int32 classes=cat,dog | score int64 | v float32[2] | words text", n, func(i int64) naive.Row {
		return naive.Row{i, i % 2, i * 7 % 20, []naive.Value{float64(i), 1.0}, strings.Repeat("a ", int(i%3)) + fmt.Sprint("w", i%5)}
	})
}

func shelfOf(t tester, whole *view.View) *shelf {
	return &shelf{t, whole.Versions[0].Dataset(), newSession(t)}
}

func shelfAt(t tester, dir string, d dataset) *shelf {
	store, err := objstore.Open(dir, objstore.Options{})
	check(t, err)
	return shelfOf(t, d.store(t, store, tiny))
}

// reopened stands for another process.
func reopened(t tester, dir, at string) *shelf {
	store, err := objstore.Open(dir, objstore.Options{})
	check(t, err)
	d, err := tensorstore.Open(t.Context(), store, tensorstore.Options{At: at})
	check(t, err)
	t.Cleanup(func() { _ = d.Close() })
	return &shelf{t, d, newSession(t)}
}

// try runs a statement with a drawn seed, over a view or else the dataset.
func (s *shelf) try(input *view.View, text string, params ...expr.Const) (*view.View, error) {
	if input == nil {
		input = view.OfVersion(s.d.Head())
	}
	return s.session.Query(s.t.Context(), exec.Request{Text: text, Input: input, Dataset: s.d, Params: params})
}

func (s *shelf) over(input *view.View, text string, params ...expr.Const) *view.View {
	s.t.Helper()
	v, err := s.try(input, text, params...)
	if err != nil {
		s.t.Fatalf("%s: %v", text, err)
	}
	return v
}

func (s *shelf) do(statements ...string) (v *view.View) {
	s.t.Helper()
	for _, text := range statements {
		v = s.over(nil, text)
	}
	return v
}

func (s *shelf) rows(v *view.View) naive.Table {
	s.t.Helper()
	rows, err := readAll(s.t.Context(), v)
	check(s.t, err)
	return rows
}

// wants checks a result, given as rows separated by semicolons.
func (s *shelf) wants(text, want string) {
	s.t.Helper()
	var got []string
	for _, row := range s.rows(s.do(text)) {
		got = append(got, formatValues(row, " "))
	}
	if got := strings.Join(got, "; "); got != want {
		s.t.Fatalf("%s gave\n%s, want\n%s", text, got, want)
	}
}

func (s *shelf) refuses(text, cause string) error {
	s.t.Helper()
	_, err := s.try(nil, text)
	s.blames(err, cause)
	return err
}

func (s *shelf) blames(err error, cause string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		s.t.Fatalf("got the error %v, want one with %q", err, cause)
	}
}

func (s *shelf) save(name string, v *view.View) {
	s.t.Helper()
	if err := s.session.Save(s.t.Context(), s.d, name, v, true); err != nil {
		s.t.Fatalf("%s: %v", v.Origin.Text, err)
	}
}

// holds checks that a saved view has some rows, and returns it.
func (s *shelf) holds(name string, want naive.Table) *view.View {
	s.t.Helper()
	v, err := s.session.Load(s.t.Context(), s.d, name)
	check(s.t, err)
	if err = sameRows(s.rows(v), want); err == nil {
		err = reread(s.t.Context(), v, want)
	}
	if err != nil {
		s.t.Fatalf("%s: %v", v.Origin.Text, err)
	}
	return v
}

func (s *shelf) name(kind tensorstore.NameKind, name string) {
	s.t.Helper()
	check(s.t, s.d.CreateName(s.t.Context(), kind, name, s.d.Head()))
}

// tidy compacts the dataset, and removes all that no name keeps.
func (s *shelf) tidy() *tensorstore.Cleaned {
	s.t.Helper()
	w := s.d.NewWriter(s.t.Context())
	defer w.Abort()
	_, err := w.Compact()
	check(s.t, err)
	_, err = w.Commit("Compact")
	check(s.t, err)
	cleaned, err := s.d.Clean(s.t.Context(), tensorstore.CleanOptions{})
	check(s.t, err)
	return cleaned
}
