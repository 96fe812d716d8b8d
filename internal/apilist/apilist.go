// Package apilist holds tests to the listings in api/, which record what programs may rely on, one fact a line.
package apilist

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Check compares the facts that hold now with those listed at path. With update it lists the new ones.
// It never takes one out, so a fact that no longer holds is an error either way.
func Check(path string, facts []string, update bool) error {
	text, err := os.ReadFile(path)
	if err != nil && (!update || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	var broken, unlisted error
	if gone := without(listed, facts); len(gone) > 0 {
		broken = fmt.Errorf("these lines of %s no longer hold, which breaks programs that rely on them; bring them back:\n\t%s", path, strings.Join(gone, "\n\t"))
	}
	switch added := without(facts, listed); {
	case len(added) > 0 && update:
		unlisted = os.WriteFile(path, []byte(strings.Join(without(append(listed, added...), nil), "\n")+"\n"), 0o666)
	case len(added) > 0:
		unlisted = fmt.Errorf("%s lacks these; if they are to be kept for ever, run make generate:\n\t%s", path, strings.Join(added, "\n\t"))
	}
	return errors.Join(broken, unlisted)
}

// without returns the lines that are not among others, sorted and once each.
func without(lines, others []string) []string {
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	return slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(others, line) })
}
