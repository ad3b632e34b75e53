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

func cudnnGetRNNTempSpaceSizes(handle device.Handle, desc network, fwdMode cudnnForwardMode_t, xDesc descriptor.Sequence, work, reserve boundary.Out[boundary.Size]) (err error) {
	var c call
	defer c.Close(&err)
	mode, badMode := fwdMode.mode()
	if err := c.findInput(handle, desc, xDesc, cmp.Or(badMode, work.CheckOptional(), reserve.CheckOptional())); err != nil {
		return err
	}
	sizes, err := c.TempSizes(mode)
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
) (err error) {
	var c call
	defer c.Close(&err)
	mode, badMode := fwdMode.mode()
	err = c.find(handle, desc, xDesc, yDesc, state{hDesc, hx|hy != 0}, state{cDesc, cx|cy != 0})
	if err := cmp.Or(err, badMode, compat.CheckGiven("workSpace", work)); err != nil {
		return err
	}
	if c.lacksBuild {
		compat.WarnUnportable(desc, "cudnnBuildRNNDynamic has not been called for CUDNN_RNN_ALGO_PERSIST_DYNAMIC, so cuDNN would succeed and compute nothing")
	}
	c.warnOfNoStates(desc, mode)
	return c.Forward(&rnn.ForwardArgs{
		Mode: mode, X: boundary.Bare(x), Y: boundary.Bare(y),
		HX: boundary.Bare(hx), HY: boundary.Bare(hy),
		CX: boundary.Bare(cx), CY: boundary.Bare(cy),
		Weights:   boundary.Buffer(weights, weightBytes),
		Workspace: boundary.Buffer(work, workBytes),
		Reserve:   boundary.Buffer(reserve, reserveBytes),
	})
}

func (c *call) warnOfNoStates(desc network, mode rnn.Mode) {
	if mode == rnn.Training && c.DropsWithoutStates() {
		compat.WarnUnportable(desc, noStatesLimit)
	}
}

func cudnnRNNBackwardData_v8(handle device.Handle, desc network, _ boundary.Array[int32], //nolint:revive // a C name
	yDesc descriptor.Sequence, y, dy device.Addr, xDesc descriptor.Sequence, dx device.Addr,
	hDesc tensor, hx, dhy, dhx device.Addr, cDesc tensor, cx, dcy, dcx device.Addr,
	weightBytes boundary.Size, weights device.Addr, workBytes boundary.Size, work device.Addr, reserveBytes boundary.Size, reserve device.Addr,
) (err error) {
	var c call
	defer c.Close(&err)
	err = c.find(handle, desc, xDesc, yDesc, state{hDesc, hx|dhy|dhx != 0}, state{cDesc, cx|dcy|dcx != 0})
	if err := cmp.Or(err, compat.CheckGiven("workSpace", work)); err != nil {
		return err
	}
	if err := c.checkReread(desc, y, hx, cx); err != nil {
		return err
	}
	warnOfNoDX(desc, dx)
	return c.BackwardData(&rnn.BackwardDataArgs{
		DX: boundary.Bare(dx), DY: boundary.Bare(dy),
		DHY: boundary.Bare(dhy), DHX: boundary.Bare(dhx),
		DCY: boundary.Bare(dcy), DCX: boundary.Bare(dcx),
		Weights:   boundary.Buffer(weights, weightBytes),
		Workspace: boundary.Buffer(work, workBytes),
		Reserve:   boundary.Buffer(reserve, reserveBytes),
	})
}

func warnOfNoDX(desc network, dx device.Addr) {
	if dx == 0 {
		compat.WarnUnportable(desc, "dx is NULL, but cuDNN does not make it optional")
	}
}

func cudnnRNNBackwardWeights_v8(handle device.Handle, desc network, addGrad cudnnWgradMode_t, _ boundary.Array[int32], //nolint:revive // a C name
	xDesc descriptor.Sequence, x device.Addr, hDesc tensor, hx device.Addr, yDesc descriptor.Sequence, y device.Addr,
	weightBytes boundary.Size, dWeights device.Addr, workBytes boundary.Size, work device.Addr, reserveBytes boundary.Size, reserve device.Addr,
) (err error) {
	var c call
	defer c.Close(&err)
	err = c.find(handle, desc, xDesc, yDesc, state{hDesc, hx != 0}, state{})
	badMode := compat.CheckEnum("addGrad", addGrad, CUDNN_WGRAD_MODE_SET)
	if err := cmp.Or(err, badMode, compat.CheckGiven("workSpace", work)); err != nil {
		return err
	}
	if err := cmp.Or(c.checkUnusedY(), c.checkReread(desc, y, hx, 0)); err != nil {
		return err
	}
	if addGrad == CUDNN_WGRAD_MODE_SET {
		compat.WarnUnportable(desc, "addGrad is CUDNN_WGRAD_MODE_SET, which cuDNN refuses: zero the gradients and add")
	}
	return c.BackwardWeights(&rnn.BackwardWeightsArgs{
		X:        boundary.Bare(x),
		DWeights: boundary.Buffer(dWeights, weightBytes), Accumulate: addGrad == CUDNN_WGRAD_MODE_ADD,
		Workspace: boundary.Buffer(work, workBytes),
		Reserve:   boundary.Buffer(reserve, reserveBytes),
	})
}
