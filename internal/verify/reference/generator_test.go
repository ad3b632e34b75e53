package reference

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The vectors are the ten-round ones of Random123's kat_vectors.
func TestPhiloxKnownAnswers(t *testing.T) {
	const ones = 0xffffffff
	assert.Equal(t, [4]uint32{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8},
		philoxBlock([4]uint32{}, [2]uint32{}))
	assert.Equal(t, [4]uint32{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd},
		philoxBlock([4]uint32{ones, ones, ones, ones}, [2]uint32{ones, ones}))
	assert.Equal(t, [4]uint32{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1},
		philoxBlock([4]uint32{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, [2]uint32{0xa4093822, 0x299f31d0}))
}

func TestPhiloxSpreadsABlockOverItsGroup(t *testing.T) {
	var p Philox
	kept := p.Draw(33, 0xbc57ac4c*0x1p-32)
	assert.Equal(t, []bool{false, true, true, false}, []bool{kept[0], kept[8], kept[16], kept[24]})
	assert.Equal(t, uint64(16), p.Counter)
}

// The vectors are those of rocRAND's XORWOW, as MIOpen seeds it.
func TestXORWOWKnownAnswers(t *testing.T) {
	for _, c := range []struct {
		seed uint64
		lane int
		want [3]uint32
	}{
		{0, 0, [3]uint32{1658062815, 633775184, 2811841078}},
		{0, 1, [3]uint32{2775040388, 1406973819, 1872917533}},
		{0, 16383, [3]uint32{4095422071, 2838379241, 3598202330}},
		{123, 0, [3]uint32{2008776621, 1792947181, 505228643}},
		{123, 1, [3]uint32{1048137452, 686345437, 1285600313}},
	} {
		lane := seededLanes(c.seed, c.lane+1)[c.lane]
		assert.Equal(t, c.want, [3]uint32{lane.next(), lane.next(), lane.next()}, "seed %d, lane %d", c.seed, c.lane)
	}
}

func bitsOf(text string) (kept []bool) {
	for _, digit := range text {
		kept = append(kept, digit == '1')
	}
	return kept
}

func TestXORWOWMaskAdvancesOnlyWhenEvolving(t *testing.T) {
	first := bitsOf("01011111001001010110001010001100")
	fixed, evolving := XORWOW{}, XORWOW{Evolve: true}
	assert.Equal(t, first, fixed.Draw(32, 0.5))
	assert.Equal(t, first, fixed.Draw(32, 0.5))
	assert.Equal(t, first, evolving.Draw(32, 0.5))
	assert.NotEqual(t, first, evolving.Draw(32, 0.5))
}

type scripted []bool

func (*scripted) Scale(rate float64) float64 { return 1 / (1 - rate) }

func (s *scripted) Draw(n int, _ float64) []bool {
	kept := (*s)[:n]
	*s = (*s)[n:]
	return kept
}

func TestDropoutNumbersRowsByStepLongestFirst(t *testing.T) {
	// The rows of a draw belong to sequences 2, 0, 3 and 2.
	script := scripted(bitsOf("1001" + "0110"))
	got := Network{Hidden: 1, Layers: 3, Directions: 1}.Masks(Dropout{&script, 0.75}, Dropout{}, []int{1, 0, 2, 1})
	assert.Equal(t, []Masks{
		{Between: []Matrix{{{0}}, {{4}}}},
		{Between: []Matrix{nil, nil}},
		{Between: []Matrix{{{4}, {4}}, {{0}, {0}}}},
		{Between: []Matrix{{{0}}, {{4}}}},
	}, got)
}

func TestRateOneGivesZeros(t *testing.T) {
	assert.Equal(t, []float64{0, 0}, Factors(&Philox{}, []bool{true, false}, 1))
}
