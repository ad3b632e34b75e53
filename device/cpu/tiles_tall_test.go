package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// These choices show in no result, only in its speed.
func TestWhichProductsTakeTallTiles(t *testing.T) {
	tall := wideTiles
	tall.TallNR, tall.TallMR = []int{3, 3, 3, 2, 2, 2, 2, 2}, 9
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
		assert.Equal(t, c.tiles, c.tallTiles(&tall), c.reason)
		assert.Zero(t, c.tallTiles(&wideTiles), "the set has none")
	}
	near := packedProduct{a: apart, b: operand{Pitch: 1 << 10}, depth: 1 << 10}
	far := packedProduct{a: apart, b: near.b, depth: 1 << 14}
	assert.Equal(t, []int{9, 6, 6}, []int{near.tallestUnpacked(&tall), far.tallestUnpacked(&tall), near.tallestUnpacked(&wideTiles)})
}
