package sorter

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tensorql/tensorql/internal/column"
)

// adviseHuge asks for huge pages under a large, fresh array. Scattered writes otherwise spend
// much of their time on page faults and TLB misses.
func adviseHuge(items []uint64) {
	const worthwhile = 8 << 20
	if data := column.BytesOf(items); len(data) >= worthwhile {
		toPage := -uintptr(unsafe.Pointer(&data[0])) % uintptr(os.Getpagesize())
		_ = unix.Madvise(data[toPage:], unix.MADV_HUGEPAGE) // only a hint
	}
}
