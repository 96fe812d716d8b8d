package function

import (
	"strings"

	"github.com/tensorql/tensorql/internal/column"
)

func patternOperators() []builtin {
	anyCase := likeSyntax()
	anyCase.fold = true
	return []builtin{
		{name: "LIKE", min: 2, max: 3, bind: likeSyntax().bind},
		{name: "ILIKE", min: 2, max: 3, bind: anyCase.bind},
		{name: "GLOB", min: 2, max: 3, bind: globSyntax().bind},
	}
}

func (s syntax) bind(c *call) (Bound, error) {
	plainText := c.dtype(0) == column.Text && c.args[0].Type.Rank() == 0
	for i := range c.args {
		if err := c.texts(i); err != nil {
			return Bound{}, err
		}
	}
	if text, ok := constantText(c.args[1]); ok && c.args[1].Literal && strings.Contains(text, "*") && !strings.Contains(text, "%") {
		s.anyRun, s.anyOne = globSyntax().anyRun, globSyntax().anyOne
	}
	b, known, err := matcher(c, func(text, escape string) (*pattern, error) {
		own := s
		own.escape = escape
		return own.compile(text)
	})
	if known != nil && plainText {
		b.Substring, b.Prefix = known.substring(), known.prefix()
	}
	return b, err
}

func constantText(arg Arg) (string, bool) {
	if arg.Const == nil || arg.Type.Rank() > 0 || !arg.Type.DType.IsString() || arg.Const.Nulls.Any() {
		return "", false
	}
	return arg.Const.Strs[0], true
}

// matcher binds the test of text against a pattern, with an optional third text that says how to read it.
// If those two are constant, it compiles them now and returns the result too.
func matcher[P interface{ matches(string) bool }](c *call, compile func(text, option string) (P, error)) (b Bound, known P, err error) {
	text, fixed := constantText(c.args[1])
	option := ""
	if len(c.args) > 2 && fixed {
		option, fixed = constantText(c.args[2])
	}
	if fixed {
		if known, err = compile(text, option); err != nil {
			return b, known, &ArgError{Index: 1, Message: err.Error()}
		}
	}
	b, err = c.elementwise(column.Bool, nullsWin, func(args []*column.Vector, n int) (*column.Vector, error) {
		out := newResult(column.Bool, n, args...)
		x, m := args[0].Strs, mask(args[0])
		p, ready, last := known, fixed, [2]string{}
		return fill(out, func(i int) (err error) {
			if !fixed {
				var source [2]string
				for k, v := range args[1:] {
					source[k] = v.Strs[i&mask(v)]
				}
				if !ready || source != last {
					if p, err = compile(source[0], source[1]); err != nil {
						return err
					}
					ready, last = true, source
				}
			}
			out.Data[i] = bit(p.matches(x[i&m]))
			return nil
		})
	})
	return b, known, err
}
