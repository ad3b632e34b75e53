// Package device says what a back end must do, and provides what all back ends
// share: buffers, the memory manager, and the [Handle] that calls run on.
//
// Programs need [Buffer], [Memory] and [Handle], and get a handle from a back
// end's package, such as device/cpu. Back ends belong in this module.
//
// # Internal names
//
// These serve the library's other packages, and any release may change them, with
// their methods and constants: [Backend], [Preparer], [Work], [NewHandle],
// [Session], [Handle.Open], [Scratch], [Allocator], [Accelerator],
// [NewHostAllocator], [NewMemory], [Block], [Memory.NewBlock], [Memory.Check],
// [Memory.LabelAt], [Memory.ExpectDevicePointers], [Memory.WarnIfHostPointer],
// [Buffer.KeepAlive], [KeepAlive], [Overlap], [Matrix], [Dense], [Tensor],
// [NewTensor], [Vector], [Grid], [Ragged], [Stretch], [NoRow], [Layer], [Pass],
// [Shape], [MaxGates], [CellCount], [Cell.Saved], [Product], [Products], [Operand],
// [Axis], [Axes], [Strides], [Dropout], [Draw], [DrawSource], [PhiloxBlocks],
// [PhiloxThreshold], [Attention], [AttentionShape] and [AttentionMasks].
package device

import "github.com/rnnshim/rnnshim/descriptor"

// Backend does the arithmetic of one handle, for one call at a time.
//
// Its operations are coarse, so that it is free to fuse. They take effect in
// order, between Begin and End, and may be asynchronous. They return nothing:
// after a failure the rest are skipped, and End gives the cause. Arguments have
// been checked already.
//
// Only Copy, Fill, the gathers and scatters, MatMulBatch and Dropout see the 16-bit
// types. All the rest is in float32 or float64. The order of each sum may depend on the
// operands' shapes and on the hardware, but never on threads or addresses.
type Backend interface {
	Info() Info
	Memory() *Memory

	// Begin starts a call. It acquires all that the call will need, so that
	// nothing is refused after the first write. If it succeeds, End follows on
	// the same goroutine.
	Begin(work Work) error
	End() error

	// Write and Read copy a few bytes from and to the host. Read waits.
	Write(dst Addr, src []byte)
	Read(dst []byte, src Addr)

	// Fill sets every element.
	Fill(dst Matrix, value float64)
	// Copy converts src to the type of dst. One of the two is the other's
	// compute type, or the types are the same.
	Copy(dst, src Matrix)
	// Add adds src to dst. If dst has one row, every row of src is added to it.
	Add(dst, src Matrix)
	// Gather and Scatter copy between a caller's order and a schedule's.
	Gather(rows Matrix, grid Grid)
	Scatter(grid Grid, rows Matrix)

	MatMul(product Product)
	// MatMulBatch runs the products that Begin was told of.
	MatMulBatch(products *Products)

	// Forward runs a layer through all its steps, in all its directions.
	Forward(layer Layer)
	// Backward runs the gradient of Forward's recurrence.
	Backward(layer Layer)

	Dropout(dropout Dropout)

	// GatherRagged and ScatterRagged copy between a caller's array and rows in any order.
	GatherRagged(rows Matrix, ragged Ragged)
	ScatterRagged(ragged Ragged, rows Matrix)
	// Attend runs all heads of all sequences, and AttendBackward their gradient.
	Attend(attention Attention)
	AttendBackward(attention Attention)

	// Close frees what the back end holds.
	Close()
}

// Preparer is a [Backend] that runs faster on weights in a form of its own.
type Preparer interface {
	// PreparedBytes gives the size of one pass's weights in that form. It does not
	// look at the schedule, and may be called at any time.
	PreparedBytes(shape Shape) int
	// Prepare writes each pass's weights to its Prepared.
	Prepare(layer Layer)
}

// Info describes a back end.
type Info struct {
	Device  string // such as "cpu"
	Kernels string // such as "avx2"
	// Hardware is filled in by the handle.
	Hardware Hardware
}

// Work announces a call to a back end.
type Work struct {
	// Layers has the shapes given to Forward or Backward: that of the first
	// layer and that of the others. A zero Shape stands for none.
	Layers   [2]Shape
	Backward bool // the layers go to Backward, or the attention to AttendBackward
	MatMul   bool // the call uses MatMul
	Dropout  bool // the call uses Dropout

	// Schedule is the one that the call's layers and grids have, if it has any.
	Schedule *descriptor.Schedule
	// Attention is the shape of the call's one attention operation, if it has one.
	Attention *AttentionShape
	// Products is what the call gives to MatMulBatch, if anything. Such a call uses no MatMul.
	Products *Products

	// The handle fills in the rest.
	Stream  Stream
	Threads int      // the most CPU threads to use
	Scratch *Scratch // kept between calls
}
