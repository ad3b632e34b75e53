package model_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/rnnshim/rnnshim/internal/basics/plain"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

// These write the messages of onnx.proto, sound or not.

func pbMessage(id protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, id, protowire.BytesType), slices.Concat(fields...))
}

func pbTexts(id protowire.Number, texts ...string) (fields []byte) {
	for _, text := range texts {
		fields = append(fields, pbMessage(id, []byte(text))...)
	}
	return fields
}

func pbInts(id protowire.Number, numbers ...int) (fields []byte) {
	for _, number := range numbers {
		fields = protowire.AppendVarint(protowire.AppendTag(fields, id, protowire.VarintType), uint64(number))
	}
	return fields
}

func onnxModel(graph ...[]byte) []byte {
	return slices.Concat(pbInts(1, 8), pbMessage(7, pbMessage(11, pbTexts(1, "x")), slices.Concat(graph...)))
}

func nodeFields(operator, output string, inputs ...string) []byte {
	return slices.Concat(pbTexts(4, operator), pbTexts(2, output), pbTexts(1, inputs...))
}

func onnxNode(operator, output string, inputs ...string) []byte {
	return pbMessage(1, nodeFields(operator, output, inputs...))
}

func onnxFloats(name string, dataBytes int, dims ...int) []byte {
	return pbMessage(5, pbTexts(8, name), pbInts(1, dims...), pbInts(2, 1), pbMessage(9, bytes.Repeat([]byte{0x3c}, dataBytes)))
}

func onnxInts(name string, numbers ...int) []byte {
	return pbMessage(5, pbTexts(8, name), pbInts(1, len(numbers)), pbInts(2, 7), pbInts(7, numbers...))
}

// onnxChain has nodes that each take the value before, from v0 to w, which is an RNN's W and R.
func onnxChain(length int, link func(output, input string) []byte) (nodes []byte) {
	for i := range length {
		nodes = append(nodes, link(fmt.Sprint("v", i+1), fmt.Sprint("v", i))...)
	}
	return slices.Concat(nodes, onnxNode("Identity", "w", fmt.Sprint("v", length)), onnxNode("RNN", "y", "x", "w", "w"))
}

func onnxFunction(name string, nodes ...[]byte) []byte {
	fields := slices.Concat(pbTexts(1, name), pbTexts(10, "local"))
	for _, node := range nodes {
		fields = append(fields, pbMessage(7, node)...)
	}
	return pbMessage(25, fields)
}

func onnxCall(name string) []byte { return slices.Concat(pbTexts(4, name), pbTexts(7, "local")) }

type hostileONNX struct {
	cause string
	file  []byte
}

