package problem

import (
	"cmp"
	"errors"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/rnn"
)

// Go is the Face of the Go packages.
type Go struct{}

type goMasks struct {
	// OwnStates has the library allocate the states buffer at the next Seed.
	OwnStates bool

	handle  device.Handle
	masks   Masks
	dropout dropout.Descriptor
}

func (g *goMasks) config(states device.Buffer) dropout.Config {
	return dropout.Config{Rate: g.masks.Rate, Seed: g.masks.Seed, Generator: g.masks.Generator, States: states, OwnStates: g.OwnStates}
}

func (g *goMasks) Seed(states device.Buffer) error { return g.dropout.Set(g.handle, g.config(states)) }

func (g *goMasks) Restore(states device.Buffer) error {
	return g.dropout.Restore(g.handle, g.config(states))
}

// GoRNN is the Calls that Go gives for an RNN. A test may change its descriptors.
type GoRNN struct {
	goMasks
	RNN  rnn.Descriptor
	X, Y descriptor.SequenceSource
	H, C descriptor.TensorSource
	// Prepared, unless it is NULL, is what Forward takes for the weights.
	Prepared device.Buffer

	recurrent goMasks
	config    rnn.Config
	mode      rnn.Mode
	add       bool
}

// RNN implements Face.
func (Go) RNN(h device.Handle, p RNN) (_ Calls, err error) {
	g := &GoRNN{goMasks: goMasks{handle: h, masks: p.Masks}, config: p.Config, mode: rnn.Training, add: p.Add}
	if p.Inference {
		g.mode = rnn.Inference
	} else if p.NoDropout {
		g.mode = rnn.TrainingWithoutDropout
	}
	if err := p.Config.Validate(); err != nil {
		return nil, err
	}
	if g.X, err = descriptor.NewSequenceShape(p.Sequences(p.Config.InputSize)); err != nil {
		return nil, err
	}
	if g.Y, err = descriptor.NewSequenceShape(p.Sequences(p.Config.OutputSize())); err != nil {
		return nil, err
	}
	if g.dropout, err = dropout.Create(); err != nil {
		return nil, err
	}
	if g.RNN, err = rnn.Create(); err == nil {
		err = g.RNN.Set(p.Config, g.dropout)
	}
	if err == nil {
		err = g.fillRecurrentSlot(p)
	}
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *GoRNN) fillRecurrentSlot(p RNN) (err error) {
	if p.SharedMasks {
		return g.RNN.SetRecurrentDropout(g.dropout)
	}
	if p.RecurrentMasks.Rate == 0 {
		return nil
	}
	g.recurrent = goMasks{handle: g.handle, masks: p.RecurrentMasks}
	if g.recurrent.dropout, err = dropout.Create(); err != nil {
		return err
	}
	return g.RNN.SetRecurrentDropout(g.recurrent.dropout)
}

// SeedRecurrent implements RecurrentCalls.
func (g *GoRNN) SeedRecurrent(states device.Buffer) error { return g.recurrent.Seed(states) }

func (g *GoRNN) prepare(m *Memory) error {
	size, err := g.config.PreparedBytes(g.handle)
	if err != nil {
		return err
	}
	if err := m.allocate(PreparedW, size); err != nil {
		return err
	}
	g.Prepared = m.Buffers[PreparedW]
	return g.config.PrepareWeights(g.handle, g.Prepared, m.Buffers[W])
}

// Sizes implements Calls.
func (g *GoRNN) Sizes() (map[Tensor]int, error) {
	weights, err := g.config.WeightBytes()
	if err != nil {
		return nil, err
	}
	temp, err := g.RNN.TempSizes(g.mode, g.X)
	sizes := map[Tensor]int{W: weights, Work: temp.Workspace, Reserve: temp.Reserve, States: g.masks.Generator.StatesBytes()}
	if g.recurrent.dropout != rnn.NoDropout {
		sizes[RecurrentStates] = g.recurrent.masks.Generator.StatesBytes()
	}
	return sizes, err
}

// Run implements Calls.
func (g *GoRNN) Run(stage Stage, b Buffers) error {
	switch stage {
	case Forward:
		return g.RNN.Forward(g.handle, rnn.ForwardArgs{
			Mode: g.mode, XDesc: g.X, YDesc: g.Y, X: b[X], Y: b[Y], CSteps: b[CSteps],
			HDesc: g.H, CDesc: g.C, HX: b[HX], CX: b[CX], HY: b[HY], CY: b[CY],
			Weights: cmp.Or(g.Prepared, b[W]), IsPrepared: !g.Prepared.IsNull(), Workspace: b[Work], Reserve: b[Reserve],
		})
	case BackwardData:
		return g.RNN.BackwardData(g.handle, rnn.BackwardDataArgs{
			XDesc: g.X, YDesc: g.Y, DX: b[DX], DY: b[DY], DCSteps: b[DCSteps],
			HDesc: g.H, CDesc: g.C, DHX: b[DHX], DCX: b[DCX], DHY: b[DHY], DCY: b[DCY],
			Weights: b[W], Workspace: b[Work], Reserve: b[Reserve],
		})
	default:
		return g.RNN.BackwardWeights(g.handle, rnn.BackwardWeightsArgs{
			XDesc: g.X, X: b[X], DWeights: b[DW], Accumulate: g.add, Workspace: b[Work], Reserve: b[Reserve],
		})
	}
}

// Close implements Calls.
func (g *GoRNN) Close() error {
	return errors.Join(g.RNN.Destroy(), g.dropout.Destroy(), g.recurrent.dropout.Destroy())
}

type goDropout struct {
	goMasks
	x, y    *descriptor.TensorShape
	format  dropout.MaskFormat
	useMask bool
}

// Dropout implements Face.
func (Go) Dropout(h device.Handle, p Dropout) (_ Calls, err error) {
	g := &goDropout{goMasks: goMasks{handle: h, masks: p.Masks}, useMask: p.UseMask}
	if p.ByteMask {
		g.format = dropout.ByteMask
	}
	if g.x, err = descriptor.NewTensorShape(descriptor.TensorConfig{Type: p.Type, Dims: p.Dims, Strides: p.XStrides}); err != nil {
		return nil, err
	}
	if g.y, err = descriptor.NewTensorShape(descriptor.TensorConfig{Type: p.Type, Dims: p.Dims, Strides: p.YStrides}); err != nil {
		return nil, err
	}
	g.dropout, err = dropout.Create()
	return g, err
}

func (g *goDropout) Sizes() (map[Tensor]int, error) {
	return map[Tensor]int{Reserve: g.format.Bytes(g.x.Elements()), States: g.masks.Generator.StatesBytes()}, nil
}

func (g *goDropout) Run(stage Stage, b Buffers) error {
	args := dropout.Args{Mask: b[Reserve], MaskFormat: g.format, UseMask: g.useMask}
	if stage == DropoutForward {
		args.InDesc, args.In, args.OutDesc, args.Out = g.x, b[X], g.y, b[Y]
		return g.dropout.Forward(g.handle, args)
	}
	args.InDesc, args.In, args.OutDesc, args.Out = g.y, b[DY], g.x, b[DX]
	return g.dropout.Backward(g.handle, args)
}

func (g *goDropout) Close() error { return g.dropout.Destroy() }
