package cpu

import (
	"cmp"
	"runtime"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/host/caches"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// Rough costs, in cycles, on a core of the last ten years. They are the same on every host,
// so a choice that changes the order of a sum may use them.
const (
	productBytesPerCycle = 64 // of weights, times one row
	nearBytesPerCycle    = 32 // read from the core's own cache
	farBytesPerCycle     = 12
	packBytesPerCycle    = 5
	// For one gate of a panel of units in one row: the cell, and the start and end of its tiles.
	cellCycles = 70
)

// What it costs to work together, in cycles. The figures for two threads are measured.
const (
	// To start a job: with one helper, which is awake or else not called on for a short job; with
	// more, of which some may have to be woken; and for each of those.
	pairCycles, startCycles, inviteCycles = 6_000, 30_000, 500
	// Each thread's arrival takes the barrier's cache line from all the others, one after
	// another, and each has written a piece of the row that all read next.
	barrierCycles, arrivalCycles = 200, 500
	// For each line of h that comes from another core. Beyond so many, the product hides the wait.
	exchangeCycles, mostAwaitedLines = 25, 128
	// Training also keeps rows of gates. This is for each of a worker's lines there, and for each gate whose
	// lines two workers both write. Both lie between what they cost within a die and between two.
	keptLineCycles, falseSharingCycles = 32, 300
	// No two cores keep the same pace, and at a barrier the faster waits. These two multiply a
	// step's time; the second is for threads that crowd a cache.
	straggling, crowding = 1.03, 1.1
	// A larger group would span sockets, where a line travels several times slower, and be
	// held up whenever any one of its threads is.
	largestGroup = 32
)

// surelySharedBytes is as much of the last-level cache as a call can count on.
const surelySharedBytes = 8 << 20

// wayBytes is how far apart lines are that fall in the same set of the first-level cache.
const wayBytes = 4 << 10

// machine is the host as the cost model sees it. It differs from host to host, so it may
// decide only what leaves the bits alone: how outputs are divided, and in what pieces.
type machine struct {
	firstCacheBytes, secondCacheBytes int
	secondCaches                      int // how many the processors have between them
	productBytesPerCycle              float64
	hasTurned                         bool // the set has such kernels
}

func hostMachine(set *kernels.Set) machine {
	m := newMachine(caches.Host(), runtime.NumCPU(), set.Float32.VectorBytes)
	m.hasTurned = set.Float32.HasTurned()
	return m
}

func newMachine(levels caches.Levels, processors, vectorBytes int) machine {
	const usualFirst, usualSecond, multipliers = 32 << 10, 512 << 10, 2
	return machine{
		firstCacheBytes:      cmp.Or(levels.First.Bytes, usualFirst),
		secondCacheBytes:     cmp.Or(levels.Second.Bytes, usualSecond),
		secondCaches:         checked.CeilDiv(processors, max(1, levels.Second.Sharers)),
		productBytesPerCycle: float64(multipliers * vectorBytes),
	}
}

// ownCacheBytes gives the second-level cache that each of so many threads has.
func (m *machine) ownCacheBytes(threads int) int {
	return m.secondCacheBytes / checked.CeilDiv(threads, m.secondCaches)
}

// weightRoom gives the bytes of weights that stay in that cache, beside the sums and the states.
func (m *machine) weightRoom(threads int) float64 {
	const weightsShare = 25.0 / 32
	return weightsShare * float64(m.ownCacheBytes(threads))
}

// readCycles gives the time for one of so many threads to read weights that it reads at every step.
func (m *machine) readCycles(bytes float64, threads int) float64 {
	if bytes > m.weightRoom(threads) {
		return bytes / farBytesPerCycle
	}
	return bytes / nearBytesPerCycle
}

// chunkBytes is the room for the input sums of many steps, which should stay in the cache
// beside the weights.
func (m *machine) chunkBytes(threads int) int { return m.ownCacheBytes(threads) / 4 }

// sliceBytes is the room for the recurrent sums to which the cell is applied at once. Wider
// slices make longer rows for the cell, which the processor fetches better.
func (m *machine) sliceBytes() int { return m.firstCacheBytes }

// keepsOnlyANarrowerTile reports whether the first-level cache would keep the last tile's weights
// for the next step if it had a panel fewer, and not otherwise. Fewer than three are too slow.
func (m *machine) keepsOnlyANarrowerTile(panels, panelBytes int) bool {
	return panels > 3 && m.firstCacheBytes*4/5/panelBytes == panels-1
}

// crowds reports whether threads that each read all of so many weights at every step push one another's out of
// the cache that they share. With no W beside them, as in backward, a few more fit. Raw ones come with their copies, so fewer do.
func (m *machine) crowds(shape *compute.Shape, bytes float64, threads int) bool {
	const fewestRawBytes = 2 << 20
	most := 4 * m.secondCacheBytes
	if shape.Input > 0 && !shape.IsPrepared {
		most = min(most, max(fewestRawBytes, most/2))
	}
	return bytes > float64(most) && (shape.Input > 0 || bytes*float64(threads) >= surelySharedBytes)
}

// directionsCrowd reports whether a layer's directions, run side by side, push each other's R out of the
// cache that they share. One after the other, a few sequences are then up to twice as fast.
func (m *machine) directionsCrowd(ownBytes, layerBytes float64) bool {
	return ownBytes > 4*float64(m.secondCacheBytes) && layerBytes > surelySharedBytes
}
