package cpu

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAnyByteButZeroKeepsItsElement(t *testing.T) {
	const elements = 11 // a word and a tail
	for place := range elements {
		for value := 1; value < 256; value++ {
			mask, want, bits := make([]byte, elements), make([]byte, elements), junk(2)
			mask[place], want[place] = byte(value), 1
			bytesToBits(bits, mask)
			require.Equal(t, 1<<place, int(bits[0])|int(bits[1])<<8)
			mask = junk(elements)
			bitsToBytes(mask, bits)
			require.Equal(t, want, mask)
		}
	}
}
