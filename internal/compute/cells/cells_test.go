package cells_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

func TestEveryRowIsWhole(t *testing.T) {
	for cell, spec := range cells.All() {
		t.Run(cell.String(), func(t *testing.T) {
			assert.Equal(t, spec.Name, cells.Names(func(other *cells.Spec) bool { return other.Name == spec.Name }), "its name is its own")
			assert.LessOrEqual(t, len(spec.Gates), cells.MaxGates)
			assert.ElementsMatch(t, spec.Gates, spec.MIOpenGates)
			assert.LessOrEqual(t, len(spec.States), cells.MaxStates)
			assert.Equal(t, "h", spec.States[0])
			assert.NotEmpty(t, spec.Saved)
			assert.True(t, spec.HasC() || !spec.Clips, "it clips a state that it has")

			matrices := []cells.Part{cells.InputMatrix}
			for _, phase := range spec.Phases {
				if phase.Kind == cells.Product {
					matrices = append(matrices, phase.Matrix)
				}
			}
			assert.Subset(t, spec.Parts, matrices)
			assert.Subset(t, append(matrices, cells.InputBias, cells.RecurrentBias, cells.PeepholeVector), spec.Parts, "each matrix is used")
		})
	}
}
