package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/status"
)

func TestEverySetRunsEveryCell(t *testing.T) {
	for _, set := range kernels.Available() {
		for _, spec := range cells.All() {
			for _, float := range []*kernels.Float{&set.Float32, &set.Float64} {
				stages, err := stagesOf(spec, spec.Projects(), float)
				require.NoError(t, err, set.Name)
				require.NotNil(t, stages[0].cell.Fused, "%s has no fused %s", set.Name, spec.Name)
			}
		}
	}
}

func TestEverySetRunsEveryVariant(t *testing.T) {
	for _, set := range kernels.Available() {
		for spec := range cells.VariantRows() {
			for _, float := range []*kernels.Float{&set.Float32, &set.Float64} {
				_, err := stagesOf(spec, spec.Projects(), float)
				require.NoError(t, err, set.Name)
			}
		}
	}
}

func TestRowsThatCannotRunAreRefused(t *testing.T) {
	recurrent := cells.Phase{Kind: cells.Product, Matrix: cells.RecurrentMatrix}
	projection := cells.Phase{Kind: cells.Product, Matrix: cells.ProjectionMatrix}
	kernel := cells.Phase{Kind: cells.Elementwise}
	for name, spec := range map[string]cells.Spec{
		"no phases":                   {},
		"no kernel":                   {Phases: []cells.Phase{recurrent}},
		"a kernel first":              {Phases: []cells.Phase{kernel, recurrent}},
		"two kernels in a row":        {Phases: []cells.Phase{recurrent, kernel, kernel}},
		"two recurrent products":      {Phases: []cells.Phase{recurrent, kernel, recurrent, kernel}},
		"a projection first":          {Phases: []cells.Phase{projection, kernel}},
		"a kernel after a projection": {Phases: []cells.Phase{recurrent, kernel, projection, kernel}},
		"an unknown kernel":           {Phases: []cells.Phase{recurrent, {Kind: cells.Elementwise, Kernel: cells.KernelCount}}},
		"three states":                {Phases: []cells.Phase{recurrent, kernel}, States: []string{"h", "c", "m"}},
	} {
		spec.Name = name
		_, err := stagesOf(&spec, false, &kernels.Portable.Float32)
		require.ErrorIs(t, err, status.NotSupported, name)
		assert.ErrorContains(t, err, name)
	}
}

func TestAMissingKernelIsRefusedWhenPlanning(t *testing.T) {
	set := *kernels.Portable
	clear(set.Float32.Cells[:])
	for cell := range cells.All() {
		_, err := newBackend(&set).Choose(compute.Work{Layers: [2]compute.Shape{shapeOf(cell, 4, 4, 1, 1)}}, 1)
		require.ErrorIs(t, err, status.NotSupported)
	}
}
