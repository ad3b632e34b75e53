package rnn

import (
	"fmt"
	"strings"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/tracking/cmdline"
)

// command gives the driver line that reproduces a checked call. Forw is the
// driver's number for the call.
func (c *Call) command(p *plan, forw int, dropping bool, nullStates []string) *cmdline.Line {
	layouts := [...]int{descriptor.Packed: 1, descriptor.TimeMajor: 2, descriptor.BatchMajor: 3}
	biases := [...]string{DoubleBias: "1", NoBias: "0", InputBiasOnly: "input", RecurrentBiasOnly: "recurrent"}
	line := cmdline.New("rnn", p.Type)
	line.Add("-n %d -W %d -H %d -l %d -b %s -m %v", p.x.Batch, p.InputSize, p.HiddenSize, p.Layers, biases[p.Bias], p.Cell)
	line.Add("-k %d -I %d -F %d", p.x.Steps, layouts[p.x.Layout], forw)

	lengths := p.x.Lengths
	for len(lengths) > 1 && lengths[len(lengths)-1] == lengths[len(lengths)-2] {
		lengths = lengths[:len(lengths)-1] // the driver repeats the last
	}
	line.AddIf(len(lengths) > 0, "-K %s", cmdline.List(lengths))
	line.AddIf(!p.trains(), "-c 1")
	line.AddIf(p.SkipInput, "-p 1")
	line.AddIf(p.Bidirectional, "-r 1")
	if masks := c.dropout.Config; dropping && masks.Rate > 0 {
		line.Add("-U 1 -P %v -L %d -M %d --generator %v", masks.Rate, uint32(masks.Seed), masks.Seed>>32, masks.Generator)
	}
	p.addVariantFlags(line, forw)
	c.addRecurrentDropoutFlags(line, p, dropping)
	line.AddIf(p.projects(), "--projection %d", p.ProjectionSize)
	line.AddIf(p.Clip.Enabled, "--clip %v,%v", p.Clip.Min, p.Clip.Max)
	line.AddIf(p.Clip.Enabled && p.Clip.OnRead, "--clip-on-read")
	line.AddIf(p.WeightLayout != CuDNNLayout, "--weights %v", p.WeightLayout)
	line.AddIf(p.Math != device.DefaultMath, "--math %v", p.Math)
	line.AddIf(p.Precision != FullPrecision, "--precision %v", p.Precision)

	padded := p.x
	if forw == cmdline.Forward {
		padded = p.y
	}
	line.AddIf(padded.Fill != 0, "--fill %v", padded.Fill)
	line.AddIf(padded.KeepPadding, "--keep-padding")
	line.AddIf(len(nullStates) > 0, "--null %s", strings.Join(nullStates, ","))
	return line
}

func (p *plan) addVariantFlags(line *cmdline.Line, forw int) {
	line.AddIf(p.Reverse, "--reverse")
	line.AddIf(p.ResetBefore, "--reset-before")
	line.AddIf(p.Peepholes, "--peepholes")
	line.AddIf(p.CoupledGates, "--coupled-gates")
	line.AddIf(p.GateClip > 0, "--gate-clip %v", p.GateClip)
	addActivationFlags(line, "", &p.Activations)
	addActivationFlags(line, "reverse-", &p.ReverseActivations)
	line.AddIf(p.hasCSteps && forw == cmdline.Forward, "--c-steps")
	line.AddIf(p.hasCSteps && forw == cmdline.BackwardData, "--dc-steps")
}

var placeNames = [...]string{"gate", "candidate", "output"}

func addActivationFlags(line *cmdline.Line, prefix string, given *Activations) {
	for place, a := range places(given) {
		text, constants := a.Function.String(), [...]float64{a.Alpha, a.Beta}
		for _, constant := range constants[:a.Function.Constants()] {
			text += fmt.Sprintf(",%v", constant)
		}
		line.AddIf(a.Function != UsualFunction, "--%s%s-activation %s", prefix, placeNames[place], text)
	}
}

// addRecurrentDropoutFlags keeps zoneout's rate where nothing is drawn, since its mean still acts.
func (c *Call) addRecurrentDropoutFlags(line *cmdline.Line, p *plan, dropping bool) {
	line.AddIf(p.HoldMasks && dropping && c.dropout.Config.Rate > 0, "--hold-masks")
	line.AddIf(p.Zoneout, "--zoneout")
	switch masks := c.recurrent.Config; {
	case masks.Rate == 0:
	case !dropping:
		line.AddIf(p.Zoneout, "--recurrent-dropout %v", masks.Rate).AddIf(p.Zoneout && p.trains(), "--without-dropout")
	case c.recurrent == c.dropout:
		line.Add("--shared-dropout")
	default:
		line.Add("--recurrent-dropout %v --recurrent-seed %d --recurrent-generator %v", masks.Rate, masks.Seed, masks.Generator)
	}
}
