package lang

import (
	"errors"
	"io"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tensorql/tensorql/internal/scanner"
)

// A token's Value is what the grammar matches: words in upper case, and one spelling for each operator.
// The text as written travels in Pos.Filename, the only other string that participle's token has.
type token = lexer.Token

func written(t *token) string { return t.Pos.Filename }

func spanOf(t *token) Span { return Span{t.Pos.Offset, t.Pos.Offset + len(written(t))} }

func spanOfAll(tokens []token) Span {
	return Span{tokens[0].Pos.Offset, spanOf(&tokens[len(tokens)-1]).End}
}

// tokenNames tells participle the kinds of token that the grammar names.
type tokenNames struct{}

func (tokenNames) Symbols() map[string]lexer.TokenType {
	return map[string]lexer.TokenType{"EOF": tokEOF, "Keyword": tokKeyword, "QueryParen": tokQueryParen}
}

func (tokenNames) Lex(string, io.Reader) (lexer.Lexer, error) {
	return nil, errors.New("lang: the grammar reads only the output of tokenize")
}

// tokenizer refuses bad tokens and deep brackets, before anything recurses.
type tokenizer struct {
	text  string
	end   int // of the last token
	depth int
	count int
	signs int       // how many prefix operators have come in a row
	last  [2]string // the values of the last two tokens
}

func (z *tokenizer) Next() (token, error) {
	t, err := z.read()
	z.last = [2]string{z.last[1], t.Value}
	if z.signs++; t.Value != "NOT" && t.Value != "-" && t.Value != "+" {
		z.signs = 0
	}
	switch z.count++; {
	case z.signs > maxNesting+1: // the first may be infix
		return t, tooDeep(spanOf(&t))
	case z.count > maxTokens && !t.EOF():
		return t, tooMany(spanOf(&t))
	}
	return t, err
}

func (z *tokenizer) read() (token, error) {
	kind, span := scan(z.text, z.end)
	if z.last == [2]string{"IN", "("} {
		if end, ok := scanConstants(z.text, span.Start, func(Literal) {}); ok {
			kind, span.End = tokConstants, end
		}
	}
	if kind == tokEOF {
		span = Span{z.end, z.end} // errors point just past the last token, not past blanks and comments
	}
	z.end = span.End
	text := z.text[span.Start:span.End]
	t := token{Type: kind, Value: text, Pos: lexer.Position{Filename: text, Offset: span.Start}}
	switch kind {
	case tokUnclosed:
		return t, unclosed(&t)
	case tokInvalid:
		return t, invalid(&t)
	case tokQuoted:
		if text == `""` {
			return t, &mistake{Span: span, Message: "a name cannot be empty", Hint: "the empty string is ''"}
		}
	case tokWord:
		if t.Value = scanner.Upper(text); scanner.IsReserved(t.Value) {
			t.Type = tokKeyword
		}
	case tokSymbol:
		switch text {
		case "==":
			t.Value = "="
		case "<>":
			t.Value = "!="
		case "(", "[":
			if z.depth++; z.depth > maxNesting {
				return t, tooDeep(span)
			}
		case ")", "]":
			z.depth = max(z.depth-1, 0)
		}
	}
	return t, nil
}

func tokenize(text string) (*lexer.PeekingLexer, error) {
	// A text that may have too many tokens is read through first, so that none is stored only to be refused.
	for z := (tokenizer{text: text}); len(text) > maxTokens; {
		if t, err := z.Next(); err != nil {
			return nil, err
		} else if t.EOF() {
			break
		}
	}
	z := &tokenizer{text: text}
	lex, err := lexer.Upgrade(z)
	if err != nil {
		return nil, err
	}
	classify(lex.Range(0, lexer.RawCursor(z.count)))
	return lex, nil
}

// classify settles the tokens whose meaning depends on what follows, so that the grammar never backtracks.
func classify(tokens []token) {
	var open []int
	for i := range len(tokens) - 1 {
		t, next := &tokens[i], &tokens[i+1]
		switch {
		case t.Type == tokWord && next.Value == "BY", t.Value == "TOP" && next.Type == tokNumber:
			t.Type = tokKeyword
		case t.Value == "ALL" && next.Value == "(":
			t.Type = tokWord
		case t.Value == "%" && i >= 2 && tokens[i-2].Value == "LIMIT" && isPercentSign(&tokens[i-1], t, next):
			t.Value = "PERCENT"
		case t.Value == "(":
			open = append(open, i)
			if next.Value == "SELECT" || next.Value == "WITH" {
				t.Type = tokQueryParen
			}
		case t.Value == ")" && len(open) > 0:
			// "((SELECT 1) UNION ...)" is a query, while "((SELECT 1) + 1)" is not.
			inner := open[len(open)-1]
			open = open[:len(open)-1]
			if inner > 0 && tokens[inner].Type == tokQueryParen && tokens[inner-1].Value == "(" && continuesQuery(tokens[i+1:]) {
				tokens[inner-1].Type = tokQueryParen
			}
		}
	}
}

// isPercentSign tells "LIMIT 10%" from a remainder.
func isPercentSign(count, sign, next *token) bool {
	if count.Type != tokNumber && count.Value != "?" {
		return false
	}
	if next.EOF() || next.Value == ";" || next.Value == ")" {
		return true
	}
	return spanOf(count).End == sign.Pos.Offset && (next.Type == tokWord || next.Type == tokKeyword)
}

func continuesQuery(rest []token) bool {
	switch rest[0].Value {
	case ")", "UNION", "INTERSECT", "EXCEPT", "LIMIT", "OFFSET":
		return true
	}
	return len(rest) > 1 && rest[1].Value == "BY"
}

// cursor is a position among the tokens.
type cursor struct{ *lexer.PeekingLexer }

func (c cursor) at(value string) bool { return c.Peek().Value == value }

func (c cursor) accept(value string) bool {
	if !c.at(value) {
		return false
	}
	c.Next()
	return true
}

func (c cursor) expect(value string) error {
	if c.accept(value) {
		return nil
	}
	if scanner.IsWord(value) {
		return c.expected(value)
	}
	return c.expected(`"` + value + `"`)
}

// ahead returns the token n places past the next one.
func (c cursor) ahead(n int) *token {
	lex := *c.PeekingLexer
	for range n {
		lex.Next()
	}
	return lex.Peek()
}

// behind returns the nth last token consumed, or a blank one. The 0th is the next.
func (c cursor) behind(n int) *token {
	i := c.RawCursor() - lexer.RawCursor(n)
	if i < 0 {
		return &token{}
	}
	return &c.Range(i, i+1)[0]
}

func (c cursor) offset() int { return c.Peek().Pos.Offset }

// since returns the span from start to the end of the last token consumed.
func (c cursor) since(start int) Span { return Span{start, spanOf(c.behind(1)).End} }

func (c cursor) name() (*Name, error) {
	t := c.Peek()
	if t.Type != tokWord && t.Type != tokQuoted {
		return nil, c.expectedName()
	}
	return nameOf(c.Next()), nil
}

func nameOf(t *token) *Name {
	if t.Type == tokQuoted || t.Type == tokString {
		return &Name{Span: spanOf(t), Name: scanner.Unquote(t.Value), Quoted: true}
	}
	return &Name{Span: spanOf(t), Name: written(t)}
}
