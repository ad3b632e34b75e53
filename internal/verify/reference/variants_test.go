package reference_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/internal/verify/reference/variants"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func masksOf(f variants.Fixture) []reference.Masks {
	source := func(p variants.Philox) reference.Dropout {
		if f.NoDropout {
			return reference.Dropout{Rate: p.Rate}
		}
		return reference.Dropout{Generator: &reference.Philox{Seed: p.Seed}, Rate: p.Rate}
	}
	between, recurrent := source(f.Between), source(f.Recurrent)
	if f.Shared {
		recurrent = between
	}
	return f.Network.Masks(between, recurrent, f.Lengths())
}

func TestVariantsMatchAutogradAndONNXRuntime(t *testing.T) {
	fixtures, err := variants.Fixtures()
	require.NoError(t, err)
	require.NotEmpty(t, fixtures)
	flat := func(batch []reference.Signals, weights reference.Weights) []float64 {
		return slices.Concat(rowsOf(batch, weights)...)
	}
	for _, f := range fixtures {
		t.Run(f.Name, func(t *testing.T) {
			got := f.Network.Compute(f.Inputs, masksOf(f))
			testkit.Near(t, flat(f.Out, nil), flat(got.Out, nil), 1e-6, "the loop's outputs")
			testkit.Near(t, flat(f.DIn, f.DWeights), flat(got.DIn, got.DWeights), 1e-6, "the gradients")
			if f.ONNXRuntime != nil {
				testkit.Near(t, flat(f.ONNXRuntime, nil), flat(got.Out, nil), 1e-5, "ONNX Runtime's outputs")
			}
		})
	}
}
