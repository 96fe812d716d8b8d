package loader

import (
	"context"
	"fmt"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/tensorql/tensorql/internal/column"
	"github.com/tensorql/tensorql/internal/exec"
	"github.com/tensorql/tensorql/internal/view"
)

// Fingerprint stands for all that decides which rows the ranks get: the view, its order, WorldSize, BatchSize and DropLast.
// It is the same in every process, so ranks can compare theirs. If two differ in the view or the order,
// [Loader.Resume] with the other's [State] says how.
func (l *Loader) Fingerprint(ctx context.Context) (string, error) {
	s, err := l.State(ctx)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintln(s.Version, s.Commits, s.View, s.Shuffle, s.Seed, s.BlockRows, s.WindowBlocks, s.Lanes,
		l.shard.World, l.shard.BatchSize, l.shard.DropLast)
	return fmt.Sprintf("%x", xxh3.HashString128(text).Bytes()), nil
}

// identity is a digest of a view's rows and columns, worked out when it is first needed. Saved states hold it.
// It leaves out the query's text and the dataset's location, so that adding AT or moving the data keeps it.
type identity struct {
	mu     sync.Mutex
	digest string
}

func (id *identity) of(ctx context.Context, v *view.View) (string, error) {
	id.mu.Lock()
	defer id.mu.Unlock()
	if id.digest != "" {
		return id.digest, nil
	}
	h := xxh3.New()
	for _, f := range v.Fields {
		fmt.Fprintf(h, "%q %s\n", f.Name, f.DType)
	}
	if v.SeedUsed {
		fmt.Fprintln(h, "seed", v.Seed)
	}
	if err := hashRows(ctx, h, v); err != nil {
		return "", err
	}
	id.digest = fmt.Sprintf("%x", h.Sum128().Bytes())
	return id.digest, nil
}

// hashRows takes stored rows as runs of positions, which are the same however the selection is held.
func hashRows(ctx context.Context, h *xxh3.Hasher, v *view.View) error {
	if _, stored := v.Source.(view.Stored); !stored {
		sum, err := exec.Fingerprint(ctx, v)
		fmt.Fprintln(h, v.Len(), sum)
		return err
	}
	const step = 1 << 16
	var run [2]int64 // from and to
	add := func(from, to int64) {
		if from != run[1] {
			_, _ = h.Write(column.BytesOf(run[:])) // it cannot fail
			run[0] = from
		}
		run[1] = to
	}
	for at := int64(0); at < v.Len(); at += step {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows, err := v.Rows.Map(column.Range(at, min(at+step, v.Len())))
		if err != nil {
			return err
		}
		if rows.List == nil {
			add(rows.From, rows.To)
		}
		for _, row := range rows.List {
			add(row, row+1)
		}
	}
	_, err := h.Write(column.BytesOf(run[:]))
	return err
}
