package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/internal/kernels"
)

var tallTiles = func() kernels.Geometry {
	g := wideTiles
	g.TallNR, g.TallMR = []int{3, 3, 3, 2, 2, 2, 2, 2}, 9
	return g
}()

// These choices show in no result, only in its speed.
func TestWhichProductsTakeTallTiles(t *testing.T) {
	apart, clashing := operand{Pitch: 2 << 10}, operand{Pitch: wayBytes}
	for _, c := range []struct {
		reason string
		packedProduct
		tiles int
	}{
		{"a full tile is wider", packedProduct{rows: 6, a: apart, bIsNear: true}, 0},
		{"a lone one can fetch from memory", packedProduct{rows: 14, a: apart}, 1},
		{"a stack cannot", packedProduct{rows: 15, a: apart}, 0},
		{"and need not if b is near", packedProduct{rows: 18, a: apart, bIsNear: true}, 2},
		{"rows in one cache set go at most eight at a time", packedProduct{rows: 18, a: clashing, bIsNear: true}, 3},
		{"alone too", packedProduct{rows: 9, a: clashing}, 0},
		{"many rows gain nothing", packedProduct{rows: 65, a: apart, bIsNear: true}, 0},
		{"strips are as high as a full tile", packedProduct{rows: 8, a: apart, aInStrips: true}, 0},
	} {
		assert.Equal(t, c.tiles, c.tallTiles(&tallTiles), c.reason)
		assert.Zero(t, c.tallTiles(&wideTiles), "the set has none")
	}
}
