//go:build !unix

package arena

func reserve(n int, _ bool) ([]byte, error) { return make([]byte, n), nil }

func release([]byte) {}
