// Package modeltest gives tests the fixtures that model/testdata/generate.py
// made with PyTorch. It reads them with the safetensors package, not the loader.
package modeltest

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/require"
)

// The sizes of the fixtures' input.
const (
	Steps = 5
	Batch = 3
	Input = 4
)

// Lengths are those behind each RNN's ragged_y, hn and cn.
var Lengths = []int{2, 4, 1}

// Zoo names the RNNs of zoo.safetensors.
var Zoo = []string{
	"bfloat16", "deep", "encoder.gru", "encoder.lstm", "float16", "float64", "gru_cell", "lstm_cell",
	"no_bias", "projected", "projected_both_ways", "relu", "relu_cell", "tanh",
}

// IsReLU reports whether an RNN of the zoo was made with nonlinearity="relu".
func IsReLU(name string) bool { return strings.HasPrefix(name, "relu") }

// Path gives the path of a fixture.
func Path(name string) string {
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(source), "../../model/testdata", name)
}

// Bytes gives the content of a fixture.
func Bytes(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(Path(name))
	require.NoError(t, err)
	return data
}

// Array is row-major values with their shape.
type Array struct {
	Shape  []int
	Values []float64
}

// Expected gives "x", or for an RNN of the zoo "NAME/y" (from zero states),
// "NAME/h0" and "NAME/c0", or what follows from those and [Lengths]:
// "NAME/ragged_y", "NAME/hn" and "NAME/cn". It is zero for a c that the cell lacks.
func Expected(t testing.TB, key string) (a Array) {
	t.Helper()
	file, err := safetensors.Deserialize(Bytes(t, "expected.safetensors"))
	require.NoError(t, err)
	tensor, ok := file.Tensor(key)
	if !ok {
		require.Contains(t, key, "/c")
		return a
	}
	for _, length := range tensor.Shape() {
		a.Shape = append(a.Shape, int(length))
	}
	a.Values = make([]float64, len(tensor.Data())/8)
	_, err = binary.Decode(tensor.Data(), binary.LittleEndian, a.Values)
	require.NoError(t, err)
	return a
}

// Swapped exchanges the first two of three axes.
func (a Array) Swapped() Array {
	swapped := Array{Shape: []int{a.Shape[1], a.Shape[0], a.Shape[2]}}
	for column := range a.Shape[1] {
		swapped.Values = append(swapped.Values, a.Column(column).Values...)
	}
	return swapped
}

// Column takes one index of the middle of three axes.
func (a Array) Column(index int) Array {
	column := Array{Shape: []int{a.Shape[0], a.Shape[2]}}
	for row := range a.Shape[0] {
		column.Values = append(column.Values, a.Values[(row*a.Shape[1]+index)*a.Shape[2]:][:a.Shape[2]]...)
	}
	return column
}

// As gives an array's values in another type, or nil if it has none.
func As[T float32 | float64](a Array) (values []T) {
	for _, value := range a.Values {
		values = append(values, T(value))
	}
	return values
}

// Safetensors makes a file of a header, as it is given, and so many zero bytes.
func Safetensors(header string, dataBytes int) []byte {
	file := append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)
	return append(file, make([]byte, dataBytes)...)
}

// Npy is [Safetensors] for a .npy file.
func Npy(header string, dataBytes int) []byte {
	file := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	return append(file, make([]byte, dataBytes)...)
}

// Zip makes a compressed archive.
func Zip(members map[string][]byte) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range members {
		member, _ := archive.Create(name) // a buffer takes everything
		_, _ = member.Write(content)
	}
	_ = archive.Close()
	return file.Bytes()
}

// Write puts content in a temporary file, and gives its path.
func Write(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// HeapAllocated gives the bytes that work allocates on the Go heap.
func HeapAllocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// RequireThrift fails a reader whose allocations follow what a file claims, and
// not the bytes that it has.
func RequireThrift(t testing.TB, file []byte, read func()) {
	t.Helper()
	const fixed, perByte = 4 << 20, 256
	require.Less(t, HeapAllocated(read), uint64(fixed+perByte*len(file)), "bytes allocated for a file of %d", len(file))
}
