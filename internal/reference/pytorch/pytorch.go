// Package pytorch holds small RNNs with the outputs and gradients that PyTorch
// computed for them in float64. generate.py makes them.
package pytorch

import (
	"bytes"
	_ "embed" // for the fixtures
	"encoding/json"
	"fmt"

	"github.com/rnnshim/rnnshim/internal/reference"
)

//go:embed fixtures.jsonl
var encoded []byte

// Fixture is one training step. Its inputs are exact in every data type.
type Fixture struct {
	Name    string
	Network reference.Network
	reference.Inputs
	reference.Results
}

// Fixtures gives a fresh copy of every fixture.
func Fixtures() ([]Fixture, error) {
	var fixtures []Fixture
	for line := range bytes.Lines(encoded) {
		var f Fixture
		if err := json.Unmarshal(line, &f); err != nil {
			return nil, fmt.Errorf("fixture %d: %w", len(fixtures), err)
		}
		fixtures = append(fixtures, f)
	}
	return fixtures, nil
}
