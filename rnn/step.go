package rnn

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// stepSizes is the bytes in one step of x and of y, and in an element.
type stepSizes struct{ x, y, element int }

// Step takes so many steps. It reads x, which is [steps][Batch][InputSize], and writes y, which
// is [steps][Batch][OutputSize]; the two may overlap. On the CPU, a call of one step allocates
// nothing and takes no lock that another handle's calls share. A call of several may, the first
// time that the handle meets their number.
func (s Stepper) Step(y, x device.Buffer, steps int) (err error) {
	call := trace.Enter("rnn.Stepper.Step")
	o := steppers.Find(descriptor.ID(s))
	if o == nil {
		err = s.missing()
		call.Exit(&err)
		return err
	}
	o.turn.Lock()
	// All is undone in one deferred function, since each would cost a tenth of a small step.
	panickedOnFault, running := debug.SetPanicOnFault(true), true
	defer func() {
		if running {
			err = status.FromPanic(recover())
		}
		o.turn.Unlock()
		debug.SetPanicOnFault(panickedOnFault)
		call.Exit(&err)
	}()
	if o.isReady() && o.vouchesFor(&y, &x, steps) {
		o.bound.Run(y.Addr(), x.Addr(), steps)
	} else {
		err = o.stepWithChecks(&y, &x, steps)
	}
	running = false
	x.KeepAlive()
	y.KeepAlive()
	return err
}

// isReady reports whether the layers are bound, and all that they were bound to is still there.
// The weights' buffer may have been reused or prepared anew. A back end that binds is the host.
func (o *stepper) isReady() bool {
	return o.bound != nil && !o.Destroyed() && !o.handle.Destroyed() && !o.lostWeights() &&
		*raw.Element[uint64](o.weights.Addr(), sumWord) == o.weightsSum
}

func (o *stepper) lostWeights() bool { return o.weightsBlock != nil && o.weightsBlock.Destroyed() }

// maxBoundSteps keeps a size from overflowing, since a bound layer is small.
const maxBoundSteps = 1 << 20

// vouchesFor reports whether the hints show that x and y are in order for the bound layers.
func (o *stepper) vouchesFor(y, x *device.Buffer, steps int) bool {
	blocks, xBytes, yBytes := o.memory.Version(), steps*o.step.x, steps*o.step.y
	return steps > 0 && steps <= maxBoundSteps && !trace.Logging() &&
		o.xHint.Vouches(blocks, x, xBytes, o.step.element) && o.yHint.Vouches(blocks, y, yBytes, o.step.element) &&
		!mem.Overlap(x.Addr(), xBytes, y.Addr(), yBytes)
}

// stepWithChecks gives the reason if a step is to be refused, and else the way that it can run.
// Which way does not depend on the hints or on tracking, since the two may round differently.
func (o *stepper) stepWithChecks(y, x *device.Buffer, steps int) error {
	switch {
	case o.Destroyed():
		return Stepper(o.ID()).missing()
	case o.lostWeights():
		return status.UseAfterDestroy.Errorf("the stepper's weights have been freed").About(descriptor.KindMemory, o.weightsBlock.ID())
	case steps < 0:
		return status.BadParameter.Errorf("the number of steps is %d, want 0 or more", steps)
	case steps == 0 || steps > maxBoundSteps || !o.isReady():
		return o.stepOnHandle(y, x, steps)
	}
	xBytes, yBytes := steps*o.step.x, steps*o.step.y
	if err := cmp.Or(o.memory.Require(&o.xHint, "x", x, xBytes, o.step.element), o.memory.Require(&o.yHint, "y", y, yBytes, o.step.element)); err != nil {
		return err
	}
	if mem.Overlap(x.Addr(), xBytes, y.Addr(), yBytes) && (steps*o.batch > 1 || x.Addr() != y.Addr()) {
		return o.stepOnHandle(y, x, steps)
	}
	if trace.Tracking() {
		o.inspectStep(x.Addr(), xBytes)
	}
	if trace.Logging() {
		logged := plan{request: o.plan.request}
		logged.x.Steps = steps
		new(Call).command(&logged, cmdline.Forward, false, nil).Log()
	}
	o.bound.Run(y.Addr(), x.Addr(), steps)
	return nil
}

func (o *stepper) stepOnHandle(y, x *device.Buffer, steps int) (err error) {
	defer o.lendStates().takeBack()
	var c Call
	defer c.Close(&err)
	if err := o.open(&c, steps); err != nil {
		return err
	}
	args := ForwardArgs{X: *x, Y: *y, HX: o.states[0], HY: o.states[0], CX: o.states[1], CY: o.states[1], Weights: o.weights}
	states := args.states()
	return c.followForward(o.plan, &args, &states)
}

