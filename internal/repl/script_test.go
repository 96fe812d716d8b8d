package repl

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestScriptIsCutTheSameHoweverItArrives(t *testing.T) {
	const script = "SELECT 1; -- not; this\nSELECT 'a;\nb' /* ; */;;\nSELECT\n3"
	want := []string{"SELECT 1", "SELECT 'a;\nb'", "SELECT\n3"}
	for _, r := range []io.Reader{strings.NewReader(script), iotest.OneByteReader(strings.NewReader(script)), iotest.DataErrReader(strings.NewReader(script))} {
		var got []string
		err := Script(r, func(s string) error {
			got = append(got, s)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%T: %q with error %v, want %q", r, got, err, want)
		}
	}
}

func TestScriptStopsAtAnErrorBeforeReadingOn(t *testing.T) {
	failure, runs := errors.New("failed"), 0
	r := io.MultiReader(strings.NewReader("a; b;\n"), iotest.ErrReader(errors.New("read too far")))
	err := Script(r, func(string) error {
		runs++
		return failure
	})
	if !errors.Is(err, failure) || runs != 1 {
		t.Errorf("error %v after %d statements", err, runs)
	}
}

func TestScriptRefusesAnEndlessLine(t *testing.T) {
	err := Script(strings.NewReader(strings.Repeat("x", maxPending+1)), func(string) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("error %v", err)
	}
}
