package kernels

import (
	"math"

	"github.com/rnnshim/rnnshim/internal/compute/cells"
)

// plainCells gives the usual cells' kernels, which come first in the table.
func plainCells[T float]() []Cell {
	cell := func(forward, backward func(*Step), gates, states int) Cell {
		return Cell{forward, backward, fuse[T](forward, gates, states)}
	}
	return []Cell{
		cells.ReLUKernel: cell(forwardReLU[T], backwardReLU[T], 1, 1),
		cells.TanhKernel: cell(forwardTanh[T], backwardTanh[T], 1, 1),
		cells.LSTMKernel: cell(forwardLSTM[T], backwardLSTM[T], 4, 2),
		cells.GRUKernel:  cell(forwardGRU[T], backwardGRU[T], 3, 1),
	}
}

func sigmoid[T float](x T) T { return T(1 / (1 + math.Exp(-float64(x)))) }

func tanh[T float](x T) T { return T(math.Tanh(float64(x))) }

// unit is one hidden unit of one row of a step.
type unit[T float] struct {
	*Step
	row, index int
}

func eachUnit[T float](s *Step, step func(u unit[T])) {
	for i := range s.Rows {
		for j := range s.Units {
			step(unit[T]{s, i, j})
		}
	}
}

func (u unit[T]) in(o Operand) *T { return &row[T](o, u.row, u.index, 1)[0] }

// sums gives the input side and the recurrent side of one of so many gates.
func (u unit[T]) sums(gate, gates int) (input, recurrent T) {
	lanes := lanesOf[T]()
	column := (u.index/lanes*gates+gate)*lanes + u.index%lanes
	return row[T](u.Input, u.row, column, 1)[0], row[T](u.Recurrent, u.row, column, 1)[0]
}

func (u unit[T]) sum(gate, gates int) T {
	input, recurrent := u.sums(gate, gates)
	return input + recurrent
}

func (u unit[T]) saved(plane int) *T { return u.in(u.Saved.At(0, plane*u.Plane)) }

func (u unit[T]) save(values ...T) {
	if u.Saved.Addr != 0 {
		for plane, value := range values {
			*u.saved(plane) = value
		}
	}
}

func (u unit[T]) storeGates(o Operand, gradients ...T) {
	for gate, gradient := range gradients {
		*u.in(o.At(0, u.GateAt[gate])) = gradient
	}
}

// takeGradient gives the gradient of the output, and clears DH.
func (u unit[T]) takeGradient() T {
	dh := *u.in(u.DY) + *u.in(u.DH)
	*u.in(u.DH) = 0
	return dh
}

func (u unit[T]) clip(c T) T { return bound(c, u.Clip, u.Low, u.High) }

func (u unit[T]) clipOnRead(c T) T { return bound(c, u.ClipOnRead, u.Low, u.High) }

func bound[T float](x T, mode ClipMode, low, high float64) T {
	switch {
	case mode == NoClip:
		return x
	case mode == ClipClampingNaN && math.IsNaN(float64(x)):
		return T(low)
	}
	return min(max(x, T(low)), T(high))
}

func forwardReLU[T float](s *Step) {
	eachUnit(s, func(u unit[T]) {
		h := max(u.sum(0, 1), 0)
		*u.in(u.H) = h
		u.save(h)
	})
}

func backwardReLU[T float](s *Step) {
	eachUnit(s, func(u unit[T]) {
		dh := u.takeGradient()
		if *u.saved(0) <= 0 {
			dh = 0
		}
		u.storeGates(u.DInput, dh)
	})
}

func forwardTanh[T float](s *Step) {
	eachUnit(s, func(u unit[T]) {
		h := tanh(u.sum(0, 1))
		*u.in(u.H) = h
		u.save(h)
	})
}

func backwardTanh[T float](s *Step) {
	eachUnit(s, func(u unit[T]) {
		h := *u.saved(0)
		u.storeGates(u.DInput, u.takeGradient()*(1-h*h))
	})
}

func forwardLSTM[T float](s *Step) {
	eachUnit(s, func(u unit[T]) {
		i, f, g, o := sigmoid(u.sum(0, 4)), sigmoid(u.sum(1, 4)), tanh(u.sum(2, 4)), sigmoid(u.sum(3, 4))
		before := *u.in(u.C)
		c := u.clip(f*u.clipOnRead(before) + i*g)
		*u.in(u.C), *u.in(u.H) = c, o*tanh(u.clipOnRead(c))
		u.save(i, f, g, o, before)
	})
}

func backwardLSTM[T float](s *Step) {
	eachUnit(s, func(u unit[T]) {
		i, f, g, o, before := *u.saved(0), *u.saved(1), *u.saved(2), *u.saved(3), u.clipOnRead(*u.saved(4))
		unclipped := f*before + i*g
		c := u.clipOnRead(u.clip(unclipped))
		dh, t, dc := u.takeGradient(), tanh(c), *u.in(u.C)
		if u.ClipOnRead == NoClip || c == unclipped {
			dc += dh * o * (1 - t*t)
		}
		if u.Clip != NoClip && c != unclipped {
			dc, before = 0, 0 // before may be the NaN that was clamped
		}
		if *u.in(u.C) = dc * f; u.ClipOnRead != NoClip && before != *u.saved(4) {
			*u.in(u.C) = 0
		}
		u.storeGates(u.DInput, dc*g*i*(1-i), dc*before*f*(1-f), dc*i*(1-g*g), dh*t*o*(1-o))
	})
}

func forwardGRU[T float](s *Step) {
	eachUnit(s, func(u unit[T]) {
		r, z := sigmoid(u.sum(0, 3)), sigmoid(u.sum(1, 3))
		a, q := u.sums(2, 3)
		n := tanh(a + r*q)
		*u.in(u.H) = n + z*(*u.in(u.Previous)-n)
		u.save(r, z, n, q)
	})
}

func backwardGRU[T float](s *Step) {
	eachUnit(s, func(u unit[T]) {
		r, z, n, q := *u.saved(0), *u.saved(1), *u.saved(2), *u.saved(3)
		dh := u.takeGradient()
		dn := dh * (1 - z) * (1 - n*n)
		dr, dz := dn*q*r*(1-r), dh*(*u.in(u.Previous)-n)*z*(1-z)
		*u.in(u.DH) = dh * z
		u.storeGates(u.DInput, dr, dz, dn)
		u.storeGates(u.DRecurrent, dr, dz, dn*r)
	})
}
