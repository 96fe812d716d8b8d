//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"

	"github.com/tensorql/tensorql"
)

const (
	screenWidth, screenHeight = 60, 14 // small, so that the prompt is soon on the last line

	up, ctrlA, ctrlC, ctrlD, ctrlR, altEnter = "\x1b[A", "\x01", "\x03", "\x04", "\x12", "\x1b\r"
)

// terminal runs the REPL on a pseudo-terminal that answers no question. Its output is read only in wait, so a long one stalls in between.
type terminal struct {
	sandbox
	cmd     *exec.Cmd
	pty     *os.File
	screen  vt10x.Terminal
	output  chan []byte
	raw     []byte
	applied int // the bytes of raw that are on the screen
}

// newPets makes a sandbox whose dataset has a red, a green and a blue picture, and names that are wide or try to act on a terminal.
func newPets(t *testing.T) sandbox {
	t.Parallel()
	s := sandbox{t, t.TempDir()}
	d, err := tensorql.Create(t.Context(), s.path("d"), []tensorql.Tensor{
		{Name: "image", Kind: tensorql.Image, DType: tensorql.Uint8, Shape: []int{1, 1, 3}},
		{Name: "label", Kind: tensorql.ClassLabel},
		{Name: "pet name", DType: tensorql.Text},
	})
	s.check(err)
	w := d.NewWriter(t.Context())
	s.check(w.AppendColumns(map[string]any{
		"image":    tensorql.Array{Shape: []int{3, 1, 1, 3}, Data: []uint8{255, 0, 0, 0, 255, 0, 0, 0, 255}},
		"label":    []string{"cat", "cow", "c\x1b]0;owned\a"},
		"pet name": []string{"日本語", strings.Repeat("long", 30), "\x1b]0;owned\a"},
	}))
	s.check(w.Commit(""))
	s.check(d.Close())
	return s
}

// start takes arguments, and variables as NAME=VALUE.
func (s sandbox) start(settings ...string) *terminal {
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute) // which ends any wait that is in vain
	s.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "tql", "-d", "d")
	cmd.Dir, cmd.Env = s.dir, []string{"TERM=xterm-256color", "TQL_HISTORY=history", "INPUTRC=" + os.DevNull, "HOME=" + s.dir}
	for _, setting := range settings {
		if strings.Contains(setting, "=") {
			cmd.Env = append(cmd.Env, setting)
		} else {
			cmd.Args = append(cmd.Args, setting)
		}
	}
	t := s.onTerminal(cmd)
	t.wait(`d: 3 rows.*\ntql>$`)
	return t
}

func (s sandbox) onTerminal(cmd *exec.Cmd) *terminal {
	f, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: screenWidth, Rows: screenHeight})
	s.check(err)
	t := &terminal{sandbox: s, cmd: cmd, pty: f, screen: vt10x.New(vt10x.WithSize(screenWidth, screenHeight)), output: make(chan []byte)}
	go func() {
		defer close(t.output)
		for {
			chunk := make([]byte, 4096)
			n, err := f.Read(chunk)
			if err != nil {
				return
			}
			t.output <- chunk[:n]
		}
	}()
	s.Cleanup(func() { // the test's context has killed the process by then
		t.drain()
		_, _ = cmd.Wait(), f.Close()
	})
	return t
}

func (t *terminal) drain() {
	for chunk := range t.output {
		t.raw = append(t.raw, chunk...)
	}
}

func (t *terminal) text() string {
	lines := strings.Split(t.screen.String(), "\n")
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// wait reads until the screen matches a pattern.
func (t *terminal) wait(pattern string) {
	t.Helper()
	for want := regexp.MustCompile(pattern); !want.MatchString(t.text()); {
		chunk, open := <-t.output
		if !open {
			t.Fatalf("waited for %s, with\n%s", pattern, t.text())
		}
		for t.raw = append(t.raw, chunk...); utf8.FullRune(t.raw[t.applied:]); {
			_, size := utf8.DecodeRune(t.raw[t.applied:])
			_, _ = t.screen.Write(t.raw[t.applied : t.applied+size]) // it writes to memory
			t.applied += size
		}
	}
}

// press types keys, and waits for the screen to match a pattern.
func (t *terminal) press(keys, pattern string) {
	t.Helper()
	_, err := t.pty.WriteString(keys)
	t.check(err)
	t.wait(pattern)
}

// leave ends the session, which must go well, and returns all that it wrote.
func (t *terminal) leave(keys string) string {
	t.Helper()
	t.press(keys, "")
	t.drain()
	t.check(t.cmd.Wait())
	for _, bad := range []string{"\x1b]0;", "\x1b[6n"} { // the dataset's text, and a question to the terminal
		if strings.Contains(string(t.raw), bad) {
			t.Errorf("%q reached the terminal", bad)
		}
	}
	return string(t.raw)
}

// cellOf returns the cell at which some text last starts.
func (t *terminal) cellOf(text string) vt10x.Glyph {
	screen := t.text()
	before := screen[:strings.LastIndex(screen, text)]
	return t.screen.Cell(utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]), strings.Count(before, "\n"))
}
