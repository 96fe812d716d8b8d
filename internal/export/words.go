package export

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable escapes whatever a terminal would act on or hide: control characters, bidi overrides and invalid UTF-8.
func Printable(s string) string {
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		joiner := r == '\u200c' || r == '\u200d' // part of ordinary Persian text and of emoji
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) || joiner {
			b.WriteString(s[:size])
		} else {
			b.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return b.String()
}

// Size gives a number of bytes in decimal units, such as 98 kB or 1.6 MB.
func Size(bytes int64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	n, unit := float64(bytes)/1000, 0
	for ; n >= 999.5; unit++ {
		n /= 1000
	}
	decimals := 0
	if n < 9.95 {
		decimals = 1
	}
	return fmt.Sprintf("%.*f %cB", decimals, n, "kMGTPE"[unit])
}

// Seconds gives a length of time, such as 3.5 ms or 1.20 s.
func Seconds(seconds float64) string {
	if seconds < 1 {
		return fmt.Sprintf("%.1f ms", seconds*1000)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

// Count gives a number with its noun, such as "1 row" or "2 batches".
func Count[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
