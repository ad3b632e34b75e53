package rnn

import (
	"cmp"
	"math"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/status"
)

// operation is what a compute call does.
type operation uint8

const (
	inference operation = iota
	trainingForward
	backwardData
	backwardWeights
)

func forwardOperation(mode Mode) operation {
	if mode == Inference {
		return inference
	}
	return trainingForward
}

// variant is what a plan depends on beyond the descriptors.
type variant struct {
	operation      operation
	isPrepared     bool
	drops          bool // between the layers
	masks          compute.Masks
	drawsRecurrent bool
	hasCSteps      bool
	writes         [cells.MaxStates]bool // the call gives this state back
}

// request is the values that a plan is made from, and by which it is found again.
type request struct {
	Config
	variant
	x, y        descriptor.SequenceConfig
	stateShapes [cells.MaxStates]descriptor.TensorConfig // without Dims for a dense state
}

// plan is all that follows from a request on one handle. Nothing changes it once it is
// made, and it holds no address: a call adds those of its buffers to the plan's offsets.
type plan struct {
	request
	weightTable
	layout

	compute             descriptor.DataType
	given               Precision // of the matrices, if the layers read them in the caller's 16-bit type
	halves              compute.Halves
	schedule            sched.Schedule
	xPlan, yPlan, cPlan sequencePlan
	statePlans          [cells.MaxStates]statePlan
	carriesStates       bool // see [plan.canCarryStates]
	prepared            preparedLayout
	weightsBytes        int // that the call reads or writes
	stamp               space.Stamp
	layers              [2]layerTemplate // the first layer's, and the others'
	backend             compute.Plan
	lone                *loneStep // nil for most plans
}

// Entries implements [compute.Cacheable].
func (p *plan) Entries() int {
	const wordsInRun = 4
	return len(p.x.Lengths) + len(p.y.Lengths) + len(p.schedule.Order) + wordsInRun*len(p.schedule.Runs)
}

// findPlan waits for the handle's turn, and gives its plan for the call.
func (c *Call) findPlan(v variant) (*plan, error) {
	c.run.session.Wait()
	if clip := &c.Config.Clip; !clip.Enabled && (math.IsNaN(clip.Min) || math.IsNaN(clip.Max)) {
		*clip = Clip{} // a NaN equals nothing, so its plan would never be found
	}
	if p := compute.FindPlan(&c.run.session, func(p *plan) bool { return p.variant == v && c.matches(p) }); p != nil {
		return p, nil
	}
	p := &plan{request: request{c.Config, v, c.X, c.Y, [...]descriptor.TensorConfig{c.H, c.C}}}
	if err := p.derive(&c.run.session); err != nil {
		return nil, err
	}
	c.run.session.Keep(p)
	return p, nil
}

func (c *Call) matches(p *plan) bool {
	return shapes.SameSequences(&c.X, &p.x) && c.Config == p.Config && shapes.SameSequences(&c.Y, &p.y) &&
		shapes.SameTensor(&c.H, &p.stateShapes[0]) && shapes.SameTensor(&c.C, &p.stateShapes[1])
}

// derive checks the request, and fills in the rest.
func (p *plan) derive(session *compute.Session) (err error) {
	if err := p.describeInput(); err != nil {
		return err
	}
	p.schedule = shapes.Schedule(&p.x)
	p.xPlan.grid.Schedule = &p.schedule
	if p.operation != backwardWeights {
		if err := cmp.Or(p.describeOutput(), p.describeStates()); err != nil {
			return err
		}
	}
	if err := p.describePrecision(session); err != nil {
		return err
	}
	if p.hasCSteps {
		if err := p.describeCSteps(); err != nil {
			return err
		}
	}
	if p.operation == backwardData {
		p.dropBiases()
	}
	if p.weightsBytes = p.weightBytes(p.Type); p.isPrepared {
		p.prepared = p.layOutPrepared(session, &p.weightTable)
		p.weightsBytes = p.prepared.bytes
	}
	p.stamp = space.NewStamp.Mix(int(p.Cell), int(p.compute), p.HiddenSize, p.StateSize(), p.Layers, p.Directions(), p.x.Batch).MixRuns(&p.schedule)
	p.stamp = p.stamp.Mix(flags(p.Reverse, p.ResetBefore, p.Peepholes, p.Zoneout, p.HoldMasks, p.cellVariant() != nil))
	p.describeLayers()
	if p.backend, err = session.Plan(p.work()); err == nil {
		p.lone, p.carriesStates = p.bindLoneStep(session), p.canCarryStates(session)
	}
	return err
}

// describeInput does the part of derive that the size query shares.
func (p *plan) describeInput() (err error) {
	if err := p.tabulate(&p.weightTable); err != nil {
		return err
	}
	if p.Precision != FullPrecision && p.trains() {
		return status.NotSupported.Errorf("%v weights are for inference, want full precision for training", p.Precision)
	}
	p.compute = p.Type.Compute()
	if p.xPlan, err = p.describeSequences(&p.x, "x descriptor", p.InputSize); err != nil {
		return err
	}
	return p.layOut(&p.Config, p.trains(), shapes.Rows(&p.x), p.x.Batch)
}

// describeOutput takes the shape of y, whose layout need not be that of x.
func (p *plan) describeOutput() (err error) {
	if p.yPlan, err = p.describeSequences(&p.y, "y descriptor", p.OutputSize()); err != nil {
		return err
	}
	if p.y.Batch != p.x.Batch {
		return status.BadParameter.Errorf("the y descriptor's batch size is %d, want that of x, %d", p.y.Batch, p.x.Batch)
	}
	if sequence, found := shapes.FirstOtherLength(&p.x, &p.y); found {
		return status.BadParameter.Errorf("the y descriptor gives sequence %d length %d, want that in x, %d", sequence, p.y.Length(sequence), p.x.Length(sequence))
	}
	p.yPlan.grid.Schedule = &p.schedule
	return nil
}

// flags packs a bit for each setting, the first lowest.
func flags(settings ...bool) (bits int) {
	for i, isSet := range settings {
		if isSet {
			bits |= 1 << i
		}
	}
	return bits
}

func (p *plan) trains() bool { return p.operation != inference }

func (p *plan) work() compute.Work {
	work := compute.Work{Schedule: &p.schedule, Math: p.Math, Halves: p.halves, Dropout: p.drops || p.drawsRecurrent || p.masks == compute.HeldMasks}
	switch p.operation {
	case inference: // in training, backward would lose what forward gained, to fetching rows from other cores
		work.Chain = p.Layers
	case backwardWeights:
		work.MatMul = true
		return work
	case backwardData:
		work.Backward, work.MatMul, work.Dropout = true, true, work.Dropout || p.Layers > 1
	}
	for layer := 0; layer < min(p.Layers, len(p.layers)) && p.schedule.Rows > 0; layer++ {
		work.Layers[layer] = p.layers[layer].Shape
	}
	return work
}
