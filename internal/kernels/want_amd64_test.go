package kernels

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/internal/basics/raw"
)

// Fetching changes no result, so this looks at how far a tile has come in its list.
func TestTilesFetchAtTheirPaceAndStopAtTheListsEnd(t *testing.T) {
	const depth, plenty = 256, 1 << 20
	for _, set := range Available() {
		if set == Portable {
			continue
		}
		f := &set.Float32
		a, b, c := make([]float32, depth), make([]float32, depth*f.Lanes), make([]float32, f.Lanes)
		after := func(list []Stretch, turns int) *Product {
			p := &Product{C: Operand{Addr: raw.Of(c)}, A: Operand{Addr: raw.Of(a)}, AStep: f.Size, B: Operand{Addr: raw.Of(b)}, Depth: depth, Count: 1}
			p.Want(list, turns)
			f.Tile[f.MR][1](p)
			return p
		}
		long := []Stretch{{PanelBytes, plenty}, {}}
		atFullSpeed := plenty - after(long, 1).wantedBytes
		assert.Equal(t, depth*set.Float32.VectorBytes/2, atFullSpeed, set.Name)
		assert.Equal(t, atFullSpeed/4, plenty-after(long, 4).wantedBytes, set.Name)

		short := []Stretch{{PanelBytes, 100}, {PanelBytes, 200}, {}, {PanelBytes, plenty}}
		stoppedAt := after(short, 2).nextWanted
		assert.Equal(t, raw.Of(short[3:]), stoppedAt, set.Name)
	}
}
