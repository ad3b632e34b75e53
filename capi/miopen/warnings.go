package miopen

import (
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
)

// warnOfForward reports the ways in which MIOpen's result would differ.
func (n *network) warnOfForward(mode rnn.Mode, hx device.Addr) {
	// Both are zero if no descriptor is borrowed.
	masks, _ := n.borrowed.Get()
	m, _ := maskingOf(n.borrowed)
	trainsWithRate := mode == rnn.Training && masks.Rate > 0
	// MIOpen has two faster paths for a plain LSTM, which differ from its general one.
	plainLSTM := n.mode == miopenLSTM && n.direction == miopenRNNunidirection && n.input == miopenRNNlinear && n.algo == miopenRNNdefault
	longAndDeep := plainLSTM && n.layers > 1 && n.x.Schedule.Steps() >= 32
	fast := longAndDeep || plainLSTM && mode == rnn.Training && !trainsWithRate
	if hx == 0 && n.bias == miopenRNNwithBias && !fast {
		compat.WarnUnportable(n.desc, "a NULL hx means zeros here, but MIOpen also leaves the recurrent biases out of the first step: pass zeros")
	}
	if !trainsWithRate || n.layers == 1 {
		return
	}
	switch {
	case m.useMask:
		compat.WarnUnportable(n.borrowed, "an RNN ignores use_mask here, but MIOpen reads the masks from the reserve space that it has just cleared, and drops everything")
	case masks.States.IsNull():
		compat.WarnUnportable(n.borrowed, "without a states buffer the masks come from Philox here, but MIOpen refuses the call")
	case longAndDeep:
		compat.WarnUnportable(n.borrowed, "MIOpen's forward pass ignores the dropout rate in a one-direction LSTM of 32 steps or more")
	}
}

func (n *network) warnOfLostWorkspace(given spaces) {
	h, err := readNote[history](descriptor.ID(n.handle), descriptor.KindHandle)
	if err == nil && h.reserve == given.reserve.addr && h.work != given.work.addr {
		compat.WarnUnportable(n.desc, "the workspace is not the one that backward data used: that is fine here, but MIOpen reads the gates' gradients from it")
	}
}
