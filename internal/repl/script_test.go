package repl

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tensorql/tensorql/internal/lang"
)

func TestScriptIsCutTheSameHoweverItArrives(t *testing.T) {
	const script = "SELECT 1; -- not; this\nSELECT 'a;\nb' /* ; */;;\n .save it's;\r\nSELECT\n.5; .show a--b.png\nSELECT\n3"
	want := []string{"SELECT 1", "SELECT 'a;\nb'", ".save it's", "SELECT\n.5", ".show a--b.png", "SELECT\n3"}
	for _, r := range []io.Reader{strings.NewReader(script), iotest.OneByteReader(strings.NewReader(script)), iotest.DataErrReader(strings.NewReader(script))} {
		var got []string
		err := readScript(r, func(s string) error {
			got = append(got, s)
			return nil
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%T: %q with error %v, want %q", r, got, err, want)
		}
	}
}

func TestSplitKeepsAnUnfinishedTail(t *testing.T) {
	for script, want := range map[string]string{
		" a ;; -- ;\n /* ; */ ; b;\n-- done": "", `a ';''' ";"; b -- c`: "b -- c", "a && `; 'b;": "'b;", "a; /* b;": "/* b;",
	} {
		if _, tail := split(script); tail.text != want {
			t.Errorf("%q leaves %q, want %q", script, tail.text, want)
		}
	}
}

func TestScriptStopsAtAnErrorBeforeReadingOn(t *testing.T) {
	failure, runs := errors.New("failed"), 0
	r := io.MultiReader(strings.NewReader("a; b;\n"), iotest.ErrReader(errors.New("read too far")))
	err := readScript(r, func(string) error {
		runs++
		return failure
	})
	if !errors.Is(err, failure) || runs != 1 {
		t.Errorf("error %v after %d statements", err, runs)
	}
}

func TestScriptErrorsNameTheirLine(t *testing.T) {
	const script = "\ufeffSELECT 'a\nb';\r\n-- SELECT\n/* SELECT\n1 +; */\n\nSELECT\n1 +;\n"
	parse := func(s string) error {
		_, err := lang.Parse(s)
		return err
	}
	fail := func(s string) error {
		if parse(s) != nil {
			return errors.New("failed")
		}
		return nil
	}
	for want, run := range map[string]func(string) error{"line 8: 1 +": parse, "line 7: failed": fail} {
		for _, r := range []io.Reader{strings.NewReader(script), iotest.OneByteReader(strings.NewReader(script))} {
			if err := readScript(r, run); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%T: error %v, want one with %q", r, err, want)
			}
		}
	}
}

func TestScriptRefusesAnEndlessLine(t *testing.T) {
	err := readScript(strings.NewReader(strings.Repeat("x", maxPending+1)), func(string) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("error %v", err)
	}
}
