package stress

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// mountVariable names the folder that a test in a mount namespace of its own may mount on.
const mountVariable = "TQL_STRESS_MOUNT"

// scarcity uses up all but some of what a disk has, with files in an empty folder.
type scarcity func(folder string, free int)

func leavePages(folder string, free int) {
	var disk syscall.Statfs_t
	must(syscall.Statfs(folder, &disk))
	f := get(os.Create(filepath.Join(folder, "ballast")))
	must(syscall.Fallocate(int(f.Fd()), 0, 0, (int64(disk.Bavail)-int64(free))*int64(os.Getpagesize())))
	must(f.Close())
}

func leaveInodes(folder string, free int) {
	var disk syscall.Statfs_t
	must(syscall.Statfs(folder, &disk))
	for i := range int(disk.Ffree) - free {
		must(os.WriteFile(filepath.Join(folder, fmt.Sprint(i)), nil, 0o666))
	}
}

func TestFullDisk(t *testing.T) {
	if !*stress {
		t.Skip("make stress runs it")
	}
	mount := os.Getenv(mountVariable)
	if mount == "" {
		cmd := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount", get(os.Executable()), "-stress", "-test.v", "-test.timeout=5m", "-test.run=^TestFullDisk$")
		cmd.Env = append(os.Environ(), mountVariable+"="+t.TempDir())
		output, err := cmd.CombinedOutput()
		if t.Logf("in a mount namespace:\n%s", output); err != nil {
			t.Fatalf("%v (the test needs unshare, and leave to make user and mount namespaces)", err)
		}
		return
	}
	must(syscall.Mount("tmpfs", mount, "tmpfs", 0, fmt.Sprintf("nr_blocks=%d,nr_inodes=%d", 2048, 400)))
	for name, fill := range map[string]scarcity{"pages": leavePages, "inodes": leaveInodes} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(mount, name)
			runScriptShortOfRoom(t, dir, fill)
			must(os.RemoveAll(dir))
		})
	}
}

// runScriptShortOfRoom tries each step with no room, and then with more and more until it works, all through one handle.
func runScriptShortOfRoom(t *testing.T, dir string, fill scarcity) {
	ctx, ballast := t.Context(), dir+".ballast"
	want := createForScript(ctx, dir)
	d := get(open(ctx, dir, ""))
	defer func() { must(d.Close()) }()
	var refusals, cleanups int
	for n := range 2 * len(script) {
		for free, done := 0, false; !done; free++ {
			must(os.Mkdir(ballast, 0o777))
			fill(ballast, free)
			before := files(dir)
			err := runStep(ctx, d, n)
			when := fmt.Sprintf("%s with %d free gives %v", stepAt(n).name, free, err)
			switch done = err == nil; {
			case done:
				want = want.afterStep(n)
			case !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), dir) || strings.Contains(err.Error(), "may or may not") || free > 100:
				t.Fatal(when)
			case stepAt(n).name != stagingStep && !slices.Equal(files(dir), before):
				t.Fatalf("%s, and leaves files behind", when)
			default:
				refusals++
			}
			if n < len(script) { // the second round leaves its garbage to the script's own gc
				if _, err := clean(ctx, dir); err == nil {
					cleanups++
				} else if !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "nothing was removed") {
					t.Fatalf("%s, and then gc gives %v", when, err)
				}
			}
			verify(t, dir)
			if got := readState(ctx, dir); !got.equal(want) {
				t.Fatalf("%s, and leaves%v", when, got)
			}
			if stepAt(n).name == "gc" && n > len(script) {
				t.Log(when)
			}
			must(os.RemoveAll(ballast))
		}
	}
	if t.Logf("%d writes were refused and then worked; %d cleanups worked beside them", refusals, cleanups); refusals < len(script) {
		t.Error("the disk was not full")
	}
	cleanAndVerify(t, dir)
}
