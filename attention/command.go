package attention

import (
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// usage is what a driver line needs to know of a call's arguments.
type usage struct {
	forw                      int // the driver's number for the call
	cross, residual, dropping bool
}

// logCommand logs the driver line that does a checked call's arithmetic, if there is one.
// The driver has a transformer's shapes alone, in sequences of one length.
func (c *Call) logCommand(p *plan, given *windows, op usage) {
	if !trace.Logging() {
		return
	}
	model, head := p.QuerySize, p.QuerySize/p.Heads
	transformer := Config{
		Type: p.Type, Heads: p.Heads, Bias: p.Bias, WeightLayout: p.WeightLayout, QuerySize: model, KeySize: model, ValueSize: model,
		QueryProjection: head, KeyProjection: head, ValueProjection: head, OutputProjection: head * p.Heads, Math: p.Math,
	}
	q, k := &p.operands[Query], &p.operands[Key]
	full := func(o *operand) bool { return o.Batch == q.Batch && o.Steps > 0 && o.rows == o.Steps*o.Batch }
	if p.Config != transformer || p.OutputSize() != model || !full(q) || !full(k) || p.operation == oneStep {
		return
	}
	if given.areGiven() && !given.areCausal(q.Steps) {
		return
	}
	line := cmdline.Typed("attention", p.Type)
	line.Add("--model %d --heads %d --steps %d --batch %d -F %d", model, p.Heads, q.Steps, q.Batch, op.forw)
	line.AddIf(op.cross || k.Steps != q.Steps, "--key-steps %d", k.Steps)
	line.AddIf(!p.trains(), "-c 1")
	line.AddIf(given.areGiven(), "--causal")
	line.AddIf(op.residual, "--residual")
	line.AddIf(!p.Bias, "-b 0")
	line.AddIf(p.WeightLayout != CuDNNLayout, "--weights %v", p.WeightLayout)
	line.AddIf(p.Math != device.DefaultMath, "--math %v", p.Math)
	onWeights, onOutput := c.dropouts[WeightDropout].Config, c.dropouts[OutputDropout].Config
	line.AddIf(op.dropping && max(onWeights.Rate, onOutput.Rate) > 0, "--dropout %v --output-dropout %v --dropout-seed %d", onWeights.Rate, onOutput.Rate, onWeights.Seed)
	line.Log()
}
