package hostrt_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/x448/float16"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

type converted struct {
	Half, BFloat16         uint16
	WideHalf, WideBFloat16 uint32
}

// The inputs are every value of both formats, every tie, and the floats next to each tie.
func TestSixteenBitFloats(t *testing.T) {
	t.Parallel()
	var inputs []uint32
	for bits := range uint32(1 << 16) {
		value, next := float16.Frombits(uint16(bits)).Float32(), float16.Frombits(uint16(bits+1)).Float32()
		halfTie, bfloatTie := math.Float32bits((value+next)/2), bits<<16|0x8000
		inputs = append(inputs, math.Float32bits(value), halfTie-1, halfTie, halfTie+1, bits<<16, bfloatTie-1, bfloatTie, bfloatTie+1)
	}
	inputs = append(inputs, math.Float32bits(65519.996), math.Float32bits(65520))
	input, err := binary.Append(nil, binary.NativeEndian, inputs)
	require.NoError(t, err)
	cmd := facetest.Command(facetest.Compile(t, "testdata/floats.c", "-I"+headers(t)))
	cmd.Stdin = bytes.NewReader(input)
	outputs := make([]converted, len(inputs))
	_, err = binary.Decode([]byte(facetest.Output(t, cmd)), binary.NativeEndian, outputs)
	require.NoError(t, err)

	for i, bits := range inputs {
		half, bfloat := float16.Fromfloat32(math.Float32frombits(bits)), (bits+0x7fff+bits>>16&1)>>16
		want := converted{half.Bits(), uint16(bfloat), math.Float32bits(half.Float32()), bfloat << 16}
		if half.IsNaN() {
			want = converted{0x7fff, 0x7fff, 0x7fc00000, 0x7fc00000}
		}
		if outputs[i] != want {
			require.Equal(t, want, outputs[i], "of %#x", bits)
		}
	}
}
