//go:build cuda

package cuda

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// Tensor cores want both factors in one 16-bit type, and are fastest on rows that start at multiples of 16 bytes.
const halfBytes, halvesInARow = 2, 8

// MultipliesHalves implements [compute.HalfMultiplier].
func (b *backend) MultipliesHalves(dataType descriptor.DataType) bool {
	return dataType == descriptor.Float16 || dataType == descriptor.BFloat16 && b.kernels.generation >= ampereGeneration
}

func roundedStride(cols int) int { return checked.RoundUp(cols, halvesInARow) }

// roundingBytes gives the room for rounded factors: all their rows, or a window of them.
func (t *tuning) roundingBytes(h compute.Halves) int {
	if h.Rows == 0 {
		return 0
	}
	rowBytes := (roundedStride(h.Cols) + halvesInARow) * halfBytes // each of two factors is padded
	return min(max(t.windowBytes/rowBytes, 1), h.Rows) * rowBytes
}

// multiplyHalves gives cuBLAS a product in the plan's 16-bit type. It rounds factors that are not
// in it yet, as many of their rows at a time as the scratch holds.
func (b *backend) multiplyHalves(p *compute.Product) {
	half, rowBytes := b.choices.halves.Type, 0
	for _, factor := range [...]*compute.Matrix{&p.A, &p.B} {
		if factor.Type != half {
			rowBytes += roundedStride(factor.Cols) * halfBytes
		}
	}
	if rowBytes == 0 {
		b.callBLAS(p)
		return
	}
	for first, most := 0, b.scratch.rounded.Bytes()/rowBytes; first < p.A.Rows && b.failure == nil; first += most {
		part, window, room := *p, rows{first, min(most, p.A.Rows-first)}, b.scratch.rounded.Addr()
		part.A = b.round(window.of(p.A), &room)
		if p.TransposeA {
			part.B, part.Accumulate = b.round(window.of(p.B), &room), p.Accumulate || first > 0
		} else {
			part.C = window.of(p.C)
		}
		b.callBLAS(&part)
	}
}

// round gives a matrix in the plan's 16-bit type. A copy goes to the room, which then starts after it.
func (b *backend) round(m compute.Matrix, room *device.Addr) compute.Matrix {
	if m.Type == b.choices.halves.Type {
		return m
	}
	rounded := compute.Matrix{Addr: *room, Type: b.choices.halves.Type, Rows: m.Rows, Cols: m.Cols, Stride: roundedStride(m.Cols)}
	b.Copy(rounded, m)
	*room = rounded.At(m.Rows, 0)
	return rounded
}