func hostileONNXFiles() map[string]hostileONNX {
	const million = 1 << 20
	rnn, start := onnxNode("RNN", "y", "x", "w", "w"), onnxFloats("v0", 16, 1, 2, 2)
	var nested []byte
	for range 1000 {
		nested = pbMessage(1, pbTexts(4, "Loop"), pbMessage(5, pbTexts(1, "body"), pbMessage(6, nested)))
	}
	doubling := slices.Concat(onnxModel(pbMessage(1, onnxCall("f0"))), onnxFunction("f50"))
	for i := range 50 {
		next := onnxCall(fmt.Sprint("f", i+1))
		doubling = append(doubling, onnxFunction(fmt.Sprint("f", i), next, next)...)
	}
	var tower []byte
	for i := range 1000 {
		y := fmt.Sprint("y", i)
		tower = slices.Concat(tower, onnxNode("RNN", y, fmt.Sprint("x", i), "w", "w"), onnxNode("Squeeze", fmt.Sprint("x", i+1), y, "axis"))
	}
	return map[string]hostileONNX{
		"a terabyte of raw data": {"w has 16 bytes, which do not make shape", onnxModel(onnxFloats("w", 16, 1, million, million), rnn)},
		"a terabyte of varints": {"which do not make shape",
			onnxModel(pbMessage(5, pbTexts(8, "w"), pbInts(1, 1, million, million), pbInts(2, 10), pbInts(5, 1)), rnn)},
		"a terabyte field":    {"the file is cut off", slices.Concat(pbInts(1, 8), protowire.AppendVarint([]byte{7<<3 | 2}, 1<<40), rnn)},
		"overflowing shape":   {"overflows 64 bits", onnxModel(onnxFloats("w", 0, 1<<32, 1<<32), rnn)},
		"a terabyte of zeros": {"out of proportion", onnxModel(onnxInts("s", 1, million, million), onnxNode("ConstantOfShape", "w", "s"), rnn)},
		"a terabyte tiled":    {"out of proportion", onnxModel(start, onnxInts("s", 1, million, million), onnxNode("Tile", "w", "v0", "s"), rnn)},
		"a terabyte of state": {"out of proportion", onnxModel(start, onnxFloats("k", 8, 1, 1, 2), onnxInts("s", 1, 1<<40, 2),
			onnxNode("Expand", "h", "k", "s"), onnxNode("RNN", "y", "x", "v0", "v0", "", "", "h"))},
		"doubling size": {"out of proportion", onnxModel(start, onnxChain(80, func(out, in string) []byte { return onnxNode("Concat", out, in, in) }))},
		"doubling work": {"more than 200 operators", onnxModel(start, onnxChain(80, func(out, in string) []byte { return onnxNode("Add", out, in, in) }))},
		"a long chain":  {"more than 200 operators", onnxModel(start, onnxChain(3000, func(out, in string) []byte { return onnxNode("Neg", out, in) }))},
		"one matrix in a thousand layers": {"out of proportion",
			onnxModel(onnxFloats("w", 4*64*64, 1, 64, 64), onnxInts("axis", 1), onnxNode("Identity", "x0", "x"), tower)},
		"deep subgraphs":     {"nested more than 64 deep", onnxModel(nested)},
		"recursion":          {"nested more than 64 deep", slices.Concat(onnxModel(pbMessage(1, onnxCall("f"))), onnxFunction("f", onnxCall("f")))},
		"doubling functions": {"out of proportion", doubling},
		"a cycle":            {"a cycle", onnxModel(onnxNode("Neg", "w", "v"), onnxNode("Neg", "v", "w"), rnn)},
		"a name twice":       {"two values are named w", onnxModel(onnxFloats("w", 4, 1, 1, 1), onnxFloats("w", 4, 1, 1, 1), rnn)},
		"a missing value":    {"uses w, which nothing defines", onnxModel(rnn)},
		"two graphs":         {"two graphs", slices.Concat(onnxModel(), onnxModel())},
		"a sparse tensor": {"w is a sparse tensor",
			onnxModel(pbMessage(15, pbMessage(1, pbTexts(8, "w"), pbInts(2, 1)), pbInts(3, 1, million, million)), rnn)},
	}
}

// onnxThrift allows for the fixed share of work that even the smallest file may ask for.
func onnxThrift(file []byte) uint64 { return uint64(64<<20 + 1024*len(file)) }

func TestHostileONNXFilesAreRefusedAtOnce(t *testing.T) {
	for name, hostile := range hostileONNXFiles() {
		t.Run(name, func(t *testing.T) {
			var err error
			allocated := modeltest.HeapAllocated(func() { _, err = model.Parse[float32](hostile.file, model.Options{}) })
			require.ErrorIs(t, err, status.BadParameter)
			require.ErrorContains(t, err, hostile.cause)
			assert.Less(t, allocated, onnxThrift(hostile.file))
		})
	}
}

func TestALargeONNXFileIsNotRead(t *testing.T) {
	const hidden, unused = 360, 100 << 20 // a megabyte of W and R
	graph := slices.Concat(
		pbMessage(11, pbTexts(1, "x")), onnxFloats("w", 4*hidden*hidden, 1, hidden, hidden), onnxFloats("r", 4*hidden*hidden, 1, hidden, hidden),
		onnxNode("RNN", "y", "x", "w", "r"))
	// The last tensor's bytes are a hole in the file.
	beforeHole := func(id protowire.Number, fields ...[]byte) []byte {
		body := slices.Concat(fields...)
		return append(protowire.AppendVarint(protowire.AppendTag(nil, id, protowire.BytesType), uint64(len(body)+unused)), body...)
	}
	start := slices.Concat(pbInts(1, 8), beforeHole(7, graph, beforeHole(5, pbTexts(8, "table"), pbInts(1, unused/4), pbInts(2, 1), beforeHole(9))))
	file := modeltest.Write(t, "large.onnx", start)
	require.NoError(t, os.Truncate(file, int64(len(start)+unused)))

	assert.Less(t, modeltest.HeapAllocated(func() {
		m, err := model.Load[float32](file, model.Options{Threads: 1})
		require.NoError(t, err)
		require.NoError(t, m.Close())
	}), uint64(10<<20))
}

