package rnn

import (
	"encoding/binary"
	"math"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/trace"
)

// The reserve space starts with three 64-bit words: the dropout scale, or -1
// for no dropout; then the stamp, from Forward and again from BackwardData. The
// space holds no sizes or addresses, so junk in it gives junk results and no worse.
const (
	scaleAt     = 0
	forwardAt   = 8
	backwardAt  = 16
	headerBytes = cacheLine
)

// stamp is a hash (FNV-1a, by words) of what decides the reserve space's meaning.
func (c *call) stamp() uint64 {
	hash := uint64(0xcbf29ce484222325)
	mix := func(values ...int) {
		for _, value := range values {
			hash = (hash ^ uint64(value)) * 0x100000001b3
		}
	}
	mix(int(c.Cell), int(c.compute), c.HiddenSize, c.StateSize(), c.Layers, c.Directions(), c.schedule.Batch)
	for _, run := range c.schedule.Runs {
		mix(run.Steps, run.Active)
	}
	return hash
}

func (c *call) writeWords(at int, words ...uint64) {
	var bytes []byte
	for _, word := range words {
		bytes = binary.LittleEndian.AppendUint64(bytes, word)
	}
	c.backend.Write(c.reserve.Plus(at), bytes)
}

func (c *call) stampForward(drops bool) {
	scale := -1.0
	if drops {
		scale = c.dropout.Scale()
	}
	c.writeWords(scaleAt, math.Float64bits(scale), c.stamp(), 0)
}

// warnUnlessStamped looks only while tracking, since it makes a GPU wait.
func (c *call) warnUnlessStamped(at int, message string) {
	if !trace.Tracking() {
		return
	}
	word := make([]byte, 8)
	c.backend.Read(word, c.reserve.Plus(at))
	if binary.LittleEndian.Uint64(word) != c.stamp() {
		trace.Warn(trace.UnfilledReserve, descriptor.KindRNN, c.id, message)
	}
}

func (c *call) inReserve(r region, layer, direction int) device.Matrix {
	return c.matrix(c.reserve.Plus(headerBytes+(layer*c.Directions()+direction)*c.plan.passBytes), r)
}

// atBoundary gives a region of the boundary above a layer.
func (c *call) atBoundary(r region, layer int) device.Matrix {
	return c.matrix(c.reserve.Plus(c.plan.boundariesAt+layer*c.plan.boundaryBytes), r)
}

// boundaryDropout is dropout in place on what crosses the boundary above a
// layer, with the mask and the scale that the reserve space holds.
func (c *call) boundaryDropout(layer int, crossing device.Matrix) device.Dropout {
	tensor := device.Vector(crossing.Addr, c.compute, crossing.Rows*crossing.Cols)
	return device.Dropout{Dst: tensor, Src: tensor, StoredScale: c.reserve.Plus(scaleAt), Mask: c.atBoundary(c.plan.mask, layer).Addr}
}
