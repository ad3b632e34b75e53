package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// With few rows a step's time is that of reading R. Unpacked, it can be walked backward only by
// slices, which are then kept small, so that the last few of one step are still in the cache for the next.
const fewRows, sliceWeightBytes = 3, 128 << 10

type forwardPlan struct {
	scratchPlan
	fused                               fusedPlan
	tiers                               tiers
	weights                             sidePlans
	inputSums, recurrentSums, projected area
	gathered                            area // x, for a chunk of the worker's sequences
	c                                   area // if the worker keeps its own
	conversion                          area // for packing 16-bit weights
	partial                             area // for one block of a long sum
	masked                              area // h as R sees it, or under zoneout the old c
	workshop, update, peepholes         area // for a variant; the last is in prepared weights
	staged                              [len(sidePlans{})]area
	chunkRows, sliceGroups, loadGroups  int
	narrowsTiles, staysNear             bool // for R
	loadsLate, gathers, claimsOutput    bool
}

func (m *machine) planForward(shape *compute.Shape, part share, split division, fed feeding, fused fusedPlan, t tiers, float *kernels.Float) (p forwardPlan) {
	workers := split.workers()
	p.fused, p.tiers = fused, t
	var windows windows
	if shape.IsPrepared {
		prepared := planPrepared(*shape)
		p.weights, p.peepholes = prepared.sides, prepared.peepholes
	} else {
		p.loadGroups = loadGroups(shape, float)
		if fed.workers == 0 && fused.fusion == unfused {
			windows = m.windows(shape, part, p.loadGroups)
		}
		forms := formsOf(shape, fused.fusion, float)
		if forms[recurrentSide] == byTurnedRows {
			forms[recurrentSide] = turnedOrPacked(shape, split.share(shape, 0).positions)
		}
		p.weights, p.conversion = p.takeWeights(shape, part, windows, forms), p.takeConversion(shape)
	}
	if fused.fusion == fusedStep {
		return p
	}
	p.planInputSide(m, shape, part, workers, fed, float)
	p.planRecurrentSide(m, shape, part, windows[recurrentSide], float)
	p.takeStepRoom(shape, part, workers)
	return p
}

// sumRowBytes gives the length of a worker's row of sums.
func sumRowBytes(shape *compute.Shape, part share) int {
	return panelsOf(part.units.count(), shape.Type.Size()) * shape.Cell.Gates() * kernels.PanelBytes
}

// planInputSide sizes the chunks, and makes room for their sums and for any rows of x that are gathered apart.
func (p *forwardPlan) planInputSide(m *machine, shape *compute.Shape, part share, workers int, fed feeding, float *kernels.Float) {
	input, positions, rowBytes, passes := &p.weights[inputSide], part.positions.count(), sumRowBytes(shape, part), p.tiers.passes()
	p.planDenseGroup(shape, inputSide, positions, float)
	p.loadsLate = !shape.IsPrepared && m.loadsLate(&p.weights, passes*p.bytes)
	takesDots := shape.Input > 0 && input.form == byDotProducts // which stage x as it is, so it is gathered there
	p.gathers = positions < shape.Schedule.Runs[0].Active &&
		(takesDots || input.form.rearrangesRows() || input.packs() && (input.isWindow || m.gathers(shape.Input, rowBytes)))
	gathersApart := p.gathers && !takesDots
	switch {
	case fed.workers > 0: // a worker may never make any sums, and so cannot load in turns with them
		p.loadsLate, p.chunkRows = false, 2*fed.lapSteps*positions
	case input.isWindow:
		p.chunkRows = rowsOf(shape, part)
	default:
		longRows := longChunkRows(shape, positions, chunkRowBytes(shape, input.form, rowBytes, gathersApart), passes*workers)
		p.chunkRows = min(max(m.chunkRows(positions, passes*rowBytes, workers), longRows), shape.Schedule.Rows)
	}
	p.inputSums = p.take(p.chunkRows, rowBytes)
	p.takeStagedRows(shape, inputSide, p.chunkRows)
	if p.gathered = p.staged[inputSide]; gathersApart {
		p.gathered = p.take(p.chunkRows, shape.Input*shape.Type.Size())
	}
}

