// Package variants holds small RNNs of the kinds that torch.nn lacks. PyTorch's autograd computed
// their outputs and gradients on a plain loop, and ONNX Runtime the outputs of those that it has.
// The scripts beside it make them.
package variants

import (
	"bytes"
	_ "embed" // for the fixtures
	"encoding/json"
	"fmt"

	"github.com/rnnshim/rnnshim/internal/verify/reference"
)

//go:embed fixtures.jsonl
var encoded []byte

// Philox is a dropout descriptor, freshly seeded.
type Philox struct {
	Rate float64
	Seed uint64
}

// Fixture is one training step. Its inputs are exact in every data type, and its results have 6 decimals.
type Fixture struct {
	Name    string
	Network reference.Network

	Between, Recurrent Philox
	Shared             bool // the descriptor between layers is the recurrent one too
	NoDropout          bool // nothing is drawn, and zoneout takes its mean

	reference.Inputs
	reference.Results
	// ONNXRuntime is Out once more, in float32. It is nil where ONNX has no such operator.
	ONNXRuntime []reference.Signals
}

// Fixtures gives a fresh copy of every fixture.
func Fixtures() (fixtures []Fixture, err error) {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	for decoder.More() {
		var f Fixture
		if err := decoder.Decode(&f); err != nil {
			return nil, fmt.Errorf("fixture %d: %w", len(fixtures), err)
		}
		fixtures = append(fixtures, f)
	}
	return fixtures, nil
}