func FuzzONNX(f *testing.F) {
	seeds, err := fs.Glob(onnxFixtures(f), "*/*.onnx")
	require.NoError(f, err)
	for _, seed := range seeds {
		if data := onnxFixture(f, seed); len(data) < 8<<10 {
			f.Add(data)
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		testkit.Balanced(t)
		require.Less(t, modeltest.HeapAllocated(func() { useAllOf(t, file) }), onnxThrift(file))
	})
}

func useAllOf(t *testing.T, file []byte) {
	succeeds := func(err error) bool {
		if err != nil {
			require.ErrorIs(t, err, status.BadParameter)
			require.Equal(t, plain.Text(err.Error()), err.Error())
		}
		return err == nil
	}
	f, err := model.OpenBytes(file)
	if !succeeds(err) {
		return
	}
	defer f.Close()
	for _, tensor := range f.Tensors() {
		_, err := model.ReadTensor[float64](f, tensor.Name)
		succeeds(err)
	}
	for _, name := range f.RNNs() {
		if m, err := model.LoadFrom[float32](f, model.Options{Name: name, Threads: 1}); succeeds(err) {
			succeeds(m.Run(model.Batch[float32]{Size: 1, X: make([]float32, m.InputSize()), Y: make([]float32, m.OutputSize())}))
			require.NoError(t, m.Close())
		}
	}
}

// FuzzONNXOperators makes a well-formed graph of any bytes, since few mutations of a file get past its parser.
func FuzzONNXOperators(f *testing.F) {
	f.Add([]byte("the operators, their inputs and their attributes are all drawn from these bytes"))
	f.Fuzz(func(t *testing.T, choices []byte) { useAllOf(t, graphFrom(choices)) })
}

func graphFrom(choices []byte) []byte {
	operators := strings.Fields("Reshape Flatten Squeeze Unsqueeze Transpose Expand Tile Slice Split Concat Gather Shape Size " +
		"ConstantOfShape ConstantFill Cast CastLike Dropout Add Mul Div Neg Equal Where ReduceL2 RNN Other")
	numbers := []int{0, 1, -1, 2, 1, 0, 3, -2, 7, 1 << 31, math.MaxInt, math.MinInt}
	choose := func(count int) (choice int) {
		if len(choices) > 0 {
			choice, choices = int(choices[0])%count, choices[1:]
		}
		return choice
	}
	list := func() []int {
		list := make([]int, choose(5))
		for i := range list {
			list[i] = numbers[choose(len(numbers))]
		}
		return list
	}
	graph := slices.Concat(onnxFloats("w", 16, 1, 2, 2), onnxFloats("empty", 0, 1, 0, 2), onnxNode("RNN", "y", "x", "w", "w"), onnxNode("Shape", "s", "y"))
	names := []string{"x", "empty", "s", "y", "w"}
	recent := func() string { return names[len(names)-1-choose(len(names))] }
	for len(choices) > 0 && len(names) < 40 {
		output := fmt.Sprint("v", len(names))
		node := nodeFields(operators[choose(len(operators))], output, recent())
		for i := range choose(5) {
			input := fmt.Sprint(output, "_", i)
			if choose(3) == 0 {
				input = recent()
			} else {
				graph = append(graph, onnxInts(input, list()...)...)
			}
			node = append(node, pbTexts(1, input)...)
		}
		switch name := []string{"axis", "axis", "to", "start", "perm", "axes", "", "", ""}[choose(9)]; name {
		case "perm", "axes":
			node = append(node, pbMessage(5, pbTexts(1, name), pbInts(8, list()...))...)
		default:
			node = append(node, pbMessage(5, pbTexts(1, name), pbInts(3, numbers[choose(len(numbers))]))...)
		}
		graph, names = append(graph, pbMessage(1, node)...), append(names, output)
	}
	last := names[len(names)-1]
	return onnxModel(graph, onnxInts("row", 1, 1, -1), onnxNode("Reshape", "flat", last, "row"), onnxFloats("r", 4, 1, 1, 1),
		onnxNode("RNN", "as W", "x", "flat", "r"), onnxNode("RNN", "as X", last, "w", "w"), onnxNode("RNN", "as h", "x", "w", "w", "", "", last))
}
