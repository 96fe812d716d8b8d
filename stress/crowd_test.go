package stress

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/tensorstore"
)

const (
	writers   = 8
	appends   = 50 // by each
	batchRows = 3

	// retention is short enough for gc to remove what compaction replaces while the test runs. A slow process may outlast it.
	retention = 250 * time.Millisecond
)

// outlasted reports whether err is what gc may do to slow work. File times come from a coarse clock, hence the margin.
// A version's period runs from when its successor was dated, which a reader cannot see.
func outlasted(err error, began time.Time) bool {
	return errors.Is(err, fault.ErrNotFound) && strings.Contains(err.Error(), "version expired") ||
		errors.Is(err, fault.ErrConflict) && strings.Contains(err.Error(), "gc removed") && time.Since(began) > retention-20*time.Millisecond
}

// repeat runs work until ctx ends, without cancelling it, and prints how much it says it did.
func repeat(ctx context.Context, pause time.Duration, work func(context.Context) (int, error)) {
	total := 0
	for last := false; !last; time.Sleep(pause) {
		last = ctx.Err() != nil
		began := time.Now()
		n, err := work(context.WithoutCancel(ctx))
		if err == nil {
			total += n
		} else if !outlasted(err, began) {
			panic(err)
		}
	}
	fmt.Println(total)
}

// appendBatches prints the id and message of each commit.
func appendBatches(ctx context.Context, dir string, writer int) {
	d := get(open(ctx, dir, ""))
	for n := 0; n < appends; {
		name, began := fmt.Sprint(writer, "-", n), time.Now()
		v, err := commit(ctx, d, name, func(w *tensorstore.Writer) error { return appendRows(w, batch(name, batchRows)) })
		if err == nil {
			fmt.Println(v.ID(), name)
			n++
		} else if !outlasted(err, began) {
			panic(err)
		}
	}
}

// checkBatches panics unless the rows are whole batches, with each writer's in order from its first.
func checkBatches(rows []row) {
	next := map[byte]int{}
	for got := range slices.Chunk(rows, batchRows) {
		writer := got[0].key[0]
		if want := batch(fmt.Sprintf("%c-%d", writer, next[writer]), batchRows); !slices.Equal(got, want) {
			panic(fmt.Sprintf("got %v in place of %v", got, want))
		}
		next[writer]++
	}
}

// readBatches checks the newest version again and again: reader 0 through one handle, the others through a new one each time.
func readBatches(ctx context.Context, dir string, reader int) {
	var seen []row
	kept := get(open(ctx, dir, ""))
	repeat(ctx, 20*time.Millisecond, func(ctx context.Context) (_ int, err error) {
		d := kept
		if reader == 0 {
			err = d.Refresh(ctx)
		} else if d, err = open(ctx, dir, ""); err == nil {
			defer func() { must(d.Close()) }()
		}
		if err != nil {
			return 0, err
		}
		rows, err := readRows(ctx, d.Head())
		if err != nil {
			return 0, err
		}
		if checkBatches(rows); len(rows) < len(seen) || !slices.Equal(rows[:len(seen)], seen) {
			panic("rows that were seen before have changed")
		}
		seen = rows
		return 1, nil
	})
}

func cleanOften(ctx context.Context, dir string, _ int) {
	d := get(open(ctx, dir, ""))
	repeat(ctx, 20*time.Millisecond, func(ctx context.Context) (int, error) {
		cleaned, err := d.Clean(ctx, tensorstore.CleanOptions{Retention: retention})
		if err != nil {
			return 0, err
		}
		return len(cleaned.Objects), nil
	})
}

func compactSometimes(ctx context.Context, dir string, _ int) {
	d := get(open(ctx, dir, ""))
	repeat(ctx, 200*time.Millisecond, func(ctx context.Context) (int, error) {
		must(d.Refresh(ctx))
		_, err := commit(ctx, d, "compact", compact)
		return 1, err
	})
}

func TestManyProcessesAppend(t *testing.T) {
	ctx, dir, began := t.Context(), t.TempDir(), time.Now()
	create(ctx, dir, nil)
	bystanders := map[string]*child{
		"versions read by one handle": start(t, "read", dir, 0), "versions read by new handles": start(t, "read", dir, 1),
		"objects removed": start(t, "clean", dir, 0), "compactions": start(t, "compact", dir, 0),
	}
	var appenders []*child
	for writer := range writers {
		appenders = append(appenders, start(t, "append", dir, writer))
	}
	var acknowledged, logged []string
	for _, c := range appenders {
		acknowledged = append(acknowledged, get(c.finish())...)
	}
	t.Logf("%d commits in %s", len(acknowledged), time.Since(began))
	for _, c := range bystanders {
		must(c.input.Close())
	}
	for what, c := range bystanders {
		count := get(c.finish())[0]
		if t.Log(count, what); count == "0" && strings.Contains(what, "read") {
			t.Error("a reader was shut out")
		}
	}

	d := get(open(ctx, dir, ""))
	for c, err := range d.Log(ctx, d.Head()) {
		if must(err); c.Message != "create" && c.Message != "compact" {
			logged = append(logged, c.ID+" "+c.Message)
		}
	}
	slices.Sort(acknowledged)
	if slices.Sort(logged); len(logged) != writers*appends || !slices.Equal(logged, acknowledged) {
		t.Errorf("the %d commits in the log are not the %d acknowledged", len(logged), len(acknowledged))
	}
	rows := get(readRows(ctx, d.Head()))
	if checkBatches(rows); len(rows) != writers*appends*batchRows {
		t.Errorf("there are %d rows", len(rows))
	}
	must(d.Close())
	cleanAndVerify(t, dir)
}
