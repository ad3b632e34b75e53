package rnn

import (
	"cmp"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/enum"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// WeightLayout is the order of the parameters in a weight buffer. Both layouts
// have row-major matrices, layer by layer, then the biases, then any peepholes, with no padding.
// The library computes on either in place.
type WeightLayout int

// The layouts.
const (
	// CuDNNLayout has, in each layer, all of one direction and then the other.
	CuDNNLayout WeightLayout = iota
	// MIOpenLayout has, in each layer, the input side of both directions and then
	// the recurrent side. Its gates are i, f, o, g and z, r, n.
	MIOpenLayout
)

func (l WeightLayout) String() string { return enum.Name(l, "cudnn", "miopen") }

func (c *Config) gatePlaces() [cells.MaxGates]int {
	spec := c.spec()
	if c.WeightLayout == MIOpenLayout {
		return spec.GatePlaces(spec.MIOpenGates)
	}
	return spec.GatePlaces(spec.Gates)
}

// Part is one of the parameters that a layer has in each direction.
type Part int

// The parts. All but the projection have a block for each gate.
const (
	InputMatrix      = Part(cells.InputMatrix)
	RecurrentMatrix  = Part(cells.RecurrentMatrix)
	ProjectionMatrix = Part(cells.ProjectionMatrix)
	InputBias        = Part(cells.InputBias)
	RecurrentBias    = Part(cells.RecurrentBias)
	// PeepholeVector has a vector for each of an LSTM's gates but the candidate.
	PeepholeVector = Part(cells.PeepholeVector)

	partCount = cells.PartCount
)

// Parameter names one matrix or bias vector.
type Parameter struct {
	Layer     int
	Direction int // 0 forward, 1 reverse
	Part      Part
	Gate      int // 0 for the projection
}

// Location is a row-major block of a weight buffer.
type Location = descriptor.Location

func (c *Config) blocks(part Part) int {
	if part == ProjectionMatrix {
		return 1
	}
	return c.Cell.Gates()
}

// locate gives one gate's block, from the table for these settings.
func (c *Config) locate(table *weightTable, p Parameter) Location {
	at := table.locatePart(p.Layer, p.Direction, p.Part)
	if at.Rows == 0 || p.Part == ProjectionMatrix {
		return at
	}
	if p.Part == PeepholeVector {
		place := slices.IndexFunc(cells.Peepholes[:], func(peephole cells.Peephole) bool { return peephole.Gate == p.Gate })
		if place < 0 {
			return Location{}
		}
		return Location{Offset: at.Offset + place*c.HiddenSize, Rows: 1, Cols: c.HiddenSize}
	}
	if p.Part >= InputBias {
		at.Cols = c.HiddenSize
	} else {
		at.Rows = c.HiddenSize
	}
	at.Offset += c.gatePlaces()[p.Gate] * at.Elements()
	return at
}

// WeightBytes gives the size of a buffer of weights or of their gradients.
func (c *Config) WeightBytes() (bytes int, err error) {
	defer trace.Enter("rnn.Config.WeightBytes").Exit(&err)
	var table weightTable
	if err := c.tabulate(&table); err != nil {
		return 0, err
	}
	return table.weightBytes(c.Type), nil
}

// Locate gives a parameter's place in a buffer of weights or of their gradients.
func (c *Config) Locate(p Parameter) (at Location, err error) {
	defer trace.Enter("rnn.Config.Locate").Exit(&err)
	var table weightTable
	if err := c.tabulate(&table); err != nil {
		return Location{}, err
	}
	for _, index := range [...]struct {
		name       string
		value, end int
	}{
		{"layer", p.Layer, c.Layers},
		{"direction", p.Direction, c.Directions()},
		{"part", int(p.Part), partCount},
		{"gate", p.Gate, c.blocks(p.Part)},
	} {
		if index.value < 0 || index.value >= index.end {
			return Location{}, status.BadParameter.Errorf("the %s is %d, want 0 to %d", index.name, index.value, index.end-1)
		}
	}
	return c.locate(&table, p), nil
}

// ConvertWeights copies weights, or their gradients, from one layout to another.
// The two buffers must not overlap.
func (c *Config) ConvertWeights(h device.Handle, dst device.Buffer, dstLayout WeightLayout, src device.Buffer, srcLayout WeightLayout) (err error) {
	defer trace.Enter("rnn.Config.ConvertWeights").Exit(&err)
	defer dst.KeepAlive()
	defer src.KeepAlive()
	to, from := *c, *c
	to.WeightLayout, from.WeightLayout = dstLayout, srcLayout
	var toTable, fromTable weightTable
	if err := cmp.Or(from.tabulate(&fromTable), to.tabulate(&toTable)); err != nil {
		return err
	}
	bytes := toTable.weightBytes(c.Type)
	session, err := compute.Open(h)
	if err != nil {
		return err
	}
	defer session.Close(&err)
	session.Require("the destination", dst, bytes, c.Type.Size())
	session.Require("the source", src, bytes, c.Type.Size())
	backend, err := session.PlanAndBegin(compute.Work{})
	if err != nil {
		return err
	}
	// After the bounds checks, or a short block would be blamed for overlapping its neighbour.
	if mem.Overlap(dst.Addr(), bytes, src.Addr(), bytes) {
		return status.BadParameter.Errorf("the source and the destination overlap, want separate buffers of %d bytes", bytes)
	}
	if err := refusePrepared(&session, "the source", src, bytes); err != nil {
		return err
	}
	if session.Tracked() {
		c.inspectWeights(&session, "the source", src.Addr(), &fromTable)
	}
	for pass := range c.Layers * c.Directions() {
		for part := range Part(partCount) {
			for gate := range c.blocks(part) {
				p := Parameter{pass / c.Directions(), pass % c.Directions(), part, gate}
				if at := from.locate(&fromTable, p); at.Rows > 0 {
					backend.Copy(space.Block(to.locate(&toTable, p), dst.Addr(), c.Type), space.Block(at, src.Addr(), c.Type))
				}
			}
		}
	}
	return nil
}
