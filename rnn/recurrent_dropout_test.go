package rnn_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/tracking/ledger"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// withZoneout gives a network whose second slot is empty, and the calls that read its rate.
func withZoneout(t *testing.T) (n *network, calls []func() error) {
	config := lstm
	config.Zoneout = true
	n = newNetwork(t, testkit.Handle(t), config)
	args := n.forwardArgs(descriptor.SequenceConfig{Steps: 3, Batch: 2})
	return n, []func() error{
		func() error { return n.Forward(n.handle, args) },
		func() error {
			stepper, err := n.NewStepper(n.handle, rnn.StepperConfig{Batch: 1, Weights: n.weights})
			if err != nil {
				return err
			}
			return stepper.Destroy()
		},
	}
}

func TestZoneoutWithAnEmptySlotHasNoEffect(t *testing.T) {
	n, calls := withZoneout(t)
	for _, call := range calls {
		assert.Equal(t, map[ledger.Rule]int{ledger.NoEffect: 1}, warnings(t, call))
	}
	require.NoError(t, n.SetRecurrentDropout(rnn.NoDropout))
	assert.Empty(t, warnings(t, calls...), "a rate of 0 is the way to switch it off")
}

func TestALostRecurrentDropoutIsNamed(t *testing.T) {
	n, calls := withZoneout(t)
	require.NoError(t, testkit.Must(n.GetRecurrentDropout()).Destroy())
	require.NoError(t, n.Set(n.config, rnn.NoDropout))
	sizes := func() error { return testkit.Error(n.TempSizes(rnn.Training, testkit.Sequences(3, 2, lstm.InputSize))) }
	get := func() error { return testkit.Error(n.GetRecurrentDropout()) }
	for _, call := range append(calls, sizes, get) {
		testkit.Refused(t, call(), status.UseAfterDestroy, "has been destroyed: give the RNN another recurrent dropout")
	}

	require.NoError(t, n.AdoptRecurrentDropout(testkit.Must(dropout.Create())))
	assert.Empty(t, warnings(t, calls...))
	require.NoError(t, testkit.Must(n.GetDropout()).Destroy())
	require.ErrorIs(t, sizes(), status.UseAfterDestroy)
	assert.NotContains(t, sizes().Error(), "recurrent")
}
