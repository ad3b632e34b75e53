//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// The paths, as the profile names them.
const (
	sequencePath = "whole-sequence"
	generalPath  = "general"
)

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
	path   string
	kernel *kernel
	extent extent // of the whole-sequence kernel
	packs  int    // in its vectors

	// Going forward, W·x is made for a window of steps at a time, ahead of their recurrence.
	windowSteps int
	// These have offsets for addresses. The last is for the general path, with a held mask.
	inputSums, products, besideR compute.Matrix
	// Where a step's product with a 16-bit R goes to cuBLAS, the kernel before it rounds its operand to here.
	rounded          compute.Matrix
	passBytes, bytes int
}

func (b *backend) planLayer(shape *compute.Shape, backward bool) (layerPlan, error) {
	phases, err := kernelsFor(shape.Row())
	if err != nil {
		return layerPlan{}, err
	}
	schedule, columns := shape.Schedule, shape.Cell.Gates()*shape.Hidden
	active, size := schedule.Runs[0].Active, shape.Type.Size()
	p := layerPlan{
		path: sequencePath, kernel: b.kernels.sequence[formOf(shape)].of(backward, shape.Type), extent: b.sequenceExtent(shape),
		phases: phases, windowSteps: schedule.Steps(),
	}
	p.packs, _ = packsOf(shape)
	hasSecondProduct := shape.Projects() || shape.Row().HasLateGate()
	if hasSecondProduct || !b.kernels.fits(p.kernel, p.extent) || schedule.Steps() < b.tuning.minSequenceSteps ||
		active*shape.Directions > b.tuning.maxSequencesEach*b.kernels.processors {
		p.path, p.kernel = generalPath, b.kernels.step[formOf(shape)].of(backward, shape.Type)
	}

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
	p.bytes = checked.Mul(shape.Directions, p.passBytes)
	return p, nil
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

// sequenceExtent follows the layout of shared memory in kernels/sequence.cuh.
func (b *backend) sequenceExtent(shape *compute.Shape) extent {
	const blocksPerProcessor = 4
	gates := shape.Cell.Gates()
	padded, shared := packsOf(shape)
	return extent{
		blocks: min(shape.Schedule.Runs[0].Active, blocksPerProcessor*b.kernels.processors), passes: shape.Directions, threads: gates * shape.Hidden,
		sharedBytes: gates * ((padded+shared*shape.Hidden)*C.PACK_BYTES + 2*shape.Hidden*shape.Type.Size()),
	}
}
