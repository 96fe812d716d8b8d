//go:build unix

package rowlist

import (
	"math"
	"os"

	"golang.org/x/sys/unix"
)

// mapFile returns nil if the file cannot be mapped.
func mapFile(f *os.File, size int64) []byte {
	if size > math.MaxInt {
		return nil
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return nil
	}
	return data
}

func unmap(data []byte) { _ = unix.Munmap(data) }
