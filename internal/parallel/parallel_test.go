package parallel

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/tensorql/tensorql/internal/fault"
)

func TestResultsComeInOrderAndWorkStaysClose(t *testing.T) {
	for workers := 1; workers <= 5; workers++ {
		var consumed atomic.Int64
		err := Ordered(t.Context(), workers, 500, func(worker, i int) (int, error) {
			for range rand.N(5) {
				runtime.Gosched()
			}
			if worker >= workers || int64(i) >= consumed.Load()+int64(lead*workers) {
				return 0, fmt.Errorf("worker %d took piece %d with %d consumed", worker, i, consumed.Load())
			}
			return i, nil
		}, func(i int) error {
			if want := consumed.Add(1) - 1; int64(i) != want {
				return fmt.Errorf("got piece %d, want %d", i, want)
			}
			return nil
		})
		if err != nil || consumed.Load() != 500 {
			t.Errorf("%d workers: %d consumed, %v", workers, consumed.Load(), err)
		}
	}
}

func TestTheFirstOutcomeInOrderWins(t *testing.T) {
	work := func(_, i int) (int, error) {
		if i > 10 {
			return 0, fmt.Errorf("piece %d", i)
		}
		return i, nil
	}
	for range 100 {
		failed := Ordered(t.Context(), 4, 100, work, func(int) error { return nil })
		stopped := Ordered(t.Context(), 4, 100, work, func(i int) error {
			if i == 10 {
				return Stop
			}
			return nil
		})
		if failed == nil || failed.Error() != "piece 11" || stopped != nil {
			t.Fatalf("got %v without Stop and %v with", failed, stopped)
		}
	}
}

func TestPanicsAndCancellationAreErrors(t *testing.T) {
	if err := Each(t.Context(), 3, 10, func(int) error { panic("bug") }); !errors.Is(err, fault.ErrInternal) {
		t.Errorf("a panic gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Each(ctx, 3, 1<<40, func(int) error {
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("cancelling gave %v", err)
	}
}
