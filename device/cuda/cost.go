//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
)

type nanoseconds float64

func (n nanoseconds) times(counts ...int) nanoseconds {
	for _, count := range counts {
		n *= nanoseconds(count)
	}
	return n
}

// What the parts of a layer's recurrence take. These are least-squares fits to an H200's times, forward and back. The
// teams' are for 60 layers, with up to 10 teams of each kind; a turn's rms error was 7%, and 12% for solo teams. The
// other paths' are for 33 layers, with 12%. The costs of starting are rounded, and ownProductCost is set by hand.
const (
	// For a team, once.
	teamStartCost, clusterStartCost, mailStartCost nanoseconds = 1400, 900, 2000
	tileLoadCost, tileLoadBackCost, soloLoadCost   nanoseconds = 920, 1000, 870
	// In each of its turns. A pass takes four sequences, two or one; on the tensor cores it takes 16, and a tile 8.
	turnCost, turnBackCost, sequenceCost, tileCost nanoseconds = 390, -55, 33, 27
	passCost, sharedTileCost, partsCost            nanoseconds = 62, 55, 69
	tensorCost, tensorTileCost                     nanoseconds = 210, 50
	// For the exchange: at all, for each block, and for each pack that a block receives, or that all do.
	clusterCost, clusterBlockCost, clusterPackCost nanoseconds = 49, 6, 0.3
	mailCost, mailPackCost, gridPackCost           nanoseconds = 495, 0.26, 0.0008

	// In a turn of a solo team, and for its exchange.
	soloTurnCost, soloGatesCost, soloWarpCost       nanoseconds = 111, 93, 15
	soloPackCost, soloPackBackCost, soloShuffleCost nanoseconds = 7.7, 0.8, 12
	soloClusterCost, soloClusterPackCost            nanoseconds = 76, 0.5
	soloMailCost, soloMailPackCost                  nanoseconds = 380, 0.74

	// On the whole-sequence path: to load a pack for each lane of a warp, and in a step.
	wholeLoadCost, wholeStepCost, wholeStepBackCost   nanoseconds = 28, 125, 250
	wholeSequenceCost, wholePackCost, wholeSharedCost nanoseconds = 92, 2.5, 0.7

	// In a step of the general path, most of which the host spends on launches.
	stepCost, ownProductCost, blasProductCost nanoseconds = 3400, 4500, 7800
	// For a multiprocessor's share of it. The fit cannot tell the tensor cores' part from 0, so that is their rate.
	gateCost, weightByteCost               nanoseconds = 1, 0.032
	multiplyAddCost, tensorMultiplyAddCost nanoseconds = 0.0065, 0.0005
)

func (t *team) cost(shape *compute.Shape, backward bool) nanoseconds {
	if t.isSolo {
		return t.soloCost(shape, backward)
	}
	passes, partsAtOnce := t.sequences/4+t.sequences/2%2+t.sequences%2, 4
	products := tileCost.times(t.tiles, t.sequences)
	if t.path == tensorPath {
		passes, products = checked.CeilDiv(t.sequences, 2*C.TENSOR_SEQUENCES), tensorCost+tensorTileCost.times(t.tiles, checked.CeilDiv(t.sequences, C.TENSOR_SEQUENCES))
	}
	if backward || shape.Cell.Gates() == 1 {
		partsAtOnce = 8
	}
	start := teamStartCost + (tileLoadCost + tileLoadBackCost.times(int(flag(backward)))).times(t.tiles)
	turn := turnCost + turnBackCost.times(int(flag(backward))) + sequenceCost.times(t.sequences) + products +
		passCost.times(passes) + sharedTileCost.times(t.sharedTiles(), passes) + partsCost.times(checked.CeilDiv(t.parts, partsAtOnce))
	switch packs := t.sequences * t.depthPacks; {
	case t.path == clusterPath:
		start += clusterStartCost
		turn += clusterCost + clusterBlockCost.times(t.blocks) + clusterPackCost.times(packs)
	case t.path.hasMail():
		start += mailStartCost
		turn += mailCost + mailPackCost.times(packs) + gridPackCost.times(packs, t.blocks, t.count, shape.Directions)
	}
	return start + turn.times(t.rounds(shape), shape.Schedule.Steps())
}

func (t *team) soloCost(shape *compute.Shape, backward bool) nanoseconds {
	const schedulers = 4 // of a multiprocessor, among which the warps are dealt
	hasGates, shuffles := int(flag(shape.Cell.Gates() > 1)), int(flag(t.groups < 8)+flag(t.groups == 1))
	start := teamStartCost + soloLoadCost.times(t.tiles)
	turn := soloTurnCost + soloGatesCost.times(hasGates) + soloWarpCost.times(t.warps) + soloShuffleCost.times(shuffles) +
		soloPackCost.times(t.tiles, checked.CeilDiv(t.warps, schedulers)) + soloPackBackCost.times(t.tiles, t.warps, hasGates, int(flag(backward)))
	switch t.path {
	case clusterPath:
		start, turn = start+clusterStartCost, turn+soloClusterCost+soloClusterPackCost.times(t.depthPacks)
	case persistentPath:
		start, turn = start+mailStartCost, turn+soloMailCost+soloMailPackCost.times(t.depthPacks)
	}
	return start + turn.times(t.rounds(shape), shape.Schedule.Steps())
}

// wholeSequencesCost takes small blocks to share a multiprocessor, as far as its registers go.
func (m *module) wholeSequencesCost(shape *compute.Shape, backward bool) nanoseconds {
	padded, shared := packsOf(shape)
	warps := checked.CeilDiv(shape.Cell.Gates()*shape.Hidden, warpLanes)
	each := checked.CeilDiv(shape.Schedule.Runs[0].Active*shape.Directions, m.processors)
	waves := checked.CeilDiv(each, min(max(C.SEQUENCE_THREADS/warpLanes/warps, 1), sequenceBlocksEach*shape.Directions))
	step := (wholeStepCost + wholeStepBackCost.times(int(flag(backward)))).times(waves) + (wholeSequenceCost + wholePackCost.times(warps, padded) + wholeSharedCost.times(warps, shared)).times(each)
	return wholeLoadCost.times(warps, padded) + step.times(shape.Schedule.Steps())
}

func (b *backend) generalCost(shape *compute.Shape, work *compute.Work) nanoseconds {
	schedule, columns := shape.Schedule, shape.Cell.Gates()*shape.Hidden
	active, product, multiplyAdd := schedule.Runs[0].Active, ownProductCost, multiplyAddCost
	if b.tuning.repaysBLAS(1, active, columns, shape.Hidden) && (work.Backward || !b.tuning.takesDots(shape.Type, active, columns, shape.Hidden)) {
		product = blasProductCost
	}
	if b.roundsFactors(shape, work.Math) {
		multiplyAdd = tensorMultiplyAddCost
	}
	onGPU := (gateCost+multiplyAdd.times(shape.Hidden)).times(schedule.Rows, columns) +
		weightByteCost.times(schedule.Steps(), columns, shape.Hidden, shape.MatrixType().Size())
	return (stepCost + product.times(shape.Directions)).times(schedule.Steps()) + onGPU.times(shape.Directions)/nanoseconds(b.kernels.processors)
}
