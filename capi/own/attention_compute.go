package own

import (
	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/status"
)

func rnnshimGetAttentionTempSizes(desc attention.Descriptor, mode rnnshimMode_t, q, k descriptor.Sequence, workspace, reserve boundary.Out[boundary.Size]) error {
	sizes, err := desc.TempSizes(attention.Mode(mode), q, k)
	return giveTempSizes(workspace, reserve, sizes, err)
}

// readWindows views the caller's pairs, each of which lies as a Window does.
func readWindows(pairs device.Addr, count int) ([]attention.Window, error) {
	if pairs != 0 && count < 1 {
		return nil, status.BadParameter.Errorf("args->windowCount is %d, want one for each query step, or NULL for args->windows", count)
	}
	return boundary.Array[attention.Window]{Pointer: boundary.Pointer{Name: "args->windows", Addr: pairs}}.Read(count)
}

func rnnshimAttentionForward(handle device.Handle, desc attention.Descriptor, mode rnnshimMode_t, args boundary.In[rnnshimAttentionForwardArgs_t]) error {
	a, err := args.Read()
	if err != nil {
		return err
	}
	windows, err := readWindows(a.Windows, a.WindowCount)
	if err != nil {
		return err
	}
	return desc.Forward(handle, attention.ForwardArgs{
		Mode:  attention.Mode(mode),
		QDesc: a.QDesc, Q: boundary.Bare(a.Q),
		KDesc: a.KDesc, K: boundary.Bare(a.K),
		VDesc: a.VDesc, V: boundary.Bare(a.V),
		OutDesc: a.OutDesc, Out: boundary.Bare(a.Out), Residual: boundary.Bare(a.Residual),
		Windows: windows, OneStep: a.OneStep != 0, Step: a.Step,
		Weights:   boundary.Buffer(a.Weights, a.WeightBytes),
		Workspace: boundary.Buffer(a.Workspace, a.WorkspaceBytes),
		Reserve:   boundary.Buffer(a.Reserve, a.ReserveBytes),
	})
}

func rnnshimAttentionBackwardData(handle device.Handle, desc attention.Descriptor, args boundary.In[rnnshimAttentionBackwardDataArgs_t]) error {
	a, err := args.Read()
	if err != nil {
		return err
	}
	windows, err := readWindows(a.Windows, a.WindowCount)
	if err != nil {
		return err
	}
	return desc.BackwardData(handle, attention.BackwardDataArgs{
		QDesc: a.QDesc, DQ: boundary.Bare(a.Dq),
		KDesc: a.KDesc, DK: boundary.Bare(a.Dk),
		VDesc: a.VDesc, DV: boundary.Bare(a.Dv),
		OutDesc: a.OutDesc, DOut: boundary.Bare(a.Dout), DResidual: boundary.Bare(a.Dresidual),
		Windows:   windows,
		Weights:   boundary.Buffer(a.Weights, a.WeightBytes),
		Workspace: boundary.Buffer(a.Workspace, a.WorkspaceBytes),
		Reserve:   boundary.Buffer(a.Reserve, a.ReserveBytes),
	})
}

func rnnshimAttentionBackwardWeights(handle device.Handle, desc attention.Descriptor, args boundary.In[rnnshimAttentionBackwardWeightsArgs_t]) error {
	a, err := args.Read()
	if err != nil {
		return err
	}
	return desc.BackwardWeights(handle, attention.BackwardWeightsArgs{
		QDesc: a.QDesc, Q: boundary.Bare(a.Q),
		KDesc: a.KDesc, K: boundary.Bare(a.K),
		VDesc: a.VDesc, V: boundary.Bare(a.V),
		DWeights: boundary.Buffer(a.Dweights, a.WeightBytes), Accumulate: a.Accumulate != 0,
		Workspace: boundary.Buffer(a.Workspace, a.WorkspaceBytes),
		Reserve:   boundary.Buffer(a.Reserve, a.ReserveBytes),
	})
}
