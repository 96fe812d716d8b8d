//go:build linux || darwin

// Worker is the Go side of the benchmarks. bench/run.py starts it, and bench/README.md gives their protocol.
//
// With a workload's name it runs that alone in a loop, for profiling, on the data that run.py left:
//
//	go run ./bench/worker -cpuprofile cpu.prof Q1
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/pprof"
	"slices"
	"time"
)

// A task is a workload with its data loaded.
type task struct {
	// run does the work once.
	run func() (timing, error)
	// answer does the same work, and returns its result as numbers for the judge.
	answer func() ([]float64, error)
}

type timing struct {
	Seconds float64 `json:"seconds"`
	Note    string  `json:"note,omitempty"`
}

func since(start time.Time) timing { return timing{Seconds: time.Since(start).Seconds()} }

// A contender loads each of its workloads.
type contender map[string]func(context.Context, folder) (task, error)

var contenders = map[string]contender{
	"tensorql": {
		"L1": loadJPEGs,
		"L4": loadFashion,
		"W1": writeFrames,
		"Q1": selection("table", "SELECT * WHERE label = 3"),
		"Q2": selection("table", "SELECT * WHERE score > 0.9 AND split = 'train'"),
		"Q3": topScores,
		"Q4": selection("table", "SELECT * ORDER BY score"),
		"Q5": labelGroups,
		"Q6": selection("table", "SELECT * WHERE caption LIKE '%word%'"),
		"Q7": nearestVectors,
		"Q8": selection("fashion", "SELECT * WHERE AVG(image) > 100"),
	},
	"libjpeg-turbo": {"L1": decodeJPEGs},
}

func (c contender) load(ctx context.Context, data folder, workload string) (task, error) {
	load, ok := c[workload]
	if !ok {
		return task{}, fmt.Errorf("no workload %q", workload)
	}
	return load(ctx, data)
}

func main() {
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	data := flag.String("data", ".bench", "the `folder` that run.py keeps its data in")
	name := flag.String("contender", "tensorql", "tensorql or libjpeg-turbo")
	duration := flag.Duration("for", 5*time.Second, "how long to repeat the workload")
	profile := flag.String("cpuprofile", "", "write a profile of the loop, without loading and warm-up, to this `file`")
	flag.Parse()
	c, ok := contenders[*name]
	switch {
	case !ok:
		return fmt.Errorf("no contender %q", *name)
	case flag.NArg() > 1:
		return errors.New("give the flags first, and then one workload")
	case flag.NArg() == 0 && *profile != "":
		return errors.New("-cpuprofile needs a workload")
	case flag.NArg() == 0:
		return serve(ctx, c, folder(*data))
	}
	t, err := c.load(ctx, folder(*data), flag.Arg(0))
	if err != nil {
		return err
	}
	if _, err := t.run(); err != nil {
		return err
	}
	return profiled(*profile, func() error { return loop(t, *duration) })
}

func loop(t task, duration time.Duration) error {
	var ms []float64
	var note string
	for start := time.Now(); len(ms) == 0 || time.Since(start) < duration; {
		took, err := t.run()
		if err != nil {
			return err
		}
		ms, note = append(ms, took.Seconds*1000), took.Note
	}
	slices.Sort(ms)
	fmt.Printf("median %.3f ms, from %.3f to %.3f, in %d runs  %s\n", ms[len(ms)/2], ms[0], ms[len(ms)-1], len(ms), note)
	return nil
}

func profiled(path string, f func() error) error {
	if path == "" {
		return f()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = pprof.StartCPUProfile(file); err == nil {
		err = f()
		pprof.StopCPUProfile()
	}
	return errors.Join(err, file.Close())
}
