package cells

// Part is one of the parameters that a layer has in each direction.
type Part int

// The parts, in the order of a weight buffer. The matrices W and R and the biases have a block
// for each gate. The values are part of the Go and C APIs.
const (
	InputMatrix Part = iota
	RecurrentMatrix
	ProjectionMatrix
	InputBias
	RecurrentBias
	PeepholeVector

	PartCount = iota
)

// Phase is one stage of a step: a matrix product, or an elementwise kernel.
//
// A product needs whole rows of its operand, so threads that share the hidden units
// must meet before it. An elementwise phase needs only its own units' sums, so a back
// end may fuse it with the product before it. A layer skips a product whose matrix
// its settings leave out.
type Phase struct {
	Kind   PhaseKind
	Matrix Part   // of a product: R takes the last step's h, and the projection this step's output
	Kernel Kernel // of an elementwise phase
	// IsLate marks a second product with R. It has the last gate's block, which the first
	// then leaves out, and takes the output of the phase before it.
	IsLate bool
}

// PhaseKind tells the two sorts of [Phase] apart.
type PhaseKind int

// The kinds of phase.
const (
	Product PhaseKind = iota
	Elementwise
)

func product(matrix Part) Phase { return Phase{Kind: Product, Matrix: matrix} }

func lateProduct() Phase { return Phase{Kind: Product, Matrix: RecurrentMatrix, IsLate: true} }

func elementwise(kernel Kernel) Phase { return Phase{Kind: Elementwise, Kernel: kernel} }

// Kernel names an elementwise function with its gradient. Each back end has one of each.
type Kernel int

// The kernels. Package rnn gives their formulas.
const (
	ReLUKernel Kernel = iota
	TanhKernel
	LSTMKernel
	GRUKernel

	// These follow a [Variant]'s settings.
	VariantRNNKernel
	VariantLSTMKernel
	VariantGRUKernel
	ResetKernel     // the gates r and z of a GRU that resets before; its output is r∘h
	CandidateKernel // the rest of that GRU's step

	KernelCount = iota
)
