package lang

import (
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tensorql/tensorql/internal/scanner"
)

// The kinds of token: the scanner's, and those that the tokenizer tells from their neighbours.
const (
	tokEOF      = lexer.TokenType(scanner.EOF)
	tokWord     = lexer.TokenType(scanner.Word) // a name, or a keyword that may also be one
	tokQuoted   = lexer.TokenType(scanner.Quoted)
	tokString   = lexer.TokenType(scanner.String)
	tokNumber   = lexer.TokenType(scanner.Number)
	tokSymbol   = lexer.TokenType(scanner.Symbol)
	tokUnclosed = lexer.TokenType(scanner.Unclosed)
	tokInvalid  = lexer.TokenType(scanner.Invalid)

	tokKeyword    = tokInvalid - 1 // a word that cannot be a name here
	tokQueryParen = tokInvalid - 2 // a "(" that holds a query
	tokConstants  = tokInvalid - 3 // all the items of an IN list that holds only constants
)

func scan(text string, from int) (lexer.TokenType, Span) {
	kind, start, end := scanner.Next(text, from)
	return lexer.TokenType(kind), Span{start, end}
}
