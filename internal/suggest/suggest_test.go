package suggest

import (
	"strings"
	"testing"
)

func TestNear(t *testing.T) {
	long := strings.Repeat("x", maxLength+1)
	candidates := []string{"label", "labels", "Image", "id", "bounding_box", "größe", "a1", "a2", "a2", "a3", "a4", "e\x1b[2J", long}
	for name, want := range map[string]string{
		"lable": `"label"`, "labelz": `"label" or "labels"`, "IMAGE": `"Image"`, "box": `"bounding_box"`, "GRÖSE": `"größe"`,
		"a5": `"a1" or "a2" or "a3"`, "e[2J": `"e\x1b[2J"`, "": "", "x": "", "score": "", long: "",
	} {
		if want != "" {
			want = "did you mean " + want + "?"
		}
		if got := Near(name, candidates); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestDistance(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"", ""}: 0, {"", "abc"}: 3, {"kitten", "sitting"}: 3, {"ab", "ba"}: 1, {"abcd", "badc"}: 2, {"ca", "abc"}: 3, {"é", "e"}: 1,
	} {
		a, b := []rune(pair[0]), []rune(pair[1])
		if distance(a, b) != want || distance(b, a) != want {
			t.Errorf("%q: got %d and %d, want %d", pair, distance(a, b), distance(b, a), want)
		}
	}
}
