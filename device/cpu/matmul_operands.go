package cpu

import (
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/compute"
)

// line is where some consecutive indexes lie in an operand, in elements.
type line struct {
	count       int
	first, step int
	table       []int // if they are not evenly spaced
}

// lineOf may use the worker's one table.
func (p *matMulPart) lineOf(of compute.Operand, axes compute.Axes, indexes span) line {
	inner := axes.Inner()
	l := line{count: indexes.count(), first: axes.Offsets(indexes.first)[of], step: inner.Strides[of]}
	along := indexes.first % inner.Length
	if along+l.count <= inner.Length {
		return l
	}
	l.table = raw.Slice[int](p.w.area(p.room.table).Addr, l.count)
	for i, offset := 0, l.first; i < l.count; i, along, offset = i+1, along+1, offset+l.step {
		if along == inner.Length {
			along, offset = 0, axes.Offsets(indexes.first + i)[of]
		}
		l.table[i] = offset
	}
	return l
}

func (p *matMulPart) depthLine(of compute.Operand, depth span) line {
	return line{count: depth.count(), first: depth.first * p.Depth.Strides[of], step: p.Depth.Strides[of]}
}

// transfer moves a line, which starts so many elements into an operand, to or from
// dense elements of the compute type.
func (p *matMulPart) transfer(computed raw.Addr, of compute.Operand, start int, l *line, stores bool) {
	size := p.Type.Size()
	here, there := vector{computed, p.Type.Compute(), 1}, vector{p.addrs[of].Plus((start + l.first) * size), p.Type, l.step}
	isHalf, scattered := there.dataType != here.dataType, l.table != nil || l.step != 1
	move := func(here, there vector) {
		if stores {
			here, there = there, here
		}
		p.w.convert(p.set, here, there, l.count)
	}
	if !scattered {
		move(here, there)
		return
	}
	words := here
	if isHalf {
		words = vector{p.w.area(p.room.words).Addr, p.Type, 1}
	}
	if isHalf && stores {
		move(here, words)
	}
	switch base := p.addrs[of].Plus(start * size); {
	case l.table == nil:
		move(words, there)
	case size == 2:
		moveByTable[uint16](words.addr, base, l.table, stores)
	case size == 4:
		moveByTable[uint32](words.addr, base, l.table, stores)
	default:
		moveByTable[uint64](words.addr, base, l.table, stores)
	}
	if isHalf && !stores {
		move(here, words)
	}
}

func moveByTable[Word uint16 | uint32 | uint64](dense, base raw.Addr, table []int, stores bool) {
	words := raw.Slice[Word](dense, len(table))
	for i, offset := range table {
		if element := raw.Element[Word](base, offset); stores {
			*element = words[i]
		} else {
			words[i] = *element
		}
	}
}

// gatherAlong reads a row of dst for each of some rows of A or columns of B.
func (p *matMulPart) gatherAlong(dst operand, of compute.Operand, axes compute.Axes, indexes, depth span) {
	l := p.depthLine(of, depth)
	for i := range indexes.count() {
		p.transfer(dst.At(i, 0).Addr, of, axes.Offsets(indexes.first + i)[of], &l, false)
	}
}

// packAcross packs a factor that is read across the depth, in pieces of a width.
func (p *matMulPart) packAcross(
	pack func(w *worker, dst, src operand, depth, cols int), width int,
	dst operand, of compute.Operand, r reading, axes compute.Axes, indexes, depth span,
) {
	w := p.w
	if !r.gathers {
		pack(w, dst, p.matrix(of, p.Depth, depth.first, axes.Inner(), indexes.first), depth.count(), indexes.count())
		return
	}
	l, gathered := p.lineOf(of, axes, indexes), w.area(p.room.gathered)
	for k := 0; k < depth.count(); k += w.float.Lanes {
		lines := min(w.float.Lanes, depth.count()-k)
		for i := range lines {
			p.transfer(gathered.At(i, 0).Addr, of, (depth.first+k+i)*p.Depth.Strides[of], &l, false)
		}
		pack(w, dst.At(0, k*width*w.float.Size), gathered, lines, l.count)
	}
}

func (p *matMulPart) packB(cols, depth span) {
	w := p.w
	packed, lanes := w.area(p.room.b), w.float.Lanes
	if !p.readB.alongDepth {
		p.packAcross((*worker).packPanels, lanes, packed, p.b, p.readB, p.Cols, cols, depth)
		return
	}
	for col := cols.first; col < cols.end; col += lanes {
		panel, src := span{col, col + lanes}.below(cols.end), p.matrix(p.b, p.Cols.Inner(), col, p.Depth, depth.first)
		if p.readB.gathers {
			src = w.area(p.room.gathered)
			p.gatherAlong(src, p.b, p.Cols, panel, depth)
		}
		w.packTransposed(packed.At((col-cols.first)/lanes, 0), src, panel.count(), depth.count())
	}
}

// readyA gives a block of A as the tiles can read it.
func (p *matMulPart) readyA(rows, depth span) (a operand, inStrips bool) {
	a = p.w.area(p.room.a)
	switch {
	case !p.readA.alongDepth:
		p.packAcross((*worker).packStrips, p.w.float.MR, a, p.a, p.readA, p.Rows, rows, depth)
	case p.readA.gathers:
		p.gatherAlong(a, p.a, p.Rows, rows, depth)
	default:
		a = p.matrix(p.a, p.Rows.Inner(), rows.first, p.Depth, depth.first)
	}
	return a, !p.readA.alongDepth
}

// store scales finished sums and writes them to C.
func (p *matMulPart) store(sums operand, rows, cols span) {
	l, old := p.lineOf(compute.OperandC, p.Cols, cols), p.w.area(p.room.gathered).Addr
	for i := range rows.count() {
		row, start := sums.At(i, 0).Addr, p.Rows.Offsets(rows.first + i)[compute.OperandC]
		if p.Beta != 0 {
			p.transfer(old, compute.OperandC, start, &l, false)
		}
		if p.Type == descriptor.Float64 {
			blend(raw.Slice[float64](row, l.count), old, p.Alpha, p.Beta)
		} else {
			blend(raw.Slice[float32](row, l.count), old, p.Alpha, p.Beta)
		}
		p.transfer(row, compute.OperandC, start, &l, true)
	}
}

func blend[T float32 | float64](sums []T, old raw.Addr, alpha, beta float64) {
	switch a, b := T(alpha), T(beta); {
	case beta != 0:
		for i, value := range raw.Slice[T](old, len(sums)) {
			sums[i] = a*sums[i] + b*value
		}
	case alpha != 1:
		for i := range sums {
			sums[i] *= a
		}
	}
}
