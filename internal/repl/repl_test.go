package repl

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/peterh/liner"
)

func TestShellGathersLines(t *testing.T) {
	var got []string
	s := &Shell{
		Query: func(_ context.Context, statement string) error {
			got = append(got, statement)
			return nil
		},
		Report:  func(err error) { got = append(got, err.Error()) },
		History: filepath.Join(t.TempDir(), "new", "history"),
		editor:  new(liner.State),
	}
	for _, line := range []string{"SELECT", ".5;", "SELECT 2", "", "SELECT 'a", "", "b';", "SELECT -- why", "4;", ".shema"} {
		if !s.take(t.Context(), line) {
			t.Fatalf("%q ended the session", line)
		}
	}
	want := []string{"SELECT\n.5", "SELECT 2", "SELECT 'a\n\nb'", "SELECT -- why\n4", `unknown command ".shema"; did you mean ".schema"?`}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	history, err := os.ReadFile(s.History)
	if want := "SELECT .5;\nSELECT 2\nSELECT 'a\nb';\nSELECT -- why\n4;\n.shema\n"; err != nil || string(history) != want {
		t.Errorf("history %q with error %v, want %q", history, err, want)
	}
	for _, line := range []string{".quit", "exit;", `\q`} {
		if s.take(t.Context(), line) {
			t.Errorf("%s did not end the session", line)
		}
	}
}
