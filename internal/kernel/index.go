package kernel

import "bytes"

// Index is bytes.Index, which is also its twin. The assembly looks for three of the needle's bytes at once,
// where bytes.Index stops at each occurrence of the first, and so runs at memory speed on prose.
func Index(text, needle []byte) int {
	const block = 2 * vectorBytes
	mid, last := len(needle)/2, len(needle)-1
	at := 0
	// Many false candidates mean repetitive text, for which bytes.Index has a linear bound.
	for misses := 0; useAVX2 && last > 0 && len(text)-last-at >= block && misses*last <= at+256; misses++ {
		at += candidateAVX2(text[at:], len(text)-last-at, mid, last, needle[0], needle[mid], needle[last])
		if bytes.HasPrefix(text[at:], needle) {
			return at
		}
		at++
	}
	if i := bytes.Index(text[at:], needle); i >= 0 {
		return at + i
	}
	return -1
}
