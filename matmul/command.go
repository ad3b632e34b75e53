package matmul

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
)

// command gives the driver line that reproduces a checked call.
func (args *Args) command(a, b, c *descriptor.TensorShape, scale Scale) *cmdline.Line {
	line := cmdline.Typed("matmul", c.Type).Add("--a %s --b %s", cmdline.List(a.Dims), cmdline.List(b.Dims))
	line.AddIf(args.TransposeA, "--transpose-a").AddIf(args.TransposeB, "--transpose-b")
	line.AddIf(scale.Alpha != 1, "--alpha %v", scale.Alpha).AddIf(scale.Beta != 0, "--beta %v", scale.Beta)
	line.AddIf(args.Math != device.DefaultMath, "--math %v", args.Math)
	return line.Add("--a-strides %s --b-strides %s --c-strides %s", cmdline.List(a.Strides), cmdline.List(b.Strides), cmdline.List(c.Strides))
}
