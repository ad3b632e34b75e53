package problem

import (
	"cmp"
	"errors"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
)

// goAttention is the Calls of an Attention. The states buffer is the weights'
// dropout's, and the output's keeps its state in its descriptor.
type goAttention struct {
	goMasks
	onOutput goMasks

	attention attention.Descriptor
	problem   Attention
	mode      attention.Mode
	x, kv     *descriptor.SequenceShape
	windows   []attention.Window
}

func newGoAttention(h device.Handle, p Attention) (_ *goAttention, err error) {
	g := &goAttention{
		goMasks:  goMasks{handle: h, masks: p.Masks[attention.WeightDropout]},
		onOutput: goMasks{handle: h, masks: p.Masks[attention.OutputDropout]},
		problem:  p, mode: attention.Training,
	}
	if p.Inference {
		g.mode = attention.Inference
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, g.Close())
		}
	}()
	sequences := func(steps int) (*descriptor.SequenceShape, error) {
		return descriptor.NewSequenceShape(descriptor.SequenceConfig{Type: p.Type, Layout: descriptor.BatchMajor, Steps: steps, Batch: p.Batch, Width: p.Model})
	}
	if g.x, err = sequences(p.Steps); err != nil {
		return nil, err
	}
	if g.kv, err = sequences(p.keySteps()); err != nil {
		return nil, err
	}
	if g.dropout, err = dropout.Create(); err != nil {
		return nil, err
	}
	if g.onOutput.dropout, err = dropout.Create(); err != nil {
		return nil, err
	}
	if g.attention, err = attention.Create(); err != nil {
		return nil, err
	}
	return g, g.attention.Set(p.config(), attention.Dropouts{attention.WeightDropout: g.dropout, attention.OutputDropout: g.onOutput.dropout})
}

func (g *goAttention) Seed(states device.Buffer) error {
	return cmp.Or(g.goMasks.Seed(states), g.onOutput.Seed(device.Buffer{}))
}

func (g *goAttention) Sizes() (map[Tensor]int, error) {
	config := g.problem.config()
	weights, err := config.WeightBytes()
	if err != nil {
		return nil, err
	}
	temp, err := g.attention.TempSizes(g.mode, g.x, g.kv)
	return map[Tensor]int{W: weights, Work: temp.Workspace, Reserve: temp.Reserve, States: g.masks.Generator.StatesBytes()}, err
}

func (g *goAttention) Run(stage Stage, b Buffers) error {
	kv, dkv := cmp.Or(b[KV], b[X]), cmp.Or(b[DKV], b[DX])
	var residual, dResidual device.Buffer
	if g.problem.Residual {
		residual, dResidual = b[X], b[DX]
	}
	switch stage {
	case AttentionForward:
		return g.attention.Forward(g.handle, attention.ForwardArgs{
			Mode: g.mode, QDesc: g.x, KDesc: g.kv, VDesc: g.kv, OutDesc: g.x, Windows: g.windows,
			Q: b[X], K: kv, V: kv, Out: b[Y], Residual: residual, Weights: b[W], Workspace: b[Work], Reserve: b[Reserve],
		})
	case AttentionBackwardData:
		return g.attention.BackwardData(g.handle, attention.BackwardDataArgs{
			QDesc: g.x, KDesc: g.kv, VDesc: g.kv, OutDesc: g.x, Windows: g.windows,
			DOut: b[DY], DQ: b[DX], DK: dkv, DV: dkv, DResidual: dResidual, Weights: b[W], Workspace: b[Work], Reserve: b[Reserve],
		})
	default:
		return g.attention.BackwardWeights(g.handle, attention.BackwardWeightsArgs{
			QDesc: g.x, KDesc: g.kv, VDesc: g.kv, Q: b[X], K: kv, V: kv, DWeights: b[DW], Workspace: b[Work], Reserve: b[Reserve],
		})
	}
}

func (g *goAttention) Close() error {
	return errors.Join(g.attention.Destroy(), g.dropout.Destroy(), g.onOutput.dropout.Destroy())
}
