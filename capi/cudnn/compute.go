package cudnn

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
)

func (m cudnnForwardMode_t) mode() (rnn.Mode, error) {
	if m == CUDNN_FWD_MODE_TRAINING {
		return rnn.Training, nil
	}
	return rnn.Inference, compat.CheckEnum("fwdMode", m, CUDNN_FWD_MODE_TRAINING)
}

func cudnnGetRNNTempSpaceSizes(handle device.Handle, desc network, fwdMode cudnnForwardMode_t, x descriptor.Sequence, work, reserve boundary.Out[boundary.Size]) error {
	var c call
	defer c.Release()
	mode, badMode := fwdMode.mode()
	if err := cmp.Or(compat.CheckHandle(handle), c.begin(desc), badMode, work.CheckOptional(), reserve.CheckOptional()); err != nil {
		return err
	}
	sizes, err := c.TempSizes(mode, x)
	if err != nil {
		return err
	}
	work.Store(boundary.Size(sizes.Workspace))
	reserve.Store(boundary.Size(sizes.Reserve))
	return nil
}

func cudnnRNNForward(handle device.Handle, desc network, fwdMode cudnnForwardMode_t, _ boundary.Array[int32],
	xDesc descriptor.Sequence, x device.Addr, yDesc descriptor.Sequence, y device.Addr,
	hDesc tensor, hx, hy device.Addr, cDesc tensor, cx, cy device.Addr,
	weightBytes boundary.Size, weights device.Addr, workBytes boundary.Size, work device.Addr, reserveBytes boundary.Size, reserve device.Addr,
) error {
	var c call
	defer c.Release()
	mode, badMode := fwdMode.mode()
	hShape, badH := stateShape(hDesc, "hDesc", hx, hy)
	cShape, badC := stateShape(cDesc, "cDesc", cx, cy)
	if err := cmp.Or(compat.CheckReady(handle), c.begin(desc), c.describeData(xDesc, yDesc), badH, badC, badMode, compat.CheckGiven("workSpace", work)); err != nil {
		return err
	}
	return c.Forward(handle, rnn.ForwardArgs{
		Mode:  mode,
		XDesc: c.x, X: boundary.Bare(x),
		YDesc: c.y, Y: boundary.Bare(y),
		HDesc: source(hShape), HX: boundary.Bare(hx), HY: boundary.Bare(hy),
		CDesc: source(cShape), CX: boundary.Bare(cx), CY: boundary.Bare(cy),
		Weights:   boundary.Buffer(weights, weightBytes),
		Workspace: boundary.Buffer(work, workBytes),
		Reserve:   boundary.Buffer(reserve, reserveBytes),
	})
}

func cudnnRNNBackwardData_v8(handle device.Handle, desc network, _ boundary.Array[int32], //nolint:revive // a C name
	yDesc descriptor.Sequence, y, dy device.Addr, xDesc descriptor.Sequence, dx device.Addr,
	hDesc tensor, hx, dhy, dhx device.Addr, cDesc tensor, cx, dcy, dcx device.Addr,
	weightBytes boundary.Size, weights device.Addr, workBytes boundary.Size, work device.Addr, reserveBytes boundary.Size, reserve device.Addr,
) error {
	var c call
	defer c.Release()
	hShape, badH := stateShape(hDesc, "hDesc", hx, dhy, dhx)
	cShape, badC := stateShape(cDesc, "cDesc", cx, dcy, dcx)
	if err := cmp.Or(compat.CheckReady(handle), c.begin(desc), c.describeData(xDesc, yDesc), badH, badC, compat.CheckGiven("workSpace", work)); err != nil {
		return err
	}
	if c.Config.Cell != rnn.LSTM {
		cx = 0
	}
	if err := c.checkReread(handle, desc, y, state{"hx", hx, hShape}, state{"cx", cx, cShape}); err != nil {
		return err
	}
	if dx == 0 {
		compat.WarnUnportable(desc, "dx is NULL, but cuDNN does not make it optional")
	}
	return c.BackwardData(handle, rnn.BackwardDataArgs{
		XDesc: c.x, DX: boundary.Bare(dx),
		YDesc: c.y, DY: boundary.Bare(dy),
		HDesc: source(hShape), DHY: boundary.Bare(dhy), DHX: boundary.Bare(dhx),
		CDesc: source(cShape), DCY: boundary.Bare(dcy), DCX: boundary.Bare(dcx),
		Weights:   boundary.Buffer(weights, weightBytes),
		Workspace: boundary.Buffer(work, workBytes),
		Reserve:   boundary.Buffer(reserve, reserveBytes),
	})
}

func cudnnRNNBackwardWeights_v8(handle device.Handle, desc network, addGrad cudnnWgradMode_t, _ boundary.Array[int32], //nolint:revive // a C name
	xDesc descriptor.Sequence, x device.Addr, hDesc tensor, hx device.Addr, yDesc descriptor.Sequence, y device.Addr,
	weightBytes boundary.Size, dWeights device.Addr, workBytes boundary.Size, work device.Addr, reserveBytes boundary.Size, reserve device.Addr,
) error {
	var c call
	defer c.Release()
	hShape, badH := stateShape(hDesc, "hDesc", hx)
	badMode := compat.CheckEnum("addGrad", addGrad, CUDNN_WGRAD_MODE_SET)
	if err := cmp.Or(compat.CheckReady(handle), c.begin(desc), c.describeData(xDesc, yDesc), badH, badMode, compat.CheckGiven("workSpace", work)); err != nil {
		return err
	}
	if err := cmp.Or(c.checkUnusedY(), c.checkReread(handle, desc, y, state{"hx", hx, hShape})); err != nil {
		return err
	}
	if addGrad == CUDNN_WGRAD_MODE_SET {
		compat.WarnUnportable(desc, "addGrad is CUDNN_WGRAD_MODE_SET, which cuDNN refuses: zero the gradients and add")
	}
	return c.BackwardWeights(handle, rnn.BackwardWeightsArgs{
		XDesc: c.x, X: boundary.Bare(x),
		DWeights: boundary.Buffer(dWeights, weightBytes), Accumulate: addGrad == CUDNN_WGRAD_MODE_ADD,
		Workspace: boundary.Buffer(work, workBytes),
		Reserve:   boundary.Buffer(reserve, reserveBytes),
	})
}
