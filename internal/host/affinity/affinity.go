// Package affinity keeps the library's threads to the processors that its host allows.
//
// The Go runtime looks at the affinity as it starts. Its threads never learn that the
// program has confined itself since.
package affinity

// Processor is the number of a CPU.
type Processor int32

// Nowhere stands for a processor that is not known.
const Nowhere Processor = -1

// Processors gives how many threads can run at once: the least of the mask's size,
// GOMAXPROCS and the cgroups' quota.
func (m Mask) Processors() int {
	processors := min(parallelism(), ownQuota())
	if m == (Mask{}) {
		return processors
	}
	return min(m.count(), processors)
}
