package cpu

import (
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// The packing functions leave junk in the unused lanes of a last panel. It
// reaches only the same lanes of a product, which nothing reads.

// packPanels packs the columns of src, a panel to each row of dst.
func (w *worker) packPanels(dst, src operand, depth, cols int) {
	w.cut(w.float.Panels, w.float.Lanes, dst, src, depth, cols)
}

// packStrips packs the columns of src as the rows of a product's a.
func (w *worker) packStrips(dst, src operand, depth, cols int) {
	w.cut(w.float.Strips, w.float.MR, dst, src, depth, cols)
}

func (w *worker) cut(kernel func(*kernels.Block), width int, dst, src operand, depth, cols int) {
	whole, pieceBytes := cols/width, width*w.float.Size
	if whole > 0 {
		w.block = kernels.Block{Dst: dst, Src: src, Rows: depth, Count: whole}
		kernel(&w.block)
	}
	copyRows(operand{Addr: dst.At(whole, 0).Addr, Pitch: pieceBytes}, src.At(0, whole*pieceBytes), depth, cols%width*w.float.Size)
}

// packTransposed makes one panel of up to a panel's width of the rows of src. The panel's
// pitch leads to the one that will be made next, which it fetches.
func (w *worker) packTransposed(panel, src operand, rows, depth int) {
	const block = 8 // of the depth, that the kernel takes at once
	size, half := w.float.Size, w.float.Lanes/2
	if rows < half || depth < block {
		for lane := range rows {
			copyElements(operand{Addr: panel.Addr.Plus(lane * size), Pitch: kernels.PanelBytes}, operand{Addr: src.At(lane, 0).Addr, Pitch: size}, depth, size)
		}
		return
	}
	kernel, height := w.float.Transpose, half
	if rows == w.float.Lanes && w.float.TransposeWhole != nil {
		kernel, height = w.float.TransposeWhole, rows
	}
	// A short last block, of the rows or of the depth, overlaps the one before.
	for row := 0; row < rows; row += height {
		first := min(row, rows-height)
		dst := operand{Addr: panel.Addr.Plus(first * size), Pitch: panel.Pitch + row*depth*size}
		w.block = kernels.Block{Dst: dst, Src: src.At(first, 0), Count: depth &^ (block - 1)}
		if kernel(&w.block); depth%block != 0 {
			w.block = kernels.Block{Dst: dst.At(0, (depth-block)*kernels.PanelBytes), Src: src.At(first, (depth-block)*size), Count: block}
			kernel(&w.block)
		}
	}
}
