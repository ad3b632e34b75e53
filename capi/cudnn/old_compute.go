package cudnn

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
)

func oldTempSizes(handle device.Handle, desc network, x batch) (sizes rnn.TempSizes, err error) {
	var c oldCall
	defer c.finish()
	defer c.Close(&err)
	if err := c.findInput(handle, desc, x); err != nil {
		return sizes, err
	}
	return c.TempSizes(rnn.Training)
}

func cudnnGetRNNWorkspaceSize(handle device.Handle, desc network, count int32, xDesc steps, size boundary.Out[boundary.Size]) error {
	sizes, err := oldTempSizes(handle, desc, stepsOf(xDesc, count))
	if err != nil {
		return err
	}
	return compat.GiveSize(size, sizes.Workspace)
}

func cudnnGetRNNTrainingReserveSize(handle device.Handle, desc network, count int32, xDesc steps, size boundary.Out[boundary.Size]) error {
	sizes, err := oldTempSizes(handle, desc, stepsOf(xDesc, count))
	if err != nil {
		return err
	}
	return compat.GiveSize(size, sizes.Reserve)
}

func oldForward(mode rnn.Mode, handle device.Handle, desc network,
	xDesc batch, x device.Addr, hxDesc tensor, hx device.Addr, cxDesc tensor, cx device.Addr, wDesc filter, w device.Addr,
	yDesc batch, y device.Addr, hyDesc tensor, hy device.Addr, cyDesc tensor, cy device.Addr, work, reserve device.Buffer,
) (err error) {
	var c oldCall
	defer c.finish()
	defer c.Close(&err)
	err = c.find(&oldOperands{
		handle: handle, desc: desc, x: xDesc, y: yDesc, w: wDesc,
		h: [3]oldState{{"hxDesc", hxDesc, hx}, {"hyDesc", hyDesc, hy}},
		c: [3]oldState{{"cxDesc", cxDesc, cx}, {"cyDesc", cyDesc, cy}},
	})
	if err := cmp.Or(err, compat.CheckGiven("workSpace", work.Addr())); err != nil {
		return err
	}
	c.warnOfNoStates(desc, mode)
	return c.Forward(&rnn.ForwardArgs{
		Mode: mode, X: boundary.Bare(x), Y: boundary.Bare(y),
		HX: boundary.Bare(hx), HY: boundary.Bare(hy),
		CX: boundary.Bare(cx), CY: boundary.Bare(cy),
		Weights: boundary.Bare(w), Workspace: work, Reserve: reserve,
	})
}

func oldBackwardData(handle device.Handle, desc network,
	yDesc batch, y device.Addr, dyDesc batch, dy device.Addr, dhyDesc tensor, dhy device.Addr, dcyDesc tensor, dcy device.Addr,
	wDesc filter, w device.Addr, hxDesc tensor, hx device.Addr, cxDesc tensor, cx device.Addr,
	dxDesc batch, dx device.Addr, dhxDesc tensor, dhx device.Addr, dcxDesc tensor, dcx device.Addr, work, reserve device.Buffer,
) (err error) {
	var c oldCall
	defer c.finish()
	defer c.Close(&err)
	err = c.find(&oldOperands{
		handle: handle, desc: desc, x: dxDesc, y: dyDesc, forwardY: yDesc, w: wDesc,
		h: [3]oldState{{"hxDesc", hxDesc, hx}, {"dhyDesc", dhyDesc, dhy}, {"dhxDesc", dhxDesc, dhx}},
		c: [3]oldState{{"cxDesc", cxDesc, cx}, {"dcyDesc", dcyDesc, dcy}, {"dcxDesc", dcxDesc, dcx}},
	})
	if err := cmp.Or(err, compat.CheckGiven("workSpace", work.Addr())); err != nil {
		return err
	}
	if err := c.checkRereadDense(desc, y, hx, cx); err != nil {
		return err
	}
	warnOfNoDX(desc, dx)
	return c.BackwardData(&rnn.BackwardDataArgs{
		DX: boundary.Bare(dx), DY: boundary.Bare(dy),
		DHY: boundary.Bare(dhy), DHX: boundary.Bare(dhx),
		DCY: boundary.Bare(dcy), DCX: boundary.Bare(dcx),
		Weights: boundary.Bare(w), Workspace: work, Reserve: reserve,
	})
}

func oldBackwardWeights(handle device.Handle, desc network,
	xDesc batch, x device.Addr, hxDesc tensor, hx device.Addr, yDesc batch, y device.Addr, dwDesc filter, dw device.Addr, work, reserve device.Buffer,
) (err error) {
	var c oldCall
	defer c.finish()
	defer c.Close(&err)
	err = c.find(&oldOperands{handle: handle, desc: desc, x: xDesc, y: yDesc, w: dwDesc, h: [3]oldState{{"hxDesc", hxDesc, hx}}})
	if err := cmp.Or(err, compat.CheckGiven("workSpace", work.Addr())); err != nil {
		return err
	}
	if err := c.checkRereadDense(desc, y, hx, 0); err != nil {
		return err
	}
	return c.BackwardWeights(&rnn.BackwardWeightsArgs{X: boundary.Bare(x), DWeights: boundary.Bare(dw), Accumulate: true, Workspace: work, Reserve: reserve})
}
