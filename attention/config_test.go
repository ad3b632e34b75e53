package attention_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func TestBadSettingsAreRefusedAndChangeNothing(t *testing.T) {
	type config = attention.Config
	good := transformer(6, 2)
	d := create(t, good, attention.Dropouts{})
	for message, change := range map[string]func(*config){
		"the number of heads is 0, want 1 or more":           func(c *config) { c.Heads = 0 },
		"the value size is -1, want 1 or more":               func(c *config) { c.ValueSize = -1 },
		"the output projection's size is -1, want 0 or more": func(c *config) { c.OutputProjection = -1 },
		"queries are 6 wide, want the width of its keys, 3":  func(c *config) { c.QueryProjection = 0 },
		"the weight layout is 2, want cudnn or pytorch":      func(c *config) { c.WeightLayout = 2 },
		"the scale is -1":   func(c *config) { c.Scale = -1 },
		"the scale is NaN":  func(c *config) { c.Scale = math.NaN() },
		"the scale is +Inf": func(c *config) { c.Scale = math.Inf(1) },
		"the scale is 2, want 0 where a zero scale is asked for": func(c *config) { c.Scale, c.ZeroScale = 2, true },
		"the math is -1":                   func(c *config) { c.Math = -1 },
		"type is 9":                        func(c *config) { c.Type = 9 },
		"overflows 64 bits, with 2 heads":  func(c *config) { c.KeySize = 1 << 60 },
		"overflows 64 bits, with 16 heads": func(c *config) { *c = config{Heads: 16, QuerySize: 1, KeySize: 1, ValueSize: 1 << 60} },
	} {
		bad := good
		change(&bad)
		testkit.Refused(t, d.Set(bad, attention.Dropouts{}), status.BadParameter, message)
		assert.Equal(t, good, testkit.Must(d.Config()))
	}
}

func TestADescriptorMustBeSetBeforeUse(t *testing.T) {
	d, shape := testkit.UntilEnd(t, testkit.Must(attention.Create())), testkit.Sequences(1, 1, 1)
	assert.Zero(t, testkit.Must(d.Config()))
	testkit.Refused(t, testkit.Error(d.TempSizes(attention.Inference, shape, shape)), status.BadParameter, "has not been set")
}

// The offsets and sizes are those that cuDNN 9.10.2 gives.
func TestWeightsLieAsInCuDNN(t *testing.T) {
	config := attention.Config{
		Heads: 2, QuerySize: 5, KeySize: 6, ValueSize: 7, QueryProjection: 3, KeyProjection: 3, ValueProjection: 4, OutputProjection: 9, Bias: true,
	}
	for i, want := range [][3]int{{0, 5, 6}, {30, 6, 6}, {66, 7, 8}, {122, 8, 9}, {194, 1, 6}, {200, 1, 6}, {206, 1, 8}, {214, 1, 9}} {
		got := testkit.Must(config.Locate(attention.Parameter{Projection: attention.Projection(i % 4), Bias: i >= 4}))
		assert.Equal(t, attention.Location{Offset: want[0], Rows: want[1], Cols: want[2]}, got)
	}
	assert.Equal(t, 892, testkit.Must(config.WeightBytes()))
	config.Bias = false
	assert.Equal(t, 776, testkit.Must(config.WeightBytes()))
}

func TestAnAbsentProjectionHasNoParameters(t *testing.T) {
	config := transformer(6, 2)
	config.ValueProjection = 0
	for _, bias := range []bool{false, true} {
		assert.Zero(t, testkit.Must(config.Locate(attention.Parameter{Projection: attention.Value, Bias: bias})))
	}
	testkit.Refused(t, testkit.Error(config.Locate(attention.Parameter{Projection: 4})), status.BadParameter, "the projection is 4")
}
