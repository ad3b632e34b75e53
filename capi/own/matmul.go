package own

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/matmul"
)

func readMatMulArgs(args boundary.In[rnnshimMatMulArgs_t]) (matmul.Args, error) {
	a, err := args.Read()
	return matmul.Args{
		ADesc: a.ADesc, A: boundary.Bare(a.A), TransposeA: a.TransposeA != 0,
		BDesc: a.BDesc, B: boundary.Bare(a.B), TransposeB: a.TransposeB != 0,
		CDesc: a.CDesc, C: boundary.Bare(a.C), Math: device.Math(a.Math),
	}, err
}

func rnnshimGetMatMulOutputDims(args boundary.In[rnnshimMatMulArgs_t], rank boundary.Out[int32], dims boundary.Array[int]) error {
	a, err := readMatMulArgs(args)
	if err != nil {
		return err
	}
	lengths, err := matmul.OutputDims(a)
	outDims, badDims := dims.Write(len(lengths))
	if err := cmp.Or(err, rank.CheckOptional(), badDims); err != nil {
		return err
	}
	rank.Store(int32(len(lengths)))
	copy(outDims, lengths)
	return nil
}

func rnnshimMatMul(handle device.Handle, alpha, beta float64, args boundary.In[rnnshimMatMulArgs_t]) error {
	a, err := readMatMulArgs(args)
	if err != nil {
		return err
	}
	a.Scale = &matmul.Scale{Alpha: alpha, Beta: beta}
	return matmul.Multiply(handle, a)
}
