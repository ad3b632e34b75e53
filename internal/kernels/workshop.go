package kernels

import (
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// A variant of a cell is composed of [Elementwise] kernels, so its formulas are written once, for
// every set. It takes a step a block at a time, which is small enough for all that passes
// between those kernels to stay in the first-level cache.

// plane is one of the values that a block keeps in its room.
type plane int

const (
	zeros plane = iota // one row, as is ones
	ones
	unwanted // slopes, in inference
	spare
	unbounded // above 0 where c has not been clipped
	gatePlanes

	planeBytes = 2 << 10
	// WorkshopBytes is the size of a [Workshop]'s room.
	WorkshopBytes = int(gatePlanes+cells.MaxGates) * planeBytes
)

// Workshop is what the variants' kernels need beyond a [Step].
type Workshop struct {
	// Peepholes has a row for each gate that has one. Update carries z from the first phase of
	// a GRU that resets before to the second. Both start at the step's first unit.
	Peepholes, Update Operand

	float                   *Float
	room                    raw.Addr
	variant                 *cells.Variant
	gate, candidate, output bounded
	inferLSTM               func(*Step) // if one serves the variant
	args                    Map
	sums                    GateSums
}

// Open readies the workshop for one direction of a layer, in room that starts on a panel.
func (w *Workshop) Open(float *Float, room raw.Addr, variant *cells.Variant, direction int) {
	functions, limit, mode := &variant.Activations[direction], variant.GateClip, NoClip
	if limit > 0 {
		mode = ClipKeepingNaN
	}
	w.float, w.room, w.variant = float, room, variant
	w.gate, w.candidate = bounded{functions.Gate, mode, -limit, limit}, bounded{functions.Candidate, mode, -limit, limit}
	w.output = bounded{Activation: functions.Output}
	switch {
	case functions.Gate.Function != cells.Sigmoid || functions.Candidate.Function != cells.TanhFunction || functions.Output.Function != cells.TanhFunction:
		w.inferLSTM = nil
	case variant.Coupled:
		w.inferLSTM = float.InferCoupledLSTM
	default:
		w.inferLSTM = float.InferLSTM
	}
	if float.Size == sizeOf[float32]() {
		fillConstants[float32](w)
	} else {
		fillConstants[float64](w)
	}
}

func fillConstants[T float](w *Workshop) {
	count := planeBytes / sizeOf[T]()
	clear(row[T](w.constant(zeros), 0, 0, count))
	values := row[T](w.constant(ones), 0, 0, count)
	for i := range values {
		values[i] = 1
	}
}

func (w *Workshop) constant(p plane) Operand { return Operand{Addr: w.room.Plus(int(p) * planeBytes)} }

// bounded is an activation with the bounds of its input.
type bounded struct {
	cells.Activation
	mode      ClipMode
	low, high float64
}

// block is some rows and units of a step.
type block struct {
	*Step
	row, rows    int
	bytes, units int // from the step's first unit to the block's, and the block's number of them
	pitch        int // of its planes
}

// inBlocks makes a step's kernel out of a block's.
func inBlocks(body func(block)) func(*Step) {
	return func(s *Step) {
		size := s.Workshop.float.Size
		for bytes := 0; bytes < s.Units*size; bytes += planeBytes {
			b := block{Step: s, bytes: bytes, units: min(planeBytes, s.Units*size-bytes) / size}
			b.pitch = (b.units*size + PanelBytes - 1) &^ (PanelBytes - 1)
			for ; b.row < s.Rows; b.row += b.rows {
				b.rows = min(s.Rows-b.row, planeBytes/b.pitch)
				body(b)
			}
		}
	}
}

func (b *block) kernels() *Elementwise { return &b.Workshop.float.Elementwise }

// of gives the block's part of one of the step's operands.
func (b *block) of(o Operand) Operand { return o.At(b.row, b.bytes) }

func (b *block) plane(p plane) Operand { return Operand{b.Workshop.constant(p).Addr, b.pitch} }

func (b *block) gatePlane(gate int) Operand { return b.plane(gatePlanes + plane(gate)) }

func (b *block) trains() bool { return b.Saved.Addr != 0 }

// saved is absent in inference.
func (b *block) saved(plane int) Operand { return b.Saved.At(b.row, b.bytes+plane*b.Plane) }

// gradient gives a gate's place in DInput or DRecurrent.
func (b *block) gradient(o Operand, gate int) Operand { return o.At(b.row, b.bytes+b.GateAt[gate]) }

// side is one gate's sums on the input or the recurrent side.
type side struct {
	Operand
	step int // from one panel to the next
}

// sideOf finds a gate among so many.
func (b *block) sideOf(sums Operand, gate, gates int) side {
	return side{sums.At(b.row, b.bytes*gates+gate*PanelBytes), gates * PanelBytes}
}

func (b *block) noSide() side { return side{Operand: b.Workshop.constant(zeros)} }

// addSides writes whole panels, so dst must be a plane.
func (b *block) addSides(dst Operand, input, recurrent side) Operand {
	s := &b.Workshop.sums
	s.Rows, s.Panels, s.Dst = b.rows, b.pitch/PanelBytes, dst
	s.A, s.AStep, s.B, s.BStep = input.Operand, input.step, recurrent.Operand, recurrent.step
	b.kernels().SumGate(s)
	return dst
}

// sumGate puts the sum of both sides in a gate's plane, for sides that have the same gates.
func (b *block) sumGate(gate, gates int) Operand {
	return b.addSides(b.gatePlane(gate), b.sideOf(b.Input, gate, gates), b.sideOf(b.Recurrent, gate, gates))
}

func (b *block) binary(kernel func(*Map), dst, x, y Operand) Operand {
	m := &b.Workshop.args
	m.Rows, m.Units, m.Dst, m.A, m.B = b.rows, b.units, dst, x, y
	kernel(m)
	return dst
}

func (b *block) add(dst, x, y Operand) Operand { return b.binary(b.kernels().Sum, dst, x, y) }
func (b *block) subtract(dst, x, y Operand) Operand {
	return b.binary(b.kernels().Difference, dst, x, y)
}
func (b *block) multiply(dst, x, y Operand) Operand { return b.binary(b.kernels().Multiply, dst, x, y) }

func (b *block) scale(dst, factor Operand) { b.multiply(dst, dst, factor) }

func (b *block) copy(dst, src Operand) Operand {
	return b.multiply(dst, src, b.Workshop.constant(ones))
}

func (b *block) clear(dst Operand) { b.copy(dst, b.Workshop.constant(zeros)) }

// complement is dst = 1 − x.
func (b *block) complement(dst, x Operand) Operand {
	return b.subtract(dst, b.Workshop.constant(ones), x)
}

// addProduct is sum += x·y.
func (b *block) addProduct(sum, x, y Operand) {
	b.Workshop.args.C = sum
	b.binary(b.kernels().MultiplyAdd, sum, x, y)
}

// mix is dst = share·x + (1−share)·y.
func (b *block) mix(dst, share, x, y Operand) {
	b.Workshop.args.C = share
	b.binary(b.kernels().Mix, dst, x, y)
}

// activate is dst = f(x). Slope may be absent.
func (b *block) activate(f *bounded, dst, slope, x Operand) Operand {
	m, kernel := &b.Workshop.args, b.kernels().Activate[f.Function]
	if slope.Addr == 0 {
		slope = b.plane(unwanted)
		if faster := b.kernels().ActivateOnly[f.Function]; faster != nil {
			kernel = faster
		}
	}
	m.Second, m.Alpha, m.Beta, m.Clip, m.Low, m.High = slope, f.Alpha, f.Beta, f.mode, f.low, f.high
	return b.binary(kernel, dst, x, Operand{})
}

// takeGradient gives the gradient of the output in a plane.
func (b *block) takeGradient() Operand { return b.add(b.plane(spare), b.of(b.DY), b.of(b.DH)) }
