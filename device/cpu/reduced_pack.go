package cpu

import (
	"math"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// takeConversion makes the room in which weights change their precision: the float32 rows of one
// panel, and after them that panel.
func (p *scratchPlan) takeConversion(shape *compute.Shape) area {
	if shape.Precision == compute.FullPrecision && shape.Given == compute.FullPrecision {
		return area{}
	}
	const size = 4
	return p.take(2*kernels.PanelBytes/size, checked.Mul(size, max(shape.Input, shape.Hidden)+kernels.Int8HeaderWords))
}

// packPanel makes a panel of up to a panel's width of the caller's rows. A line of bfloat16 or int8
// has a 32-bit word for each unit, so rows of those are transposed as float32 ones are.
func (m *weights) packPanel(w *worker, panel, src operand, rows int) {
	staged, spare, from := m.conversion, m.conversion.At(w.float.Lanes, 0), descriptor.Float32
	if m.given != compute.FullPrecision {
		from = compute.HalfType(m.given)
	}
	convertRows := func(dst operand, to descriptor.DataType) {
		for row := range rows {
			w.convert(m.set, vector{dst.At(row, 0).Addr, to, 1}, vector{src.At(row, 0).Addr, from, 1}, m.depth)
		}
		src, from = dst, to
	}
	switch {
	case m.format == compute.BFloat16Precision:
		convertRows(staged, descriptor.BFloat16)
	case m.rounding == compute.Int8Precision:
		for row := range rows {
			quantizeWeights(staged.At(row, 0).Addr, raw.Slice[float32](src.At(row, 0).Addr, m.depth), m.format != compute.Int8Precision)
		}
		src = staged
	case m.rounding != m.format:
		convertRows(spare, compute.HalfType(m.rounding))
		convertRows(staged, descriptor.Float32)
	case m.given != compute.FullPrecision:
		convertRows(staged, descriptor.Float32)
	}
	if m.format != compute.Float16Precision {
		w.packTransposed(panel, src, rows, panelLines(m.format, m.depth))
		return
	}
	w.packTransposed(operand{Addr: spare.Addr}, src, rows, m.depth)
	w.convert(m.set, vector{panel.Addr, descriptor.Float16, 1}, vector{spare.Addr, descriptor.Float32, 1}, m.depth*w.float.Lanes)
}

// quantizeWeights writes one unit's lane of an int8 panel as a row, or else the float32 values that
// it stands for. The weights are finite.
func quantizeWeights(dst raw.Addr, weights []float32, widened bool) {
	const most = 127
	var largest float32
	for _, weight := range weights {
		largest = max(largest, weight, -weight)
	}
	scale, inverse := largest/most, 0.0
	if scale > 0 {
		inverse = 1 / float64(scale)
	}
	level := func(weight float32) float64 { return math.RoundToEven(float64(weight) * inverse) }
	if widened {
		for k, weight := range weights {
			*raw.Element[float32](dst, k) = float32(min(max(level(weight)*float64(scale), -float64(largest)), float64(largest)))
		}
		return
	}
	levels, sum := raw.Slice[int8](dst.Plus(4*kernels.Int8HeaderWords), checked.RoundUp(len(weights), 4)), int32(0)
	clear(levels[len(weights):])
	for k, weight := range weights {
		levels[k] = int8(level(weight))
		sum += int32(levels[k])
	}
	*raw.Element[float32](dst, 0), *raw.Element[int32](dst, 1) = scale, sum
}
