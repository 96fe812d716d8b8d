//go:build unix

package arena

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/tensorql/tensorql/internal/column"
)

func reserve(n int, huge bool) ([]byte, error) {
	memory, err := unix.Mmap(-1, 0, n, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, fmt.Errorf("cannot get %d bytes of memory to read ahead into: %w", n, err)
	}
	if huge {
		column.AdviseHuge(memory)
	}
	return memory, nil
}

func release(memory []byte) { _ = unix.Munmap(memory) }
