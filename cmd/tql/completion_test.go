//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql/cmd/tql/internal/cli"
)

// newCompletable makes a sandbox with a file and a branch whose names are commands to a careless shell.
func newCompletable(t *testing.T, shell string) sandbox {
	if _, err := exec.LookPath(shell); err != nil {
		t.Skip(shell, "is not installed")
	}
	s := newSandbox(t)
	s.run("branch", "relabel")
	s.run("branch", "re$(touch owned)")
	s.check(os.WriteFile(s.path("odd $(touch owned).csv"), nil, 0o644))
	t.Cleanup(func() {
		if _, err := os.Stat(s.path("owned")); err == nil {
			t.Error("a name was run")
		}
	})
	return s
}

func TestTabInBashAndZsh(t *testing.T) {
	for shell, start := range map[string]struct{ flag, setUp string }{"bash": {"--norc", ""}, "zsh": {"-f", "bindkey -e; autoload compinit; compinit -uD; "}} {
		t.Run(shell, func(t *testing.T) {
			s := newCompletable(t, shell)
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // which ends any wait that is in vain
			t.Cleanup(cancel)
			cmd := exec.CommandContext(ctx, shell, start.flag, "-i")
			cmd.Dir, cmd.Env = s.dir, []string{"TERM=vt100", "INPUTRC=" + os.DevNull, "HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}
			screen := s.onTerminal(cmd)
			screen.press(start.setUp+`eval "$(tql completion `+shell+`)"; PS1='> '`+"\r", `(?m)^>$`)
			for _, step := range [][2]string{
				{"tql imp\t", "tql import "},
				{"tql import --on-e\ts\t", "tql import --on-error skip "},
				{"tql 'SELECT 1' --format=pa\t", "tql 'SELECT 1' --format=parquet "},
				{"tql -d ~/d merge re\t", "tql -d ~/d merge relabel "},
				{"tql import od\t", `tql import odd\ \$\(touch\ owned\).csv `},
				{"tql serve --token-file=x\t", "tql serve --token-file=x.npy "},
				{"tql load --epochs x\t", "tql load --epochs x"},
				{"tql -d $(touch owned) log --at re\t", "tql -d $(touch owned) log --at re"},
			} {
				screen.press("\x15"+step[0]+"%", `(?m)^> `+regexp.QuoteMeta(step[1])+"%$") // Ctrl-U empties the line
			}
		})
	}
}

func TestTabInFish(t *testing.T) {
	s := newCompletable(t, "fish")
	for line, want := range map[string]string{
		"tql imp": "import", "tql import --on-error s": "skip", "tql 'SELECT 1' --format=pa": "--format=parquet", "tql -d ~/d merge re": "relabel",
		"tql import od": "odd $(touch owned).csv", "tql serve --token-file=x": "--token-file=x.npy", "tql load --epochs x": "",
	} {
		cmd := exec.CommandContext(t.Context(), "fish", "-c", "tql completion fish | source; complete -C $argv[1]", line)
		cmd.Dir, cmd.Env = s.dir, []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH")}
		out, err := cmd.CombinedOutput()
		if got := regexp.MustCompile(`\t.*|\n$`).ReplaceAllString(string(out), ""); err != nil || got != want {
			t.Errorf("%s: got %q (%v), want %q", line, out, err, want)
		}
	}
}

// The library checks most values, and names the right ones when it meets a wrong one.
func TestOfferedValuesAreTheLibrarys(t *testing.T) {
	s := newSandbox(t)
	s.check(os.WriteFile(s.path("t.csv"), []byte("a\n1\n"), 0o644))
	calls := map[string]string{"query": "DESCRIBE", "export": "DESCRIBE -o out", "load": "SELECT* --transform x=flip", "import": "t.csv --append"}
	for _, c := range publicCommands(program().Model()) {
		for _, f := range c.Flags {
			if !f.Tag.Has("values") || f.Name == "window" {
				continue
			}
			args := append(strings.Fields(c.Name+" "+calls[c.Name]), "--"+f.Name, "wrong")
			if f.Name == "resize-mode" {
				args = append(args, "--image", "a", "--resize", "1")
			}
			cmd, log := s.command(args...)
			failed, named := cmd.Run() != nil, regexp.MustCompile(`\w+`).FindAllString(log.String(), -1)
			for _, value := range cli.Values(f.Value) {
				if !failed || !slices.Contains(named, value) {
					t.Errorf("%s does not name %s: %s", args, value, log)
				}
			}
		}
	}
}
