package ownership

import (
	"fmt"

	"github.com/rnnshim/rnnshim/status"
)

// The model restates the rules with no library code. It numbers the RNNs and the
// dropouts in order of creation, and remembers the dead.
type model struct {
	rnns     []modelRNN
	dropouts []modelDropout
}

type modelRNN struct {
	dead    bool
	layers  int // 0 until it is set
	dropout int
}

type modelDropout struct {
	dead   bool
	owner  int // an RNN, or none for the caller
	rate   float64
	states statesKind
}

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
}

func (c call) String() string {
	return fmt.Sprintf("%s(rnn %d, dropout %d, states %d)", c.verb, c.rnn, c.dropout, c.states)
}

// calls lists every call on every object so far, dead or alive.
func (m *model) calls(states ...statesKind) []call {
	calls := []call{{createRNN, none, none, 0}, {createDropout, none, none, 0}}
	for r := range m.rnns {
		for _, v := range []verb{setRNN, badSetRNN, getRNN, destroyRNN} {
			calls = append(calls, call{v, r, none, 0})
		}
		for d := range m.dropouts {
			calls = append(calls, call{setRNN, r, d, 0}, call{adopt, r, d, 0})
		}
	}
	for d := range m.dropouts {
		calls = append(calls, call{destroyDropout, none, d, 0})
		for _, kind := range states {
			calls = append(calls, call{setDropout, none, d, kind})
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
	case c.verb == getRNN && m.dropouts[m.rnns[c.rnn].dropout].dead:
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
		c.verb == adopt && d.owner != c.rnn,
		c.verb == setRNN && m.rnns[c.rnn].dropout != c.dropout:
		return status.NotOwner
	}
	return status.Success
}

// apply makes a call that is not refused, with the given settings.
func (m *model) apply(c call, layers int, rate float64) {
	switch c.verb {
	case createRNN:
		m.rnns = append(m.rnns, modelRNN{dropout: m.newDropout(len(m.rnns))})
	case createDropout:
		m.newDropout(none)
	case setRNN:
		if c.dropout == none {
			c.dropout = m.newDropout(c.rnn)
		}
		m.attach(c.rnn, c.dropout)
		m.rnns[c.rnn].layers = layers
	case adopt:
		m.attach(c.rnn, c.dropout)
		m.dropouts[c.dropout].owner = c.rnn
	case getRNN:
		if d := &m.dropouts[m.rnns[c.rnn].dropout]; d.owner == c.rnn {
			d.owner = none
		}
	case destroyRNN:
		m.attach(c.rnn, none)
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

func (m *model) newDropout(owner int) int {
	m.dropouts = append(m.dropouts, modelDropout{owner: owner})
	return len(m.dropouts) - 1
}

func (m *model) attach(r, d int) {
	if old := m.rnns[r].dropout; old != d && m.dropouts[old].owner == r {
		m.dropouts[old].dead = true
	}
	m.rnns[r].dropout = d
}
