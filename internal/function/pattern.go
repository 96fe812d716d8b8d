package function

import (
	"errors"
	"strings"
	"unicode/utf8"
)

// syntax says how to read a LIKE or GLOB pattern.
type syntax struct {
	anyRun, anyOne rune
	escape         string // one character, or none
	fold           bool
}

func likeSyntax() syntax { return syntax{anyRun: '%', anyOne: '_'} }
func globSyntax() syntax { return syntax{anyRun: '*', anyOne: '?'} }

// pattern is the pieces between the wildcards that match any run. Taking each at its earliest place is always right,
// so matching never backtracks over a piece, and costs at most the text's length times the pattern's.
type pattern struct {
	pieces []piece
	fold   bool
}

// piece is literal texts with exactly one character between each two.
type piece []string

func (s syntax) compile(text string) (*pattern, error) {
	if utf8.RuneCountInString(s.escape) > 1 {
		return nil, errors.New("ESCAPE needs one character, not " + quote(s.escape))
	}
	p := &pattern{fold: s.fold}
	var current piece
	var literal strings.Builder
	endLiteral := func() {
		current = append(current, p.folded(literal.String()))
		literal.Reset()
	}
	escaped := false
	for rest := text; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		char := rest[:size]
		rest = rest[size:]
		switch {
		case escaped:
			escaped = false
			literal.WriteString(char)
		case char == s.escape:
			escaped = true
		case r == s.anyOne:
			endLiteral()
		case r == s.anyRun:
			endLiteral()
			if len(p.pieces) == 0 || !current.isEmpty() {
				p.pieces = append(p.pieces, current)
			}
			current = nil
		default:
			literal.WriteString(char)
		}
	}
	if escaped {
		return nil, errors.New("the pattern " + quote(text) + " ends with its escape character")
	}
	endLiteral()
	p.pieces = append(p.pieces, current)
	return p, nil
}

func (p *pattern) folded(s string) string {
	if p.fold {
		return strings.ToLower(s)
	}
	return s
}

func (p *pattern) matches(s string) bool {
	s, ok := p.pieces[0].cutPrefix(p.folded(s))
	last := len(p.pieces) - 1
	if last == 0 || !ok {
		return ok && s == ""
	}
	for _, middle := range p.pieces[1:last] {
		if s, ok = middle.skipPast(s); !ok {
			return false
		}
	}
	return p.pieces[last].ends(s)
}

// prefix is what every match starts with.
func (p *pattern) prefix() string {
	if p.fold {
		return ""
	}
	return p.pieces[0][0]
}

// substring is the text that the pattern looks for, if it does no more than that.
func (p *pattern) substring() string {
	if p.fold || len(p.pieces) != 3 || !p.pieces[0].isEmpty() || !p.pieces[2].isEmpty() || len(p.pieces[1]) != 1 {
		return ""
	}
	return p.pieces[1][0]
}

func (p piece) isEmpty() bool { return len(p) == 1 && p[0] == "" }

func (p piece) cutPrefix(s string) (string, bool) {
	s, ok := strings.CutPrefix(s, p[0])
	for _, literal := range p[1:] {
		if !ok || s == "" {
			return "", false
		}
		_, size := utf8.DecodeRuneInString(s)
		s, ok = strings.CutPrefix(s[size:], literal)
	}
	return s, ok
}

func (p piece) ends(s string) bool {
	for i := len(p) - 1; ; i-- {
		var ok bool
		if s, ok = strings.CutSuffix(s, p[i]); !ok || i == 0 {
			return ok
		}
		_, size := utf8.DecodeLastRuneInString(s)
		if size == 0 {
			return false
		}
		s = s[:len(s)-size]
	}
}

func (p piece) skipPast(s string) (string, bool) {
	for s != "" {
		at := strings.Index(s, p[0])
		if at < 0 {
			break
		}
		if rest, ok := p.cutPrefix(s[at:]); ok {
			return rest, true
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
	return "", false
}
