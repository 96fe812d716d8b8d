//go:build race

package arena

// poison stands in for the race detector, which does not watch memory outside the heap: a late reader gets nonsense.
func poison(data []byte) {
	for n := copy(data, "\xdb"); n < len(data); {
		n += copy(data[n:], data[:n])
	}
}
