package importer

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var splitName = regexp.MustCompile(
	`^(?:.*[-_ ])?(train|training|trainval|val|valid|validation|dev|eval|test|testing|t10k|holdout)(?:[-_ ]?(?:set|data|images|\d+))?$`)

// SplitWord returns the word, such as train, that makes a name such as Train2017 a split's, or "".
func SplitWord(name string) string {
	if m := splitName.FindStringSubmatch(strings.ToLower(name)); m != nil {
		return m[1]
	}
	return ""
}

// EscapeInvalid writes the bytes that are not UTF-8 as \xNN.
func EscapeInvalid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && n == 1 {
			fmt.Fprintf(&out, `\x%02x`, s[0])
		} else {
			out.WriteString(s[:n])
		}
		s = s[n:]
	}
	return out.String()
}

// HasExtension makes a [Format.Claims].
func HasExtension(extensions ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(extensions, filepath.Ext(name)) }
}

// Count spells a number of things, as in "2 rows".
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
