package loader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tensorql/tensorql/internal/fault"
	"github.com/tensorql/tensorql/internal/inside"
	"github.com/tensorql/tensorql/internal/view"
	"github.com/tensorql/tensorql/loader/internal/order"
)

// State is how far a loader has come, and in what order. Ranks that are in step have the same one.
// Save it with encoding/json. Epoch and Rows may be changed, to start anywhere; the rest is for [Loader.Resume] to check.
type State struct {
	// Epoch is the one to iterate next, and Rows how many of its rows all ranks together have been handed.
	Epoch int   `json:"epoch"`
	Rows  int64 `json:"rows"`

	Version      int      `json:"version"` // of the order
	Commits      []string `json:"commits"` // that the view reads
	View         string   `json:"view"`    // a digest of its rows and columns
	Shuffle      bool     `json:"shuffle"`
	Seed         uint64   `json:"seed"`
	BlockRows    int64    `json:"block_rows"` // this and the next two are 0 unless the shuffle goes by blocks
	WindowBlocks int64    `json:"window_blocks"`
	Lanes        int      `json:"lanes"`
	Decoder      string   `json:"decoder"` // of JPEGs; empty if the loader decodes no image
}

// State counts the batches that have been handed over, not those that are prepared. During an epoch's last batch it is
// that epoch with all its rows, and once the loop has ended it is the start of the next.
func (l *Loader) State(ctx context.Context) (State, error) {
	digest, err := l.identity.of(ctx, inside.View(l.view))
	if err != nil {
		return State{}, err
	}
	s := State{Version: order.Version, Commits: []string{}, View: digest, Shuffle: l.spec.Shuffle, Seed: l.spec.Seed}
	for _, v := range l.source.Versions {
		if commit := view.CommitOf(v); !slices.Contains(s.Commits, commit) {
			s.Commits = append(s.Commits, commit)
		}
	}
	if l.spec.BlockRows > 0 {
		s.BlockRows, s.WindowBlocks, s.Lanes = l.spec.BlockRows, l.spec.WindowBlocks, l.spec.Lanes
	}
	s.Decoder, _ = l.decoder()
	s.Epoch, s.Rows = l.progress.get()
	return s, nil
}

// Resume makes the next [Loader.Epoch] go on from a state, if it is given the state's epoch; any other starts at its beginning.
// The world size, the batch size and the transforms may have changed. Another view or order is a [tensorql.ErrConflict].
func (l *Loader) Resume(ctx context.Context, saved State) error {
	own, err := l.State(ctx)
	if err != nil {
		return err
	}
	notHex := func(commit string) bool { return strings.Trim(commit, "0123456789abcdef") != "" }
	switch {
	case saved.Version < 1 || saved.View == "" || slices.ContainsFunc(saved.Commits, notHex):
		return errors.New("that is not a loader's state")
	case saved.Version != own.Version:
		return fmt.Errorf("the state is of version %d, and this release reads version %d", saved.Version, own.Version)
	}
	if why := mismatch(saved, own); why != "" {
		return fault.New(fault.ErrConflict, "%s", why)
	}
	if saved.Epoch < 0 {
		return fmt.Errorf("epochs are numbered from 0, so there is no epoch %d", saved.Epoch)
	}
	shard := l.shard
	shard.Start = saved.Rows
	if err := shard.Validate(); err != nil {
		return err
	}
	l.progress.resume(saved)
	return nil
}

// mismatch says why two states are of different orders, or is empty.
func mismatch(saved, own State) string {
	switch {
	case slices.Contains(saved.Commits, "") && !slices.Equal(saved.Commits, own.Commits):
		return "the state is of a view of uncommitted changes, which cannot be opened again"
	case !slices.Equal(saved.Commits, own.Commits):
		return fmt.Sprintf("the state is of another version of the data; query it with AT '%s', where this view reads '%s'",
			strings.Join(saved.Commits, "' and AT '"), strings.Join(own.Commits, "' and '"))
	case saved.View != own.View:
		return "the state is of another view of this version; use the same query, with the same parameters and seed"
	case saved.Shuffle != own.Shuffle:
		return fmt.Sprintf("the state has shuffle set to %t, and this loader to %t", saved.Shuffle, own.Shuffle)
	case saved.Seed != own.Seed:
		return fmt.Sprintf("the state has seed %d, and this loader %d", saved.Seed, own.Seed)
	case saved.BlockRows != own.BlockRows || saved.WindowBlocks != own.WindowBlocks || saved.Lanes != own.Lanes:
		return fmt.Sprintf("the state shuffles %s, and this loader %s; use the same window and lanes", saved.mixing(), own.mixing())
	}
	return ""
}

func (s State) mixing() string {
	if s.BlockRows == 0 {
		return "uniformly"
	}
	return fmt.Sprintf("%d blocks of %d rows in each of %d lanes", s.WindowBlocks, s.BlockRows, s.Lanes)
}

// progress follows the epoch that last began or handed over a batch.
type progress struct {
	mu      sync.Mutex
	epoch   int
	rows    int64
	resumed bool // and no epoch has begun since, so one that was already running has no say
	decoder string
}

func (p *progress) get() (epoch int, rows int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.epoch, p.rows
}

func (p *progress) savedDecoder() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.decoder
}

func (p *progress) resume(s State) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.epoch, p.rows, p.decoder, p.resumed = s.Epoch, s.Rows, s.Decoder, true
}

// begin returns the row at which an epoch starts.
func (p *progress) begin(epoch int) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.resumed || p.epoch != epoch {
		p.epoch, p.rows = epoch, 0
	}
	p.resumed = false
	return p.rows
}

func (p *progress) reach(epoch int, rows int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.resumed {
		p.epoch, p.rows = epoch, rows
	}
}
