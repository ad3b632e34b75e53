package problem

import (
	"cmp"
	"errors"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/matmul"
)

// MatMul describes C = Alpha·A·B + Beta·C.
type MatMul struct {
	Type descriptor.DataType
	A, B []int // the dimensions, as stored
	// Nil strides mean packed.
	AStrides, BStrides, CStrides []int
	TransposeA, TransposeB       bool
	matmul.Scale
	Math    device.Math
	Seed    uint64
	Hazards Hazards
}

// LoadedMatMul is a Loaded product. Neither its data nor its verification holds
// a copy of a tensor: each value is made anew from the seed when it is needed.
type LoadedMatMul struct {
	*Memory
	handle  device.Handle
	args    matmul.Args
	a, b, c *seeded
	depth   int
}

// Load readies the problem, for the Go API.
func (p MatMul) Load(target Target) (_ *LoadedMatMul, err error) {
	l := &LoadedMatMul{handle: target.Handle, args: matmul.Args{TransposeA: p.TransposeA, TransposeB: p.TransposeB, Scale: &p.Scale, Math: p.Math}}
	if l.a, err = newSeeded(A, p.Type, p.A, p.AStrides, p.Seed); err != nil {
		return nil, err
	}
	if l.b, err = newSeeded(B, p.Type, p.B, p.BStrides, p.Seed); err != nil {
		return nil, err
	}
	l.args.ADesc, l.args.BDesc = l.a.TensorShape, l.b.TensorShape
	dims, err := matmul.OutputDims(l.args)
	if err != nil {
		return nil, err
	}
	if l.c, err = newSeeded(C, p.Type, dims, p.CStrides, p.Seed); err != nil {
		return nil, err
	}
	l.args.CDesc, l.depth = l.c.TensorShape, matrixAxes(l.a, p.TransposeA, false)[1].length
	manager, err := target.Handle.Memory()
	if err := cmp.Or(err, checkHostBytes(float64(l.a.Bytes())+float64(l.b.Bytes())+float64(l.c.Bytes()))); err != nil {
		return nil, err
	}

	l.Memory = newMemory(manager, elements[p.Type], p.Hazards)
	// What the call must not read is left as junk.
	for _, tensor := range []struct {
		*seeded
		factor float64
	}{{l.a, p.Alpha}, {l.b, p.Alpha}, {l.c, p.Beta}} {
		if err = l.allocate(tensor.name, tensor.Bytes()); err == nil && tensor.factor != 0 {
			err = tensor.write(l.Memory)
		}
		if err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return l, nil
}

// Stages implements Loaded.
func (*LoadedMatMul) Stages() []Stage { return []Stage{Multiply} }

// Operations implements Loaded.
func (l *LoadedMatMul) Operations(Stage) float64 {
	return 2 * float64(l.c.Elements()) * float64(l.depth)
}

// Run implements Loaded.
func (l *LoadedMatMul) Run(Stage) error {
	l.args.A, l.args.B, l.args.C = l.Buffers[A], l.Buffers[B], l.Buffers[C]
	if err := matmul.Multiply(l.handle, l.args); err != nil {
		return err
	}
	return l.wait(C)
}

// Close implements Loaded.
func (l *LoadedMatMul) Close() error { return l.free() }
