package kernel

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unsafe"
)

const trials = 400

// eachTwin runs test with the assembly, where there is any, and with the Go twins, on the same inputs.
func eachTwin(t *testing.T, test func(*testing.T, *source)) {
	t.Helper()
	if Level() != "off" {
		t.Run(Level(), func(t *testing.T) { test(t, newSource(t)) })
	}
	defer Disable()()
	t.Run("go", func(t *testing.T) { test(t, newSource(t)) })
}

// A source hands out random inputs. Many touch an unreadable page, so that a stray access faults.
type source struct {
	*rand.Rand
	arenas [2][]byte
	next   int
}

func newSource(t *testing.T) *source {
	t.Helper()
	const size = 1 << 16
	return &source{Rand: rand.New(rand.NewPCG(1, 2)), arenas: [2][]byte{guarded(t, size), guarded(t, size)}}
}

// length favours the short lengths around the vector sizes.
func (s *source) length() int { return s.IntN([]int{10, 140, 1100}[s.IntN(3)]) }

// values returns n results of pick, at any alignment. They last until the next call but one.
func values[T any](s *source, n int, pick func() T) []T {
	s.next ^= 1
	arena := s.arenas[s.next]
	var one T
	room := len(arena) - n*int(unsafe.Sizeof(one))
	offset := []int{0, room, s.IntN(64)}[s.IntN(3)]
	v := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(arena[offset:]))), n)
	for i := range v {
		v[i] = pick()
	}
	return v
}

func (s *source) bytes(n int) []uint8 {
	from, spread := s.IntN(256), 1+s.IntN(256)
	if s.IntN(8) == 0 {
		from, spread = 255, 1
	}
	return values(s, n, func() uint8 { return uint8(from + s.IntN(spread)) })
}

func TestEnvironmentSelectsTwins(t *testing.T) {
	if os.Getenv("TQL_SIMD") == "off" {
		if Level() != "off" {
			t.Fatalf("Level() = %q under TQL_SIMD=off", Level())
		}
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "TQL_SIMD=off")
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestDisableRestores(t *testing.T) {
	before := Level()
	restore := Disable()
	during := Level()
	restore()
	if during != "off" || Level() != before {
		t.Fatalf("levels were %q, %q, %q", before, during, Level())
	}
}
