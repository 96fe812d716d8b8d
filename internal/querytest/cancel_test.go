package querytest

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/function"
)

// fuse is a context that is cancelled once it has been checked so many times. It stands in for a clock.
type fuse struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func newFuse(t tester, checks int64) *fuse {
	f := &fuse{}
	f.Context, f.cancel = context.WithCancel(t.Context())
	f.left.Store(checks)
	return f
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

// TICK(x) is x. The query is cancelled at its first call, after which each worker may finish only what it has begun.
func TestOperatorsStopWhenCancelled(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	const threads = 3
	input := counting(t, 100_000).inMemory(t)
	for _, text := range []string{
		"SELECT * WHERE TICK(id) > 0",
		"SELECT * FROM (SELECT * ORDER BY w) WHERE TICK(id) > 0",
		"SELECT * ORDER BY TICK(id)",
		"SELECT * ORDER BY TICK(id) LIMIT 1",
		"SELECT DISTINCT TICK(id)",
		"SELECT SUM(TICK(id))",
		"SELECT id GROUP BY TICK(w)",
		"SELECT * ARRANGE BY TICK(w)",
		"SELECT * LIMIT 1 PER TICK(w)",
		"SELECT [TICK(id)] UNGROUP BY SPLIT",
		"SELECT * SAMPLE BY TICK(w)",
		"SELECT * SUMMARIZE BY TICK(id) LIMIT 2",
		"SELECT * FROM dataset a JOIN dataset b ON a.id = TICK(b.id)",
		"SELECT * FROM dataset a JOIN dataset b ON TICK(a.id) = b.id",
		"SELECT * FROM dataset a JOIN dataset b ON TICK(a.id + b.id) < 0",
		"SELECT TICK(id) UNION SELECT id",
		"SELECT id EXCEPT SELECT TICK(id)",
		"SELECT 1 IN (SELECT TICK(id))",
		"SELECT BM25_SIMILARITY(CAST(TICK(id) AS TEXT), '1')",
		"EXPLAIN ANALYZE SELECT * WHERE TICK(id) > 0",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		session := newSession(t)
		var calls atomic.Int64
		check(t, session.Functions.Register(&function.Def{Name: "TICK", Group: "Tests", Bind: func(args []function.Arg) (function.Bound, error) {
			return function.Bound{Type: args[0].Type, Eval: func(args []*column.Vector, _ int) (*column.Vector, error) {
				cancel()
				calls.Add(1)
				return args[0], nil
			}}, nil
		}}))
		_, err := session.Query(ctx, exec.Request{Text: text, Input: input, Threads: threads})
		if cancel(); !errors.Is(err, context.Canceled) || calls.Load() > threads {
			t.Errorf("%s: got error %v after %d batches", text, err, calls.Load())
		}
	}
}

// These do most of their work without evaluating anything, so they must look at the context themselves.
func TestLongLoopsCheckTheContext(t *testing.T) {
	input, session := counting(t, 5000).inMemory(t), newSession(t)
	for text, more := range map[string]string{
		"SELECT * EXPAND BY 0":                        "SELECT * EXPAND BY 1000",
		"SELECT * SAMPLE BY w LIMIT 1":                "SELECT * SAMPLE BY w LIMIT 1000000",
		"SELECT * WHERE id::TEXT LIKE '7'":            "SELECT * WHERE REGEXP_MATCHES(id::TEXT, '7')",
		"SELECT 1 WHERE FALSE":                        "SELECT 1 WHERE FALSE" + strings.Repeat(" OR FALSE", 2000),
		"SELECT * SUMMARIZE BY id LIMIT 1":            "SELECT * SUMMARIZE BY id LIMIT 100",
		"SELECT * FROM dataset, (SELECT 1 LIMIT 1) b": "SELECT * FROM dataset, (SELECT 1 LIMIT 100) b",
	} {
		checks := int64(0)
		for ; ; checks++ {
			_, err := session.Query(newFuse(t, checks), exec.Request{Text: text, Input: input, Threads: 1})
			if err == nil {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%s, cancelled at check %d: %v", text, checks, err)
			}
		}
		_, err := session.Query(newFuse(t, checks+3), exec.Request{Text: more, Input: input, Threads: 1})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%.80s checks no more often than %s: got error %v", more, text, err)
		}
	}
}
