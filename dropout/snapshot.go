package dropout

import (
	"sync/atomic"

	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/kernels/xorwow"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/status"
)

// Snapshot is a descriptor as one compute call sees it, whatever other threads
// do meanwhile. It is for packages that apply dropout within a call of their own.
type Snapshot struct {
	Config  Config
	counter *atomic.Uint64
	block   *mem.Block // pinned
}

// Snapshot takes a snapshot, which must be released.
func (d Descriptor) Snapshot() (Snapshot, error) {
	tx := registry.Begin()
	defer tx.End()
	o, err := d.find(tx)
	if err != nil {
		return Snapshot{}, err
	}
	return o.snapshot(tx), nil
}

// SnapshotSlot takes a snapshot of the descriptor in a slot, which must be
// released. An empty slot has rate 0.
func SnapshotSlot(tx *registry.Tx, slot *registry.Slot) (Snapshot, error) {
	held, err := slot.Object(tx)
	if held == nil {
		return Snapshot{}, err
	}
	return held.(*object).snapshot(tx), nil
}

// TakeIfDropping is [SnapshotSlot] into a zero snapshot, for a call that has no use for a
// descriptor whose rate is 0. Most are such, and the snapshot then stays zero.
func (s *Snapshot) TakeIfDropping(tx *registry.Tx, slot *registry.Slot) error {
	held, err := slot.Object(tx)
	if o, ok := held.(*object); ok && o.config.Rate > 0 {
		*s = o.snapshot(tx)
	}
	return err
}

func (o *object) snapshot(tx *registry.Tx) Snapshot {
	if o.counter == nil {
		o.counter = new(atomic.Uint64)
	}
	s := Snapshot{Config: o.config, counter: o.counter, block: o.block(tx)}
	if s.block != nil {
		tx.Pin(s.block)
	}
	return s
}

// Release ends the snapshot's hold on the states buffer.
func (s *Snapshot) Release() {
	s.Config.States.KeepAlive()
	if s.block != nil {
		registry.Unpin(s.block)
		s.block = nil
	}
}

// Scale gives the factor for the elements that are kept.
func (s *Snapshot) Scale() float64 {
	if s.Config.Rate == 1 {
		return 0
	}
	// MIOpen divides in float32.
	if rate := float32(s.Config.Rate); s.Config.Generator != Philox && rate < 1 {
		return float64(1 / (1 - rate))
	}
	return 1 / (1 - s.Config.Rate)
}

// StoredScale gives what a reserve space keeps for the backward calls: Scale if
// masks are drawn, and otherwise a negative number.
func (s *Snapshot) StoredScale(drawn bool) float64 {
	if !drawn {
		return -1
	}
	return s.Scale()
}

// RequireStates checks the states buffer for masks of so many elements.
func (s *Snapshot) RequireStates(session *compute.Session, elements int) {
	if s.Config.Generator == Philox {
		session.Allow("the states buffer", s.Config.States.Untyped(), philoxBytes, statesAlignment)
		if rate := s.Config.Rate; s.Config.States.IsNull() && rate > 0 && rate < 1 && session.IsCaptured() {
			session.Refuse(status.NotSupported.Errorf("the dropout descriptor counts on the host, so a captured graph would repeat its masks; want one with a states buffer"))
		}
		return
	}
	session.Require("the states buffer", s.Config.States.Untyped(), xorwow.Lanes(elements)*xorwow.StateBytes, statesAlignment)
}

// Draw says where the first of a call's masks comes from, and reserves the
// random numbers of them all. Call it only once the work has begun.
func (s *Snapshot) Draw(masks, elements int) compute.Draw {
	draw := compute.Draw{Rate: s.Config.Rate, States: s.Config.States.Addr()}
	blocks := uint64(masks) * compute.PhiloxBlocks(elements)
	switch {
	case s.Config.Generator == XORWOW:
		draw.Source = compute.XORWOWFixed
	case s.Config.Generator == XORWOWEvolving:
		draw.Source = compute.XORWOWEvolving
	case !s.Config.States.IsNull():
		draw.Source, draw.States, draw.Claim = compute.PhiloxStored, draw.States.Plus(philoxKeyAt), blocks
	case s.counter == nil: // of an empty slot, whose rate is 0
		draw.Source = compute.PhiloxGiven
	default:
		draw.Source, draw.Key, draw.Counter = compute.PhiloxGiven, s.Config.Seed, s.counter.Add(blocks)-blocks
	}
	return draw
}
