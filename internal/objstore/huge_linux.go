package objstore

import "syscall"

// adviseHuge asks that what is read of a mapping be cached in huge pages. Not every kernel or file system can.
func adviseHuge(data []byte) { _ = syscall.Madvise(data, syscall.MADV_HUGEPAGE) }
