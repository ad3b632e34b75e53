//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import (
	"math"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// path is a way to run a layer, as the profile names it.
type path string

const (
	sequencePath   path = "whole-sequence"
	blockPath      path = "block"
	clusterPath    path = "cluster"
	persistentPath path = "persistent"
	tensorPath     path = "tensor"
	generalPath    path = "general"
)

var paths = [...]path{sequencePath, blockPath, clusterPath, persistentPath, tensorPath, generalPath}

// form is one of the two in which kernels/forms.cuh has the kernels that run cells.
type form int

const (
	plainForm form = iota
	fullForm

	formCount = iota
)

func formOf(shape *compute.Shape) form {
	if shape.Variant != nil || shape.Masks != compute.NoMasks || shape.HasCSteps || shape.Reverse {
		return fullForm
	}
	return plainForm
}

// layerPlan says how a layer runs, and lays out each direction's share of the scratch.
type layerPlan struct {
	phases []cellKernel // the second follows a late product
	path   path
	kernel *kernel
	extent extent // of a kernel that takes many steps
	packs  int    // in the whole-sequence kernel's vectors
	team   C.Team // its mail is an offset

	// Going forward, W·x is made for a window of steps at a time, ahead of their recurrence.
	windowSteps int
	// These have offsets for addresses. The last is for the general path, with a held mask.
	inputSums, products, besideR compute.Matrix
	// Where a step's product with a 16-bit R goes to cuBLAS, the kernel before it rounds its operand to here.
	rounded                     compute.Matrix
	passBytes, mailBytes, bytes int
}

func (b *backend) planLayer(shape *compute.Shape, work *compute.Work) (layerPlan, error) {
	phases, err := kernelsFor(shape.Row())
	if err != nil {
		return layerPlan{}, err
	}
	backward, schedule, columns := work.Backward, shape.Schedule, shape.Cell.Gates()*shape.Hidden
	active, size := schedule.Runs[0].Active, shape.Type.Size()
	p := layerPlan{path: generalPath, kernel: b.kernels.step[formOf(shape)].of(backward, shape.Type)}
	hasSecondProduct := shape.Projects() || shape.Row().HasLateGate()
	if !hasSecondProduct && schedule.Rows <= math.MaxInt32/2 { // the other paths count rows in 32 bits
		b.choosePath(&p, shape, work)
	}
	p.phases, p.windowSteps = phases, schedule.Steps()

	take := func(rows, cols int) compute.Matrix {
		m := compute.Dense(device.Addr(p.passBytes), shape.Type, rows, cols)
		p.passBytes = checked.Add(p.passBytes, checked.RoundUp(checked.Mul(rows, cols, size), device.Alignment))
		return m
	}
	if !backward && shape.Input > 0 {
		p.windowSteps = min(max(b.tuning.windowBytes/size/columns/active, 1), p.windowSteps)
		p.inputSums = take(min(p.windowSteps*active, schedule.Rows), columns)
	}
	switch {
	case !backward && p.path == generalPath:
		p.products = take(active, columns)
	case backward && hasSecondProduct:
		p.products = take(active, shape.Hidden)
	}
	if shape.Masks == compute.HeldMasks && p.path == generalPath {
		p.besideR = take(active, shape.Output)
	}
	rows, depth := columns, shape.Output
	if backward {
		rows, depth = depth, rows
	}
	hasOneOperand := !backward || !shape.Row().HasLateGate()
	if shape.MatrixType() != shape.Type && p.path == generalPath && hasOneOperand && b.tuning.repaysBLAS(1, active, rows, depth) {
		p.rounded = take(active, roundedStride(depth)*halfBytes/size)
		p.rounded.Type, p.rounded.Cols, p.rounded.Stride = shape.MatrixType(), depth, roundedStride(depth)
	}
	p.team.mail = address(checked.Mul(shape.Directions, p.passBytes))
	p.bytes = checked.Add(int(p.team.mail), p.mailBytes)
	return p, nil
}

// choosePath replaces the general path with the cheapest that can take a layer.
func (b *backend) choosePath(p *layerPlan, shape *compute.Shape, work *compute.Work) {
	backward, least := work.Backward, b.generalCost(shape, work)
	if b.tuning.only != "" {
		least = nanoseconds(math.Inf(1))
	}
	consider := func(other layerPlan, cost nanoseconds) {
		if cost < least && b.kernels.fits(other.kernel, other.extent) && (b.tuning.only == "" || b.tuning.only == other.path) {
			*p, least = other, cost
		}
	}
	packs, _ := packsOf(shape)
	whole := b.kernels.sequence[formOf(shape)].of(backward, shape.Type)
	consider(layerPlan{path: sequencePath, kernel: whole, extent: b.sequenceExtent(shape), packs: packs}, b.kernels.wholeSequencesCost(shape, backward))
	if shape.Type != descriptor.Float32 {
		return
	}
	for t := range b.teams(shape, work) {
		// Batches of new lengths each need a plan, so most teams get no further than this.
		if cost := t.cost(shape, backward); cost < least && (b.tuning.allows == nil || b.tuning.allows(t)) {
			consider(b.planTeam(&t, shape, backward), cost)
		}
	}
}

func (b *backend) planTeam(t *team, shape *compute.Shape, backward bool) layerPlan {
	p := layerPlan{path: t.path, kernel: &b.kernels.persistent[t.path][formOf(shape)][flag(backward)], extent: t.extent(shape), team: t.arguments()}
	if t.isSolo {
		p.kernel = &b.kernels.solo[t.path][flag(backward)]
	}
	if t.path.hasMail() {
		p.mailBytes = 2 * t.periodTurns * t.slotBytes(shape)
	}
	return p
}

// packsOf gives the length of a vector as the whole-sequence kernels pad it, and how much of
// a thread's weights that leaves for shared memory. Both count packs.
func packsOf(shape *compute.Shape) (padded, shared int) {
	kept, needed := C.KEPT_PACKS, checked.CeilDiv(shape.Hidden*shape.Type.Size(), C.PACK_BYTES)
	if formOf(shape) == fullForm && shape.Type == descriptor.Float64 {
		kept = C.FEWER_KEPT_PACKS
	}
	if needed <= kept/2 {
		return kept / 2, 0
	}
	shared = checked.RoundUp(max(needed-kept, 0), C.PACK_GROUP)
	return kept + shared, shared
}

// sequenceBlocksEach is the most blocks of a direction for each multiprocessor. Each loads R.
const sequenceBlocksEach = 4

// sequenceExtent follows the layout of shared memory in kernels/sequence.cuh.
func (b *backend) sequenceExtent(shape *compute.Shape) extent {
	gates := shape.Cell.Gates()
	padded, shared := packsOf(shape)
	return extent{
		blocks: min(shape.Schedule.Runs[0].Active, sequenceBlocksEach*b.kernels.processors), passes: shape.Directions, threads: gates * shape.Hidden,
		sharedBytes: gates * ((padded+shared*shape.Hidden)*C.PACK_BYTES + 2*shape.Hidden*shape.Type.Size()),
	}
}
