package function

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// TestCases runs the lines of testdata/*.txt: "expression => [type: ]value", or "expression => error: part of the message".
// After "~>" in place of "=>", floats need agree to five digits only.
func TestCases(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no cases found")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if line == "" || line[0] == '#' {
				continue
			}
			expr, want, exactly := strings.Cut(line, " => ")
			if !exactly {
				expr, want, _ = strings.Cut(line, " ~> ")
			}
			typed, bare := outcomeOf(t, expr)
			part, wantError := strings.CutPrefix(want, "error:")
			switch {
			case want == typed || want == bare || !exactly && nearly(want, bare):
			case wantError && strings.HasPrefix(bare, "error:") && strings.Contains(bare, strings.TrimSpace(part)):
			default:
				t.Errorf("%s:%d: %s\n got %s\nwant %s", file, i+1, expr, typed, want)
			}
		}
	}
}

func outcomeOf(t *testing.T, expr string) (typed, bare string) {
	result, err := evaluate(t, expr)
	if err == nil {
		bare = render(result.rows, 0)
		return result.Type.String() + ": " + bare, bare
	}
	bare = "error: " + err.Error()
	if blamed, ok := errors.AsType[*ArgError](err); ok {
		bare += " (" + blamed.Hint + ")"
	}
	return bare, bare
}

func nearly(a, b string) bool {
	fields := strings.NewReplacer("[", " [ ", "]", " ] ", ",", " ")
	return slices.EqualFunc(strings.Fields(fields.Replace(a)), strings.Fields(fields.Replace(b)), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-5*min(math.Abs(x), math.Abs(y))
	})
}

func TestManual(t *testing.T) {
	for _, def := range NewRegistry().Defs() {
		if def.Group == "" || def.Doc == "" || !strings.HasPrefix(def.Signature, def.Name+"(") || !strings.Contains(def.Example, def.Name+"(") {
			t.Errorf("the manual entry of %s is incomplete", def.Name)
		}
		if def.Bind == nil {
			continue
		}
		if got := render(mustEvaluate(t, def.Example).rows, 0); got != def.Result {
			t.Errorf("%s = %s, and the manual says %s", def.Example, got, def.Result)
		}
	}
}
