package kernel

import (
	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// bypassCaches keeps a long scan from pushing its masks, page tables and the code around it out of the caches.
// That takes a sixth off a filter on AMD. On a Xeon it doubles the time.
var bypassCaches = cpuid.CPU.VendorID == cpuid.AMD //nolint:unused // the assembly reads it

func hasAVX2() bool {
	return cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasF16C && cpu.X86.HasPOPCNT
}
