package ownership

import (
	"fmt"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/status"
)

// The model restates the rules with no library code. It numbers the RNNs and the
// dropouts in order of creation, and remembers the dead.
type model struct {
	rnns     []modelRNN
	dropouts []modelDropout
}

type modelRNN struct {
	dead   bool
	layers int    // 0 until it is set
	slots  [2]int // a dropout each, or none
}

// slot is one of an RNN's two holds on a dropout.
type slot int

const (
	betweenLayers slot = iota
	onRecurrence
)

type modelDropout struct {
	dead   bool
	owner  int  // an RNN, or none for the caller
	slot   slot // of the owner
	rate   float64
	states statesKind
}

func (d *modelDropout) isOwnedBy(r int, s slot) bool { return d.owner == r && d.slot == s }

const none = -1

type statesKind int

const (
	noStates statesKind = iota
	callersStates
	libraryStates
	sameStates // as an argument: what Get gave
)

type verb string

const (
	createRNN      verb = "create RNN"
	setRNN         verb = "set RNN"
	badSetRNN      verb = "set RNN badly"
	adopt          verb = "adopt"
	getRNN         verb = "get RNN"
	destroyRNN     verb = "destroy RNN"
	createDropout  verb = "create dropout"
	setDropout     verb = "set dropout"
	badSetDropout  verb = "set dropout badly"
	restoreDropout verb = "restore dropout"
	destroyDropout verb = "destroy dropout"
)

type call struct {
	verb         verb
	rnn, dropout int
	states       statesKind
	slot         slot // of a set, an adopt or a get
}

func (c call) String() string {
	return fmt.Sprintf("%s(rnn %d, slot %d, dropout %d, states %d)", c.verb, c.rnn, c.slot, c.dropout, c.states)
}

// calls lists every call on every object so far, dead or alive.
func (m *model) calls(slots []slot, states []statesKind) []call {
	calls := []call{{createRNN, none, none, 0, 0}, {createDropout, none, none, 0, 0}}
	for r := range m.rnns {
		calls = append(calls, call{badSetRNN, r, none, 0, 0}, call{destroyRNN, r, none, 0, 0})
		for _, s := range slots {
			calls = append(calls, call{setRNN, r, none, 0, s}, call{getRNN, r, none, 0, s})
			for d := range m.dropouts {
				calls = append(calls, call{setRNN, r, d, 0, s}, call{adopt, r, d, 0, s})
			}
		}
	}
	for d := range m.dropouts {
		calls = append(calls, call{destroyDropout, none, d, 0, 0})
		for _, kind := range states {
			calls = append(calls, call{setDropout, none, d, kind, 0})
		}
	}
	return calls
}

// refusal gives the status that a call must have.
func (m *model) refusal(c call) status.Code {
	dead := c.rnn != none && m.rnns[c.rnn].dead
	if c.rnn == none {
		dead = c.dropout != none && m.dropouts[c.dropout].dead
	}
	switch {
	case dead && (c.verb == destroyRNN || c.verb == destroyDropout):
		return status.DoubleDestroy
	case dead:
		return status.UseAfterDestroy
	case c.verb == badSetRNN || c.verb == badSetDropout:
		return status.BadParameter
	case c.verb == getRNN && m.holds(c.rnn, c.slot) == descriptor.Lost:
		return status.UseAfterDestroy
	case c.dropout == none:
		return status.Success
	}
	switch d := m.dropouts[c.dropout]; {
	case d.dead:
		return status.UseAfterDestroy
	case c.verb == restoreDropout && (c.states == noStates || c.states == sameStates && d.states == noStates):
		return status.BadParameter
	case d.owner == none:
	case c.verb == destroyDropout,
		c.verb == adopt && !d.isOwnedBy(c.rnn, c.slot),
		c.verb == setRNN && m.rnns[c.rnn].slots[c.slot] != c.dropout:
		return status.NotOwner
	}
	return status.Success
}

// apply makes a call that is not refused, with the given settings.
func (m *model) apply(c call, layers int, rate float64) {
	switch c.verb {
	case createRNN:
		m.rnns = append(m.rnns, modelRNN{slots: [2]int{m.newDropout(len(m.rnns), betweenLayers), none}})
	case createDropout:
		m.newDropout(none, 0)
	case setRNN:
		if c.dropout == none {
			c.dropout = m.newDropout(c.rnn, c.slot)
		}
		if m.attach(c.rnn, c.slot, c.dropout); c.slot == betweenLayers {
			m.rnns[c.rnn].layers = layers
		}
	case adopt:
		m.attach(c.rnn, c.slot, c.dropout)
		m.dropouts[c.dropout].owner, m.dropouts[c.dropout].slot = c.rnn, c.slot
	case getRNN:
		switch m.holds(c.rnn, c.slot) {
		case descriptor.Empty:
			m.attach(c.rnn, c.slot, m.newDropout(none, 0))
		case descriptor.Owned:
			m.dropouts[m.rnns[c.rnn].slots[c.slot]].owner = none
		}
	case destroyRNN:
		m.attach(c.rnn, betweenLayers, none)
		m.attach(c.rnn, onRecurrence, none)
		m.rnns[c.rnn].dead = true
	case destroyDropout:
		m.dropouts[c.dropout].dead = true
	case setDropout, restoreDropout:
		m.dropouts[c.dropout].rate = rate
		if c.states != sameStates {
			m.dropouts[c.dropout].states = c.states
		}
	}
}

func (m *model) newDropout(owner int, s slot) int {
	m.dropouts = append(m.dropouts, modelDropout{owner: owner, slot: s})
	return len(m.dropouts) - 1
}

func (m *model) attach(r int, s slot, d int) {
	if old := m.rnns[r].slots[s]; old != d && m.holds(r, s) == descriptor.Owned {
		m.dropouts[old].dead = true
	}
	m.rnns[r].slots[s] = d
}

func (m *model) holds(r int, s slot) descriptor.Ownership {
	switch d := m.rnns[r].slots[s]; {
	case d == none:
		return descriptor.Empty
	case m.dropouts[d].dead:
		return descriptor.Lost
	case m.dropouts[d].isOwnedBy(r, s):
		return descriptor.Owned
	}
	return descriptor.Borrowed
}
