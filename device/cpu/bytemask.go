package cpu

import "encoding/binary"

// A byte mask is converted eight elements at a time, as the bytes of one word.
const (
	eachByte   = 0x0101010101010101
	lowSeven   = 0x7f * eachByte
	bitOfByte  = 0x8040201008040201 // bit i of byte i
	gatherBits = 0x0102040810204080 // multiplies bit 0 of byte i into bit 56+i
)

// nonZeroBytes turns each byte that is not 0 into 1.
func nonZeroBytes(word uint64) uint64 { return (word&lowSeven + lowSeven | word) >> 7 & eachByte }

func bytesToBits(bits, mask []byte) {
	clear(bits)
	whole := len(mask) / 8
	for i := range whole {
		bits[i] = byte(nonZeroBytes(binary.LittleEndian.Uint64(mask[8*i:])) * gatherBits >> 56)
	}
	for i, kept := range mask[8*whole:] {
		bits[whole] |= min(kept, 1) << i
	}
}

func bitsToBytes(mask, bits []byte) {
	whole := len(mask) / 8
	for i := range whole {
		binary.LittleEndian.PutUint64(mask[8*i:], nonZeroBytes(uint64(bits[i])*eachByte&bitOfByte))
	}
	for i := range mask[8*whole:] {
		mask[8*whole+i] = bits[whole] >> i & 1
	}
}
