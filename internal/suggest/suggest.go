// Package suggest finds the names that a misspelt one may have meant.
package suggest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxShown  = 3
	maxLength = 100 // longer names are not compared, which bounds the work
)

// Near returns a hint such as `did you mean "label"?`, or "" if no candidate is near name.
func Near(name string, candidates []string) string {
	type match struct {
		name     string
		distance int
	}
	var matches []match
	want := strings.ToLower(name)
	for _, c := range candidates {
		if len(c) > maxLength || len(name) > maxLength {
			continue
		}
		have := strings.ToLower(c)
		allowed := (len([]rune(want)) + 2) / 4
		if d := distance([]rune(want), []rune(have)); d <= allowed {
			matches = append(matches, match{c, d})
		} else if len(want) >= 3 && strings.Contains(have, want) {
			matches = append(matches, match{c, allowed + 1})
		}
	}
	if len(matches) == 0 {
		return ""
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.distance, b.distance) })
	var shown []string
	for _, m := range matches {
		if q := strconv.Quote(m.name); m.distance == matches[0].distance && len(shown) < maxShown && !slices.Contains(shown, q) {
			shown = append(shown, q)
		}
	}
	return "did you mean " + strings.Join(shown, " or ") + "?"
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	before, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		before, last, row = last, row, before
		row[0] = i + 1
		for j := range b {
			change := last[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
