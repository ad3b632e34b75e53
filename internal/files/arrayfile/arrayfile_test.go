package arrayfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/host/ram"
	"github.com/rnnshim/rnnshim/tests/modeltest"
)

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// throughPipe gives a path from which content can be read once, with no known size.
func throughPipe(t *testing.T, content []byte) string {
	r, w, err := os.Pipe()
	require.NoError(t, err)
	t.Cleanup(func() { r.Close() })
	_, err = w.Write(content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return fmt.Sprint("/dev/fd/", r.Fd())
}

func npyWith(descr, shape string, dataBytes int) []byte {
	return modeltest.Npy("{'descr': "+descr+", 'fortran_order': False, 'shape': "+shape+", }\n", dataBytes)
}

func TestEveryFormOfAnArrayReadsTheSame(t *testing.T) {
	want := modeltest.Expected(t, "x")
	for _, form := range strings.Fields("x x_float16 x_bfloat16 x_float64 x_big_endian x_fortran x_big_endian_fortran_float16 x_version2 x_version3") {
		name := "npy/" + form + ".npy"
		for _, path := range []string{modeltest.Path(name), throughPipe(t, modeltest.Bytes(t, name))} {
			array, err := ReadNpy(path)
			require.NoError(t, err, form)
			values, err := Floats[float64](array)
			require.NoError(t, err, form)
			assert.Equal(t, want, modeltest.Array{Shape: array.Shape, Values: values}, form)
		}
	}
}

func TestIntegers(t *testing.T) {
	for path, want := range map[string][]int{
		modeltest.Path("npy/lengths.npy"):                               modeltest.Lengths,
		modeltest.Path("npy/lengths_big_endian_int16.npy"):              modeltest.Lengths,
		modeltest.Path("npy/lengths_uint8.npy"):                         modeltest.Lengths,
		throughPipe(t, append(npyWith("'<i2'", "(1,)", 0), 0xfe, 0xff)): {-2},
		throughPipe(t, append(npyWith("'>u2'", "()", 0), 0xff, 0xfe)):   {65534},
	} {
		array, err := ReadNpy(path)
		require.NoError(t, err)
		values, err := array.Integers()
		require.NoError(t, err)
		assert.Equal(t, want, values, path)
	}
}

func TestHeadersOfOtherWriters(t *testing.T) {
	array, err := ReadNpy(throughPipe(t, modeltest.Npy(`{"shape":(2L,3L),"fortran_order":False,"descr":"f4"}`, 24)))
	require.NoError(t, err)
	assert.Equal(t, Shape{2, 3}, array.Shape)
}

func TestNpyioReadsWhatIsWritten(t *testing.T) {
	for _, shape := range []Shape{{3}, {2, 3}, {3, 1, chunkElements/2 + 1}} {
		values := make([]float32, shape.Elements())
		for i := range values {
			values[i] = float32(i) / 4
		}
		var file bytes.Buffer
		require.NoError(t, WriteNpy(&file, shape, values))
		assert.Zero(t, (file.Len()-4*len(values))%npyAlignment)
		reader, err := npy.NewReader(&file)
		require.NoError(t, err)
		var read []float32
		require.NoError(t, reader.Read(&read))
		assert.Equal(t, []int(shape), reader.Header.Descr.Shape)
		assert.Equal(t, values, read)
	}
}

func TestATensorLongerThanAChunk(t *testing.T) {
	want := make([]float32, 2*chunkElements+3)
	for i := range want {
		want[i] = float32(i)
	}
	var data bytes.Buffer
	require.NoError(t, WriteNpy(&data, Shape{len(want)}, want))
	view, err := safetensors.NewTensorView(safetensors.F32, []uint64{uint64(len(want))}, data.Bytes()[data.Len()-4*len(want):])
	require.NoError(t, err)
	file, err := safetensors.Serialize(map[string]safetensors.TensorView{"a": view, "b": view}, nil)
	require.NoError(t, err)

	tensors, err := ReadSafetensors(section(file))
	require.NoError(t, err)
	got := make([]float32, len(want))
	require.NoError(t, ReadTensor(got, tensors["b"]))
	assert.Equal(t, want, got)
}

func TestBadArraysAreRefusedWithoutAllocating(t *testing.T) {
	for want, content := range map[string][]byte{
		"the file is empty":                   nil,
		"header calls for 1099511627857":      npyWith("'<f4'", "(1048576, 262144)", 16),
		"size overflows 64 bits":              npyWith("'<f4'", "(4294967296, 4294967296)", 16),
		"99999999999999999999 overflows":      npyWith("'<f4'", "(99999999999999999999,)", 16),
		"lacks a valid descr":                 npyWith("'<f4'", "(-1,)", 16),
		"has type <c8":                        npyWith("'<c8'", "(1,)", 8),
		"pickled Python objects":              npyWith("'|O'", "(1,)", 8),
		"holds records":                       npyWith("[('a', '<f4')]", "(1,)", 4),
		"the header has 4294967295 bytes":     []byte(npyMagic + "\x02\x00\xff\xff\xff\xff{"),
		"format version is 9":                 []byte(npyMagic + "\x09\x00"),
		"is a .safetensors file, want a .npy": modeltest.Bytes(t, "lstm.safetensors"),
		"zip archive":                         modeltest.Bytes(t, "lstm.pt"),
		"unknown format":                      []byte("0.5,0.25,0.125\n"),
	} {
		for _, path := range []string{modeltest.Write(t, "x.npy", content), throughPipe(t, content)} {
			var err error
			assert.Less(t, modeltest.HeapAllocated(func() { _, err = ReadNpy(path) }), uint64(1<<20), want)
			require.ErrorContains(t, err, want)
		}
	}
}

func TestAnArrayLargerThanMemoryIsRefused(t *testing.T) {
	path := modeltest.Write(t, "sparse.npy", npyWith("'|u1'", fmt.Sprintf("(%d,)", ram.WithSwap()+1), 0))
	if err := os.Truncate(path, int64(ram.WithSwap())+1000); err != nil {
		t.Skip("the file system cannot make a sparse file that large:", err)
	}
	_, err := ReadNpy(path)
	require.ErrorContains(t, err, "more than the machine's memory")
}

func TestAFileCutAnywhereIsRefused(t *testing.T) {
	array, tensors := modeltest.Bytes(t, "npy/x_float16.npy"), modeltest.Bytes(t, "lstm.safetensors")
	for length := 1; length < len(array); length++ {
		_, err := ReadNpy(throughPipe(t, array[:length]))
		require.ErrorContains(t, err, "cut off", length)
	}
	for length := 1; length < len(tensors); length++ {
		_, err := ReadSafetensors(section(tensors[:length]))
		require.ErrorContains(t, err, "cut off", length)
	}
}

func TestAHeaderWhoseLengthLooksLikeAPickleIsRead(t *testing.T) {
	file := modeltest.Safetensors(fmt.Sprintf("%-640s", "{}"), 0)
	require.Equal(t, "\x80\x02", string(file[:2]))
	_, err := ReadSafetensors(section(file))
	require.NoError(t, err)
}
