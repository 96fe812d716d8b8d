package function_test

import (
	"testing"
	"unicode"

	"github.com/tensorql/tensorql/internal/function"
)

// The figures are from Python 3.12, whose unicodedata is 15.0: the characters in categories L, N and M, and the sum of their lower cases.
func TestWordsAreThoseOfUnicode15(t *testing.T) {
	var count, sum int64
	for r := range unicode.MaxRune + 1 {
		for word := range function.Words(string(r)) {
			count, sum = count+1, sum+int64([]rune(word)[0])
		}
	}
	if count != 140_385 || sum != 15_192_799_810 {
		t.Errorf("%d characters are in words, and add up to %d; stored text indexes expect others", count, sum)
	}
}
