//go:build !race

package arena

func poison([]byte) {}
