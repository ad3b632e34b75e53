package kernels

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// Whole numbers make every order of summing exact.
func TestWovenProducts(t *testing.T) {
	eachSet(t, func(t *testing.T, set *Set) {
		f := &set.Float32
		if f.Weave == nil {
			t.Skip("the set has no woven kernels")
		}
		for _, depth := range edgeSizes {
			for rows := 1; rows <= WovenBands*BandRows; rows++ {
				m, bands := newMemory[float32](t), (rows+BandRows-1)/BandRows
				x, woven := wholeRows(m, rows, depth), m.operand(bands, BandRows*f.Lanes*((depth+f.Lanes-1)/f.Lanes))
				for band := range bands {
					f.Weave(&Block{Dst: woven.At(band, 0), Src: x.At(band*BandRows, 0), Rows: min(rows-band*BandRows, BandRows), Count: depth})
				}
				for cols := 1; cols <= WovenCols; cols++ {
					c, weights, bias := m.operand(rows, cols+WovenCols), wholeRows(m, 2*cols, depth), wholeRows(m, 1, 2*cols)
					p := Product{C: c, A: woven, B: weights, Depth: depth, Count: 2, LastRows: rows - (bands-1)*BandRows}
					if rows%3 == 0 {
						clear(row[float32](bias, 0, 0, 2*cols))
					} else {
						p.Init.Addr = bias.Addr
					}
					f.Woven[bands][cols](&p)
					for i := range rows {
						for j, got := range row[float32](c, i, 0, 2*cols) {
							require.InDelta(t, exactSum(x, weights, depth)(i, j)+row[float32](bias, 0, j, 1)[0], got, 0, "%d by %d by %d", rows, cols, depth)
						}
					}
				}
			}
		}
	})
}
