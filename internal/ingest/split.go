package ingest

import (
	"regexp"
	"strings"
)

var splitName = regexp.MustCompile(
	`^(?:.*[-_ ])?(train|training|trainval|val|valid|validation|dev|eval|test|testing|t10k|holdout)(?:[-_ ]?(?:set|data|images|\d+))?$`)

// splitWord returns the word, such as train, that makes a name such as Train2017 a split's, or "".
func splitWord(name string) string {
	if m := splitName.FindStringSubmatch(strings.ToLower(name)); m != nil {
		return m[1]
	}
	return ""
}
