//go:build unix

package objstore

import (
	"os"
	"syscall"
)

// mapFile returns nil where the file cannot be mapped.
func mapFile(f *os.File, size int64) []byte {
	data, err := syscall.Mmap(int(f.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_SHARED)
	if err != nil {
		return nil
	}
	return data
}

func unmap(data []byte) error { return syscall.Munmap(data) }
