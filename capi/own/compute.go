package own

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

func rnnshimGetRNNTempSizes(desc rnn.Descriptor, mode rnnshimMode_t, x descriptor.Sequence, workspace, reserve boundary.Out[boundary.Size]) error {
	sizes, err := desc.TempSizes(rnn.Mode(mode), x)
	return giveTempSizes(workspace, reserve, sizes, err)
}

func rnnshimRNNForward(handle device.Handle, desc rnn.Descriptor, mode rnnshimMode_t, args boundary.In[rnnshimRNNForwardArgs_t]) error {
	a, err := args.Read()
	if err != nil {
		return err
	}
	parts, err := readWeightParts(a.WeightParts, a.WeightPartCount)
	if err != nil {
		return err
	}
	return desc.Forward(handle, rnn.ForwardArgs{
		Mode:  rnn.Mode(mode),
		XDesc: a.XDesc, X: boundary.Bare(a.X),
		YDesc: a.YDesc, Y: boundary.Bare(a.Y),
		HDesc: a.HDesc, HX: boundary.Bare(a.Hx), HY: boundary.Bare(a.Hy),
		CDesc: a.CDesc, CX: boundary.Bare(a.Cx), CY: boundary.Bare(a.Cy), CSteps: boundary.Bare(a.CSteps),
		Weights: boundary.Buffer(a.Weights, a.WeightBytes), IsPrepared: a.IsPrepared != 0, WeightParts: parts,
		Workspace: boundary.Buffer(a.Workspace, a.WorkspaceBytes),
		Reserve:   boundary.Buffer(a.Reserve, a.ReserveBytes),
	})
}

func rnnshimRNNBackwardData(handle device.Handle, desc rnn.Descriptor, args boundary.In[rnnshimRNNBackwardDataArgs_t]) error {
	a, err := args.Read()
	if err != nil {
		return err
	}
	parts, err := readWeightParts(a.WeightParts, a.WeightPartCount)
	if err != nil {
		return err
	}
	return desc.BackwardData(handle, rnn.BackwardDataArgs{
		XDesc: a.XDesc, DX: boundary.Bare(a.Dx),
		YDesc: a.YDesc, DY: boundary.Bare(a.Dy),
		HDesc: a.HDesc, DHX: boundary.Bare(a.Dhx), DHY: boundary.Bare(a.Dhy),
		CDesc: a.CDesc, DCX: boundary.Bare(a.Dcx), DCY: boundary.Bare(a.Dcy), DCSteps: boundary.Bare(a.DcSteps),
		Weights: boundary.Buffer(a.Weights, a.WeightBytes), WeightParts: parts,
		Workspace: boundary.Buffer(a.Workspace, a.WorkspaceBytes),
		Reserve:   boundary.Buffer(a.Reserve, a.ReserveBytes),
	})
}

func rnnshimRNNBackwardWeights(handle device.Handle, desc rnn.Descriptor, args boundary.In[rnnshimRNNBackwardWeightsArgs_t]) error {
	a, err := args.Read()
	if err != nil {
		return err
	}
	return desc.BackwardWeights(handle, rnn.BackwardWeightsArgs{
		XDesc: a.XDesc, X: boundary.Bare(a.X),
		DWeights: boundary.Buffer(a.Dweights, a.WeightBytes), Accumulate: a.Accumulate != 0,
		Workspace: boundary.Buffer(a.Workspace, a.WorkspaceBytes),
		Reserve:   boundary.Buffer(a.Reserve, a.ReserveBytes),
	})
}

func readWeightParts(list device.Addr, count int) ([]rnn.PassWeights, error) {
	const inPass = len(rnn.PassWeights{})
	if list == 0 {
		return nil, nil
	}
	if count < 1 || count%inPass != 0 {
		return nil, status.BadParameter.Errorf("weightPartCount is %d, want %d for each layer and direction", count, inPass)
	}
	addrs, err := boundary.Array[device.Addr]{Pointer: boundary.Pointer{Name: "weightParts", Addr: list}}.Read(count)
	if err != nil {
		return nil, err
	}
	parts := make([]rnn.PassWeights, count/inPass)
	for i, addr := range addrs {
		parts[i/inPass][i%inPass] = boundary.Bare(addr)
	}
	return parts, nil
}
