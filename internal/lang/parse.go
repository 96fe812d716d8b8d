// Package lang parses and prints TQL.
//
// [Parse] turns text into a syntax tree whose nodes know their place in that text, and [Format] turns a tree
// back into text. The package knows nothing of datasets: names and types are the planner's to check.
// A parsed tree has a bounded depth, so it is safe to recurse over. Every function is safe for concurrent use.
package lang

import (
	"errors"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/tensorql/tensorql/tql"
)

// Parse parses one statement, which may end in a semicolon. Any error is a *[tql.Error].
func Parse(text string) (Statement, error) {
	statement, err := parse(text)
	if err != nil {
		if m, ok := errors.AsType[*mistake](err); ok {
			err = &tql.Error{Text: text, Span: tql.Span(m.Span), Message: m.Message, Hint: m.Hint, Limit: m.Limit}
		}
		return nil, err
	}
	return statement, nil
}

func parse(text string) (Statement, error) {
	if err := checkText(text); err != nil {
		return nil, err
	}
	lex, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	c := cursor{lex}
	rule, err := match(grammar(), c)
	if err != nil {
		return nil, err
	}
	if !c.atEnd() && rule.Command != nil {
		return nil, c.afterCommand(rule.Command)
	} else if !c.atEnd() {
		return nil, c.leftover("the end of the query")
	}
	if c.accept(";") && !c.Peek().EOF() {
		return nil, &mistake{Span: spanOf(c.Peek()), Message: "expected one statement, found more after the semicolon"}
	}
	statement := rule.build()
	if err := checkDepth(statement, 0, 0); err != nil {
		return nil, err
	}
	numberParams(statement)
	if s, ok := statement.(*CreateView); ok {
		s.Text = text[s.Query.Start:s.Query.End]
	}
	return statement, nil
}

// match runs a rule, and leaves the cursor after it.
func match[Rule any](parser *participle.Parser[Rule], c cursor) (*Rule, error) {
	rule, err := parser.ParseFromLexer(c.PeekingLexer, participle.AllowTrailing(true))
	if _, ours := errors.AsType[*mistake](err); err != nil && !ours {
		return nil, c.missingKeyword()
	}
	return rule, err
}

func numberParams(n Node) {
	count := 0
	Walk(n, func(n Node) bool {
		if p, ok := n.(*Param); ok {
			p.Index = count
			count++
		}
		return true
	})
}

// grammar is built on first use, so that programs which parse nothing do not pay for it.
var grammar = sync.OnceValue(buildGrammar)

func buildGrammar() *participle.Parser[statementRule] {
	var queries *participle.Parser[queryRule]
	on := func(lex *lexer.PeekingLexer) *exprParser { return &exprParser{cursor: cursor{lex}, queries: queries} }
	statements := participle.MustBuild[statementRule](
		participle.Lexer(tokenNames{}),
		participle.UseLookahead(0), // a branch that has taken a token is never abandoned
		participle.ParseTypeWith(func(lex *lexer.PeekingLexer) (Expr, error) { return on(lex).expr() }),
		participle.ParseTypeWith(func(lex *lexer.PeekingLexer) (selectItem, error) { return on(lex).item() }),
		participle.ParseTypeWith(func(lex *lexer.PeekingLexer) (rowCount, error) { return on(lex).rowCount() }),
		participle.ParseTypeWith(func(lex *lexer.PeekingLexer) (command, error) { return on(lex).command() }),
	)
	queries, err := participle.ParserForProduction[queryRule](statements)
	if err != nil {
		panic(err) // a fault in the grammar, whatever the input
	}
	return statements
}