// lentStates is a stepper's states while they are in its own block, for the handle to work on.
type lentStates struct{ bound compute.Bound }

func (o *stepper) lendStates() lentStates {
	if o.bound != nil {
		o.bound.Store()
	}
	return lentStates{o.bound}
}

func (l lentStates) takeBack() {
	if l.bound != nil {
		l.bound.Load()
	}
}

// open takes the handle's turn, and makes o.plan that for so many steps.
func (o *stepper) open(c *Call, steps int) error {
	session := &c.run.session
	if err := o.pinHandle(session); err != nil {
		return err
	}
	c.recurrent.Config.Rate = o.zoneout
	if p := o.plan; p != nil && p.x.Steps == steps && p.backend.Threads == session.Threads() {
		return nil
	}
	c.Config = o.config
	c.X = descriptor.SequenceConfig{Type: o.config.Type, Steps: steps, Batch: o.batch, Width: o.config.InputSize}
	c.Y = c.X
	c.Y.Width = o.config.OutputSize()
	p, err := c.findPlan(variant{operation: inference, isPrepared: true, masks: c.forwardMasks(Inference)})
	if err == nil {
		o.plan = p
	}
	return err
}

func (o *stepper) pinHandle(session *compute.Session) error {
	if !session.TryPin(o.handle) {
		return status.UseAfterDestroy.Errorf("the stepper's handle %v has been destroyed", o.handle.ID()).About(descriptor.KindHandle, o.handle.ID())
	}
	session.Wait()
	return nil
}

// takeTurn gives the live stepper, locked.
func (s Stepper) takeTurn() (*stepper, error) {
	if o := steppers.Find(descriptor.ID(s)); o != nil {
		if o.turn.Lock(); !o.Destroyed() {
			return o, nil
		}
		o.turn.Unlock()
	}
	return nil, s.missing()
}

func (s Stepper) missing() error { return registry.Missing(descriptor.ID(s), descriptor.KindStepper) }

// Reset zeroes the states, to begin new sequences.
func (s Stepper) Reset() (err error) {
	defer trace.Enter("rnn.Stepper.Reset").Exit(&err)
	return s.Restore(device.Buffer{}, device.Buffer{})
}

// Save copies the states into those of h and c that are not NULL. They are dense, on the
// handle's device, and [layers][Batch][width] as in [ForwardArgs]. Only an LSTM looks at c.
func (s Stepper) Save(h, c device.Buffer) (err error) {
	defer trace.Enter("rnn.Stepper.Save").Exit(&err)
	given := [...]device.Buffer{h, c}
	return s.moveStates(&given, false)
}

// Restore replaces the states with copies of h and c, or with zeros where one is NULL.
func (s Stepper) Restore(h, c device.Buffer) (err error) {
	defer trace.Enter("rnn.Stepper.Restore").Exit(&err)
	given := [...]device.Buffer{h, c}
	return s.moveStates(&given, true)
}

// moveStates checks the caller's buffers for the states, and copies to or from them.
func (s Stepper) moveStates(given *[cells.MaxStates]device.Buffer, restores bool) (err error) {
	defer runtime.KeepAlive(given)
	o, err := s.takeTurn()
	if err != nil {
		return err
	}
	defer o.turn.Unlock()
	defer o.lendStates().takeBack()
	var session compute.Session
	defer session.Close(&err)
	if err := o.pinHandle(&session); err != nil {
		return err
	}
	for state, name := range o.config.spec().States {
		session.Allow(name, given[state], o.states[state].Bytes(), o.step.element)
	}
	backend, err := session.PlanAndBegin(compute.Work{})
	if err != nil {
		return err
	}
	if !restores {
		o.copyStates(backend, *given, o.states)
		return nil
	}
	if session.Tracked() {
		o.inspectRestored(&session, given)
	}
	o.copyStates(backend, o.states, *given)
	return nil
}

// copyStates skips a NULL destination, and takes a NULL source for zeros.
func (o *stepper) copyStates(backend compute.Backend, dst, src [cells.MaxStates]device.Buffer) {
	for state := range o.config.spec().States {
		as := func(buffer device.Buffer) compute.Matrix {
			return compute.Dense(buffer.Addr(), o.config.Type, 1, o.states[state].Bytes()/o.step.element)
		}
		switch {
		case dst[state].IsNull():
		case src[state].IsNull():
			backend.Fill(as(dst[state]), 0)
		default:
			backend.Copy(as(dst[state]), as(src[state]))
		}
	}
}
