package arrayfile

import (
	"archive/zip"
	"bytes"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// claiming makes an archive with no content, whose directory has these entries.
func claiming(entries ...zip.FileHeader) []byte {
	var file bytes.Buffer
	out := zip.NewWriter(&file)
	for _, entry := range entries {
		testkit.Must(out.CreateRaw(&entry))
	}
	_ = out.Close() // a buffer takes everything
	return file.Bytes()
}

func TestBadArchivesAreRefusedAtOnce(t *testing.T) {
	for want, file := range map[string][]byte{
		"would expand from 20 bytes to 1099511627776": claiming(zip.FileHeader{Name: "x.npy", Method: zip.Deflate, CompressedSize64: 20, UncompressedSize64: 1 << 40}),
		"claims 1099511627776 bytes, and has 0":       claiming(zip.FileHeader{Name: "x.npy", UncompressedSize64: 1 << 40}),
		"its members claim more than":                 claiming(zip.FileHeader{Name: "x.npy", CompressedSize64: 1 << 40, UncompressedSize64: 1 << 40}),
		"two members named x.npy":                     claiming(zip.FileHeader{Name: "x.npy"}, zip.FileHeader{Name: "x.npy"}),
		"method 14":                                   claiming(zip.FileHeader{Name: "x.npy", Method: 14}),
		"header calls for 1099511627857":              modeltest.Zip(map[string][]byte{"x.npy": npyWith("'<f4'", "(1048576, 262144)", 16)}),
		"no .npy array in it":                         modeltest.Bytes(t, "lstm.pt"),
	} {
		input := ParseInput(modeltest.Write(t, "x", file))
		var err error
		assert.Less(t, modeltest.HeapAllocated(func() { err = input.Read("x", func(*Tensor) error { return nil }) }), uint64(1<<20), want)
		require.ErrorContains(t, err, want)
	}
}

func TestAViewHasTheElementsThatItsStridesName(t *testing.T) {
	storage := make([]int64, 5*chunkElements) // each its own index, across several windows
	for i := range storage {
		storage[i] = int64(i)
	}
	var data bytes.Buffer
	testkit.Must(data.ReadFrom(testkit.Must(Computed("", nil, func() ([]int64, error) { return storage, nil }).Open())))
	stored := Stored("storage", Int64, Shape{len(storage)}, Section(data.Bytes()))
	rapid.Check(t, func(t *rapid.T) {
		shape := rapid.SliceOfN(rapid.IntRange(0, 4), 0, 3).Draw(t, "shape")
		strides := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 2, 4, 16, 9000, 35000}), len(shape), len(shape)).Draw(t, "strides")
		offset := rapid.IntRange(0, 9).Draw(t, "offset")
		want := []int64{int64(offset)}
		for axis, length := range shape {
			outer := want
			want = []int64{}
			for _, start := range outer {
				for i := range length {
					want = append(want, start+int64(i*strides[axis]))
				}
			}
		}
		require.Equal(t, want, testkit.Must(Values[int64](stored.View(offset, shape, strides))))
	})
}

func TestNumPysOtherTypeNames(t *testing.T) {
	for descr, want := range map[string]Element{"<f": Float32, "d": Float64, "=e": Float16, "float32": Float32, "<i": Int32, "|b1": Bool, "b": Int8, "<q": Int64, "H": Uint16} {
		array, err := ReadNpy(modeltest.Write(t, "x.npy", npyWith("'"+descr+"'", "(1,)", 8)))
		require.NoError(t, err)
		assert.Equal(t, want, array.Type, descr)
	}
}
