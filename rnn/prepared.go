package rnn

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// preparedLayout is a buffer of prepared weights. After its header come the weights in the
// back end's own form, pass after pass, or for a back end that has none, in the compute type.
// For a back end that multiplies 16-bit matrices those follow once more, as they were given, since
// the settings that decide which are used may change from call to call.
type preparedLayout struct {
	header                 compute.Header
	bytes, alignment       int
	inOwnForm              bool
	precision              Precision
	directions             int
	halvesAt               int // counted from the header's end, or 0
	firstBytes, laterBytes int // of a pass in the first layer, and in the others
}

func (c *Config) layOutPrepared(session *compute.Session, table *weightTable) preparedLayout {
	p := preparedLayout{alignment: c.Type.Compute().Size(), directions: c.Directions(), bytes: table.weightBytes(c.Type.Compute())}
	form := widenedForm
	if preparer := session.Preparer(); preparer != nil {
		form = panelForm
		if session.Reducer() != nil {
			p.precision = c.preparedPrecision()
		}
		bytes := func(layer int) int {
			shape := c.shape(layer)
			shape.Precision = p.precision
			return preparer.PreparedBytes(shape)
		}
		p.inOwnForm, p.firstBytes = true, bytes(0)
		if c.Layers > 1 {
			p.laterBytes = bytes(1)
		}
		p.bytes = checked.Mul(p.directions, checked.Add(p.firstBytes, checked.Mul(c.Layers-1, p.laterBytes)))
	} else if session.MultipliesHalves(c.Type) {
		form, p.halvesAt = twofoldForm, checked.RoundUp(p.bytes, mem.Alignment)
		p.bytes = checked.Add(p.halvesAt, checked.Mul(table.matrices, c.Type.Size()))
	}
	p.header, p.bytes = c.preparedHeader(form), checked.Add(preparedHeaderBytes, p.bytes)
	return p
}

// offset gives the place of a pass in the back end's own form, counted from the header's end.
func (p *preparedLayout) offset(layer, direction int) int {
	if layer == 0 {
		return direction * p.firstBytes
	}
	return p.directions*p.firstBytes + ((layer-1)*p.directions+direction)*p.laterBytes
}

func (p *preparedLayout) require(session *compute.Session, prepared device.Buffer) {
	session.Require("the prepared weight buffer", prepared.Untyped(), p.bytes, p.alignment)
}

// PreparedBytes gives the size of a buffer for PrepareWeights on a handle's device.
func (c *Config) PreparedBytes(h device.Handle) (bytes int, err error) {
	defer trace.Enter("rnn.Config.PreparedBytes").Exit(&err)
	var table weightTable
	if err := c.tabulate(&table); err != nil {
		return 0, err
	}
	session, err := compute.Open(h)
	if err != nil {
		return 0, err
	}
	defer session.Close(&err)
	if err := c.checkReducer(&session); err != nil {
		return 0, err
	}
	if bytes = c.layOutPrepared(&session, &table).bytes; bytes < 0 {
		return 0, status.BadParameter.Errorf("the size of the prepared weights overflows 64 bits")
	}
	return bytes, nil
}

// PrepareWeights copies weights into the form that the handle's device computes
// on, which saves each later Forward the work: see [ForwardArgs]. The copy serves
// these settings, with any clipping, on any handle of that device, and is fastest at
// an address that is a multiple of 64. Its form may change from one version to the
// next, so it is not for storing. With a reduced [Config.Precision], weights that are not finite
// in it are refused.
func (c *Config) PrepareWeights(h device.Handle, prepared, weights device.Buffer) (err error) {
	defer trace.Enter("rnn.Config.PrepareWeights").Exit(&err)
	defer mem.KeepAlive(&prepared, &weights)
	var table weightTable
	if err := c.tabulate(&table); err != nil {
		return err
	}
	session, err := compute.Open(h)
	if err != nil {
		return err
	}
	defer session.Close(&err)
	if err := c.checkReducer(&session); err != nil {
		return err
	}

	layout, weightBytes, wideType := c.layOutPrepared(&session, &table), table.weightBytes(c.Type), c.Type.Compute()
	layout.require(&session, prepared)
	session.Require("the weight buffer", weights, weightBytes, c.Type.Size())
	body := prepared.Addr().Plus(preparedHeaderBytes)
	given, wide := compute.Dense(weights.Addr(), c.Type, 1, table.weightElements), compute.Dense(body, wideType, 1, table.weightElements)
	switch {
	case layout.inOwnForm && c.Type == wideType:
		wide = given
	case layout.inOwnForm:
		wide.Addr = session.Workspace(device.Buffer{}, table.weightBytes(wideType), wideType.Size())
	}
	backend, err := session.PlanAndBegin(compute.Work{})
	if err != nil {
		return err
	}
	if mem.Overlap(prepared.Addr(), layout.bytes, weights.Addr(), weightBytes) {
		return status.BadParameter.Errorf("the weights and the prepared weights overlap, want separate buffers")
	}
	if err := refusePrepared(&session, "the weight buffer", weights, weightBytes); err != nil {
		return err
	}
	if session.Tracked() {
		c.inspectWeights(&session, "the weight buffer", weights.Addr(), &table)
	}
	if wide != given {
		backend.Copy(wide, given)
	}
	if layout.halvesAt > 0 {
		backend.Copy(compute.Dense(body.Plus(layout.halvesAt), c.Type, 1, table.matrices), given.ColRange(0, table.matrices))
	}
	if c.Precision != FullPrecision {
		if err := c.checkFit(session.Reducer(), &table, wide.Addr); err != nil {
			return err
		}
	}
	for layer := 0; layer < c.Layers && layout.inOwnForm; layer++ {
		t := c.template(&table, min(layer, 1), &layout)
		t.bindWeights(&t.Layer, layer, wide.Addr)
		for direction := range c.Directions() {
			t.Passes[direction].Prepared = body.Plus(layout.offset(layer, direction))
		}
		session.Preparer().Prepare(&t.Layer)
	}
	session.WriteWords(prepared.Addr(), layout.header[:]...)
	return nil
}
