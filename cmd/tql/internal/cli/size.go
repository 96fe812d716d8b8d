package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tensorql/tensorql/loader"
)

// size is a flag's number of bytes, such as 4096, 500MB or 1.5GiB. A bare K, M, G or T is binary.
type size int64

func (s *size) UnmarshalText(text []byte) error {
	lower := strings.ToLower(string(text))
	digits := strings.TrimRight(lower, "kmgtib ")
	unit := strings.TrimSpace(lower[len(digits):])
	n, err := strconv.ParseFloat(digits, 64)
	if unit != "" && unit != "b" {
		base, known := map[string]float64{"": 1024, "i": 1024, "ib": 1024, "b": 1000}[unit[1:]]
		power := strings.IndexByte("kmgt", unit[0]) + 1
		if n *= math.Pow(base, float64(power)); !known || power == 0 {
			n = 0
		}
	}
	if fits := n >= 1 && n < 1<<62; err != nil || !fits {
		return fmt.Errorf("%q is not a size; give one such as 500MB or 2GiB", text)
	}
	*s = size(n)
	return nil
}

// window is a size, or "all".
type window int64

func (w *window) UnmarshalText(text []byte) error {
	if string(text) == "all" {
		*w = loader.WindowAll
		return nil
	}
	return (*size)(w).UnmarshalText(text)
}
