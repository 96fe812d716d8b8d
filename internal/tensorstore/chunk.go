package tensorstore

import (
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/tensorql/tensorql/internal/objstore"
)

const (
	maxSyncing  = 4         // objects being made durable while the next is written
	directBytes = 512 << 10 // a block from this size on is not copied to a buffer
	// Linux can cache a file that was written in aligned pieces of this size in huge pages, which scans read faster.
	maxWriteBytes = 2 << 20
	maxBuffered   = 64 << 20 // by all of a writer's tensors together
)

// staging tracks the objects that a writer has made and no commit refers to yet.
type staging struct {
	ctx        context.Context
	store      objstore.Store
	syncs      errgroup.Group
	writeBytes int64

	mu     sync.Mutex // tensors are written side by side
	open   map[*objectWriter]bool
	keys   []string
	closed []stagedObject
	bytes  int64 // of those
	err    error // of a sync, so that the writer stops early
}

func newStaging(ctx context.Context, store objstore.Store, tensors int) *staging {
	s := &staging{ctx: ctx, store: store, open: map[*objectWriter]bool{}}
	s.writeBytes = max(64<<10, min(maxWriteBytes, int64(maxBuffered)>>bits.Len(uint(tensors))))
	s.syncs.SetLimit(maxSyncing)
	return s
}

func (s *staging) create(folder string, name id) (*objectWriter, error) {
	s.mu.Lock()
	err := s.err
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	w := &objectWriter{staging: s, id: name}
	if w.upload, err = s.store.Create(s.ctx, w.id.key(folder)); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[w], s.keys = true, append(s.keys, w.id.key(folder))
	return w, nil
}

// put writes an object of one block, and waits until it is durable.
func (s *staging) put(folder string, name id, data []byte) (ref, error) {
	object, err := s.create(folder, name)
	if err != nil {
		return ref{}, err
	}
	return object.finish(data)
}

// wait returns once every closed object is durable.
func (s *staging) wait() error { return s.syncs.Wait() }

// discard removes what it can of the staged objects. What stays is harmless.
func (s *staging) discard() {
	keys := s.keys
	s.keep()
	_ = s.wait()
	remove := func(ctx context.Context, key string) error {
		ctx, cancel := context.WithTimeout(ctx, tidyTime)
		defer cancel()
		_ = s.store.Delete(ctx, key)
		return ctx.Err()
	}
	ctx := context.WithoutCancel(s.ctx)
	if objstore.IsRemote(s.store.String()) {
		_ = inParallel(ctx, keys, remove) // it stops once the server does not answer
		return
	}
	for _, key := range keys {
		_ = remove(ctx, key)
	}
}

// remove deletes a staged object that has turned out to be of no use.
func (s *staging) remove(key string) {
	if s.store.Delete(s.ctx, key) == nil {
		s.keys = slices.DeleteFunc(s.keys, func(k string) bool { return k == key })
	}
}

// adopt takes over the objects of another staging, to discard or keep them with its own.
func (s *staging) adopt(other *staging) {
	_ = other.wait()
	keys := other.keys
	other.keep()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys = append(s.keys, keys...)
}

// keep gives up the staged objects to a commit. Those that a failed edit left unfinished are of no use to it.
func (s *staging) keep() {
	for w := range s.open {
		w.upload.Abort()
	}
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

// write adds a block.
func (w *objectWriter) write(data []byte) (ref, error) {
	e := extent{offset: w.size, length: len(data), sum: xxh3.Hash(data)}
	var padding [blockAlign]byte
	if err := w.append(data); err != nil {
		return ref{}, err
	}
	return ref{w.id, e}, w.append(padding[:e.padded()-e.length])
}

// append gathers small pieces into writes that end at multiples of the write size. A large one goes straight from the caller's memory.
func (w *objectWriter) append(data []byte) error {
	if len(data) >= directBytes {
		if err := w.flush(); err != nil {
			return err
		}
		w.size += int64(len(data))
		return w.upload.Write(data)
	}
	for size := w.staging.writeBytes; len(data) > 0; {
		n := min(len(data), int(size-w.size%size))
		w.buffer, data = append(w.buffer, data[:n]...), data[n:]
		if w.size += int64(n); w.size%size == 0 {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *objectWriter) flush() error {
	if len(w.buffer) == 0 {
		return nil
	}
	err := w.upload.Write(w.buffer)
	w.buffer = w.buffer[:0]
	return err
}

// finish adds a last block, and waits until all closed objects are durable.
func (w *objectWriter) finish(data []byte) (ref, error) {
	at, err := w.write(data)
	if err == nil {
		err = w.close()
	}
	if err == nil {
		err = w.staging.wait()
	}
	return at, err
}

// close ends the object and makes it durable in the background.
func (w *objectWriter) close() error {
	if err := w.flush(); err != nil {
		return err
	}
	s := w.staging
	s.mu.Lock()
	delete(s.open, w)
	if s.bytes += w.size; w.size > 0 {
		s.closed = append(s.closed, stagedObject{w.id, w.size})
	}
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
