package kernels

import (
	"cmp"
	"math/bits"
	"runtime"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// FusedRowBytes is the longest row of hidden units that a fused kernel takes.
const FusedRowBytes = 768

// The room has a plane for each state, two for each gate and one for each saved value,
// and for masks two more for each state.
const (
	mostSaved  = 6
	roomPlanes = 3*cells.MaxStates + 2*cells.MaxGates + mostSaved
)

// Sequence is Steps whole steps of one sequence of a layer whose h is at most [FusedRowBytes].
// A step applies the cell to the sums Init + W·x and Bias + R·h.
//
// Unlike the other kernels, a fused one sets the floating-point mode for itself; only
// [Sequence.RestoreFloatMode] needs a locked thread. It counts Steps down to 0, moves each operand that has a row for each step on by its pitch
// after each step, and changes no other setting. So the same struct serves call after call,
// and steps give the same bits however they are divided among calls.
type Sequence struct {
	Steps, Units int
	Depth        int // of W; if it is 0, neither W nor X is read

	// A pitch may be negative, or 0. A step reads all of its x before it writes its y.
	X, Y Operand
	// W and R are packed: their rows are panels, in groups of one for each gate. Init and
	// Bias have a line for each of those panels, and are zeros if absent. Init is either
	// W's bias, with a pitch of 0, or sums made beforehand, with a row for each step.
	W, R, Init Operand
	Bias       raw.Addr
	H, C       raw.Addr // the states, updated in place

	// These make it some of the units of one step of a wider layer, with no masks: R multiplies
	// WholeH, and not H. The bits are the whole step's if it is cut at multiples of [FusedBlockPanels].
	WholeH     raw.Addr
	WholeUnits int

	// As in a [Step], with a row for each step.
	Saved            Operand
	Plane            int
	Clip, ClipOnRead ClipMode
	Low, High        float64

	// Any of these may be absent, and one of the first two must be. Held is the factors of a mask on
	// the h that R sees. Renewal has a row of zoneout's factors for each step, those of h and
	// then those of c. CSteps receives c after each step.
	Held            raw.Addr
	Renewal, CSteps Operand

	// Entered, unless it is 0, promises that the thread is in the kernels' mode already,
	// which saves the time to look.
	Entered int

	// Descending is the kernel's note of the way in which to walk the weights next. It
	// has no effect on the results.
	Descending int
	// RecurrentDepth is its note of the columns of R.
	RecurrentDepth int

	found FloatMode // the thread's, at the start of the last call
	room  [(roomPlanes*FusedRowBytes + PanelBytes) / 8]uint64
}

// FusedBlockPanels gives the panels of units whose sums a fused kernel makes together, or a multiple
// of that. The order of a sum depends on the width of its block.
func FusedBlockPanels(gates int) int { return 1 << bits.Len(uint((cells.MaxGates-1)/gates)) }

// StateRoom gives the place in which a kernel works on a state. If H
// and C are those places, it need not copy the states in and out.
func (s *Sequence) StateRoom(state int) raw.Addr {
	return (raw.Of(s.room[:]).Plus(PanelBytes-1) &^ (PanelBytes - 1)).Plus(state * FusedRowBytes)
}

// RestoreFloatMode puts back the mode that a kernel found, if a memory fault stopped it
// before it could do so itself.
func (s *Sequence) RestoreFloatMode() { s.found.Restore() }

// fuse makes a cell's plain fused kernel out of its forward one.
func fuse[T float](forward func(*Step), gates, states int) func(*Sequence) {
	return func(s *Sequence) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		s.found = EnterFloatMode()
		defer s.RestoreFloatMode()

		const sumsBytes = cells.MaxGates * FusedRowBytes
		lanes, room := lanesOf[T](), Operand{s.StateRoom(cells.MaxStates), sumsBytes}
		panels, h := (s.Units+lanes-1)/lanes*gates, Operand{Addr: s.H}
		input, recurrent := room.At(0, 0), room.At(1, 0)
		// On the stack it would be allocated, since forward is not known here.
		step := raw.Element[Step](room.At(2, 0).Addr, 0)
		*step = Step{
			Rows: 1, Units: s.Units, Plane: s.Plane, Clip: s.Clip, ClipOnRead: s.ClipOnRead, Low: s.Low, High: s.High,
			Input: input, Recurrent: recurrent, Previous: h, H: h, C: Operand{Addr: s.C},
		}
		masks := plainMasks[T]{s, []Operand{h, step.C}[:states], Operand{room.At(3, 0).Addr, FusedRowBytes}}
		for ; s.Steps > 0; s.Steps-- {
			seenByR := cmp.Or(Operand{Addr: s.WholeH}, masks.beforeProducts())
			tile[T](&Product{C: input, Init: s.Init, A: s.X, AStep: sizeOf[T](), B: s.W, Depth: s.Depth}, 1, panels)
			tile[T](&Product{C: recurrent, Init: Operand{Addr: s.Bias}, A: seenByR, AStep: sizeOf[T](), B: s.R, Depth: cmp.Or(s.WholeUnits, s.Units)}, 1, panels)
			step.Saved = s.Saved
			forward(step)
			masks.afterCell()
			copy(row[T](s.Y, 0, 0, s.Units), row[T](h, 0, 0, s.Units))
			s.X, s.Y, s.Init, s.Saved = s.X.At(1, 0), s.Y.At(1, 0), s.Init.At(1, 0), s.Saved.At(1, 0)
		}
	}
}

// plainMasks is what a plain fused kernel does around its step.
type plainMasks[T float] struct {
	*Sequence
	states []Operand
	old    Operand // room with a row for each state
}

func (m plainMasks[T]) units(o Operand, index int) []T { return row[T](o, index, 0, m.Units) }

// beforeProducts gives the h that R is to see.
func (m plainMasks[T]) beforeProducts() Operand {
	for state, values := range m.states {
		if m.Held != 0 || m.Renewal.Addr != 0 {
			copy(m.units(m.old, state), m.units(values, 0))
		}
	}
	if m.Held == 0 {
		return m.states[0]
	}
	for i, factor := range m.units(Operand{Addr: m.Held}, 0) {
		m.units(m.old, 0)[i] *= factor
	}
	return m.old
}

func (m plainMasks[T]) afterCell() {
	for state, values := range m.states {
		if m.Renewal.Addr == 0 {
			break
		}
		fresh, old := m.units(values, 0), m.units(m.old, state)
		for i, share := range row[T](m.Renewal, 0, state*m.Units, m.Units) {
			fresh[i] = share*fresh[i] + (1-share)*old[i]
		}
	}
	if m.CSteps.Addr != 0 {
		copy(m.units(m.CSteps, 0), m.units(m.states[1], 0))
	}
	m.Renewal, m.CSteps = m.Renewal.At(1, 0), m.CSteps.At(1, 0)
}
