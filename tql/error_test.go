package tql

import (
	"strings"
	"testing"
)

func TestErrorText(t *testing.T) {
	const pad = "0123456789"
	long := strings.Repeat(pad, 20)
	for _, c := range []struct{ before, marked, after, want string }{
		{"SELECT * WHERE ", "lable", " = 3\n", "  SELECT * WHERE lable = 3\n                 ^^^^^"},
		{"SELECT ", "", "", "  SELECT \n         ^"},
		{"SELECT\r\n\ta, ", "(b\r\n)", "", "  line 2:     a, (b\n                 ^^"},
		{"'日本' ", "語", " b", "  '日本' 語 b\n         ^^"},
		{"'\x1b[2J\u202e' ", "\xff", "", `  '\x1b[2J\u202e' \xff` + "\n                  ^^^^"},
		{long, "x", long, "  ..." + long[164:] + "x" + long[:36] + "...\n" + strings.Repeat(" ", 41) + "^"},
		{"a ", long, "", "  a " + long[:36] + "...\n    " + strings.Repeat("^", 36)},
	} {
		span := Span{len(c.before), len(c.before) + len(c.marked)}
		e := &Error{Text: c.before + c.marked + c.after, Span: span, Message: "bad\a", Hint: "hint"}
		if want := "bad\\a\n" + c.want + "\nhint"; e.Error() != want {
			t.Errorf("got\n%s\nwant\n%s", e, want)
		}
	}
	if got := (&Error{Span: Span{5, 9}, Message: "bad"}).Error(); got != "bad" {
		t.Errorf("without a text, got %q", got)
	}
}
