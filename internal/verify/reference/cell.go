package reference

// neuron is what one hidden unit sees in one step. For each gate,
// a = W·x + input bias and u = R·h + recurrent bias. Its gradient has the same form.
type neuron struct {
	a, u, peephole [4]float64
	// carry is the unit's own previous value: c for an LSTM, h for a GRU.
	carry float64
}

// response is a neuron's result.
type response struct {
	h, c float64 // h is before any projection
	// margin is the distance from the nearest point where the gradient jumps.
	margin float64
}

// formulas is all that one direction's neurons depend on, beside their inputs.
type formulas struct {
	Activations
	gateClip, cellClip   *Range
	readClip             *Range
	coupled, resetBefore bool
}

type cellDefinition struct {
	gates    int
	hasC     bool // carries a state of its own beside h
	usual    Activations
	step     func(f *formulas, in neuron) response
	gradient func(f *formulas, in neuron, dh, dc float64) neuron
}

var (
	logistic   = Activation{Function: Sigmoid}
	hyperbolic = Activation{Function: TanhFunction}

	cells = map[Cell]cellDefinition{
		ReLU: {gates: 1, usual: Activations{Candidate: Activation{Function: ReLUFunction}}, step: plainStep, gradient: plainGradient},
		Tanh: {gates: 1, usual: Activations{Candidate: hyperbolic}, step: plainStep, gradient: plainGradient},
		LSTM: {gates: 4, hasC: true, usual: Activations{logistic, hyperbolic, hyperbolic}, step: lstmStep, gradient: lstmGradient},
		GRU:  {gates: 3, usual: Activations{Gate: logistic, Candidate: hyperbolic}, step: gruStep, gradient: gruGradient},
	}
)

func (n Network) formulas(direction int) *formulas {
	f := &formulas{Activations: n.Activations.or(cells[n.Cell].usual), cellClip: n.Clip, readClip: n.ReadClip, coupled: n.CoupledGates, resetBefore: n.ResetBefore}
	if direction == 1 {
		f.Activations = n.ReverseActivations.or(f.Activations)
	}
	if n.GateClip > 0 {
		f.gateClip = &Range{Low: -n.GateClip, High: n.GateClip}
	}
	return f
}

// clipped applies a gate's function to its clipped input.
func (f *formulas) clipped(a Activation, x float64) point {
	inner := f.gateClip.limit(x)
	outer := a.at(inner.value)
	return point{outer.value, outer.slope * inner.slope, min(outer.margin, inner.margin)}
}

func (n *neuron) sum(gate int) float64 { return n.a[gate] + n.u[gate] }

func plainStep(f *formulas, in neuron) response {
	h := f.clipped(f.Candidate, in.sum(0))
	return response{h: h.value, margin: h.margin}
}

func plainGradient(f *formulas, in neuron, dh, _ float64) neuron {
	sums := [4]float64{dh * f.clipped(f.Candidate, in.sum(0)).slope}
	return neuron{a: sums, u: sums}
}

type lstmPoints struct{ before, i, forget, g, c, o, k point }

// lstm leaves in the neuron the carry that its gates see.
func (f *formulas) lstm(in *neuron) (p lstmPoints) {
	p.before = f.readClip.limit(in.carry)
	in.carry = p.before.value
	p.i = f.clipped(f.Gate, in.sum(0)+in.peephole[0]*in.carry)
	if f.coupled {
		p.forget = point{value: 1 - p.i.value, margin: smooth}
	} else {
		p.forget = f.clipped(f.Gate, in.sum(1)+in.peephole[1]*in.carry)
	}
	p.g = f.clipped(f.Candidate, in.sum(2))
	p.c = f.cellClip.limit(p.forget.value*in.carry + p.i.value*p.g.value)
	p.o = f.clipped(f.Gate, in.sum(3)+in.peephole[3]*p.c.value)
	read := f.readClip.limit(p.c.value)
	p.k = f.Output.at(read.value)
	p.k.slope, p.k.margin = p.k.slope*read.slope, min(p.k.margin, read.margin)
	return p
}

func lstmStep(f *formulas, in neuron) response {
	p := f.lstm(&in)
	return response{p.o.value * p.k.value, p.c.value, min(p.before.margin, p.i.margin, p.forget.margin, p.g.margin, p.c.margin, p.o.margin, p.k.margin)}
}

func lstmGradient(f *formulas, in neuron, dh, dc float64) neuron {
	p := f.lstm(&in)
	do := dh * p.k.value * p.o.slope
	dc = (dc + dh*p.o.value*p.k.slope + do*in.peephole[3]) * p.c.slope
	di := dc * p.g.value
	if f.coupled {
		di -= dc * in.carry
	}
	di *= p.i.slope
	df := dc * in.carry * p.forget.slope
	sums := [4]float64{di, df, dc * p.i.value * p.g.slope, do}
	return neuron{
		a: sums, u: sums,
		peephole: [4]float64{di * in.carry, df * in.carry, 0, do * p.c.value},
		carry:    (dc*p.forget.value + di*in.peephole[0] + df*in.peephole[1]) * p.before.slope,
	}
}

// gru takes u of the candidate to hold the reset gate already, if that comes before the product.
func (f *formulas) gru(in *neuron) (r, z, n point) {
	r, z = f.clipped(f.Gate, in.sum(0)), f.clipped(f.Gate, in.sum(1))
	if f.resetBefore {
		return r, z, f.clipped(f.Candidate, in.sum(2))
	}
	return r, z, f.clipped(f.Candidate, in.a[2]+r.value*in.u[2])
}

func gruStep(f *formulas, in neuron) response {
	r, z, n := f.gru(&in)
	return response{h: (1-z.value)*n.value + z.value*in.carry, margin: min(r.margin, z.margin, n.margin)}
}

// gruGradient leaves out a reset gate that comes before the product, since other units depend on it too.
func gruGradient(f *formulas, in neuron, dh, _ float64) neuron {
	r, z, n := f.gru(&in)
	dn := dh * (1 - z.value) * n.slope
	dz := dh * (in.carry - n.value) * z.slope
	d := neuron{a: [4]float64{0, dz, dn}, u: [4]float64{0, dz, dn}, carry: dh * z.value}
	if !f.resetBefore {
		dr := dn * in.u[2] * r.slope
		d.a[0], d.u[0], d.u[2] = dr, dr, dn*r.value
	}
	return d
}
