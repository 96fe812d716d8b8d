package kernel

import (
	"strings"
	"testing"
)

func TestIndex(t *testing.T) {
	eachTwin(t, func(t *testing.T, s *source) {
		for range 20 * trials {
			letters := 1 + s.IntN(8)
			letter := func() byte { return byte(0xfa + s.IntN(letters)) }
			text, needle := values(s, s.length(), letter), values(s, s.IntN([]int{6, 80}[s.IntN(2)]), letter)
			if len(needle) <= len(text) && s.IntN(2) == 0 {
				copy(text[len(text)-len(needle)-s.IntN(min(3, len(text)-len(needle)+1)):], needle)
			}
			if got, want := Index(text, needle), strings.Index(string(text), string(needle)); got != want {
				t.Fatalf("Index(%x, %x) = %d, want %d", text, needle, got, want)
			}
		}
	})
}
