package cpu

import (
	"unsafe"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

func copyBytes(dst, src raw.Addr, bytes int) {
	copy(raw.Slice[byte](dst, bytes), raw.Slice[byte](src, bytes))
}

func copyRows(dst, src operand, rows, bytes int) {
	if rows > 1 && dst.Pitch == bytes && src.Pitch == bytes {
		rows, bytes = 1, rows*bytes
	}
	for row := 0; row < rows && bytes > 0; row++ {
		copyBytes(dst.At(row, 0).Addr, src.At(row, 0).Addr, bytes)
	}
}

// copyElements is copyRows for rows of one element.
func copyElements(dst, src operand, count, size int) {
	switch size {
	case 2:
		copyWords[uint16](dst, src, count)
	case 4:
		copyWords[uint32](dst, src, count)
	default:
		copyWords[uint64](dst, src, count)
	}
}

func copyWords[Word uint16 | uint32 | uint64](dst, src operand, count int) {
	if src.Pitch == 0 && dst.Pitch == int(unsafe.Sizeof(Word(0))) && count > 0 {
		raw.Fill(raw.Slice[Word](dst.Addr, count), *raw.Element[Word](src.Addr, 0))
		return
	}
	for i := range count {
		raw.Slice[Word](dst.Addr.Plus(i*dst.Pitch), 1)[0] = raw.Slice[Word](src.Addr.Plus(i*src.Pitch), 1)[0]
	}
}

// vector is elements that lie a stride apart.
type vector struct {
	addr     raw.Addr
	dataType descriptor.DataType
	stride   int
}

func rowOf(m compute.Matrix, row int) vector { return vector{m.At(row, 0), m.Type, 1} }

func (v vector) from(element int) vector {
	v.addr = v.addr.Plus(element * v.stride * v.dataType.Size())
	return v
}

func (v vector) elements() operand { return operand{Addr: v.addr, Pitch: v.stride * v.dataType.Size()} }

// convert copies between vectors of one type, or of a 16-bit type and float32.
func (w *worker) convert(set *kernels.Set, dst, src vector, count int) {
	dense := dst.stride == 1 && src.stride == 1
	switch {
	case dst.dataType == src.dataType && dense:
		copyBytes(dst.addr, src.addr, count*dst.dataType.Size())
	case dst.dataType == src.dataType:
		copyElements(dst.elements(), src.elements(), count, dst.dataType.Size())
	case dense:
		whole := count &^ 7
		w.convertSpan(set, dst, src, whole)
		w.convertSpan(kernels.Portable, dst.from(whole), src.from(whole), count-whole)
	default:
		for i := range count {
			w.convertSpan(kernels.Portable, dst.from(i), src.from(i), 1)
		}
	}
}

func (w *worker) convertSpan(set *kernels.Set, dst, src vector, count int) {
	half := &set.Float16
	if dst.dataType == descriptor.BFloat16 || src.dataType == descriptor.BFloat16 {
		half = &set.BFloat16
	}
	w.span = kernels.Span{Dst: dst.addr, Src: src.addr, Count: count}
	if dst.dataType == descriptor.Float32 {
		half.Widen(&w.span)
	} else {
		half.Narrow(&w.span)
	}
}

func (b *backend) convert(dst, src vector, count int) {
	b.team.workers[0].convert(b.kernels, dst, src, count)
}

// fill sets the first element, and copies it to the rest.
func (b *backend) fill(dst vector, value float64, count int) {
	switch dst.dataType {
	case descriptor.Float64:
		raw.Slice[float64](dst.addr, 1)[0] = value
	default:
		b.filling[0] = float32(value)
		b.convert(dst, vector{raw.Of(b.filling[:]), descriptor.Float32, 1}, 1)
	}
	b.convert(dst, vector{dst.addr, dst.dataType, 0}, count)
}

func (b *backend) Fill(dst compute.Matrix, value float64) {
	if dst.Stride == dst.Cols {
		dst.Rows, dst.Cols = 1, dst.Rows*dst.Cols
	}
	for row := 0; row < dst.Rows && dst.Cols > 0; row++ {
		b.fill(rowOf(dst, row), value, dst.Cols)
	}
}

func (b *backend) Copy(dst, src compute.Matrix) {
	if dst.Stride == dst.Cols && src.Stride == src.Cols {
		dst.Rows, dst.Cols = 1, dst.Rows*dst.Cols
	}
	for row := range dst.Rows {
		b.convert(rowOf(dst, row), rowOf(src, row), dst.Cols)
	}
}

func (b *backend) Move(dst, src raw.Addr, bytes int) { copyBytes(dst, src, bytes) }
