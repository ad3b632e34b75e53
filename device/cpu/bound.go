package cpu

import (
	"runtime"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

const (
	// A longer run goes through a bound stack in chunks of so many steps.
	boundChunkSteps = 96
	// From so many steps on, a run is worth planning as a sequence.
	boundSequenceSteps = 6
	// Each layer of each sequence has arguments of its own, of some kilobytes.
	maxBoundSequences = 64
)

// bound is a stack of layers whose lone step is a call of a fused kernel for each layer and
// sequence, on arguments that are filled in once. Longer runs take the ordinary way, on a
// back end of its own that has one thread.
type bound struct {
	// One layer of one sequence is the usual case, and is reached in one load.
	only           *kernels.Sequence
	onlyKernel     func(*kernels.Sequence)
	xBytes, yBytes int // in a row

	layers []boundLayer
	batch  int
	cycles float64 // of a step, if threads can share it

	private  *backend
	schedule sched.Schedule // of the chunk at hand
	memory   []byte         // for the scratch and what follows
	between  [2]raw.Addr    // the outputs of all layers but the last, in turn
}

type boundLayer struct {
	kernel func(*kernels.Sequence)
	steps  []kernels.Sequence // the arguments of each sequence's lone step
	halves *stepHalves        // if threads can share that

	compute.Layer
	lone, plan layerPlan // for one step, and for a chunk
}

// BindStep takes the stacks of which a fused kernel can do every layer's whole step.
func (b *backend) BindStep(layers []compute.Layer) compute.Bound {
	if o := b.bindStep(layers); o != nil {
		o.planHalves()
		return o
	}
	return nil
}

func (b *backend) bindStep(layers []compute.Layer) *bound {
	batch, size := layers[0].Schedule.Batch, layers[0].Type.Size()
	if batch > maxBoundSequences/len(layers) {
		return nil
	}
	o := &bound{layers: make([]boundLayer, len(layers)), batch: batch, xBytes: layers[0].Input * size, yBytes: layers[len(layers)-1].Output * size}
	for i := range o.layers {
		l := &o.layers[i]
		l.Layer = layers[i]
		if b.planLayer(&l.lone, l.Shape, false, 1) != nil || l.lone.forward.fused.fusion != fusedStep {
			return nil
		}
		l.kernel, l.steps = l.lone.forward.fused.kernel, make([]kernels.Sequence, batch)
		l.bindSteps()
	}
	if len(layers) == 1 && batch == 1 {
		o.only, o.onlyKernel = &o.layers[0].steps[0], o.layers[0].kernel
	}
	o.keepStates()
	return o
}

// Bind adds to BindStep what longer runs need. Those of a wide layer need the handle's threads.
func (b *backend) Bind(layers []compute.Layer) compute.Bound {
	for i := range layers {
		if !isNarrow(&layers[i].Shape) {
			return nil
		}
	}
	o := b.bindStep(layers)
	if o == nil {
		return nil
	}
	o.private, o.schedule = newBackend(b.kernels), sched.New(boundChunkSteps, o.batch, nil)
	scratchBytes, outputBytes := 0, 0
	for i := range o.layers {
		l := &o.layers[i]
		l.Schedule = &o.schedule
		if o.private.planLayer(&l.plan, l.Shape, false, 1) != nil {
			return nil
		}
		scratchBytes = max(scratchBytes, l.plan.forward.bytes)
		if i < len(layers)-1 {
			outputBytes = max(outputBytes, o.schedule.Rows*l.Output*l.Type.Size())
		}
	}
	o.memory = make([]byte, kernels.PanelBytes+scratchBytes+2*outputBytes)
	scratch := raw.Of(o.memory).Plus(kernels.PanelBytes-1) &^ (kernels.PanelBytes - 1)
	o.private.team.scratch, o.between = scratch, [2]raw.Addr{scratch.Plus(scratchBytes), scratch.Plus(scratchBytes + outputBytes)}
	o.Load()
	return o
}

// keepStates leaves the states of a single sequence where its kernel works on them.
func (o *bound) keepStates() {
	if s := o.only; s != nil {
		s.H, s.C = s.StateRoom(0), s.StateRoom(1)
	}
}

func (o *bound) Kept() (states [cells.MaxStates]compute.Addr) {
	if o.only != nil {
		states = [...]compute.Addr{o.only.H, o.only.C}
	}
	return states
}

func (o *bound) Load() {
	o.eachKeptState(func(kept, given raw.Addr, bytes int) { copyBytes(kept, given, bytes) })
}

func (o *bound) Store() {
	o.eachKeptState(func(kept, given raw.Addr, bytes int) { copyBytes(given, kept, bytes) })
}

func (o *bound) eachKeptState(visit func(kept, given raw.Addr, bytes int)) {
	if o.only != nil {
		pass := &o.layers[0].Passes[0]
		visit(o.only.H, pass.H.Addr, pass.H.Pitch())
		visit(o.only.C, pass.C.Addr, pass.C.Pitch())
	}
}

func (l *boundLayer) bindSteps() {
	pass, plan := &l.Passes[0], &l.lone.forward
	for position := range l.steps {
		s := &l.steps[position]
		plan.fused.describe(s, &l.Layer, pass, &plan.weights, pass.Prepared)
		s.Entered = 0
		s.H, s.C = operandOf(pass.H).At(position, 0).Addr, operandOf(pass.C).At(position, 0).Addr
	}
}

func (o *bound) Shift(weights, states int) {
	for i := range o.layers {
		l := &o.layers[i]
		pass := &l.Passes[0]
		pass.Prepared = pass.Prepared.Plus(weights)
		pass.H.Addr, pass.C.Addr = pass.H.Addr.Plus(states), operandOf(pass.C).At(0, states).Addr
		l.bindSteps()
	}
	o.keepStates()
	for i := 0; o.IsWorthThreads() && i < len(o.layers); i++ {
		o.layers[i].bindHalves()
	}
}

func (o *bound) Run(y, x compute.Addr, steps int) {
	if steps >= boundSequenceSteps {
		o.runChunks(y, x, steps)
		return
	}
	// A kernel that faults leaves its mode on the thread, so the goroutine must still be there to restore it.
	runtime.LockOSThread()
	var running *kernels.Sequence
	defer func() {
		if running != nil {
			running.RestoreFloatMode()
		}
		runtime.UnlockOSThread()
	}()
	if running = o.only; running != nil {
		running.Steps, running.X, running.Y = steps, operand{Addr: x, Pitch: o.xBytes}, operand{Addr: y, Pitch: o.yBytes}
		o.onlyKernel(running)
		running = nil
		return
	}
	last := len(o.layers) - 1
	for range steps {
		for position := range o.batch {
			input := x
			for i := range o.layers {
				l := &o.layers[i]
				running = &l.steps[position]
				// A layer's output is its new h, so the next one reads it from there.
				running.Steps, running.X.Addr, running.Y.Addr = 1, input, running.H
				if i == last {
					running.Y.Addr = y
				}
				l.kernel(running)
				input = running.H
			}
			x, y = x.Plus(o.xBytes), y.Plus(o.yBytes)
		}
	}
	running = nil
}

func (o *bound) runChunks(y, x compute.Addr, steps int) {
	o.Store()
	defer o.Load()
	defer enterThreadState().leave()
	first, last := &o.layers[0], &o.layers[len(o.layers)-1]
	for ; steps > 0; steps -= boundChunkSteps {
		run := &o.schedule.Runs[0]
		run.Steps = min(steps, boundChunkSteps)
		o.schedule.Rows = run.Steps * o.batch
		input := compute.Dense(x, first.Type, o.schedule.Rows, first.Input)
		for i := range o.layers {
			l := &o.layers[i]
			l.X, l.Y = input, compute.Dense(o.between[i%2], l.Type, o.schedule.Rows, l.Output)
			if l == last {
				l.Y.Addr = y
			}
			o.private.forwardLayer(&l.Layer, &l.plan)
			input = l.Y
		}
		x, y = first.X.At(o.schedule.Rows, 0), last.Y.At(o.schedule.Rows, 0)
	}
	runtime.KeepAlive(o.memory)
}
