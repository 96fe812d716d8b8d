package diskcache

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"
	"github.com/zeebo/xxh3"
)

const (
	ledgerName, incomingName, locationName = "ledger", "incoming", "location"

	folderMode, entryMode, pinnedMode fs.FileMode = 0o700, 0o600, 0o400

	// recountAfter bounds how long a full cache believes its count, which a power cut or a user's rm can falsify.
	recountAfter = time.Hour
)

// record is what the ledger's file holds, followed by its checksum.
type record struct {
	Limit, Used int64
	Counted     int64 // when Used was last counted from the entries, in Unix seconds
	Changing    bool  // if the next holder of the lock finds this, the last one died
}

func readRecord(f *os.File) (r record, ok bool) {
	size := binary.Size(r)
	data := make([]byte, size+8)
	if _, err := f.ReadAt(data, 0); err != nil || xxh3.Hash(data[:size]) != binary.LittleEndian.Uint64(data[size:]) {
		return record{}, false
	}
	_, err := binary.Decode(data, binary.LittleEndian, &r)
	return r, err == nil
}

func (r record) writeTo(f *os.File) error {
	data, err := binary.Append(nil, binary.LittleEndian, r)
	if err == nil {
		_, err = f.WriteAt(binary.LittleEndian.AppendUint64(data, xxh3.Hash(data)), 0)
	}
	return err
}

// ledger is the right to add and remove entries. The system takes it back from a process that dies.
type ledger struct {
	record
	cache *Cache
	ctx   context.Context
}

func (c *Cache) lock(ctx context.Context) (*lockedfile.File, error) {
	if err := os.MkdirAll(c.root, folderMode); err != nil {
		return nil, err
	}
	var f *lockedfile.File
	var err error
	locked := make(chan struct{})
	go func() {
		f, err = lockedfile.OpenFile(filepath.Join(c.root, ledgerName), os.O_RDWR|os.O_CREATE, entryMode)
		select {
		case locked <- struct{}{}:
		case <-ctx.Done():
			if err == nil {
				_ = f.Close()
			}
		}
	}()
	select {
	case <-locked:
		return f, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// change calls f with the ledger locked and true.
func (c *Cache) change(ctx context.Context, f func(*ledger) error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	file, err := c.lock(ctx)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // a ledger that was not written is counted again
	r, sound := readRecord(file.File)
	l := &ledger{r, c, ctx}
	l.Limit, l.Changing = cmp.Or(c.limit.Swap(0), l.Limit, defaultLimit), true
	if err := l.writeTo(file.File); err != nil {
		return err
	}
	if !sound || r.Changing {
		if err := l.recount(); err != nil {
			return err
		}
	}
	if l.Used > l.Limit && l.Limit != r.Limit {
		l.makeRoom(0, anyUnpinned)
	}
	err = f(l)
	l.Changing = false
	return cmp.Or(err, l.writeTo(file.File))
}

func (l *ledger) recount() error {
	_ = os.Remove(filepath.Join(l.cache.root, incomingName))
	var used int64
	for _, dataset := range l.cache.datasets() {
		for _, object := range objectsIn(dataset) {
			if err := l.ctx.Err(); err != nil {
				return err
			}
			for _, e := range entriesIn(object) {
				used += e.cost
			}
		}
	}
	l.Used, l.Counted = used, time.Now().Unix()
	return nil
}

// store writes an entry if there is room for one of its kind, and reports whether the cache now has it.
func (l *ledger) store(w write) (bool, error) {
	path, mode, most := w.shelf.path(w.key), entryMode, idle
	switch {
	case w.pin:
		mode, most = pinnedMode, anyUnpinned
	case w.key.Metadata:
		most = samples
	}
	if old, err := os.Lstat(path); err == nil {
		if w.pin {
			return true, os.Chmod(path, mode)
		}
		if w.replace {
			return true, l.publish(w, path, old.Mode().Perm())
		}
		return true, nil
	}
	if !l.makeRoom(w.key.Cost(), most) {
		return false, nil
	}
	if err := l.publish(w, path, mode); err != nil {
		return false, err
	}
	l.Used += w.key.Cost()
	if !w.pin {
		l.cache.victims[anyUnpinned].stale = true
		l.cache.victims[samples].stale = l.cache.victims[samples].stale || !w.key.Metadata
	}
	return true, nil
}

func (l *ledger) publish(w write, path string, mode fs.FileMode) error {
	incoming := filepath.Join(l.cache.root, incomingName)
	err := os.WriteFile(incoming, *w.data, mode)
	if err == nil {
		err = os.Rename(incoming, path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(os.MkdirAll(filepath.Dir(path), folderMode),
			os.WriteFile(filepath.Join(w.shelf.folder, locationName), []byte(w.shelf.location), entryMode), os.Rename(incoming, path))
	}
	if err != nil {
		_ = os.Remove(incoming)
	}
	return err
}
