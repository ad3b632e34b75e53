package miopen

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// stepNetwork leaves y for describeSteps.
func stepNetwork(handle device.Handle, desc rnn.Descriptor, count int32, xDesc steps) (n network, err error) {
	n = network{handle: handle, desc: desc}
	if n.settings, err = settingsOf(desc); err == nil {
		n.x, err = n.shapeOfSteps(xDesc, count)
	}
	return n, err
}

// describeSteps takes the other descriptors of a compute call. As in MIOpen, the
// lengths of the weights' descriptor do not matter.
func (n *network) describeSteps(yDesc steps, wDesc tensorID, leading state, others ...state) (err error) {
	if n.y, err = n.shapeOfSteps(yDesc, int32(n.x.Steps)); err != nil {
		return err
	}
	w, err := wDesc.getAny("weights' descriptor")
	switch {
	case err != nil:
		return err
	case w.dataType == miopenBFloat16 && n.dataType != miopenBFloat16:
		return status.NotSupported.Errorf("the type of the weights is %v, want the RNN's, %v", w.dataType, n.dataType)
	case !n.y.Schedule.Equal(&n.x.Schedule):
		return badParameter("the batch sizes of %s differ from the input's, want the same at each step", yDesc.Name)
	}
	return n.checkStates(leading, others...)
}

// giveStepsSize answers a size query.
func giveStepsSize(handle device.Handle, desc rnn.Descriptor, count int32, xDesc steps, bytes boundary.Out[boundary.Size], sizeOf func(*network) (int, error)) error {
	n, err := stepNetwork(handle, desc, count, xDesc)
	if err := cmp.Or(compat.CheckHandle(handle), err); err != nil {
		return err
	}
	size, err := sizeOf(&n)
	if err != nil {
		return err
	}
	return compat.GiveSize(bytes, size)
}

func miopenGetRNNWorkspaceSize(handle device.Handle, desc rnn.Descriptor, count int32, xDesc steps, bytes boundary.Out[boundary.Size]) error {
	return giveStepsSize(handle, desc, count, xDesc, bytes, func(n *network) (int, error) {
		sizes, err := n.tempSizes(rnn.Training)
		return sizes.Workspace, err
	})
}

func miopenGetRNNTrainingReserveSize(handle device.Handle, desc rnn.Descriptor, count int32, xDesc steps, bytes boundary.Out[boundary.Size]) error {
	return giveStepsSize(handle, desc, count, xDesc, bytes, func(n *network) (int, error) {
		sizes, err := n.tempSizes(rnn.Training)
		return sizes.Reserve, err
	})
}

func miopenGetRNNInputTensorSize(handle device.Handle, desc rnn.Descriptor, count int32, xDesc steps, bytes boundary.Out[boundary.Size]) error {
	return giveStepsSize(handle, desc, count, xDesc, bytes, func(n *network) (int, error) { return n.x.Bytes(), nil })
}

func miopenGetRNNHiddenTensorSize(handle device.Handle, desc rnn.Descriptor, count int32, xDesc steps, bytes boundary.Out[boundary.Size]) error {
	return giveStepsSize(handle, desc, count, xDesc, bytes, func(n *network) (int, error) {
		size := n.stateBytes()
		if size < 0 {
			return 0, badParameter("the size of [%d %d %d] states overflows 64 bits", n.passes(), n.x.Batch, n.hidden)
		}
		return size, nil
	})
}

// stepDescs is the descriptors of a forward pass.
type stepDescs struct {
	x, y              steps
	hx, cx, hy, cy, w tensorID
}

func forwardSteps(handle device.Handle, desc rnn.Descriptor, mode rnn.Mode, count int32, d stepDescs, f flow, given spaces) error {
	n, err := stepNetwork(handle, desc, count, d.x)
	if err == nil {
		err = n.describeSteps(d.y, d.w, state{d.hy, "hyDesc"}, state{d.hx, "hxDesc"}, state{d.cx, "cxDesc"}, state{d.cy, "cyDesc"})
	}
	if err != nil {
		return err
	}
	return n.forward(mode, f, given)
}

