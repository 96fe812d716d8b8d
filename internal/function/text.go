package function

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/tensorql/tensorql/internal/column"
)

func textFunctions() []builtin {
	return []builtin{{
		name: "LOWER", min: 1, max: 1, bind: mapText(strings.ToLower),
		signature: "LOWER(text)",
		doc:       "The text in lower case.",
		example:   "LOWER('Ankle Boot')", result: `"ankle boot"`,
	}, {
		name: "UPPER", min: 1, max: 1, bind: mapText(strings.ToUpper),
		signature: "UPPER(text)",
		doc:       "The text in upper case.",
		example:   "UPPER('Ankle Boot')", result: `"ANKLE BOOT"`,
	}, {
		name: "LENGTH", aliases: []string{"LEN"}, min: 1, max: 1, bind: bindLength,
		signature: "LENGTH(x)",
		doc:       "The number of characters in a text, of bytes in bytes, of items in a JSON array, or along the first axis of a tensor.",
		example:   "LENGTH('naïve')", result: "5",
	}, {
		name: "SUBSTR", aliases: []string{"SUBSTRING"}, min: 2, max: 3, bind: bindSubstr,
		signature: "SUBSTR(text, start [, length])",
		doc:       "Part of a text. As in SQL the first character is 1; a negative `start` counts from the end, and a negative `length` goes backwards.",
		example:   "SUBSTR('tensor', 2, 3)", result: `"ens"`,
	}, {
		name: "TRIM", min: 1, max: 2, bind: bindTrim,
		signature: "TRIM(text [, characters])",
		doc:       "The text without spaces, or without the given characters, at either end.",
		example:   "TRIM('  coat ')", result: `"coat"`,
	}, {
		name: "REGEXP_MATCHES", min: 2, max: 3, bind: bindRegexp,
		signature: "REGEXP_MATCHES(text, pattern [, options])",
		doc:       "Whether an RE2 pattern matches some part of the text. The option `'i'` ignores case, and `'s'` lets `.` match a newline.",
		example:   "REGEXP_MATCHES('img_042.jpg', '[0-9]+')", result: "true",
	}}
}

// textResult binds a function that gives text, once its arguments have been checked.
func (c *call) textResult(f func(text string, args []*column.Vector, i int) string) (Bound, error) {
	return c.elementwise(column.Text, nullsWin, func(args []*column.Vector, n int) (*column.Vector, error) {
		out, x, m := newResult(column.Text, n, args...), args[0].Strs, mask(args[0])
		return fill(out, func(i int) error {
			out.Strs[i] = f(x[i&m], args, i)
			return nil
		})
	})
}

func mapText(f func(string) string) func(*call) (Bound, error) {
	return func(c *call) (Bound, error) {
		if err := c.texts(0); err != nil {
			return Bound{}, err
		}
		return c.textResult(func(text string, _ []*column.Vector, _ int) string { return f(text) })
	}
}

func bindConcat(c *call) (Bound, error) {
	if c.args[0].Type.Rank() > 0 || c.args[1].Type.Rank() > 0 {
		return bindAppend(c)
	}
	d := column.Text
	if c.dtype(0) == column.Bytes || c.dtype(1) == column.Bytes {
		d = column.Bytes
	}
	for i := range c.args {
		if err := c.convert(i, scalarOf(d)); err != nil {
			return Bound{}, err
		}
	}
	return c.elementwise(d, nullsWin, func(args []*column.Vector, n int) (*column.Vector, error) {
		out, a, b := newResult(d, n, args...), args[0].Strs, args[1].Strs
		ma, mb, total := mask(args[0]), mask(args[1]), 0
		for i := range n {
			total += (len(a[i&ma]) + len(b[i&mb])) * int(bit(!out.Nulls.Get(i)))
		}
		if err := checkBatch(total, 1); err != nil {
			return nil, err
		}
		return fill(out, func(i int) error {
			out.Strs[i] = a[i&ma] + b[i&mb]
			return nil
		})
	})
}

func bindLength(c *call) (Bound, error) {
	count := utf8.RuneCountInString
	switch x := c.args[0].Type; {
	case x.Rank() > 0:
		return measure(func(shape []int) int { return shape[0] })(c)
	case x.DType == column.Bytes:
		count = func(s string) int { return len(s) }
	case x.DType == column.JSON:
		count = jsonLength
	default:
		if err := c.texts(0); err != nil {
			return Bound{}, err
		}
	}
	return Bound{Type: scalarOf(column.Int64), Eval: func(args []*column.Vector, n int) (*column.Vector, error) {
		out := newResult(column.Int64, n, args[0])
		lengths := column.As[int64](out.Data)
		return fill(out, func(i int) error {
			if lengths[i] = int64(count(args[0].Strs[i])); lengths[i] < 0 {
				out.Nulls.Set(i)
			}
			return nil
		})
	}}, nil
}

// jsonLength is -1 for a value that has no length.
func jsonLength(text string) int {
	switch value := gjson.Parse(text); {
	case value.IsArray():
		return itemCount(value)
	case value.Type == gjson.String:
		return utf8.RuneCountInString(value.Str)
	}
	return -1
}

func bindSubstr(c *call) (Bound, error) {
	if err := c.texts(0); err != nil {
		return Bound{}, err
	}
	if err := c.integers(1, len(c.args)-1); err != nil {
		return Bound{}, err
	}
	return c.textResult(func(text string, args []*column.Vector, i int) string {
		start, length := positionAt(args[1], i), farthest
		if len(args) > 2 {
			length = positionAt(args[2], i)
		}
		if start < 0 {
			start += utf8.RuneCountInString(text)
		} else {
			start--
		}
		from, to := max(start+min(length, 0), 0), start+max(length, 0)
		text = text[byteOffset(text, from):]
		return text[:byteOffset(text, to-from)]
	})
}

// byteOffset is where a text's first so many characters end.
func byteOffset(text string, characters int) int {
	for offset := range text {
		if characters--; characters < 0 {
			return offset
		}
	}
	return len(text)
}

func bindTrim(c *call) (Bound, error) {
	if err := c.texts(0, len(c.args)-1); err != nil {
		return Bound{}, err
	}
	return c.textResult(func(text string, args []*column.Vector, i int) string {
		if len(args) > 1 {
			return strings.Trim(text, args[1].Strs[i&mask(args[1])])
		}
		return strings.TrimFunc(text, func(r rune) bool { return unicode.Is(unicode.Zs, r) })
	})
}

type regularExpression struct{ *regexp.Regexp }

func (r regularExpression) matches(text string) bool { return r.MatchString(text) }

func bindRegexp(c *call) (Bound, error) {
	if err := c.texts(0, 1, len(c.args)-1); err != nil {
		return Bound{}, err
	}
	b, _, err := matcher(c, func(source, options string) (regularExpression, error) {
		if strings.Trim(options, "is") != "" {
			return regularExpression{}, errors.New("the options of REGEXP_MATCHES are i and s, not " + quote(options))
		}
		if options != "" {
			source = "(?" + options + ")" + source
		}
		compiled, err := regexp.Compile(source)
		return regularExpression{compiled}, err
	})
	b.slow = true
	return b, err
}
