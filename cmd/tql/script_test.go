package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata, and add to api/cli.txt")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tql": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", UpdateScripts: *update, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "flip": flip, "arrow": printArrow, "photo": photo, "npy": npy, "notes": notes,
		},
	})
}

// status N COMMAND... runs a command that must exit with the status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d", got)
	}
}

// flip FOLDER flips a bit in the middle of the largest file in a folder.
func flip(ts *testscript.TestScript, _ bool, args []string) {
	paths, err := filepath.Glob(filepath.Join(ts.MkAbs(args[0]), "*"))
	ts.Check(err)
	var largest string
	var data []byte
	for _, path := range paths {
		if content := ts.ReadFile(path); len(content) > len(data) {
			largest, data = path, []byte(content)
		}
	}
	data[len(data)/2] ^= 1
	ts.Check(os.Remove(largest))
	ts.Check(os.WriteFile(largest, data, 0o644))
}

// arrow file|stream PATH prints the columns of Arrow IPC in that format.
func printArrow(ts *testscript.TestScript, _ bool, args []string) {
	data := []byte(ts.ReadFile(args[1]))
	if args[0] == "file" {
		_, err := ipc.NewFileReader(bytes.NewReader(data))
		ts.Check(err)
		data = data[8:] // after its magic number, a file is a stream
	}
	r, err := ipc.NewReader(bytes.NewReader(data))
	ts.Check(err)
	for r.Next() {
		for i, c := range r.RecordBatch().Columns() {
			fmt.Fprint(ts.Stdout(), r.Schema().Field(i).Name, " ", c.DataType().Name())
			for row := range c.Len() {
				fmt.Fprint(ts.Stdout(), " ", c.ValueStr(row))
			}
			fmt.Fprintln(ts.Stdout())
		}
	}
	ts.Check(r.Err())
}