func miopenRNNForwardInference(handle device.Handle, desc rnn.Descriptor, count int32,
	xDesc steps, x device.Addr, hxDesc tensorID, hx device.Addr, cxDesc tensorID, cx device.Addr, wDesc tensorID, w device.Addr,
	yDesc steps, y device.Addr, hyDesc tensorID, hy device.Addr, cyDesc tensorID, cy device.Addr,
	work device.Addr, workBytes boundary.Size,
) error {
	return forwardSteps(handle, desc, rnn.Inference, count, stepDescs{xDesc, yDesc, hxDesc, cxDesc, hyDesc, cyDesc, wDesc},
		flow{x, y, hx, cx, hy, cy}, spaces{weights: unsized(w), work: space{work, workBytes}})
}

func miopenRNNForwardTraining(handle device.Handle, desc rnn.Descriptor, count int32,
	xDesc steps, x device.Addr, hxDesc tensorID, hx device.Addr, cxDesc tensorID, cx device.Addr, wDesc tensorID, w device.Addr,
	yDesc steps, y device.Addr, hyDesc tensorID, hy device.Addr, cyDesc tensorID, cy device.Addr,
	work device.Addr, workBytes boundary.Size, reserve device.Addr, reserveBytes boundary.Size,
) error {
	return forwardSteps(handle, desc, rnn.Training, count, stepDescs{xDesc, yDesc, hxDesc, cxDesc, hyDesc, cyDesc, wDesc},
		flow{x, y, hx, cx, hy, cy}, spaces{unsized(w), space{work, workBytes}, space{reserve, reserveBytes}})
}

func miopenRNNBackwardData(handle device.Handle, desc rnn.Descriptor, count int32,
	yDesc steps, _ device.Addr, dyDesc steps, dy device.Addr, dhyDesc tensorID, dhy device.Addr, dcyDesc tensorID, dcy device.Addr,
	wDesc tensorID, w device.Addr, hxDesc tensorID, hx device.Addr, cxDesc tensorID, cx device.Addr,
	dxDesc steps, dx device.Addr, dhxDesc tensorID, dhx device.Addr, dcxDesc tensorID, dcx device.Addr,
	work device.Addr, workBytes boundary.Size, reserve device.Addr, reserveBytes boundary.Size,
) error {
	n, err := stepNetwork(handle, desc, count, dxDesc)
	if err == nil && !yDesc.IsNull() && yDesc.Addr != dyDesc.Addr {
		_, err = n.shapeOfSteps(yDesc, count)
	}
	if err == nil {
		err = n.describeSteps(dyDesc, wDesc, state{dhxDesc, "dhxDesc"},
			state{dcxDesc, "dcxDesc"}, state{dhyDesc, "dhyDesc"}, state{dcyDesc, "dcyDesc"}, state{hxDesc, "hxDesc"}, state{cxDesc, "cxDesc"})
	}
	if err != nil {
		return err
	}
	return n.backwardData(flow{dx, dy, dhx, dcx, dhy, dcy}, hx, cx, spaces{unsized(w), space{work, workBytes}, space{reserve, reserveBytes}})
}

func miopenRNNBackwardWeights(handle device.Handle, desc rnn.Descriptor, count int32,
	xDesc steps, x device.Addr, hxDesc tensorID, hx device.Addr, yDesc steps, _ device.Addr, dwDesc tensorID, dw device.Addr,
	work device.Addr, workBytes boundary.Size, reserve device.Addr, reserveBytes boundary.Size,
) error {
	n, err := stepNetwork(handle, desc, count, xDesc)
	if err == nil {
		err = n.describeSteps(yDesc, dwDesc, state{hxDesc, "hxDesc"})
	}
	if err != nil {
		return err
	}
	return n.backwardWeights(x, hx, spaces{unsized(dw), space{work, workBytes}, space{reserve, reserveBytes}})
}
