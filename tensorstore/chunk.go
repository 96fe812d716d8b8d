package tensorstore

import (
	"context"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/tensorql/tensorql/internal/objstore"
)

const (
	maxSyncing       = 4         // objects being made durable while the next is written
	writeBufferBytes = 256 << 10 // smaller blocks are gathered into one write
)

// staging tracks the objects that a writer has made and no commit refers to yet.
type staging struct {
	ctx   context.Context
	store objstore.Store
	syncs errgroup.Group

	mu   sync.Mutex // tensors are written side by side
	open map[*objectWriter]bool
	keys []string
	err  error // of a sync, so that the writer stops early
}

func newStaging(ctx context.Context, store objstore.Store) *staging {
	s := &staging{ctx: ctx, store: store, open: map[*objectWriter]bool{}}
	s.syncs.SetLimit(maxSyncing)
	return s
}

func (s *staging) create(folder string) (*objectWriter, error) {
	s.mu.Lock()
	err := s.err
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	w := &objectWriter{staging: s, id: newID()}
	if w.upload, err = s.store.Create(s.ctx, w.id.key(folder)); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[w], s.keys = true, append(s.keys, w.id.key(folder))
	return w, nil
}

// wait returns once every closed object is durable.
func (s *staging) wait() error { return s.syncs.Wait() }

// discard removes what it can of the staged objects. What stays is harmless.
func (s *staging) discard() {
	for w := range s.open {
		w.upload.Abort()
	}
	_ = s.wait()
	for _, key := range s.keys {
		_ = s.store.Delete(context.WithoutCancel(s.ctx), key)
	}
	s.keep()
}

// keep gives up the staged objects to a commit.
func (s *staging) keep() {
	s.keys = nil
	clear(s.open)
}

// objectWriter writes one object as a series of blocks.
type objectWriter struct {
	staging *staging
	id      id
	upload  objstore.Upload
	size    int64
	buffer  []byte
}

// write adds a block. A large one goes to the store straight from the caller's memory.
func (w *objectWriter) write(data []byte) (ref, error) {
	e := extent{offset: w.size, length: len(data), sum: xxh3.Hash(data)}
	w.size += int64(e.padded())
	if len(w.buffer)+len(data) > writeBufferBytes {
		if err := w.flush(); err != nil {
			return ref{}, err
		}
	}
	if len(data) > writeBufferBytes {
		if err := w.upload.Write(data); err != nil {
			return ref{}, err
		}
	} else {
		w.buffer = append(w.buffer, data...)
	}
	w.buffer = append(w.buffer, make([]byte, e.padded()-e.length)...)
	return ref{w.id, e}, nil
}

func (w *objectWriter) flush() error {
	if len(w.buffer) == 0 {
		return nil
	}
	err := w.upload.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

// close ends the object and makes it durable in the background.
func (w *objectWriter) close() error {
	if err := w.flush(); err != nil {
		return err
	}
	s := w.staging
	s.mu.Lock()
	delete(s.open, w)
	s.mu.Unlock()
	s.syncs.Go(func() error {
		err := w.upload.Commit()
		if err != nil {
			s.mu.Lock()
			s.err = err
			s.mu.Unlock()
		}
		return err
	})
	return nil
}