// planRecurrentSide sizes the slices, which are the window's if R has one of so many groups, and makes room for their sums.
func (p *forwardPlan) planRecurrentSide(m *machine, shape *compute.Shape, part share, windowGroups int, float *kernels.Float) {
	r, positions, groupBytes := &p.weights[recurrentSide], part.positions.count(), shape.Cell.Gates()*kernels.PanelBytes
	p.planDenseGroup(shape, recurrentSide, positions, float)
	if p.tiers.count > 0 { // which take the place of slices
		p.recurrentSums = p.take(tierBlocks*positions, sumRowBytes(shape, part))
		return
	}
	p.sliceGroups = max(1, m.sliceBytes()/groupBytes/positions)
	if positions <= fewRows && !r.packs() {
		p.sliceGroups = max(1, min(p.sliceGroups, sliceWeightBytes/groupBytes/shape.Output))
	}
	if nr := float.NR[1]; shape.Cell.Gates()%nr != 0 { // or else a group is whole tiles already
		p.sliceGroups = checked.RoundUp(p.sliceGroups, nr)
	}
	if r.isWindow {
		p.sliceGroups = windowGroups
	}
	if r.packs() && r.format == compute.FullPrecision { // others need more sums to hide their widening
		p.narrowsTiles = m.keepsOnlyANarrowerTile(float.NR[1], r.packed.pitch)
	}
	p.staysNear = staysNear(shape, &float.Geometry)
	p.recurrentSums = p.take(positions, min(p.sliceGroups*groupBytes, sumRowBytes(shape, part)))
}

// takeStepRoom is for what a step needs beside its weights and sums.
func (p *forwardPlan) takeStepRoom(shape *compute.Shape, part share, workers int) {
	size, positions := shape.Type.Size(), part.positions.count()
	p.takeStagedRows(shape, recurrentSide, positions)
	if shape.Projects() {
		p.projected = p.take(positions, part.outputs.count()*size)
		p.takeStagedRows(shape, projectionSide, positions)
	}
	if shape.Masks != compute.NoMasks {
		p.masked = p.take(positions, shape.Hidden*size)
	}
	p.workshop = p.takeWorkshop(shape)
	if p.fused.fusion == unfused { // a fused kernel updates the caller's c, which storeC would overwrite
		p.c, p.claimsOutput = p.takeC(shape, part, workers), claimsOutput(shape, part)
	}
	if hasLongSums(shape) {
		p.partial = p.take(max(p.chunkRows, positions), max(sumRowBytes(shape, part), part.outputs.count()*size))
	}
	if lateGates(shape) > 0 {
		p.update = p.take(positions, part.units.count()*size)
		p.takeStagedRows(shape, lateSide, positions)
	}
}

// takeStagedRows makes any room that [weights.staged] copies a side's rows to.
func (p *forwardPlan) takeStagedRows(shape *compute.Shape, side, rows int) {
	depth := depthOf(shape, side)
	switch plan, rowBytes := &p.weights[side], depth*shape.Type.Size(); {
	case plan.format == compute.Int8Precision:
		p.staged[side] = p.take(rows, quantizedBytes(depth))
	case plan.form == byWovenRows:
		p.staged[side] = p.takeBands(rows, rowBytes)
	case plan.form == byTurnedRows:
		p.staged[side] = p.takeTurnedRows(rows, depth)
	case plan.form == byDotProducts || side == recurrentSide && sharesCacheSets(rows, shape.Directions*rowBytes):
		p.staged[side] = p.take(rows, rowBytes)
	}
}

// workerBytes gives the scratch of all of a worker's passes.
func (p *forwardPlan) workerBytes() int { return checked.Mul(p.tiers.passes(), p.bytes) }

// sharesCacheSets reports whether a tile's rows would push one another out of the first-level cache,
// as those of y do at a width of 1,024. A step gains 3% by copying them apart.
func sharesCacheSets(rows, pitch int) bool {
	return rows > fewRows && pitch%wayBytes == 0
}
