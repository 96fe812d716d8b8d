package tql

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// The kinds of token.
const (
	tokEOF     = lexer.EOF
	tokWord    = lexer.EOF - iota // a name, or a keyword that may also be one
	tokKeyword                    // a word that cannot be a name here
	tokQuoted
	tokString
	tokNumber
	tokSymbol
	tokQueryParen // a "(" that holds a query
	tokConstants  // all the items of an IN list that holds only constants
	tokUnclosed   // a string, quoted name or comment that runs to the end of the text
	tokInvalid
)

// scan finds the first token at or after from. It judges nothing, so that Split can pass over mistakes.
func scan(text string, from int) (lexer.TokenType, Span) {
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
				return tokUnclosed, Span{from, len(text)}
			}
		default:
			kind, length := firstToken(rest)
			return kind, Span{from, from + length}
		}
		from += size
	}
	return tokEOF, Span{from, from}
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

func firstToken(s string) (kind lexer.TokenType, length int) {
	switch c := s[0]; {
	case c == '\'':
		return quotedToken(s, tokString)
	case c == '"':
		return quotedToken(s, tokQuoted)
	case digitAt(s, 0) || c == '.' && digitAt(s, 1):
		n := numberLength(s)
		if tail := wordLength(s[n:]); tail > 0 {
			return tokInvalid, n + tail
		}
		return tokNumber, n
	case strings.HasPrefix(s, "..."):
		return tokSymbol, 3
	}
	switch s[:min(2, len(s))] {
	case "<=", ">=", "<>", "!=", "==", "||", "//":
		return tokSymbol, 2
	case "&&", "->", "**":
		return tokInvalid, 2
	}
	if strings.IndexByte("()[],.:;?+-*/%=<>", s[0]) >= 0 {
		return tokSymbol, 1
	}
	if n := wordLength(s); n > 0 {
		return tokWord, n
	}
	_, size := utf8.DecodeRuneInString(s)
	return tokInvalid, size
}

func quotedToken(s string, kind lexer.TokenType) (lexer.TokenType, int) {
	for i := 1; ; i++ {
		n := strings.IndexByte(s[i:], s[0])
		if n < 0 {
			return tokUnclosed, len(s)
		}
		if i += n + 1; i == len(s) || s[i] != s[0] {
			return kind, i
		}
	}
}

func digitAt(s string, i int) bool { return i < len(s) && '0' <= s[i] && s[i] <= '9' }

func skipDigits(s string, i int) int {
	for digitAt(s, i) {
		i++
	}
	return i
}

func numberLength(s string) int {
	n := skipDigits(s, 0)
	if strings.HasPrefix(s[n:], ".") {
		n = skipDigits(s, n+1)
	}
	if n < len(s) && (s[n] == 'e' || s[n] == 'E') {
		i := n + 1
		if i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		if digitAt(s, i) {
			n = skipDigits(s, i)
		}
	}
	return n
}

func wordLength(s string) int {
	for i, r := range s {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r)) {
			return i
		}
	}
	return len(s)
}

// Split cuts a script at the semicolons outside strings, quoted names and comments.
// Statements come without their semicolon or the blanks and comments around them, and empty ones are dropped.
// rest is the unfinished tail, to which more input can be appended; it is empty if only blanks and complete comments remain.
func Split(script string) (statements []string, rest string) {
	start, end := -1, 0
	for {
		kind, span := scan(script, end)
		switch {
		case kind == tokEOF:
			if start >= 0 {
				rest = script[start:]
			}
			return statements, rest
		case script[span.Start] == ';':
			if start >= 0 {
				statements = append(statements, script[start:end])
			}
			start = -1
		case start < 0:
			start = span.Start
		}
		end = span.End
	}
}
