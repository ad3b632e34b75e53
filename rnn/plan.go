package rnn

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/checked"
	"github.com/rnnshim/rnnshim/internal/trace"
	"github.com/rnnshim/rnnshim/status"
)

// Mode says whether Forward prepares for the backward calls.
type Mode int

// The modes.
const (
	Inference Mode = iota
	// Training fills a reserve space, and applies dropout between the layers.
	Training
	// TrainingWithoutDropout gives the gradients of the network that inference runs.
	TrainingWithoutDropout
)

// TempSizes is the bytes of temporary memory that a mode's calls need. Each is a
// multiple of 4, and never shrinks as a length grows.
type TempSizes struct {
	Workspace int // carries nothing from one call to the next; the same in every mode
	Reserve   int // carries everything; 0 for inference
}

// TempSizes gives the sizes for input of a given shape.
func (d Descriptor) TempSizes(mode Mode, x descriptor.SequenceSource) (sizes TempSizes, err error) {
	defer trace.Enter("rnn.Descriptor.TempSizes").Exit(&err)
	s, err := d.Snapshot()
	if err != nil {
		return TempSizes{}, err
	}
	defer s.Release()
	return s.TempSizes(mode, x)
}

// TempSizes is [Descriptor.TempSizes].
func (s *Snapshot) TempSizes(mode Mode, x descriptor.SequenceSource) (sizes TempSizes, err error) {
	defer trace.Enter("rnn.Snapshot.TempSizes").Exit(&err)
	var c call
	err = c.prepare(s, mode, x)
	return c.plan.TempSizes, err
}

const (
	cacheLine = 64
	// Rows this far apart, or a multiple of it, compete for the same cache sets.
	aliasingPitch = 1024
)

// region is a matrix at an offset in the work or reserve space. It is zero if
// the mode or the network has no use for it.
type region struct {
	offset, rows, cols, stride int
}

// plan lays out the work and reserve space, for the size query and the compute
// calls alike. It depends on neither the bias mode nor the dropout rate, which
// may differ between the three training calls.
type plan struct {
	TempSizes

	// In the workspace:
	x, y        region    // the caller's data or gradients, in schedule order
	between     [2]region // what passes between layers, in turn; in training, the gradients
	h, c        region    // states of every layer and direction, by rank
	unprojected region
	biasSums    region
	weights     region // 16-bit weights or their gradients, widened

	// In the reserve space, after the header, for each layer and direction:
	saved, previous, savedUnprojected, dInput, dRecurrent, dOutput region
	passBytes                                                      int
	// And after those, for each layer but the last:
	boundariesAt  int
	output, mask  region
	boundaryBytes int
}

// arena hands out regions one after another.
type arena struct{ elementBytes, used int }

func (a *arena) dense(rows, cols int) region { return a.strided(rows, cols, cols) }

func (a *arena) spaced(rows, cols int) region {
	if checked.Mul(cols, a.elementBytes)%aliasingPitch == 0 {
		return a.strided(rows, cols, checked.Add(cols, cacheLine/a.elementBytes))
	}
	return a.dense(rows, cols)
}

func (a *arena) strided(rows, cols, stride int) region {
	r := region{a.used, rows, cols, stride}
	a.used = checked.Add(a.used, checked.RoundUp(checked.Mul(rows, stride, a.elementBytes), cacheLine))
	return r
}

func (p *plan) layOut(c *Config, training bool, schedule *descriptor.Schedule) error {
	p.layOutWorkspace(c, schedule)
	if training {
		p.layOutReserve(c, schedule.Rows)
	}
	if p.Workspace < 0 || p.Reserve < 0 {
		p.TempSizes = TempSizes{}
		return status.BadParameter.Errorf("the size of the work or reserve space overflows 64 bits, with %d rows, hidden size %d and %d layers", schedule.Rows, c.HiddenSize, c.Layers)
	}
	return nil
}

func (p *plan) layOutWorkspace(c *Config, schedule *descriptor.Schedule) {
	a := arena{elementBytes: c.Type.Compute().Size()}
	p.x = a.dense(schedule.Rows, c.InputSize)
	p.y = a.dense(schedule.Rows, c.OutputSize())
	for i := range min(c.Layers-1, len(p.between)) {
		p.between[i] = a.dense(schedule.Rows, c.OutputSize())
	}
	stateRows := checked.Mul(c.Layers, c.Directions(), schedule.Batch)
	p.h = a.dense(stateRows, c.StateSize())
	if c.Cell == LSTM {
		p.c = a.dense(stateRows, c.HiddenSize)
	}
	if c.projects() {
		p.unprojected = a.dense(checked.Mul(c.Directions(), schedule.Batch), c.HiddenSize)
	}
	p.biasSums = a.dense(1, c.Cell.Gates()*c.HiddenSize)
	if c.Type != c.Type.Compute() {
		withBiases := *c
		withBiases.Bias = DoubleBias
		var table weightTable
		table.fill(&withBiases)
		p.weights = a.dense(1, table.weightElements)
	}
	p.Workspace = checked.Add(a.used, cacheLine) // to align its start
}

func (p *plan) layOutReserve(c *Config, rows int) {
	elementBytes := c.Type.Compute().Size()
	pass := arena{elementBytes: elementBytes}
	p.saved = pass.spaced(rows, checked.Mul(c.Cell.Saved(), c.HiddenSize))
	p.previous = pass.dense(rows, c.StateSize())
	p.dInput = pass.spaced(rows, c.Cell.Gates()*c.HiddenSize)
	p.dRecurrent = p.dInput
	if c.Cell == GRU {
		p.dRecurrent = pass.spaced(rows, c.Cell.Gates()*c.HiddenSize)
	}
	if c.projects() {
		p.savedUnprojected = pass.dense(rows, c.HiddenSize)
		p.dOutput = pass.dense(rows, c.StateSize())
	}
	p.passBytes = pass.used
	p.boundariesAt = checked.Add(headerBytes, checked.Mul(c.Layers, c.Directions(), p.passBytes))

	boundary := arena{elementBytes: elementBytes}
	p.output = boundary.dense(rows, c.OutputSize())
	p.mask = boundary.dense(1, checked.CeilDiv(device.BitMask.Bytes(checked.Mul(rows, c.OutputSize())), elementBytes))
	p.boundaryBytes = boundary.used
	p.Reserve = checked.Add(p.boundariesAt, checked.Mul(c.Layers-1, p.boundaryBytes), elementBytes) // to align its start
}
