package cpu

import (
	"math"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// matMulMethod is a way to make the sums. The methods round differently, so the
// choice must not depend on the threads.
type matMulMethod int

const (
	byTiles matMulMethod = iota // packs B, and takes any operands
	byDots                      // reads A and B where they are, along the depth
	noTerms                     // the depth is 0

	// These read and write the operands where they are. All but the first use the Small kernels.
	byUnpackedTiles // not many rows, and a B that is read across the depth
	bySeries        // many small products to a call
	bySeriesDown    // many rows, and a small B
	byStreaming     // few rows, and any B

	matMulMethods
)

// matMulLayout is one way to see a batch of products.
type matMulLayout struct {
	compute.Products
	geometry *kernels.Geometry
	// Seen transposed, as Cᵀ = Bᵀ·Aᵀ, the two factors change places, and so do Rows and Cols.
	a, b       compute.Operand
	rows, cols int
	readA      reading
	readB      reading
	inPlace    bool // the kernels can make the sums in C itself
	method     matMulMethod
}

// reading is how a factor reaches the kernels.
type reading struct {
	alongDepth bool // and not across it
	gathers    bool // through scratch, since it is not a dense matrix of the compute type that way
}

func (l *matMulLayout) see(p *compute.Products, transposed bool) {
	l.Products, l.a, l.b = *p, compute.OperandA, compute.OperandB
	if transposed {
		l.Rows, l.Cols, l.a, l.b = l.Cols, l.Rows, l.b, l.a
	}
	l.rows, l.cols = l.Rows.Length(), l.Cols.Length()
	l.readA, l.readB = l.reading(l.a, l.Rows), l.reading(l.b, l.Cols)
	l.inPlace = l.isPlain() && l.Cols.Inner().IsDense(compute.OperandC) && l.Alpha == 1 && (l.Beta == 0 || l.Beta == 1) && l.Depth.Length > 0 && !l.isLong()
}

// isLong reports whether the sums are made in blocks: see long_sums.go.
func (l *matMulLayout) isLong() bool { return l.Depth.Length > longestChain }

// isPlain reports whether the operands are strided matrices of the compute type.
func (l *matMulLayout) isPlain() bool {
	return l.Type == l.Type.Compute() && len(l.Rows) <= 1 && len(l.Cols) <= 1
}

// tilesReadA reports whether GEMM tiles take the rows of A where they are.
func (l *matMulLayout) tilesReadA() bool {
	return l.method == byTiles && l.readA == reading{alongDepth: true}
}

func (l *matMulLayout) reading(of compute.Operand, across compute.Axes) reading {
	inner := across.Inner()
	r := reading{alongDepth: l.Depth.IsDense(of) || !inner.IsDense(of) && l.Depth.Strides[of] < inner.Strides[of]}
	if of == l.b && l.Depth.Length == 1 {
		r.alongDepth = false
	}
	if r.alongDepth {
		inner = l.Depth
	}
	r.gathers = l.Type != l.Type.Compute() || len(across) > 1 || !inner.IsDense(of)
	return r
}

// Rough costs, in cycles.
const (
	tilesCallCycles, dotsCallCycles = 250, 120
	lineCycles                      = 12 // to start on a row of an operand
	gatheredLineCycles              = 40
	stridedCycles                   = 1.5 // to move an element on its own
	maskedRowCycles                 = 80  // to store part of a panel with AVX2, on AMD's processors
	reductionCycles                 = 2   // to sum across a vector
)

// moveCycles is the cost of moving lines of an operand to or from scratch.
func (l *matMulLayout) moveCycles(of compute.Operand, lines int, along compute.Axis, length int, perLine float64) float64 {
	perElement := float64(l.Type.Compute().Size()) / farBytesPerCycle
	if !along.IsDense(of) || along.Length < length {
		perElement = stridedCycles
	}
	return float64(lines) * (perLine + float64(length)*perElement)
}

func (l *matMulLayout) packCycles(of compute.Operand, r reading, across compute.Axes) float64 {
	perLine := float64(lineCycles)
	if r.gathers {
		perLine = gatheredLineCycles
	}
	if r.alongDepth {
		return l.moveCycles(of, across.Length(), l.Depth, l.Depth.Length, perLine)
	}
	return l.moveCycles(of, l.Depth.Length, across.Inner(), across.Length(), perLine)
}

// cycles estimates the time of one product.
func (l *matMulLayout) cycles(method matMulMethod) float64 {
	size := l.Type.Compute().Size()
	rows, cols, depth := float64(l.rows), float64(l.cols), float64(l.Depth.Length)
	kernel := rows * depth * float64(size) / productBytesPerCycle // for each column
	cycles := 0.0
	if !l.inPlace {
		cycles = l.moveCycles(compute.OperandC, l.rows, l.Cols.Inner(), l.cols, gatheredLineCycles)
	}
	switch inA, inB := l.readA, l.readB; {
	case (method == noTerms) != (l.Depth.Length == 0):
	case method == noTerms:
		return cycles
	case method == byUnpackedTiles:
		return l.unpackedCycles()
	case method == bySeries:
		return l.seriesCycles()
	case method == bySeriesDown:
		return l.seriesDownCycles()
	case method == byStreaming:
		return l.streamCycles()
	case method == byDots && inA.alongDepth && !inA.gathers && inB.alongDepth && !inB.gathers:
		loads := 1.25
		if l.cols < l.geometry.DotCols {
			loads = 4 // too few sums to hide the latency
		}
		return cycles + dotsCallCycles + cols*(kernel*loads+rows*reductionCycles)
	case method == byTiles:
		padded := panelsOf(l.cols, size) * kernels.PanelBytes / size
		cycles += tilesCallCycles + float64(padded)*kernel + l.packCycles(l.b, inB, l.Cols)
		if inB.alongDepth {
			cycles += cols * (depth/2 + float64(l.Depth.Length%8)*stridedCycles) // to transpose it
		}
		if inA.gathers || !inA.alongDepth {
			cycles += l.packCycles(l.a, inA, l.Rows)
		}
		if l.inPlace && padded > l.cols {
			cycles += rows * lineCycles
		}
		return cycles
	}
	return math.Inf(1)
}

func (l *matMulLayout) unpackedCycles() float64 {
	size := l.Type.Compute().Size()
	if !l.inPlace || l.readA != (reading{alongDepth: true}) || l.readB != (reading{}) || !staysUnpacked(l.geometry, l.rows, l.Depth.Length, l.Depth.Strides[l.b]*size) {
		return math.Inf(1)
	}
	bBytes := float64(panelsOf(l.cols, size)*kernels.PanelBytes) * float64(l.Depth.Length)
	cycles := tilesCallCycles + bBytes*(float64(l.rows)/productBytesPerCycle+1.0/nearBytesPerCycle)
	if l.geometry.VectorBytes < kernels.PanelBytes && l.cols*size%kernels.PanelBytes != 0 {
		cycles += float64(l.rows) * maskedRowCycles
	}
	return cycles
}

// walk goes by all the rows, so that every worker's bands fit the same room.
func (l *matMulLayout) walk() unpackedWalk {
	return walkUnpacked(l.geometry, l.rows, l.Depth.Length*l.Depth.Strides[l.b]*l.Type.Size())
}

// plan picks the cheapest layout and method, and then the workers and their scratch.
func (j *matMulJob) plan(folded *compute.Products, threads int) {
	least := math.Inf(1)
	consider := func(p *compute.Products) {
		l := matMulLayout{geometry: &floatKernels(j.set, p.Type).Geometry}
		for _, transposed := range [...]bool{false, true} {
			l.see(p, transposed)
			for l.method = range matMulMethods {
				if cycles := l.cycles(l.method) * float64(l.Batch.Length()); cycles < least {
					j.matMulLayout, least = l, cycles
				}
			}
		}
	}
	consider(folded)
	if len(folded.Rows) > 1 || len(folded.Cols) > 1 {
		unfolded := folded.Unfolded()
		consider(&unfolded)
	}
	j.workers, j.room = threadsFor(least, threads), j.planRoom()
}

// The limits of a block.
const (
	matMulDepth   = 256
	matMulPanels  = 64
	deepestMatMul = 4 * matMulDepth // or a block of A would outgrow the cache
	matMulRows    = 96              // whole tiles, for any likely MR
	// Sums that are made in scratch, from several blocks of the depth, are kept for this many rows.
	matMulBand = 4 * matMulRows
)

// matMulRoom is the sizes of a worker's blocks, and its scratch.
type matMulRoom struct {
	scratchPlan
	band, cols, depth int // B is packed anew for each band of rows
	sumRows, sumBlock int

	a, b, sums   area
	totals       area // of the blocks of a long sum
	gathered     area // a few lines of the compute type
	words, table area // for one line: its 16-bit elements, and its offsets
}

func (l *matMulLayout) planRoom() (r matMulRoom) {
	if l.method == byUnpackedTiles && hasWideTiles(l.geometry) && l.Depth.Length > deepestWholeUnpacked {
		// C's own rows may straddle cache lines, some of which another worker writes too.
		r.sums = r.take(l.rows, min(l.cols*l.Type.Size(), l.walk().bandBytes))
	}
	if l.method >= byUnpackedTiles {
		if !l.isPlain() {
			r.gathered = r.take(int(compute.Operands), seriesBytes)
		}
		return r
	}
	size := l.Type.Compute().Size()
	lanes := kernels.PanelBytes / size
	panels := min(panelsOf(l.cols, size), matMulPanels)
	r.band, r.depth, r.sumRows = l.rows, max(l.Depth.Length, 1), matMulRows
	if l.method == byTiles && r.depth > matMulDepth {
		r.depth = matMulDepth
		if !l.inPlace {
			r.band, r.sumRows, panels = matMulBand, matMulBand, min(panels, matMulPanels/2)
		} else if l.tilesReadA() && !l.readB.gathers {
			// A narrow B leaves room to go deeper, which spares passes over C. Gathered lines have no such room.
			r.depth = min(l.Depth.Length, matMulDepth*(matMulPanels/panels), deepestMatMul)
		}
	}
	if r.sumBlock = sumBlock(l.Depth.Length); l.isLong() {
		// With half the columns, the sums and their totals together take the usual room.
		r.band, r.sumRows, r.depth, panels = matMulBand, matMulBand, min(r.depth, r.sumBlock), min(panels, matMulPanels/4)
		r.totals = r.take(min(l.rows, r.sumRows), panels*kernels.PanelBytes)
	}
	r.cols = panels * lanes
	rows, line := min(l.rows, matMulRows), max(r.cols, matMulRows, min(r.depth, matMulDepth))

	if l.inPlace {
		r.sums = r.take(rows, kernels.PanelBytes)
	} else {
		r.sums = r.take(min(l.rows, r.sumRows), r.cols*size)
	}
	if l.method == byTiles {
		r.b = r.take(panels, r.depth*kernels.PanelBytes)
		if !l.readA.alongDepth {
			r.a = r.take(checked.CeilDiv(rows, l.geometry.MR), r.depth*l.geometry.MR*size)
		} else if l.readA.gathers {
			r.a = r.take(rows, r.depth*size)
		}
	}
	if !l.inPlace || l.readA.gathers || l.readB.gathers {
		r.gathered, r.words, r.table = r.take(lanes, line*size), r.take(1, line*2), r.take(1, line*8)
	}
	return r
}

// mostMatMulScratch gives the most that a worker needs for any product, which is one by packed tiles.
func mostMatMulScratch(set *kernels.Set) (most int) {
	const large = 1 << 20
	for _, dataType := range [...]descriptor.DataType{descriptor.Float32, descriptor.Float64} {
		l := matMulLayout{geometry: &floatKernels(set, dataType).Geometry, rows: large, cols: large}
		l.Type, l.readA.gathers = dataType, true
		for _, l.Depth.Length = range [...]int{matMulDepth, longestChain, large} {
			for _, l.inPlace = range [...]bool{false, true} {
				for _, l.readA.alongDepth = range [...]bool{false, true} {
					most = max(most, l.planRoom().bytes)
				}
			}
		}
	}
	return most
}
