//go:build !linux

package objstore

func adviseHuge([]byte) {}
