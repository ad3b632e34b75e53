package main

import (
	"errors"
	"math"

	"github.com/spf13/cobra"

	"github.com/rnnshim/rnnshim/internal/verify/problem"
)

func newMatMulCommand() *cobra.Command {
	var (
		f driverFlags
		p problem.MatMul
	)
	cmd := newDriverCommand("matmul", "Verify and time a batched matrix product", &f, func(cmd *cobra.Command) error {
		switch {
		case p.A == nil || p.B == nil:
			return errors.New("give the dimensions of both factors, as in --a 77,150,150 --b 1000,77,150,1")
		case f.verify && math.IsNaN(p.Alpha*0+p.Beta*0):
			return errors.New("--alpha and --beta must be finite for the result to be verified")
		}
		p.Type, p.Math, p.Seed = f.dataType, f.math, f.dataSeed
		return drive(cmd, &f, []problem.Stage{problem.Multiply}, p.Load)
	})
	cmd.Example = "  rnnshim matmul --a 77,150,150 --b 1000,77,150,1 -i 10"
	f.addMathFlag(cmd)

	flags := cmd.Flags()
	flags.IntSliceVar(&p.A, "a", nil, "dimensions of A, as it is stored")
	flags.IntSliceVar(&p.B, "b", nil, "dimensions of B, as it is stored")
	flags.BoolVar(&p.TransposeA, "transpose-a", false, "swap the last two dimensions of A")
	flags.BoolVar(&p.TransposeB, "transpose-b", false, "swap the last two dimensions of B")
	flags.Float64Var(&p.Alpha, "alpha", 1, "factor of the product")
	flags.Float64Var(&p.Beta, "beta", 0, "factor of what C held")
	flags.IntSliceVar(&p.AStrides, "a-strides", nil, "strides of A (default packed)")
	flags.IntSliceVar(&p.BStrides, "b-strides", nil, "strides of B (default packed)")
	flags.IntSliceVar(&p.CStrides, "c-strides", nil, "strides of C (default packed)")
	return cmd
}
