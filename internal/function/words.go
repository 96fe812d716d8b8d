package function

import (
	"iter"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/rangetable"
)

// wordRunes keeps words to one version of Unicode. Text indexes store them, so they may not change with the Go that builds a release.
var wordRunes = rangetable.Assigned("15.0.0")

// Words yields the words of a text in lower case, as MATCH and BM25_SIMILARITY see them.
func Words(text string) iter.Seq[string] {
	lower := strings.ToLower(text)
	if lower != text && strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		lower = strings.Map(lowerInWord, text)
	}
	return strings.FieldsFuncSeq(lower, partsWords)
}

func lowerInWord(r rune) rune {
	if lower := unicode.ToLower(r); lower != r && unicode.Is(wordRunes, r) && unicode.Is(wordRunes, lower) {
		return lower
	}
	return r
}

func partsWords(r rune) bool {
	if r <= unicode.MaxASCII {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}
	return !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || !unicode.Is(wordRunes, r)
}
