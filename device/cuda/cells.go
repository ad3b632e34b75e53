//go:build cuda

package cuda

// #include "arguments.h"
import "C"

import (
	"slices"

	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/status"
)

// This compiles only while the kernels and the table agree.
var (
	_ [cells.MaxGates]word      = C.LayerArguments{}.gatePlace
	_ [cells.FunctionCount]word = [C.FUNCTION_COUNT]word{}
)

// cellKernel is what kernels/cells.cuh or variants.cuh has for one of the table's elementwise kernels.
type cellKernel struct {
	code                 word
	gates, states, saved int // of the rows that it serves
	// bypassesR says that the previous h also reaches the output without passing through R.
	bypassesR bool
}

var cellKernels = map[cells.Kernel]cellKernel{
	cells.ReLUKernel: {code: C.RELU_KERNEL, gates: 1, states: 1, saved: 1},
	cells.TanhKernel: {code: C.TANH_KERNEL, gates: 1, states: 1, saved: 1},
	cells.LSTMKernel: {code: C.LSTM_KERNEL, gates: 4, states: 2, saved: 5},
	cells.GRUKernel:  {code: C.GRU_KERNEL, gates: 3, states: 1, saved: 4, bypassesR: true},

	cells.VariantRNNKernel:  {code: C.VARIANT_RNN_KERNEL, gates: 1, states: 1, saved: 1},
	cells.VariantLSTMKernel: {code: C.VARIANT_LSTM_KERNEL, gates: 4, states: 2, saved: 8},
	cells.VariantGRUKernel:  {code: C.VARIANT_GRU_KERNEL, gates: 3, states: 1, saved: 5, bypassesR: true},
	cells.ResetKernel:       {code: C.RESET_KERNEL, gates: 3, states: 1, saved: 5, bypassesR: true},
	cells.CandidateKernel:   {code: C.CANDIDATE_KERNEL, gates: 3, states: 1, saved: 5, bypassesR: true},
}

// kernelsFor gives a row's kernels in the order of its step, if the back end can take that. It is the
// product with R and a kernel, and then a late product and its kernel, or the projection if the cell can have one.
func kernelsFor(spec *cells.Spec) (kernels []cellKernel, err error) {
	phases := slices.Clone(spec.Phases)
	for i, phase := range phases {
		if phase.Kind != cells.Elementwise {
			continue
		}
		k, found := cellKernels[phase.Kernel]
		if !found || k.gates != len(spec.Gates) || k.states != len(spec.States) || k.saved != len(spec.Saved) {
			return nil, status.NotSupported.Errorf("the CUDA back end lacks the kernel of the cell %s", spec.Name)
		}
		kernels, phases[i] = append(kernels, k), anyKernel
	}
	step := []cells.Phase{{Kind: cells.Product, Matrix: cells.RecurrentMatrix}, anyKernel}
	switch {
	case spec.Projects():
		step = append(step, cells.Phase{Kind: cells.Product, Matrix: cells.ProjectionMatrix})
	case spec.HasLateGate():
		step = append(step, cells.Phase{Kind: cells.Product, Matrix: cells.RecurrentMatrix, IsLate: true}, anyKernel)
	}
	if !slices.Equal(phases, step) {
		return nil, status.NotSupported.Errorf("the CUDA back end lacks the phases of the cell %s, want one or two products with R, each followed by a kernel", spec.Name)
	}
	return kernels, nil
}

var anyKernel = cells.Phase{Kind: cells.Elementwise}

// activationOf takes the bound of the function's input, or 0 for none.
func activationOf(a cells.Activation, bound float64) C.Activation {
	return C.Activation{
		function: word(a.Function), alpha: C.double(a.Alpha), beta: C.double(a.Beta), isBounded: flag(bound > 0), bound: C.double(bound),
	}
}
