//go:build linux || darwin

package main

import (
	"runtime/metrics"
	"time"
)

// heapBytes counts live objects, and dead ones that are not yet freed.
func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// watchHeap samples the heap until the function that it returns is called, which gives the peak.
func watchHeap() (stop func() uint64) {
	result := make(chan uint64)
	go func() {
		peak := heapBytes()
		for ticks := time.Tick(5 * time.Millisecond); ; {
			select {
			case <-ticks:
				peak = max(peak, heapBytes())
			case result <- peak:
				return
			}
		}
	}()
	return func() uint64 { return max(<-result, heapBytes()) }
}
