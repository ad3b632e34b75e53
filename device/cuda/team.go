//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import (
	"iter"
	"sort"

	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// team is one way to share a layer among the blocks of kernels/persistent.cuh. The names are those of C.Team.
type team struct {
	path                     path
	count                    int // of teams, in each direction
	blocks, units, sequences int
	groups, parts, tiles     int
	depthPacks, periodTurns  int
	warps                    int // in a block
	isSolo                   bool
}

const (
	packElements = C.PACK_BYTES / 4
	tilePacks    = C.QUAD * blockThreads // in a tile of every thread's weights
)

// teams gives the ways that the GPU can run a float32 layer on a persistent path.
func (b *backend) teams(shape *compute.Shape, work *compute.Work) iter.Seq[team] {
	return func(yield func(team) bool) {
		for _, builds := range b.builds(shape, work) {
			for build := range builds {
				for t := range b.dealSequences(build, shape) {
					if !yield(t) {
						return
					}
				}
			}
		}
	}
}

// builds gives, for each kind of team that may take a layer, the ways to share out its units.
func (b *backend) builds(shape *compute.Shape, work *compute.Work) (kinds []iter.Seq[team]) {
	outputsEach, depth := shape.Cell.Gates(), shape.Hidden
	if work.Backward {
		outputsEach, depth = 1, outputsEach*depth
	}
	if depth > C.LONGEST_CHAIN {
		return nil
	}
	for _, way := range teamPaths {
		if way != tensorPath || b.roundsFactors(shape, work.Math) {
			kinds = append(kinds, shareUnits(team{path: way, warps: mostWarps, depthPacks: checked.CeilDiv(depth, packElements)}, shape.Hidden, outputsEach))
		}
		if b.kernels.solo[way] != nil && formOf(shape) == plainForm {
			kinds = append(kinds, soloTeams(way, shape, work.Backward))
		}
	}
	return kinds
}

var teamPaths = []path{blockPath, clusterPath, persistentPath, tensorPath}

// roundsFactors reports whether a layer's products may go to the tensor cores.
func (b *backend) roundsFactors(shape *compute.Shape, math compute.Math) bool {
	return shape.MatrixType() != shape.Type || b.kernels.computeTypeOf(shape.Type, math) == compute32FFastTF32
}

// tileSize gives the outputs and the packs that a tile covers, between the threads that sum it together: a quad, or a warp.
func (t *team) tileSize() (outputs, packs int) {
	if t.path == tensorPath {
		return C.TENSOR_OUTPUTS, C.TENSOR_PACKS
	}
	return C.QUAD, C.QUAD
}

// shareUnits gives a team each number of blocks that can hold the units, with as few in a block as will do.
func shareUnits(t team, hidden, outputsEach int) iter.Seq[team] {
	return func(yield func(team) bool) {
		outputs, packs := t.tileSize()
		inBlock := tilePacks / outputs / packs
		for t.units = 1; t.units <= min(hidden, inBlock*outputs/outputsEach); t.units++ {
			blocks, across := checked.CeilDiv(hidden, t.units), checked.CeilDiv(outputsEach*t.units, outputs)
			if blocks == t.blocks {
				continue
			}
			t.blocks, t.groups, t.tiles = blocks, across*outputs/C.QUAD, checked.CeilDiv(t.depthPacks, inBlock/across*packs)
			if t.parts = checked.CeilDiv(t.depthPacks, t.tiles*packs); !yield(t) {
				return
			}
		}
	}
}

// dealSequences completes a team with as many like it as the GPU holds, then with half as many, and so on.
func (b *backend) dealSequences(t team, shape *compute.Shape) iter.Seq[team] {
	return func(yield func(team) bool) {
		batch := shape.Schedule.Runs[0].Active
		count := min(b.kernels.teamsAtOnce(t.path, t.blocks)/shape.Directions, batch)
		if count == 0 {
			return
		}
		most := sort.Search(min(batch, t.seats()), func(fewer int) bool {
			t.sequences = fewer + 1
			return t.sharedBytes() > b.kernels.maxShared
		})
		for ; count > 0 && most > 0; count /= 2 {
			each := checked.CeilDiv(batch, count)
			rounds := checked.CeilDiv(each, most)
			t.sequences = checked.CeilDiv(each, rounds)
			t.count = checked.CeilDiv(batch, rounds*t.sequences)
			t.periodTurns = min(max(b.tuning.periodBytes/t.slotBytes(shape), 1), b.tuning.periodTurns, rounds*shape.Schedule.Steps())
			if !yield(t) {
				return
			}
		}
	}
}

// seats gives the sequences that a block has threads for.
func (t *team) seats() int {
	if t.isSolo {
		return 1
	}
	return blockThreads / t.units
}

func (t *team) rounds(shape *compute.Shape) int {
	return checked.CeilDiv(shape.Schedule.Runs[0].Active, t.count*t.sequences)
}

func (t *team) slotBytes(shape *compute.Shape) int {
	return shape.Directions * t.count * t.sequences * t.depthPacks * C.PACK_BYTES
}

// hasMail reports whether the blocks wait for each other through global memory.
func (p path) hasMail() bool { return p == persistentPath || p == tensorPath }

// arguments lays out shared memory: the vectors, with room for the kernels to read one tile too far; their sums; the
// tiles beyond the registers; and a cluster's barriers.
func (t *team) arguments() C.Team {
	if t.isSolo {
		return t.soloArguments()
	}
	// Rows are spaced so that the sequences which a warp takes at once fall in different banks.
	_, packs := t.tileSize()
	rowPacks, sumsStride := t.tiles*t.parts*packs, blockThreads+t.groups*C.QUAD%32
	if t.path == tensorPath {
		rowPacks, sumsStride = rowPacks+packs/2, blockThreads/warpLanes*C.TENSOR_OUTPUTS+packElements
	}
	sumsAt := t.sequences*rowPacks + t.parts*packs
	if t.path == clusterPath { // it has two sets of them
		sumsAt *= 2
	}
	restAt := sumsAt + checked.CeilDiv(t.sequences*sumsStride, packElements)
	return C.Team{
		blocks: C.int32_t(t.blocks), units: C.int32_t(t.units), sequences: C.int32_t(t.sequences),
		groups: C.int32_t(t.groups), parts: C.int32_t(t.parts), tiles: C.int32_t(t.tiles),
		depthPacks: C.int32_t(t.depthPacks), rowPacks: C.int32_t(rowPacks), sumsStride: C.int32_t(sumsStride),
		sumsAt: C.int32_t(sumsAt), restAt: C.int32_t(restAt), arrivalsAt: C.int32_t(restAt + t.sharedTiles()*tilePacks),
		periodTurns: C.int32_t(t.periodTurns), perDepthPack: C.uint32_t(checked.CeilDiv(1<<31, t.depthPacks)),
	}
}

func (t *team) sharedTiles() int { return max(t.tiles-C.KEPT_TILES, 0) }

func (t *team) sharedBytes() int { return int(t.arguments().arrivalsAt+1) * C.PACK_BYTES }

func (t *team) extent(shape *compute.Shape) extent {
	e := extent{blocks: t.count * t.blocks, passes: shape.Directions, threads: t.warps * warpLanes, sharedBytes: t.sharedBytes(), isCooperative: t.path.hasMail()}
	if t.path == clusterPath {
		e.cluster = t.blocks
	}
	return e
}
