package attention

import (
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/shapes"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/status"
)

// MaxQueries is the most query sequences that one call can have, and the most
// steps in one of them. A call's plan keeps a table of each on Go's heap.
const MaxQueries = 1 << 22

// operation is what a compute call does.
type operation uint8

const (
	inference operation = iota
	oneStep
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

// variant is what a plan depends on beyond the descriptors and the windows.
type variant struct {
	operation   operation
	dropsOutput bool
}

func (v variant) trains() bool { return v.operation >= trainingForward }

// operandCount leaves the output out for the call that has none.
func (v variant) operandCount() Projection {
	if v.operation == backwardWeights {
		return inputCount
	}
	return projectionCount
}

// plan is all that follows from a call's settings, shapes, windows and variant on one handle.
// Nothing changes it once the handle keeps it, and it holds no address: a call adds those of its
// buffers to the plan's offsets.
//
// It is made in two stages. Its tables grow with the shapes, which are only numbers that a
// caller gave, and Go does not survive running out of memory. So outline checks the shapes and
// gives every size, and complete builds the tables once the call's buffers have proved that large.
type plan struct {
	Config
	variant
	operands [projectionCount]operand // the queries, keys, values and output
	weightTable
	layout
	compute descriptor.DataType
	halves  compute.Halves

	// From complete, which a step's plan does without:
	isComplete bool
	stamp      space.Stamp
	tables     tables
	backend    compute.Plan
}

// Entries implements [compute.Cacheable].
func (p *plan) Entries() int {
	entries := p.tables.entries()
	for i := range p.operands {
		entries += p.operands[i].entries()
	}
	return entries
}

// findPlan waits for the handle's turn, and gives its plan for the call, or else the outline of one.
func (c *Call) findPlan(v variant, given *windows) (*plan, error) {
	session := &c.run.session
	session.Wait()
	var p *plan
	if v.operation == oneStep {
		p = findStepPlan(session, c)
	} else {
		p = compute.FindPlan(session, func(p *plan) bool { return p.variant == v && c.matches(p) && given.match(&p.tables.shape) })
	}
	if p != nil {
		return p, nil
	}
	p = &plan{Config: c.Config, variant: v}
	if err := p.outline(&c.shapes); err != nil {
		return nil, err
	}
	p.describeHalves(session)
	return p, nil
}

func (c *Call) matches(p *plan) bool {
	for i := range p.operandCount() {
		if !shapes.SameSequences(&c.shapes[i], &p.operands[i].SequenceConfig) {
			return false
		}
	}
	return c.Config == p.Config
}

func (p *plan) outline(given *[projectionCount]descriptor.SequenceConfig) error {
	if err := p.outlineInputs(given); err != nil {
		return err
	}
	if err := p.describeLike(Value, Key, &given[Value], p.ValueSize); err != nil || p.operation == backwardWeights {
		return err
	}
	return p.describeLike(Output, Query, &given[Output], p.OutputSize())
}

// outlineInputs does the part of outline that the size query shares.
func (p *plan) outlineInputs(given *[projectionCount]descriptor.SequenceConfig) error {
	if err := p.tabulate(&p.weightTable); err != nil {
		return err
	}
	if err := p.describe(Query, &given[Query], p.QuerySize); err != nil {
		return err
	}
	if err := p.describe(Key, &given[Key], p.KeySize); err != nil {
		return err
	}
	q, k := &p.operands[Query], &p.operands[Key]
	switch entries := q.Batch / max(q.Beams, 1); {
	case q.Batch > MaxQueries:
		return status.NotSupported.Errorf("the query descriptor has %d sequences, want at most %d", q.Batch, MaxQueries)
	case q.longest > MaxQueries:
		return status.NotSupported.Errorf("the query descriptor has a sequence of %d steps, want at most %d", q.longest, MaxQueries)
	case k.Batch != q.Batch && entries == q.Batch:
		return status.BadParameter.Errorf("the key descriptor has %d sequences, want as many as the queries, %d", k.Batch, q.Batch)
	case k.Batch != q.Batch && k.Batch != entries:
		return status.BadParameter.Errorf("the key descriptor has %d sequences, want %d, one for each beam, or %d, one for each batch entry", k.Batch, q.Batch, entries)
	}
	p.compute = p.Type.Compute()
	return p.layOut(&p.Config, &p.weightTable, p.trains(), q.rows, k.rows)
}

// keepLengths makes the plan independent of the call's shapes.
func (p *plan) keepLengths() {
	for i := range p.operandCount() {
		o := &p.operands[i]
		o.Lengths = slices.Clone(o.Lengths)
		if o.Layout == descriptor.Packed {
			o.unpack()
		}
	}
}

// complete builds the tables, and asks the back end how it will do the work.
func (p *plan) complete(session *compute.Session, given *windows) (err error) {
	p.keepLengths()
	if p.trains() {
		p.stamp = p.stampReserve()
	}
	p.tables.fill(p, allSteps, allSteps, given)
	p.backend, err = session.Plan(p.work(&p.tables.shape))
	p.isComplete = err == nil
	return err
}

// attends reports whether the heads have anything to do.
func (p *plan) attends() bool { return p.operands[Output].rows > 0 }

func (p *plan) work(shape *compute.AttentionShape) compute.Work {
	backward := p.operation == backwardData
	work := compute.Work{Backward: backward, Math: p.Math, Halves: p.halves, MatMul: p.matrixElements > 0, Dropout: p.dropsOutput || backward}
	if p.attends() {
		work.Attention = shape
	}
	return work
}
