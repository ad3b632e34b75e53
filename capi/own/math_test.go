package own

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/device"
)

func TestTheMathCrossesTheBoundary(t *testing.T) {
	for inC, inGo := range map[rnnshimMath_t]device.Math{
		RNNSHIM_MATH_DEFAULT: device.DefaultMath, RNNSHIM_MATH_TF32: device.TF32Math, RNNSHIM_MATH_FMA: device.FMAMath,
	} {
		config := configFromC(&rnnshimRNNConfig_t{Math: int(inC)})
		assert.Equal(t, inGo, config.Math)
		assert.EqualValues(t, inC, configToC(&config).Math)
	}
}
