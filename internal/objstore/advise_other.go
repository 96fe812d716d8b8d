//go:build !linux

package objstore

import "os"

func adviseHuge([]byte) {}

func adviseNeeded(*os.File, int64, int) error { return nil }
