package tql

import "github.com/tensorql/tensorql/internal/scanner"

// QuoteName returns s as a name in a query, in double quotes only if it needs them.
func QuoteName(s string) string {
	if scanner.IsWord(s) && !scanner.IsReserved(scanner.Upper(s)) {
		return s
	}
	return scanner.Quote(s, `"`)
}

// QuoteString returns s as a string literal.
func QuoteString(s string) string { return scanner.Quote(s, "'") }
