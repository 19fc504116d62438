package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The sizes at which the heap is collected: smallHeap as long as little of it is
// live, and up to mediumHeap for a server that holds an audit between calls.
const (
	smallHeap  = 40 << 20
	mediumHeap = 68 << 20
)

// paceCollector lets a small heap grow to smallHeap, which spares most commands
// any collection, a medium one to twice its size, and a large one by a quarter.
// It runs again after each collection.
func paceCollector(struct{}) {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	const least = 4 << 20 // the runtime scales this minimum by the same percentage
	live := max(sample[0].Value.Uint64(), least)
	goal := min(max(2*live, smallHeap), mediumHeap)
	debug.SetGCPercent(max(25, int(100*goal/live)-100))
	runtime.AddCleanup(new([64]byte), paceCollector, struct{}{})
}
