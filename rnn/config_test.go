package rnn_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

var lstm = rnn.Config{Cell: rnn.LSTM, InputSize: 3, HiddenSize: 5, Layers: 2}

func describe(t *testing.T, config rnn.Config) rnn.Descriptor {
	d := testkit.UntilEnd(t, testkit.Must(rnn.Create()))
	require.NoError(t, d.Set(config, rnn.NoDropout))
	return d
}

func TestSetNamesWhatIsWrong(t *testing.T) {
	d := describe(t, lstm)
	for message, spoil := range map[string]func(*rnn.Config){
		"the cell is 4, want relu":                 func(c *rnn.Config) { c.Cell = 4 },
		"the cell is -1, want relu":                func(c *rnn.Config) { c.Cell = -1 },
		"the data type is 9":                       func(c *rnn.Config) { c.Type = 9 },
		"input size is 0, want 1 or more":          func(c *rnn.Config) { c.InputSize = 0 },
		"hidden size is -2, want 1 or more":        func(c *rnn.Config) { c.HiddenSize = -2 },
		"layers is 0, want 1 to 1048576":           func(c *rnn.Config) { c.Layers = 0 },
		"layers is 1048577":                        func(c *rnn.Config) { c.Layers = rnn.MaxLayers + 1 },
		"the bias mode is 4":                       func(c *rnn.Config) { c.Bias = 4 },
		"the math is 3, want default, tf32 or fma": func(c *rnn.Config) { c.Math = 3 },
		"the weight layout is 2":                   func(c *rnn.Config) { c.WeightLayout = 2 },
		"input size is 3, want the hidden size, 5": func(c *rnn.Config) { c.SkipInput = true },
		"projection size is 6":                     func(c *rnn.Config) { c.ProjectionSize = 6 },
		"the cell is gru, want lstm":               func(c *rnn.Config) { c.Cell, c.ProjectionSize = rnn.GRU, 2 },
		"the cell is tanh, want lstm":              func(c *rnn.Config) { c.Cell, c.Clip.Enabled = rnn.Tanh, true },
		"bounds are 1 and 0":                       func(c *rnn.Config) { c.Clip = rnn.Clip{Enabled: true, Min: 1} },
		"bounds are 0 and NaN":                     func(c *rnn.Config) { c.Clip = rnn.Clip{Enabled: true, Max: math.NaN()} },
		"overflows 64 bits, with input size 3":     func(c *rnn.Config) { c.HiddenSize = 1 << 30 },
		"with input size 9223372036854775807":      func(c *rnn.Config) { c.InputSize = math.MaxInt },
		"size 4611686018427387904 and 2 layers":    func(c *rnn.Config) { c.HiddenSize, c.Bidirectional = 1<<62, true },
		"and 1048576 layers":                       func(c *rnn.Config) { c.HiddenSize, c.Layers = 1<<20, rnn.MaxLayers },
	} {
		config := lstm
		spoil(&config)
		testkit.Refused(t, d.Set(config, rnn.NoDropout), status.BadParameter, message)
		testkit.Refused(t, testkit.Error(config.WeightBytes()), status.BadParameter, message)
	}
	config := lstm
	config.WeightLayout, config.Bias = rnn.MIOpenLayout, rnn.InputBiasOnly
	testkit.Refused(t, d.Set(config, rnn.NoDropout), status.NotSupported, "no place for")
	assert.Equal(t, lstm, testkit.Must(d.Config()))
}

func TestSetClipChangesOnlyTheClip(t *testing.T) {
	want := lstm
	want.Clip = rnn.Clip{Enabled: true, Min: -1, Max: 1}
	unset, d := testkit.UntilEnd(t, testkit.Must(rnn.Create())), describe(t, lstm)
	testkit.Refused(t, unset.SetClip(want.Clip), status.BadParameter, "has not been set")
	require.NoError(t, d.SetClip(want.Clip))
	testkit.Refused(t, d.SetClip(rnn.Clip{Enabled: true, Min: 1}), status.BadParameter, "the lower one first")
	assert.Equal(t, want, testkit.Must(d.Config()))
}

func TestTempSizesRefusals(t *testing.T) {
	d := describe(t, lstm)
	testkit.Refused(t, testkit.Error(d.TempSizes(3, testkit.Sequences(1, 1, 3))), status.BadParameter, "the mode is 3")
	testkit.Refused(t, testkit.Error(d.TempSizes(rnn.Training, testkit.Sequences(1, 1, 4))), status.BadParameter, "width is 4, want 3")
	testkit.Refused(t, testkit.Error(d.TempSizes(rnn.Inference, testkit.Sequences(0, 1<<62, 3))), status.BadParameter, "overflows 64 bits")

	long := testkit.Sequences(1<<55, 1, 3)
	assert.Greater(t, testkit.Must(d.TempSizes(rnn.Inference, long)).Workspace, 1<<58)
	testkit.Refused(t, testkit.Error(d.TempSizes(rnn.Training, long)), status.BadParameter, "overflows 64 bits")
}
