package transform

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql/internal/suggest"
)

const (
	maxSteps = 32
	maxSide  = 16384 // a square of this side is within maxPixels
)

// stepKinds lists the steps that a spec may name.
var stepKinds = []struct {
	name  string
	usage string
	parse func(args []string) (step, error)
}{
	{"resize", "resize(SHORTER_SIDE) or resize(HEIGHT,WIDTH)", parseResize},
}

// Parse reads a comma-separated list of steps. A blank spec leaves images as they are.
func Parse(spec string) (*Pipeline, error) {
	items, err := splitList(spec)
	if err != nil {
		return nil, fmt.Errorf("transform %s: %w", quote(spec), err)
	}
	if len(items) > maxSteps {
		return nil, fmt.Errorf("transform %s: %d steps is past the limit of %d", quote(spec), len(items), maxSteps)
	}
	p := &Pipeline{}
	for i, item := range items {
		if item == "" {
			return nil, fmt.Errorf("transform %s: step %d is empty", quote(spec), i+1)
		}
		st, err := parseStep(item)
		if err != nil {
			return nil, fmt.Errorf("transform step %s: %w", quote(item), err)
		}
		p.steps = append(p.steps, st)
	}
	return p, nil
}

// parseStep reads name or name(args).
func parseStep(item string) (step, error) {
	name, rest, hasArgs := strings.Cut(item, "(")
	name = strings.TrimSpace(name)
	inside, closed := strings.CutSuffix(rest, ")")
	args, err := splitList(inside)
	if hasArgs && (!closed || err != nil) {
		return nil, errors.New(`expected a comma after ")"`)
	}
	var names, usages []string
	for _, kind := range stepKinds {
		if kind.name == name {
			st, err := kind.parse(args)
			if err != nil {
				return nil, fmt.Errorf("%w; write %s", err, kind.usage)
			}
			return st, nil
		}
		names, usages = append(names, kind.name), append(usages, kind.usage)
	}
	hint := suggest.Near(name, names)
	if hint == "" {
		hint = "the steps are " + strings.Join(usages, ", ")
	}
	return nil, fmt.Errorf("unknown step %s; %s", quote(name), hint)
}

// splitList cuts text at the commas outside parentheses, and trims the items. Blank text has none.
func splitList(text string) ([]string, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	var items []string
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '(':
			depth++
		case c == ')' && depth == 0:
			return nil, errors.New(`a ")" has no "("`)
		case c == ')':
			depth--
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if depth > 0 {
		return nil, errors.New(`a "(" is not closed`)
	}
	return append(items, strings.TrimSpace(text[start:])), nil
}

func parseSide(arg string) (int, error) {
	n, err := strconv.Atoi(arg)
	if err != nil || n < 1 || n > maxSide {
		return 0, fmt.Errorf("a size must be a whole number from 1 to %d, not %s", maxSide, quote(arg))
	}
	return n, nil
}

// quote makes a user's text safe and short enough for a message.
func quote(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}
