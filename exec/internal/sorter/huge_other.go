//go:build !linux

package sorter

func adviseHuge([]uint64) {}
