package tensorstore

import (
	"context"
	"sync"

	"github.com/tensorql/tensorql/internal/column"
)

// LinkWindow is to the targets of links what a [Window] is to blocks: it reads them ahead of steps that are known in advance.
// A target is a whole object with no neighbours, so they are simply read in order.
type LinkWindow struct {
	ctx     context.Context
	budget  int64
	slots   chan struct{}
	readers sync.WaitGroup

	mu            sync.Mutex
	changed       sync.Cond
	steps         []linkStep // from done on
	bytes         int64
	done, awaited int64
	ended         bool
}

// WantedLink is a record of a linked column.
type WantedLink struct {
	Column *Column
	Record string
}

type linkStep struct {
	targets map[WantedLink]*comingLink
	bytes   int64
}

type comingLink struct {
	WantedLink
	arrived chan struct{}
	data    string
	err     error
}

// NewLinkWindow returns a window that holds about budget bytes. It ends with its context, and must then be closed.
func NewLinkWindow(ctx context.Context, budget int64) *LinkWindow {
	w := &LinkWindow{ctx: ctx, budget: budget, slots: make(chan struct{}, maxLinkRequests)}
	w.changed.L = &w.mu
	context.AfterFunc(w.ctx, w.End)
	return w
}

// Announce adds a step once there is room or need for it, and starts reading its targets. It is false once the window has ended.
func (w *LinkWindow) Announce(links []WantedLink) bool {
	const overhead = 512
	s := linkStep{targets: make(map[WantedLink]*comingLink, len(links)), bytes: overhead}
	var order []*comingLink
	for _, wanted := range links {
		if l, err := column.ParseLink(wanted.Record); err == nil && s.targets[wanted] == nil {
			coming := &comingLink{WantedLink: wanted, arrived: make(chan struct{})}
			s.targets[wanted], s.bytes, order = coming, s.bytes+int64(l.Size)+overhead, append(order, coming)
		}
	}
	if !w.add(s) {
		return false
	}
	for _, l := range order {
		w.slots <- struct{}{}
		w.readers.Go(func() {
			l.data, l.err = l.Column.follow(w.ctx, l.Record)
			close(l.arrived)
			<-w.slots
		})
	}
	return true
}

func (w *LinkWindow) add(s linkStep) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for !w.ended && w.bytes+s.bytes > w.budget && w.awaited <= w.announced() {
		w.changed.Wait()
	}
	if !w.ended {
		w.steps, w.bytes = append(w.steps, s), w.bytes+s.bytes
		w.changed.Broadcast()
	}
	return !w.ended
}

func (w *LinkWindow) announced() int64 { return w.done + int64(len(w.steps)) }

// End says that no more steps will be announced. Readers follow the links of any later ones themselves.
func (w *LinkWindow) End() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.ended = true
	w.changed.Broadcast()
}

type linkStepKey struct{}

// Await returns a context for the reads of a step, counted from 0.
func (w *LinkWindow) Await(ctx context.Context, step int64) context.Context {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaited = max(w.awaited, step+1)
	w.changed.Broadcast()
	for step >= w.announced() && !w.ended {
		w.changed.Wait()
	}
	if step >= w.announced() {
		return ctx
	}
	return context.WithValue(ctx, linkStepKey{}, w.steps[step-w.done])
}

// Done ends the oldest step.
func (w *LinkWindow) Done() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.steps) > 0 {
		w.bytes -= w.steps[0].bytes
		w.steps[0] = linkStep{}
		w.steps, w.done = w.steps[1:], w.done+1
		w.changed.Broadcast()
	}
}

// Close waits for the reads to end. It comes after the last Announce.
func (w *LinkWindow) Close() { w.readers.Wait() }

// linkAhead finds a target in the step that a context is for, or returns nil.
func linkAhead(ctx context.Context, c *Column, record string) *comingLink {
	s, _ := ctx.Value(linkStepKey{}).(linkStep)
	return s.targets[WantedLink{c, record}]
}

func (l *comingLink) wait(ctx context.Context) (string, error) {
	select {
	case <-l.arrived:
		return l.data, l.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
