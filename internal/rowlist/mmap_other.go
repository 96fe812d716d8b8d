//go:build !unix

package rowlist

import "os"

func mapFile(*os.File, int64) []byte { return nil }

func unmap([]byte) {}
