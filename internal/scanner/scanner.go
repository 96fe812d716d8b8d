// Package scanner cuts TQL text into tokens, for the parser and for the shell's colours and completion.
package scanner

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is that of a token. Blanks and closed comments lie between tokens.
type Kind int

// The kinds count down from -1, as the parser's library wants.
const (
	EOF  Kind = -1 - iota
	Word      // a name or a keyword
	Quoted
	String
	Number
	Symbol
	Unclosed // a string, quoted name or comment that runs to the end of the text
	Invalid
)

// Next finds the first token at or after from. It judges nothing, so that its callers can pass over mistakes.
func Next(text string, from int) (kind Kind, start, end int) {
	for from < len(text) {
		rest := text[from:]
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r) || r == '\uFEFF':
		case strings.HasPrefix(rest, "--"):
			if size = strings.IndexAny(rest, "\r\n"); size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			if size = commentLength(rest); size < 0 {
				return Unclosed, from, len(text)
			}
		default:
			kind, length := firstToken(rest)
			return kind, from, from + length
		}
		from += size
	}
	return EOF, from, from
}

// commentLength returns -1 if the comment is not closed. Comments nest, as in standard SQL.
func commentLength(s string) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return -1
}

func firstToken(s string) (kind Kind, length int) {
	switch c := s[0]; {
	case c == '\'':
		return quotedToken(s, String)
	case c == '"':
		return quotedToken(s, Quoted)
	case DigitAt(s, 0) || c == '.' && DigitAt(s, 1):
		n := NumberLength(s)
		if tail := wordLength(s[n:]); tail > 0 {
			return Invalid, n + tail
		}
		return Number, n
	case strings.HasPrefix(s, "..."):
		return Symbol, 3
	}
	switch s[:min(2, len(s))] {
	case "<=", ">=", "<>", "!=", "==", "||", "//":
		return Symbol, 2
	case "&&", "->", "**":
		return Invalid, 2
	}
	if strings.IndexByte("()[],.:;?+-*/%=<>", s[0]) >= 0 {
		return Symbol, 1
	}
	if n := wordLength(s); n > 0 {
		return Word, n
	}
	_, size := utf8.DecodeRuneInString(s)
	return Invalid, size
}

func quotedToken(s string, kind Kind) (Kind, int) {
	for i := 1; ; i++ {
		n := strings.IndexByte(s[i:], s[0])
		if n < 0 {
			return Unclosed, len(s)
		}
		if i += n + 1; i == len(s) || s[i] != s[0] {
			return kind, i
		}
	}
}

// DigitAt reports whether s has a digit at i.
func DigitAt(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

// SkipDigits returns the end of the digits that start at i.
func SkipDigits(s string, i int) int {
	for DigitAt(s, i) {
		i++
	}
	return i
}

// NumberLength measures the number that s starts with.
func NumberLength(s string) int {
	n := SkipDigits(s, 0)
	if strings.HasPrefix(s[n:], ".") {
		n = SkipDigits(s, n+1)
	}
	if n < len(s) && (s[n] == 'e' || s[n] == 'E') {
		i := n + 1
		if i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		if DigitAt(s, i) {
			n = SkipDigits(s, i)
		}
	}
	return n
}

// wordLength measures the word that s starts with.
func wordLength(s string) int {
	for i, r := range s {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r)) {
			return i
		}
	}
	return len(s)
}
