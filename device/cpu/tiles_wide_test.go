package cpu

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/kernels"
	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/rnn"
)

// The choices that these tests pin show in no result, only in its speed.
var (
	wideTiles   = kernels.Geometry{VectorBytes: 64, MR: 6, NR: []int{0, 4, 4, 4, 4, 4, 4}, DotRows: 6, DotCols: 4, SmallRows: 4, HasUnpacked: true}
	narrowTiles = kernels.Geometry{VectorBytes: 32, MR: 6, NR: []int{0, 4, 2, 2, 1, 1, 1}, DotRows: 3, DotCols: 4, SmallRows: 4, HasUnpacked: true}
)

func TestWideTilesTakeAFarBByPieces(t *testing.T) {
	assert.True(t, (&productBlock{rows: 7, after: 1}).goesByPieces(&wideTiles))
	assert.False(t, (&productBlock{rows: 6, after: 1}).goesByPieces(&wideTiles), "one tile reads each line once")
	assert.False(t, (&productBlock{rows: 7}).goesByPieces(&wideTiles), "there is nothing to fetch")
	assert.False(t, (&productBlock{rows: 7, after: 1}).goesByPieces(&narrowTiles))

	assert.Equal(t, 96, pieceLines(3, 960))
	assert.Equal(t, 480, pieceLines(4, 960))
}

func TestOnlyWideTilesLeaveBUnpackedAtAnyPitch(t *testing.T) {
	assert.True(t, staysUnpacked(&wideTiles, 256, 64, 16<<10))
	assert.False(t, staysUnpacked(&wideTiles, 257, 64, 14<<10))
	assert.True(t, staysUnpacked(&wideTiles, 1024, 64, 15<<10))
	assert.False(t, staysUnpacked(&wideTiles, 257, 63, 15<<10), "too shallow")
	assert.False(t, staysUnpacked(&wideTiles, 1025, 64, 64))
	assert.True(t, staysUnpacked(&narrowTiles, 12, 64, 16<<10))
	assert.False(t, staysUnpacked(&narrowTiles, 13, 64, 16<<10))
	assert.True(t, staysUnpacked(&narrowTiles, 48, 64, 4<<10))

	packedOnly := wideTiles
	packedOnly.HasUnpacked = false
	assert.False(t, staysUnpacked(&packedOnly, 1, 64, 64))
}

func TestOnlyWideTilesMakeGradientsInPlace(t *testing.T) {
	assert.True(t, readsInPlace(&wideTiles))
	assert.False(t, readsInPlace(&narrowTiles))
}

func TestWhichUnpackedProductsGoInDeepBlocks(t *testing.T) {
	const near, far = surelySharedBytes, surelySharedBytes + 1
	deep := unpackedWalk{bandBytes: 384, deepestBlock: 512, tilePanels: 3, tallest: 9}
	assert.Equal(t, deep, walkUnpacked(&tallTiles, 24, near))
	assert.Equal(t, deep, walkUnpacked(&tallTiles, 80, far))
	assert.Equal(t, unpackedWalk{bandBytes: 1 << 10, deepestBlock: 128, tilePanels: 4, tallest: 9}, walkUnpacked(&tallTiles, 23, near))
	assert.Equal(t, unpackedWalk{bandBytes: 1 << 10, deepestBlock: 128, tilePanels: 4, tallest: 6}, walkUnpacked(&tallTiles, 79, far))
	assert.Equal(t, unpackedWalk{bandBytes: 8 << 10, deepestBlock: 80, tilePanels: 4, tallest: 9}, walkUnpacked(&tallTiles, 20, near))
	assert.Equal(t, 128, walkUnpacked(&narrowTiles, 48, near).block(&narrowTiles, 48, 4<<10, 1000), "narrow tiles have one way")
}

func TestTallDotTilesTakeLongRowsInLargeBlocks(t *testing.T) {
	rowsInABlock := func(geometry kernels.Geometry, rows, depth int) int {
		p := dotProduct{rows: rows, depth: depth}
		(&worker{float: &kernels.Plain(geometry).Float32}).planDots(&p)
		return p.ahead
	}
	assert.Equal(t, 64, rowsInABlock(wideTiles, 16, 512))
	assert.Equal(t, 4, rowsInABlock(wideTiles, 8, 512), "a few such rows fit the first-level cache")
	assert.Equal(t, 4, rowsInABlock(wideTiles, 6, 2048), "one tile reads each row once")
	assert.Equal(t, 8, rowsInABlock(wideTiles, 40, 256), "and so do short rows")
	assert.Equal(t, 4, rowsInABlock(narrowTiles, 16, 512))
}

// Only a Zen 4 has this mixture, so it is made here for other hosts with AVX-512.
func TestWideTilesAreRightBesideTilesOfHalfPanels(t *testing.T) {
	sets := kernels.Available()
	if !hasWideTiles(&sets[0].Float32.Geometry) {
		t.Skip("this processor has no wide tiles")
	}
	mixed := *sets[0]
	mixed.Float32.LeftTile = sets[1].Float32.LeftTile
	for _, cell := range []rnn.Cell{rnn.Tanh, rnn.GRU, rnn.LSTM} {
		p := problem.RNN{Config: rnn.Config{Cell: cell, InputSize: 5, HiddenSize: 35, Layers: 1}, Layout: descriptor.Packed, Lengths: []int{9, 9, 9, 9, 8, 8, 7, 5, 4}}
		verifyFenced(t, &mixed, p, division{1, 1, 2})
	}
}
