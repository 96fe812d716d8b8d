package lang

import "github.com/tensorql/tensorql/internal/scanner"

// Programs send IN lists of many thousands of constants. Storing a token for each item and comma would be most of
// the cost of parsing them, so such a list travels through the grammar as one token.

// scanConstants visits the constants, with commas between them, that start at from, and returns where the last one ends.
// It reports whether they are all that comes before the closing parenthesis.
func scanConstants(text string, from int, visit func(Literal)) (end int, whole bool) {
	for {
		kind, span := scan(text, from)
		item := text[span.Start:span.End]
		switch {
		case kind == tokNumber:
			visit(Literal{Span: span, Kind: numberKind(item), Text: item})
		case kind == tokString:
			visit(Literal{Span: span, Kind: String, Text: scanner.Unquote(item)})
		case kind == tokWord && scanner.Upper(item) == "NULL":
			visit(Literal{Span: span, Kind: Null})
		case item == "-" && scanner.DigitAt(text, span.End):
			span.End += scanner.NumberLength(text[span.End:])
			item = text[span.Start:span.End]
			visit(Literal{Span: span, Kind: numberKind(item[1:]), Text: item})
		default:
			return 0, false
		}
		_, next := scan(text, span.End)
		if separator := text[next.Start:next.End]; separator != "," {
			return span.End, separator == ")"
		}
		from = next.End
	}
}

func constantsOf(t *token) []Expr {
	count := 0
	scanConstants(written(t), 0, func(Literal) { count++ })
	literals, items := make([]Literal, 0, count), make([]Expr, 0, count)
	scanConstants(written(t), 0, func(l Literal) {
		l.Start += t.Pos.Offset
		l.End += t.Pos.Offset
		literals = append(literals, l)
		items = append(items, &literals[len(literals)-1])
	})
	return items
}

func numberKind(unsigned string) LiteralKind {
	if scanner.SkipDigits(unsigned, 0) < len(unsigned) {
		return Float
	}
	return Integer
}
