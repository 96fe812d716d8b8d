package scanner

import "strings"

// IsReserved reports whether a word, in upper case, needs quotes to be a name.
func IsReserved(word string) bool {
	switch word {
	case "ALL", "AND", "AS", "BETWEEN", "BY", "CASE", "DISTINCT", "ELSE", "EXCEPT", "FALSE", "FROM",
		"HAVING", "ILIKE", "IN", "INTERSECT", "IS", "JOIN", "LIKE", "LIMIT", "NOT", "NULL", "ON", "OR",
		"SELECT", "THEN", "TRUE", "UNION", "USING", "WHEN", "WHERE", "WITH":
		return true
	}
	return false
}

// Upper changes ASCII letters only, so that no other letter turns into part of a keyword.
func Upper(s string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r - 'a' + 'A'
		}
		return r
	}, s)
}

// IsWord reports whether all of s is one word.
func IsWord(s string) bool { return s != "" && wordLength(s) == len(s) }

// Quote puts s between marks, and doubles those in it.
func Quote(s, mark string) string { return mark + strings.ReplaceAll(s, mark, mark+mark) + mark }

// Unquote undoes [Quote].
func Unquote(s string) string {
	mark := s[:1]
	return strings.ReplaceAll(s[1:len(s)-1], mark+mark, mark)
}
