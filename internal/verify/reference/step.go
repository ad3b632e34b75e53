package reference

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A GRU's reset gate, and its candidate or an LSTM's.
const resetGate, candidateGate = 0, 2

// step is the record of one step of one unit.
type step struct {
	*formulas
	time        int
	x, h, c     []float64 // the input and the previous state
	masked      []float64 // h under its held mask
	seen        Matrix    // by gate, what R multiplies
	a, u        Matrix    // by gate
	unprojected []float64
}

// advance takes and records a step, and gives the new state.
func (r *Run) advance(unit int, s step) (h, c []float64) {
	n, w := r.network, r.weights[unit]
	cell := cells[n.Cell]
	s.masked = r.masks.hold(unit, s.h)
	for g := range cell.gates {
		seen := s.masked
		if s.resetBefore && g == candidateGate {
			seen = slices.Clone(seen)
			for j := range seen {
				seen[j] *= s.reset(j).value
			}
		}
		s.seen = append(s.seen, seen)
		s.a = append(s.a, affine(w.W[g], w.InputBias[g], s.x))
		s.u = append(s.u, affine(w.R[g], w.RecurrentBias[g], seen))
	}
	s.unprojected, c = make([]float64, n.Hidden), make([]float64, n.Hidden)
	for j := range n.Hidden {
		out := cell.step(s.formulas, s.neuron(cell, w.Peephole, j))
		s.unprojected[j], c[j], r.Margin = out.h, out.c, min(r.Margin, out.margin)
	}
	r.steps[unit] = append(r.steps[unit], s)
	h = w.Projection.times(s.unprojected)
	hShares, cShares := r.shares(unit, s.time)
	return mix(hShares, h, s.h), mix(cShares, c, s.c)
}

// retreat takes the gradient of a step's new state, gives that of its previous
// state, and adds to dx and dw.
func (r *Run) retreat(unit int, s step, dh, dc, dx []float64, dw Unit) (dhBefore, dcBefore []float64) {
	n, w := r.network, r.weights[unit]
	cell := cells[n.Cell]
	hShares, cShares := r.shares(unit, s.time)
	dh, dhBefore = mixBackward(hShares, dh)
	dc, dcBefore = mixBackward(cShares, dc)
	dUnprojected := make([]float64, n.Hidden)
	w.Projection.timesBackward(s.unprojected, dh, dw.Projection, dUnprojected)

	da, du := NewMatrix(cell.gates, n.Hidden), NewMatrix(cell.gates, n.Hidden)
	dCarry := cell.carried(dhBefore, dcBefore)
	for j := range n.Hidden {
		d := cell.gradient(s.formulas, s.neuron(cell, w.Peephole, j), dUnprojected[j], dc[j])
		for g := range cell.gates {
			da[g][j], du[g][j] = d.a[g], d.u[g]
		}
		for g, dPeephole := range dw.Peephole {
			if dPeephole != nil {
				dPeephole[0][j] += d.peephole[g]
			}
		}
		dCarry[j] += d.carry
	}
	// The candidate comes before the reset gate, whose gradient may depend on it.
	dMasked := make([]float64, n.Output())
	for g := cell.gates - 1; g >= 0; g-- {
		dSeen := make([]float64, n.Output())
		w.R[g].timesBackward(s.seen[g], du[g], dw.R[g], dSeen)
		if s.resetBefore && g == candidateGate {
			for j := range dSeen {
				reset := s.reset(j)
				da[resetGate][j] = dSeen[j] * s.masked[j] * reset.slope
				du[resetGate][j] = da[resetGate][j]
				dSeen[j] *= reset.value
			}
		}
		floats.Add(dMasked, dSeen)
		w.W[g].timesBackward(s.x, da[g], dw.W[g], dx)
		dw.InputBias[g].accumulate(da[g])
		dw.RecurrentBias[g].accumulate(du[g])
	}
	floats.Add(dhBefore, r.masks.hold(unit, dMasked))
	return dhBefore, dcBefore
}

func (s *step) reset(j int) point { return s.clipped(s.Gate, s.a[resetGate][j]+s.u[resetGate][j]) }

func (s *step) neuron(cell cellDefinition, peepholes []Matrix, j int) neuron {
	in := neuron{carry: cell.carried(s.h, s.c)[j]}
	for g := range s.a {
		in.a[g], in.u[g] = s.a[g][j], s.u[g][j]
	}
	for g, peephole := range peepholes {
		if peephole != nil {
			in.peephole[g] = peephole[0][j]
		}
	}
	return in
}

// carried picks the state that passes from step to step outside any matrix.
func (d cellDefinition) carried(h, c []float64) []float64 {
	if d.hasC {
		return c
	}
	return h
}

// shares gives zoneout's share of the new value in each element of h and of c, or nil for all of it.
func (r *Run) shares(unit, time int) (h, c []float64) {
	if r.masks.Zoneout == nil {
		return nil, nil
	}
	row, width := r.masks.Zoneout[unit][time], r.network.Output()
	return row[:width], row[width:]
}

func mix(shares, fresh, old []float64) []float64 {
	for j, share := range shares {
		fresh[j] = share*fresh[j] + (1-share)*old[j]
	}
	return fresh
}

func mixBackward(shares, d []float64) (dFresh, dOld []float64) {
	dFresh, dOld = slices.Clone(d), make([]float64, len(d))
	for j, share := range shares {
		dFresh[j], dOld[j] = share*d[j], (1-share)*d[j]
	}
	return dFresh, dOld
}
