package cudnn

import "github.com/rnnshim/rnnshim/device"

// math leaves float32 whole unless a conversion is asked for, although cuDNN's default allows TF32.
func (t cudnnMathType_t) math() device.Math {
	switch t {
	case CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION:
		return device.TF32Math
	case CUDNN_FMA_MATH:
		return device.FMAMath
	}
	return device.DefaultMath
}
