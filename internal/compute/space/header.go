package space

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/sched"
	"github.com/rnnshim/rnnshim/internal/host/hostfile"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// A reserve space starts with three 64-bit words: the scale of its dropout masks,
// or -1 for no dropout; then a stamp from Forward, and again from BackwardData.
// The space holds no sizes or addresses, so junk in it gives junk results and no worse.
const (
	wordBytes  = 8
	scaleAt    = 0
	forwardAt  = 8
	backwardAt = 16
	// ExtraAt is where the header has room for more, up to HeaderBytes.
	ExtraAt     = 24
	HeaderBytes = CacheLine
)

// Stamp is a hash (FNV-1a, by words) of what decides a reserve space's meaning.
type Stamp uint64

// NewStamp is the stamp of nothing.
const NewStamp Stamp = 0xcbf29ce484222325

// Mix gives the stamp with more values in it.
func (s Stamp) Mix(values ...int) Stamp {
	for _, value := range values {
		s = (s ^ Stamp(value)) * 0x100000001b3
	}
	return s
}

// MixRuns gives the stamp with a batch's lengths in it, but not their order.
func (s Stamp) MixRuns(schedule *sched.Schedule) Stamp {
	for _, run := range schedule.Runs {
		s = s.Mix(run.Steps, run.Active)
	}
	return s
}

// Dropout is dropout in place on dense rows, with the scale in a reserve space's
// header, so that a backward call needs nothing from the dropout descriptor.
func Dropout(reserve, mask device.Addr, rows compute.Matrix) compute.Dropout {
	tensor := compute.Vector(rows.Addr, rows.Type, rows.Rows*rows.Cols)
	return compute.Dropout{Dst: tensor, Src: tensor, StoredScale: reserve.Plus(scaleAt), Mask: mask}
}

// Header is the start of a reserve space, as one call sees it.
type Header struct {
	Session *compute.Session // whose work has begun
	Addr    compute.Addr
	Stamp   Stamp
	User    descriptor.ID // is blamed in warnings
	Quiet   bool          // keeps them off standard error
}

// Forward notes that a training call has filled the space. Extra goes to ExtraAt.
func (h Header) Forward(scale float64, extra ...uint64) {
	words := compute.Header{math.Float64bits(scale), uint64(h.Stamp)}
	h.Session.WriteWords(h.Addr, words[:ExtraAt/wordBytes+copy(words[ExtraAt/wordBytes:], extra)]...)
}

// BackwardData warns unless Forward came before, and notes the call.
func (h Header) BackwardData() {
	h.warnUnlessStamped(forwardAt, "no training call with these shapes has filled the reserve space, so the gradients mean nothing")
	h.Session.WriteWords(h.Addr.Plus(backwardAt), uint64(h.Stamp))
}

// BackwardWeights warns unless BackwardData came before.
func (h Header) BackwardWeights() {
	h.warnUnlessStamped(backwardAt, "backward data has not run on the reserve space since it was filled, so the gradients mean nothing")
}

// HasScaleAt reports whether Forward is seen to have stored the scale of some masks, so far into the header.
func (h Header) HasScaleAt(at int) bool {
	words, ok := h.Session.Peek(h.Addr, at/wordBytes+1)
	return ok && Stamp(words[forwardAt/wordBytes]) == h.Stamp && math.Float64frombits(words[at/wordBytes]) >= 0
}

// hasWarned keeps a training loop from repeating the warning at every step.
var hasWarned atomic.Bool

func (h Header) warnUnlessStamped(at int, message string) {
	if words, ok := h.Session.Peek(h.Addr.Plus(at), 1); !ok || Stamp(words[0]) == h.Stamp {
		return
	}
	trace.Warn(trace.UnfilledReserve, h.User.Kind(), h.User, message)
	if !h.Quiet && hasWarned.CompareAndSwap(false, true) {
		const order = "call forward in training mode, then backward data, then backward weights"
		_, _ = fmt.Fprintf(hostfile.Stderr(), "rnnshim: warning: %v: %s; %s. This is said only once.\n", h.User, message, order) // a lost line must not fail the call
	}
}
