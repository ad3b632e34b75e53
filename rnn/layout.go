package rnn

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// Mode says whether Forward prepares for the backward calls.
type Mode = descriptor.Mode

// The modes.
const (
	Inference = descriptor.Inference
	// Training fills a reserve space, and applies dropout between the layers and on the recurrence.
	Training = descriptor.Training
	// TrainingWithoutDropout gives the gradients of what inference computes.
	TrainingWithoutDropout = descriptor.TrainingWithoutDropout
)

// TempSizes is the bytes of the work and reserve space.
type TempSizes = descriptor.TempSizes

// TempSizes gives the sizes for input of a given shape.
func (d Descriptor) TempSizes(mode Mode, x descriptor.SequenceSource) (sizes TempSizes, err error) {
	defer trace.Enter("rnn.Descriptor.TempSizes").Exit(&err)
	var c Call
	defer c.Close(&err)
	if err := c.findInput(d, mode, x); err != nil {
		return TempSizes{}, err
	}
	return c.TempSizes(mode)
}

// TempSizes is [Descriptor.TempSizes]. It needs only the settings and X.
func (c *Call) TempSizes(mode Mode) (TempSizes, error) {
	if err := mode.Validate(); err != nil {
		return TempSizes{}, err
	}
	p := plan{request: request{Config: c.Config, x: c.X, variant: variant{operation: forwardOperation(mode)}}}
	err := p.describeInput()
	return p.TempSizes, err
}

type region = space.Region

// layout lays out the work and reserve space, for the size query and the compute
// calls alike. It depends on neither the bias mode nor the dropout descriptors, which
// may differ between the three training calls.
type layout struct {
	TempSizes

	// In the workspace:
	xRows, yRows                                   region                  // the caller's data or gradients, in schedule order
	between                                        [2]region               // what passes between layers, in turn; in training, the gradients
	states                                         [cells.MaxStates]region // states of every layer and direction, by position
	midway                                         region
	cRows                                          region // c at every step or its gradient, in schedule order; or a peephole's terms
	recurrentFactors, boundaryFactors, meanRenewal region // see masks.go
	biasSums                                       region
	wideWeights                                    region // 16-bit weights or their gradients, widened

	// In the reserve space, after the header, for each layer and direction:
	saved, previous, savedMidway, dInput, dRecurrent, dOutput region
	renewal                                                   region // zoneout's factors
	passBytes                                                 int
	// And after those, for each layer but the last:
	boundariesAt  int
	output, mask  region
	boundaryBytes int
	// And last, the held recurrent masks of all layers.
	recurrentMaskAt int
}

func (p *layout) layOut(c *Config, training bool, rows, batch int) error {
	p.layOutWorkspace(c, rows, batch)
	if training {
		p.layOutReserve(c, rows, batch)
	}
	if p.Workspace < 0 || p.Reserve < 0 {
		p.TempSizes = TempSizes{}
		return status.BadParameter.Errorf("the size of the work or reserve space overflows 64 bits, with %d rows, hidden size %d and %d layers", rows, c.HiddenSize, c.Layers)
	}
	return nil
}

func (p *layout) layOutWorkspace(c *Config, rows, batch int) {
	a := space.Arena{ElementBytes: c.Type.Compute().Size()}
	p.xRows = a.Dense(rows, c.InputSize)
	p.yRows = a.Dense(rows, c.OutputSize())
	for i := range min(c.Layers-1, len(p.between)) {
		p.between[i] = a.Dense(rows, c.OutputSize())
	}
	stateRows := checked.Mul(c.Layers, c.Directions(), batch)
	p.states[0] = a.Dense(stateRows, c.StateSize())
	if c.spec().HasC() {
		p.states[1] = a.Dense(stateRows, c.HiddenSize)
	}
	if c.hasMidway() {
		p.midway = a.Dense(checked.Mul(c.Directions(), batch), c.HiddenSize)
	}
	p.biasSums = a.Dense(1, c.Cell.Gates()*c.HiddenSize)
	if c.Type != c.Type.Compute() {
		withBiases := *c
		withBiases.Bias = DoubleBias
		var table weightTable
		table.fill(&withBiases)
		p.wideWeights = a.Dense(1, table.weightElements)
	}
	if c.spec().HasC() {
		p.cRows = a.Dense(rows, c.cStepsSize())
	}
	if c.Zoneout {
		p.meanRenewal = a.Dense(1, c.statesSize())
	} else {
		p.recurrentFactors = a.Dense(stateRows, c.StateSize())
	}
	if c.HoldMasks {
		p.boundaryFactors = a.Dense(batch, c.OutputSize())
	}
	p.Workspace = checked.Add(a.Used, space.CacheLine) // to align its start
}

func (p *layout) layOutReserve(c *Config, rows, batch int) {
	elementBytes := c.Type.Compute().Size()
	pass, row := space.Arena{ElementBytes: elementBytes}, c.row()
	p.saved = pass.Spaced(rows, checked.Mul(len(row.Saved), c.HiddenSize))
	p.previous = pass.Dense(rows, c.StateSize())
	p.dInput = pass.Spaced(rows, c.Cell.Gates()*c.HiddenSize)
	p.dRecurrent = p.dInput
	if row.SplitsGradient {
		p.dRecurrent = pass.Spaced(rows, c.Cell.Gates()*c.HiddenSize)
	}
	if c.hasMidway() {
		p.savedMidway = pass.Dense(rows, c.HiddenSize)
	}
	if c.Zoneout {
		p.renewal = pass.Dense(rows, c.statesSize())
	}
	if c.projects() {
		p.dOutput = pass.Dense(rows, c.StateSize())
	}
	p.passBytes = pass.Used
	p.boundariesAt = checked.Add(space.HeaderBytes, checked.Mul(c.Layers, c.Directions(), p.passBytes))

	boundary := space.Arena{ElementBytes: elementBytes}
	p.output = boundary.Dense(rows, c.OutputSize())
	if c.HoldMasks {
		rows = batch
	}
	p.mask = boundary.Mask(checked.Mul(rows, c.OutputSize()))
	p.boundaryBytes = boundary.Used
	p.recurrentMaskAt = checked.Add(p.boundariesAt, checked.Mul(c.Layers-1, p.boundaryBytes))

	held := space.Arena{ElementBytes: elementBytes}
	held.Mask(checked.Mul(p.recurrentFactors.Rows, p.recurrentFactors.Cols))
	p.Reserve = checked.Add(p.recurrentMaskAt, held.Used, elementBytes) // to align its start
}
