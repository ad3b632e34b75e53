package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// With few sequences, a step takes as long as it takes to read R. But most of R need only be read at every
// second step. The units are cut into tiers, which a step takes one after another. When it comes to a tier, the
// tiers behind it already have their new h. So the columns of R that belong to those are multiplied by the old
// h and the new one together, and the second product is kept: the next step goes the other way, and needs it first.
//
//	         an odd step, going down     an even step, going up
//	tier 0   1  .  .  .                  1  2  2  2          2  read for this step and the next
//	tier 1   2  1  .  .                  .  1  2  2          1  read for this step
//	tier 2   2  2  1  .                  .  .  1  2          .  read by the step before
//	tier 3   2  2  2  1                  .  .  .  1
//
// A sum so begins with the tiers that lie ahead. In an even step, that is the usual order. In an odd one it begins
// after its own tier and wraps around. The tiers thus change the bits, and depend on the shape and the kernels alone.
//
// Workers that share the units must meet after each tier, which does not pay if they are many. They then read all
// of R at every step, without pairing the steps, but add in the same order.

// tiers is how a layer's units are cut. With the zero one they are not.
type tiers struct {
	count, units int // all but the last have so many
	isPaired     bool
	isShared     bool // it is paired, and the workers share out each tier: see [forwardJob.runSharedTiers]
}

func (b *backend) planTiers(shape *compute.Shape, split division, fused fusion, g *kernels.Geometry) (t tiers) {
	if fused == unfused {
		t = tiersOf(shape, mostTieredSequences(shape, g))
	}
	t.isPaired = t.count > 0 && (split.units == 1 || b.pairs(shape, t, split))
	t.isShared = t.isPaired && split.units > 1
	return t
}

// mostTieredSequences gives as many as still wait for R when a tile takes two steps' rows. With more, it waits for the multipliers.
func mostTieredSequences(shape *compute.Shape, g *kernels.Geometry) int {
	const uncachedBytes = 40 << 20 // more than most last-level caches keep for a core
	switch isUncached := weightBytes(shape, recurrentSide) > uncachedBytes*float64(shape.Directions); {
	case hasWideTiles(g) && isUncached:
		return fewRows + 1
	case hasWideTiles(g) || isUncached:
		return fewRows
	}
	return 1
}

// tiersOf gives more tiers to a larger R. They leave less to be read at every step, but each has a cost of its own.
func tiersOf(shape *compute.Shape, mostSequences int) tiers {
	const leastBytes, bytesForFour, bytesForEight = 512 << 10, 2 << 20, 8 << 20
	const fewestSteps = 8 // the first reads all of R
	runs, bytes := shape.Schedule.Runs, weightBytes(shape, recurrentSide)
	switch {
	case !canTier(shape), bytes < leastBytes, len(runs) > 1, runs[0].Steps < fewestSteps, runs[0].Active > mostSequences:
		return tiers{}
	case bytes < bytesForFour:
		return cutInto(2, shape)
	case bytes < bytesForEight:
		return cutInto(4, shape)
	}
	return cutInto(8, shape)
}

// cutInto gives each tier an even number of groups, so that two workers can share it.
func cutInto(count int, shape *compute.Shape) tiers {
	units := checked.RoundUp(checked.CeilDiv(shape.Hidden, count), 2*kernels.PanelBytes/shape.Type.Size())
	return tiers{count: checked.CeilDiv(shape.Hidden, units), units: units}
}

// canTier reports whether a tier's h is ready for R once its cell has run, and R's tiles can begin at any column.
func canTier(shape *compute.Shape) bool {
	return !shape.Projects() && lateGates(shape) == 0 && shape.Masks == compute.NoMasks && !hasLongSums(shape) &&
		packs(shape, recurrentSide) && formatOf(shape, recurrentSide) == compute.FullPrecision
}

func (t tiers) at(index, hidden int) span {
	return span{index * t.units, (index + 1) * t.units}.below(hidden)
}

// passes gives the passes that each worker has at once.
func (t tiers) passes() int {
	if t.isShared {
		return t.count
	}
	return 1
}

// partOf gives one of so many workers its part of a tier, which may be empty.
func (t tiers) partOf(shape *compute.Shape, index, workers, worker int) span {
	tier := t.at(index, shape.Hidden)
	part := evenPart(tier.count(), kernels.PanelBytes/shape.Type.Size(), workers, worker)
	return span{tier.first + part.first, tier.first + part.end}
}

// pairingPays weighs the reading that a group of workers would save against their further meetings.
func (m *machine) pairingPays(shape *compute.Shape, t tiers, d division) bool {
	// A byte takes so much longer in tiers, since a whole R that is walked back and forth partly stays in the cache. Fitted on a Zen 5.
	const pairedReading = 1.15
	part, size := d.largestShare(shape), shape.Type.Size()
	groupBytes, pairedGroups := float64(shape.Cell.Gates()*kernels.PanelBytes*shape.Hidden), 0
	for index := range t.count {
		pairedGroups += panelsOf(t.partOf(shape, index, d.units, 0).count(), size)
	}
	groups := panelsOf(part.units.count(), size)
	bytes := float64(groups) * groupBytes
	if part.positions.count() > 1 && bytes <= m.weightRoom(d.workers()) { // the multipliers bind
		return false
	}
	whole := m.readCycles(bytes, d.workers())
	paired := whole * pairedReading * float64(pairedGroups*(t.count+1)) / float64(groups*2*t.count)
	return paired+float64(t.count-1)*meetingCycles(d.units) < whole
}
