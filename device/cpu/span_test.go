package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFairPartsCoverTheTotalAndFitTheRoomOfTheFirstEvenOne(t *testing.T) {
	const unit = 16
	assert.Equal(t, span{80, 168}, fairPart(168, unit, 2, 1))
	for total := 1; total <= 20*unit; total++ {
		for parts := 1; parts <= 7; parts++ {
			end := 0
			for index := range parts {
				part := fairPart(total, unit, parts, index)
				require.Equal(t, end, part.first, "%d in %d", total, parts)
				require.True(t, part.first%unit == 0 || part.count() == 0, "%d in %d", total, parts)
				require.LessOrEqual(t, part.count(), evenPart(total, unit, parts, 0).count(), "%d in %d", total, parts)
				end = part.end
			}
			require.Equal(t, total, end)
		}
	}
}
