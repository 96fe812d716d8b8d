package objstore

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Memory is a store for tests, which can fail any call and forget what was not synced.
type Memory struct {
	// Before, if set, runs ahead of each call, which fails with its error and has no effect.
	Before func(op, key string) error
	// After, if set, runs behind each change, which takes effect and yet fails with its error, as when a reply is lost.
	After func(op, key string) error

	mu      sync.Mutex
	objects map[string]memoryObject
}

type memoryObject struct {
	data   []byte
	synced bool
}

// NewMemory returns an empty store.
func NewMemory() *Memory { return &Memory{objects: map[string]memoryObject{}} }

// Crashed returns a copy holding only what would survive a power cut.
func (m *Memory) Crashed() *Memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	objects := maps.Clone(m.objects)
	maps.DeleteFunc(objects, func(_ string, o memoryObject) bool { return !o.synced })
	return &Memory{objects: objects}
}

func (m *Memory) call(ctx context.Context, op, key string, f func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.Before != nil {
		if err := m.Before(op, key); err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return f()
}

func (m *Memory) change(ctx context.Context, op, key string, f func() error) error {
	if err := m.call(ctx, op, key, f); err != nil || m.After == nil {
		return err
	}
	return m.After(op, key)
}

func (m *Memory) read(ctx context.Context, op, key string) (data []byte, err error) {
	err = m.call(ctx, op, key, func() error {
		o, ok := m.objects[key]
		if !ok {
			return fmt.Errorf("%s: %w", key, fs.ErrNotExist)
		}
		data = o.data
		return nil
	})
	return data, err
}

// Get implements [Store].
func (m *Memory) Get(ctx context.Context, key string) ([]byte, error) {
	data, err := m.read(ctx, "get", key)
	return slices.Clone(data), err
}

// ReadAt implements [Store].
func (m *Memory) ReadAt(ctx context.Context, key string, p []byte, offset int64) error {
	data, err := m.read(ctx, "read", key)
	if err == nil && copy(p, data[min(offset, int64(len(data))):]) < len(p) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// Create implements [Store].
func (m *Memory) Create(ctx context.Context, key string) (Upload, error) {
	u := &memoryUpload{m, ctx, key}
	return u, m.call(ctx, "create", key, func() error {
		m.objects[key] = memoryObject{}
		return nil
	})
}

type memoryUpload struct {
	*Memory
	ctx context.Context
	key string
}

func (u *memoryUpload) Write(p []byte) error {
	return u.change(u.ctx, "write", u.key, func() error {
		u.objects[u.key] = memoryObject{data: append(u.objects[u.key].data, p...)}
		return nil
	})
}

func (u *memoryUpload) Commit() error {
	return u.change(u.ctx, "commit", u.key, func() error {
		u.objects[u.key] = memoryObject{u.objects[u.key].data, true}
		return nil
	})
}

func (u *memoryUpload) Abort() { _ = u.Delete(context.WithoutCancel(u.ctx), u.key) }

// Put implements [Store].
func (m *Memory) Put(ctx context.Context, key string, data []byte) error {
	return m.change(ctx, "put", key, func() error {
		m.objects[key] = memoryObject{data: slices.Clone(data)}
		return nil
	})
}

// PutIfAbsent implements [Store].
func (m *Memory) PutIfAbsent(ctx context.Context, key string, data []byte) error {
	return m.change(ctx, "put-if-absent", key, func() error {
		if _, ok := m.objects[key]; ok {
			return fmt.Errorf("%s: %w", key, fs.ErrExist)
		}
		m.objects[key] = memoryObject{slices.Clone(data), true}
		return nil
	})
}

// List implements [Store].
func (m *Memory) List(ctx context.Context, folder string) (names []string, err error) {
	err = m.call(ctx, "list", folder, func() error {
		for key := range m.objects {
			if rest, ok := strings.CutPrefix(key, folder+"/"); ok || folder == "" {
				name, _, _ := strings.Cut(rest, "/")
				names = append(names, name)
			}
		}
		return nil
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

// Delete implements [Store].
func (m *Memory) Delete(ctx context.Context, key string) error {
	return m.change(ctx, "delete", key, func() error {
		delete(m.objects, key)
		return nil
	})
}

// Close implements [Store]. The objects stay, so that a test can open the store again.
func (m *Memory) Close() error { return nil }

func (m *Memory) String() string { return "memory" }
