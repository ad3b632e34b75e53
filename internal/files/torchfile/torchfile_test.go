package torchfile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// read puts a pickle in an archive, with a storage "0" of the bytes 1 to 8.
func read(pickle, byteOrder string) (*Checkpoint, error) {
	file := modeltest.Zip(map[string][]byte{"a/data.pkl": []byte(pickle), "a/data/0": {1, 2, 3, 4, 5, 6, 7, 8}, "a/byteorder": []byte(byteOrder)})
	return ReadArchive(testkit.Must(arrayfile.ReadArchive(arrayfile.Section(file))), "a/", len(file))
}

func str(text string) string {
	return string(binary.LittleEndian.AppendUint32([]byte("X"), uint32(len(text)))) + text
}

func integers(values ...int) (opcodes string) {
	for _, value := range values {
		opcodes += fmt.Sprintf("I%d\n", value)
	}
	return opcodes
}

// shorts is a view of int16, in a storage of so many elements. Its argument view is the legacy format's.
func shorts(elements int, view string, offset int, shape, strides []int) string {
	storage := "(" + str("storage") + "ctorch\nShortStorage\n" + str("0") + str("cuda:0") + integers(elements) + view + "tQ"
	return "ctorch._utils\n_rebuild_tensor\n(" + storage + integers(offset) + "(" + integers(shape...) + "t(" + integers(strides...) + "ttR"
}

var pair = shorts(4, "", 1, []int{2}, []int{2})

func TestOldAndForeignWriters(t *testing.T) {
	for name, c := range map[string]struct {
		pickle, byteOrder string
		want              []int64
	}{
		"a big-endian machine":   {"}U\x01w" + pair + "s.", "big", []int64{0x0304, 0x0708}},
		"Python 2's OrderedDict": {"ccollections\nOrderedDict\n]](U\x01w" + pair + "ea\x85R.", "little", []int64{0x0403, 0x0807}},
		"a view of a storage":    {"}U\x01w" + shorts(4, "("+str("1")+integers(2, 2)+"t", 1, []int{1}, []int{1}) + "s.", "little", []int64{0x0807}},
		"an old-style class":     {"(c__main__\nOld\no}U\x01w" + pair + "sb.", "little", []int64{0x0403, 0x0807}},
	} {
		checkpoint, err := read(c.pickle, c.byteOrder)
		require.NoError(t, err, name)
		require.Contains(t, checkpoint.Tensors, "w", name)
		assert.Equal(t, c.want, testkit.Must(arrayfile.Values[int64](checkpoint.Tensors["w"])), name)
	}
}

func TestACallIsOnlyRecorded(t *testing.T) {
	checkpoint, err := read("}"+str("a")+"cbuiltins\nprint\n"+pair+"\x85Rs.", "little")
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, slices.Collect(maps.Keys(checkpoint.Tensors)))
}

func TestSharedContainersAreEnteredOnce(t *testing.T) {
	checkpoint, err := read(pair+strings.Repeat("2\x86", 100)+".", "little") // 2¹⁰⁰ ways to the tensor
	require.NoError(t, err)
	assert.Len(t, checkpoint.Tensors, 2)
}

func TestBadPicklesAreRefusedAtOnce(t *testing.T) {
	const terabyte = "\x00\x00\x00\x00\x00\x01\x00\x00"
	longName := "}" + str(strings.Repeat("n", maxNameBytes)) + "q\x010" + strings.Repeat("h\x01}", 500) + "h\x01(" + pair + strings.Repeat("2", 100) + "l" + strings.Repeat("s", 501) + "."
	for pickle, want := range map[string]string{
		"\x8e" + terabyte + ".":                  "calls for 1099511627776 more",
		"\x95" + terabyte:                        "the pickle is cut off",
		"\x8b\xff\xff\xff\x7f.":                  "calls for 2147483647 more",
		strings.Repeat("(", 2000) + ".":          "nested more than 1000 deep",
		"N" + strings.Repeat("\x85", 1500) + ".": "nested more than 1000 deep",
		strings.Repeat("}", 1<<20) + ".":         "the pickle is too long",
		"}(Nu.":                                  "do not fit together",
		"\xff":                                   "opcode 0xff at byte 0",
		"cos":                                    "a line has no end",
		"NQ.":                                    "not a storage",
		"(" + pair + shorts(3, "", 0, nil, nil) + "t.": "the storage 0 has two sizes",
		longName: "the names of its tensors come to more than",
	} {
		var err error
		allocated := modeltest.HeapAllocated(func() { _, err = read(pickle, "little") })
		require.ErrorContains(t, err, want)
		if pickle != longName {
			assert.Less(t, allocated, uint64(8<<20), want)
		}
	}
}

func TestABadTensorSpoilsOnlyItself(t *testing.T) {
	for tensor, want := range map[string]string{
		shorts(4, "", 0, []int{1 << 20, 1 << 19}, []int{0, 0}): "would expand from 2 bytes to 1099511627776",
		shorts(1<<39, "", 0, []int{1 << 39}, []int{1}):         "its storage has 8 bytes, and the pickle calls for 1099511627776",
		shorts(4, "", 3, []int{2}, []int{1}):                   "reaches beyond the 4 elements",
		shorts(4, "", 3, []int{2}, []int{-1}):                  "reaches beyond the 4 elements",
		shorts(4, "", -1, []int{2}, []int{1}):                  "reaches beyond the 4 elements",
		shorts(4, "", 0, []int{-2}, []int{1}):                  "make no tensor",
		shorts(4, "", 0, []int{2, 2}, []int{1}):                "make no tensor",
		pair + "s" + str("w") + pair:                           "two tensors have that name",
	} {
		checkpoint, err := read("}"+str("w")+tensor+"s.", "little")
		require.NoError(t, err, want)
		require.ErrorContains(t, checkpoint.Tensors["w"].Check(), want)
	}
}

// FuzzPickle changes the pickle itself, where a change to a whole archive would only fail its checksum.
func FuzzPickle(f *testing.F) {
	f.Add([]byte("}U\x01w" + pair + "s."))
	for _, name := range []string{"training.pt", "views.pt", "relu_module.pt", "relu_traced.pt"} {
		file := modeltest.Bytes(f, "checkpoints/"+name)
		archive := testkit.Must(zip.NewReader(bytes.NewReader(file), int64(len(file))))
		f.Add(testkit.Must(io.ReadAll(testkit.Must(archive.Open(strings.TrimSuffix(name, ".pt") + "/data.pkl")))))
	}
	f.Fuzz(func(t *testing.T, pickle []byte) {
		open := func() (io.Reader, error) { return bytes.NewReader(pickle), nil }
		checkpoint, storages := newCheckpoint(), map[string]*storage{}
		modeltest.RequireThrift(t, pickle, func() {
			root, err := newScreener(bytes.NewReader(pickle), len(pickle), len(pickle)).unpickle(storages)
			for _, s := range storages {
				if s.bytes() <= len(pickle) { // any bytes will do
					s.open, s.fault = open, nil
				}
			}
			if err == nil {
				_ = checkpoint.add(root, "", source{open: open})
			}
		})
		for _, tensor := range checkpoint.Tensors {
			if tensor.Check() != nil {
				continue
			}
			require.NoError(t, arrayfile.CheckExpansion(tensor.Name, tensor.Bytes(), len(pickle)))
			if tensor.Bytes() < 1<<16 {
				_, _ = arrayfile.Values[float32](tensor) // a NumPy array's text may not be Latin-1
			}
		}
	})
}
