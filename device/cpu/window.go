package cpu

import "github.com/rnnshim/rnnshim/internal/compute"

// A large raw matrix that serves only one product is not kept. Each slice of its units is packed into the
// same window, which stays in the cache, where the whole would be written out to memory. R is such a matrix
// if there is one step. W is if all the rows go in one chunk, which they do if that takes less room than W would.
// A layer that is cut up after all, by a pipeline or a trade of directions, packs W again for each part.

// windows gives for each side the groups that its window holds, or 0 if it is kept whole.
type windows [sideCount]int

func (m *machine) windows(shape *compute.Shape, part share, sliceGroups int) (w windows) {
	runs, groups := shape.Schedule.Runs, panelsOf(part.units.count(), shape.Type.Size())
	isLarge := func(depth int) bool {
		return groups > 2*sliceGroups && depth > m.secondCacheBytes/sumRowBytes(shape, part)
	}
	inOneProduct := len(runs) == 1 || part.positions.count() == runs[0].Active
	if isLarge(shape.Input) && inOneProduct && chunkIsSmallerThanW(shape, part) {
		w[inputSide] = sliceGroups + 1 // the last slice may have a dense group too
	}
	if isLarge(shape.Output) && shape.Schedule.Steps() == 1 {
		w[recurrentSide] = sliceGroups
	}
	return w
}

// chunkIsSmallerThanW is for a chunk of all of a part's rows, whose x is gathered unless it has every sequence.
func chunkIsSmallerThanW(shape *compute.Shape, part share) bool {
	sums := sumRowBytes(shape, part)
	rowBytes := chunkRowBytes(shape, byPanels, sums, part.positions.count() < shape.Schedule.Runs[0].Active)
	return float64(rowsOf(shape, part))*float64(rowBytes) <= float64(sums)*float64(shape.Input)
}

// rowsOf gives the most rows that a part has.
func rowsOf(shape *compute.Shape, part share) int {
	return min(shape.Schedule.Rows, part.positions.count()*shape.Schedule.Steps())
}
