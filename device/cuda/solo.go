//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import (
	"iter"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// A solo team takes one sequence at a time, with the kernels of kernels/solo.cuh. Its groups are those
// of a warp, and its tiles are a lane's packs of each output.

const mostWarps = blockThreads / warpLanes

// soloTeams gives each way to spread a layer over warps, on a path.
func soloTeams(way path, shape *compute.Shape, backward bool) iter.Seq[team] {
	return func(yield func(team) bool) {
		outputsEach, termsEach := packElements, 1
		if shape.Cell.Gates() == 1 {
			outputsEach = 1
		}
		if backward {
			outputsEach, termsEach = termsEach, outputsEach
		}
		t := team{path: way, isSolo: true}
		for t.groups = 1; t.groups <= warpLanes/C.QUAD; t.groups *= 2 {
			t.tiles = 2
			for t.soloPacks()*packElements < shape.Hidden*termsEach {
				t.tiles *= 2
			}
			if t.tiles > C.KEPT_TILES {
				return
			}
			t.blocks = 0
			for t.warps = 1; t.warps <= mostWarps; t.warps++ {
				t.units = t.warps * t.groups * C.QUAD / outputsEach
				blocks := checked.CeilDiv(shape.Hidden, t.units)
				if blocks == t.blocks || way.hasMail() && t.warps < mostWarps { // the mail wants whole blocks
					continue
				}
				if t.blocks, t.depthPacks = blocks, checked.CeilDiv(blocks*t.units*termsEach, packElements); !yield(t) {
					return
				}
			}
		}
	}
}

// soloPacks gives the depth that a group's lanes cover.
func (t *team) soloPacks() int { return t.tiles * warpLanes / t.groups }

// soloArguments lays out shared memory: two vectors; the weights on their way to the registers; what is fetched ahead;
// and a cluster's barriers.
func (t *team) soloArguments() C.Team {
	rowPacks := max(t.soloPacks(), t.depthPacks)
	fetchedAt := 2*rowPacks + t.warps*t.groups*C.QUAD*(t.soloPacks()+1)
	return C.Team{
		blocks: C.int32_t(t.blocks), units: C.int32_t(t.units), sequences: 1, groups: C.int32_t(t.groups), tiles: C.int32_t(t.tiles),
		depthPacks: C.int32_t(t.depthPacks), rowPacks: C.int32_t(rowPacks), sumsAt: C.int32_t(2 * rowPacks), restAt: C.int32_t(2 * rowPacks),
		fetchedAt: C.int32_t(fetchedAt), arrivalsAt: C.int32_t(fetchedAt + C.FETCHED_STEPS*C.MAX_RECALLED*blockThreads/packElements),
		periodTurns: C.int32_t(t.periodTurns),
	}
}
