package objstore

import (
	"os"

	"golang.org/x/sys/unix"
)

// adviseHuge asks that what is read of a mapping be cached in huge pages. Not every kernel or file system can.
func adviseHuge(data []byte) { _ = unix.Madvise(data, unix.MADV_HUGEPAGE) }

// adviseNeeded starts reading part of a file into the cache, and does not wait.
func adviseNeeded(f *os.File, offset int64, length int) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Control(func(fd uintptr) { _ = unix.Fadvise(int(fd), offset, int64(length), unix.FADV_WILLNEED) })
}
