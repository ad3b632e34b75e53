package cpu

import (
	"github.com/rnnshim/rnnshim/internal/basics/raw"
	"github.com/rnnshim/rnnshim/internal/kernels"
)

// mostWishes holds a stretch for each row of a block of gradients, and a few for its operands.
// A longer list is cut short, since every worker keeps this room.
const mostWishes = matMulDepth + 16

// wishList is memory that a worker will soon need, and that is in no cache of its own. The cells and
// the packers would wait for it, but a product has time to fetch it on the side.
type wishList []kernels.Stretch

// newWishList takes the room of the last, so it must be given to [worker.want] before the next product.
func (w *worker) newWishList() wishList { return w.wishes[:0] }

// want has the coming products fetch a list, in place of what is left of the last.
func (w *worker) want(list wishList) { w.product.Want(append(list, kernels.Stretch{}), 1) }

// wantEvenly is want for a list so long that tiles which fetched it at full speed would wait for memory.
// They spread it over most of a product of so many rows and so many bytes of B.
func (w *worker) wantEvenly(list wishList, rows, bytesOfB int) {
	wanted := 1
	for _, stretch := range list {
		wanted += stretch.Bytes
	}
	atFullSpeed := rows / w.float.MR * bytesOfB * w.float.VectorBytes / (2 * kernels.PanelBytes)
	w.product.Want(append(list, kernels.Stretch{}), max(1, atFullSpeed*4/5/wanted))
}

func (l wishList) with(addr raw.Addr, bytes int) wishList {
	if bytes <= 0 || len(l) == mostWishes {
		return l
	}
	return append(l, kernels.Stretch{Addr: addr, Bytes: bytes})
}

// withRows adds the first bytes of some rows.
func (l wishList) withRows(m operand, rows, bytes int) wishList {
	if m.Pitch >= bytes && m.Pitch <= bytes+2*kernels.PanelBytes { // the gaps are not worth skipping
		return l.with(m.Addr, rows*m.Pitch)
	}
	for row := range rows {
		start := m.At(row, 0).Addr
		intoLine := int(start % kernels.PanelBytes)
		l = l.with(start.Plus(-intoLine), intoLine+bytes)
	}
	return l
}
