// Package matmul multiplies batches of matrices by the rules of NumPy's matmul,
// without ever copying an operand that is broadcast. docs/matmul.md is its manual.
package matmul

import (
	"cmp"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// Args is the operands of [Multiply], which all have the same type.
type Args struct {
	// The last two dimensions of A and B are a matrix, and the others broadcast.
	// With only one, A is a row and B a column.
	ADesc, BDesc descriptor.TensorSource
	A, B         device.Buffer
	// TransposeA and TransposeB swap the last two dimensions. They leave a vector alone.
	TransposeA, TransposeB bool

	// C has the dimensions that [OutputDims] gives. Its elements must not overlap
	// each other, nor those of A or B.
	CDesc descriptor.TensorSource
	C     device.Buffer

	// Scale is nil for C = A·B.
	Scale *Scale
	// Math says what a GPU may round the factors to.
	Math device.Math
}

// Scale makes the result C = Alpha·A·B + Beta·C. If Beta is 0, C is not read, and
// if Alpha is 0, A and B are not.
type Scale struct{ Alpha, Beta float64 }

// OutputDims gives the dimensions that C must have: the batch, the rows unless A
// is a vector, and the columns unless B is. For two vectors it gives [1]. It looks
// only at the descriptors of A and B, and at the transposes.
func OutputDims(args Args) (dims []int, err error) {
	defer trace.Enter("matmul.OutputDims").Exit(&err)
	f, err := args.factors()
	if err != nil {
		return nil, err
	}
	return f.dims(), nil
}

// Multiply computes C. The 16-bit types are summed in float32, and rounded once.
func Multiply(h device.Handle, args Args) (err error) {
	defer trace.Enter("matmul.Multiply").Exit(&err)
	f, err := args.factors()
	if err != nil {
		return err
	}
	c, err := f.output(args.CDesc)
	if err != nil {
		return err
	}
	if fault := compute.MathFault(args.Math); fault != nil {
		return fault
	}
	defer mem.KeepAlive(&args.A, &args.B, &args.C)
	scale := *cmp.Or(args.Scale, &Scale{Alpha: 1})
	if trace.Logging() {
		args.command(f.a, f.b, c, scale).Log()
	}
	session, err := compute.Open(h)
	if err != nil {
		return err
	}
	defer session.Close(&err)

	size := c.Type.Size()
	session.Require("A", args.A, f.a.Bytes(), size)
	session.Require("B", args.B, f.b.Bytes(), size)
	session.Require("C", args.C, c.Bytes(), size)
	if c.Elements() == 0 {
		_, err := session.PlanAndBegin(compute.Work{})
		return err
	}
	if err := cmp.Or(checkApart(c, args.C, "A", f.a, args.A), checkApart(c, args.C, "B", f.b, args.B)); err != nil {
		return err
	}
	products := f.products(c, scale)
	products.Addrs = [...]device.Addr{args.A.Addr(), args.B.Addr(), args.C.Addr()}
	backend, err := session.PlanAndBegin(compute.Work{Products: products, Math: args.Math})
	if err != nil {
		return err
	}
	if session.Tracked() {
		args.inspect(session.Inspect(), f.a, f.b, c, products)
	}
	backend.MatMulBatch(products)
	return nil
}

// inspect warns if a tracked call reads memory that nothing has written.
func (args *Args) inspect(in compute.Inspection, a, b, c *descriptor.TensorShape, products *compute.Products) {
	if products.Depth.Length > 0 {
		in.Strided("A", args.A.Addr(), a.Type, a.Dims, a.Strides)
		in.Strided("B", args.B.Addr(), b.Type, b.Dims, b.Strides)
	}
	if products.Beta != 0 {
		in.Strided("C, whose beta is not 0,", args.C.Addr(), c.Type, c.Dims, c.Strides)
	}
	in.Report()
}

func checkApart(c *descriptor.TensorShape, cData device.Buffer, name string, input *descriptor.TensorShape, data device.Buffer) error {
	if cData.IsNull() || data.IsNull() || !mayShare(c, cData.Addr(), input, data.Addr()) {
		return nil // Begin refuses a NULL
	}
	return status.BadParameter.Errorf("C at %#x and %s at %#x overlap, want an output that shares no element with an input", cData.Addr(), name, data.Addr())
}
