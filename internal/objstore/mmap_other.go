//go:build !unix

package objstore

import "os"

func mapFile(*os.File, int64) []byte { return nil }

func unmap([]byte) error { return nil }
