// Package problem turns a description of a problem, such as an RNN, into seeded
// data, runs it on a device, runs the reference, and compares the two. The
// driver and the conformance suite share it. Data reaches the library only
// through buffers from the handle's memory manager, so any back end will do.
package problem

// Stage is one compute call.
type Stage string

// The stages.
const (
	Forward         Stage = "forward"
	BackwardData    Stage = "backward data"
	BackwardWeights Stage = "backward weights"
	DropoutForward  Stage = "dropout forward"
	DropoutBackward Stage = "dropout backward"
	Multiply        Stage = "matmul"

	AttentionForward         Stage = "attention forward"
	AttentionBackwardData    Stage = "attention backward data"
	AttentionBackwardWeights Stage = "attention backward weights"
)

// Outputs lists what the stage can write.
func (s Stage) Outputs() []Tensor {
	return map[Stage][]Tensor{
		Forward:         {Y, HY, CY, CSteps},
		BackwardData:    {DX, DHX, DCX},
		BackwardWeights: {DW},
		DropoutForward:  {Y},
		DropoutBackward: {DX},
		Multiply:        {C},

		AttentionForward:         {Y},
		AttentionBackwardData:    {DX, DKV, DV, DResidual},
		AttentionBackwardWeights: {DW},
	}[s]
}

// Loaded is a problem whose descriptors and buffers are ready on a device.
type Loaded interface {
	// Stages lists the calls in the order in which they must first be run.
	Stages() []Stage
	// Run makes one call and waits for the device.
	Run(Stage) error
	// Verify compares the outputs of these stages, after one pass, with the reference.
	// It fails if a guard, or the padding or gaps of an output, hold a wrong value.
	Verify(...Stage) ([]Difference, error)
	// Operations counts a stage's floating-point operations.
	Operations(Stage) float64
	// Sizes gives the bytes of each buffer.
	Sizes() map[Tensor]int
	// Bytes copies back a whole buffer.
	Bytes(Tensor) ([]byte, error)
	Close() error
}
