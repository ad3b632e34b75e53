package reference

// Inputs is what a pass over a batch is given. The slices are indexed by sequence.
type Inputs struct {
	Weights Weights
	In      []Signals
	DOut    []Signals // nil for a forward pass alone
}

// Results is what a pass over a batch gives.
type Results struct {
	Out      []Signals
	DIn      []Signals
	DWeights Weights
}

// Lengths gives the number of steps of each sequence.
func (in Inputs) Lengths() []int {
	lengths := make([]int, len(in.In))
	for b, sequence := range in.In {
		lengths[b] = len(sequence.Steps)
	}
	return lengths
}

// Compute runs a batch forward and, if in.DOut is given, backward. The masks are
// nil or come from Network.Masks.
func (n Network) Compute(in Inputs, masks []Masks) Results {
	if masks == nil {
		masks = make([]Masks, len(in.In))
	}
	var results Results
	if in.DOut != nil {
		results.DWeights = n.NewWeights()
	}
	for b, sequence := range in.In {
		run := n.Forward(in.Weights, sequence, masks[b])
		results.Out = append(results.Out, run.Output)
		if in.DOut != nil {
			results.DIn = append(results.DIn, run.Backward(in.DOut[b], results.DWeights))
		}
	}
	return results
}
