// Package arena hands out buffers from memory that the garbage collector does not count.
// On the heap, a gigabyte of prefetched samples would license another gigabyte of garbage.
package arena

import (
	"math/bits"
	"slices"
)

const (
	slabBytes  = 2 << 20
	leastBytes = 256
	// spareBytes of empty slabs are kept, as fresh memory costs more than filling it does.
	spareBytes = 32 << 20
)

// Arena is not safe for concurrent use. The zero value is ready.
type Arena struct {
	slabs map[*slab]bool
	open  map[int][]*slab // by size class, those with room
	spare [][]byte        // oldest first
}

// slab is cut into buffers of one size class.
type slab struct {
	memory []byte
	class  int
	free   []int // offsets
}

// Buffer is aligned to 64 bytes, and holds whatever it last held.
type Buffer struct {
	Data   []byte
	slab   *slab
	offset int
}

// Size is what a buffer of n bytes takes: up to an eighth more.
func Size(n int) int {
	step := max(leastBytes, 1<<max(0, bits.Len(uint(n))-4))
	return max(step, (n+step-1)/step*step)
}

// Get returns a buffer of n bytes.
func (a *Arena) Get(n int) (Buffer, error) {
	class := Size(n)
	if a.open == nil {
		a.slabs, a.open = map[*slab]bool{}, map[int][]*slab{}
	}
	if len(a.open[class]) == 0 {
		s, err := a.newSlab(class)
		if err != nil {
			return Buffer{}, err
		}
		a.open[class] = append(a.open[class], s)
	}
	open := a.open[class]
	s := open[len(open)-1]
	offset := s.free[len(s.free)-1]
	if s.free = s.free[:len(s.free)-1]; len(s.free) == 0 {
		a.open[class] = open[:len(open)-1]
	}
	return Buffer{s.memory[offset : offset+n : offset+n], s, offset}, nil
}

func (a *Arena) newSlab(class int) (s *slab, err error) {
	s = &slab{class: class}
	size := slabBytes
	if class > slabBytes/8 {
		size = class
	}
	// Shared slabs are used again and again, so huge pages save little, and in a virtual machine a fresh one can cost far more.
	huge := size == class
	if i := slices.IndexFunc(a.spare, func(memory []byte) bool { return len(memory) == size }); i >= 0 {
		s.memory = a.spare[i]
		a.spare = slices.Delete(a.spare, i, i+1)
	} else if s.memory, err = reserve(size, huge); err != nil {
		return nil, err
	}
	for i := size/class - 1; i >= 0; i-- {
		s.free = append(s.free, i*class)
	}
	a.slabs[s] = true
	return s, nil
}

// Put takes a buffer back. Nothing may touch it afterwards.
func (a *Arena) Put(b Buffer) {
	poison(b.Data)
	s := b.slab
	if s.free = append(s.free, b.offset); len(s.free) == 1 {
		a.open[s.class] = append(a.open[s.class], s)
	}
	if len(s.free) < len(s.memory)/s.class {
		return
	}
	a.open[s.class] = slices.DeleteFunc(a.open[s.class], func(other *slab) bool { return other == s })
	delete(a.slabs, s)
	a.spare = append(a.spare, s.memory)
	bytes := 0
	for _, memory := range a.spare {
		bytes += len(memory)
	}
	for bytes > spareBytes {
		bytes -= len(a.spare[0])
		release(a.spare[0])
		a.spare = slices.Delete(a.spare, 0, 1)
	}
}

// Close gives back all memory, with any buffers that are still out.
func (a *Arena) Close() {
	for s := range a.slabs {
		release(s.memory)
	}
	for _, memory := range a.spare {
		release(memory)
	}
	*a = Arena{}
}
