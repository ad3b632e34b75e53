package model_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/leakcheck"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/status"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

const firstShard, secondShard = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"

func checkpoint(name string) string { return modeltest.Path("checkpoints/" + name) }

func openFile(t *testing.T, path string) *model.File {
	t.Helper()
	f, err := model.Open(path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, f.Close()) })
	return f
}

// assertComputes runs an RNN over the fixtures' x, and gives its description.
func assertComputes(t *testing.T, want []float64, f *model.File, name string) model.Description {
	t.Helper()
	m, err := model.LoadFrom[float64](f, model.Options{Name: name})
	require.NoError(t, err)
	defer m.Close()
	y := junk[float64](len(want))
	require.NoError(t, m.Run(model.Batch[float64]{Size: modeltest.Batch, X: expected[float64](t, "x"), Y: y}))
	testkit.Near(t, want, y, single, "%v: %s", f.Paths(), name)
	return testkit.Must(f.Describe(model.Options{Name: name}))
}

func assertIsTheLSTM(t *testing.T, f *model.File) model.Description {
	t.Helper()
	return assertComputes(t, expected[float64](t, "encoder.lstm/y"), f, "")
}

func resultOf(t *testing.T, name string) []float64 {
	tensor, ok := testkit.Must(safetensors.Deserialize(modeltest.Bytes(t, "checkpoints/results.safetensors"))).Tensor(name)
	require.True(t, ok, name)
	values := make([]float64, len(tensor.Data())/8)
	testkit.Must(binary.Decode(tensor.Data(), binary.LittleEndian, values))
	return values
}

func TestEveryFormatGivesTheSameLSTM(t *testing.T) {
	leakcheck.Verify(t)
	for name, want := range map[string]struct {
		format model.Format
		rnn    string
	}{
		"views.pt": {model.TorchSave, "."}, "views_legacy.pt": {model.TorchSave, "."}, "module.pt": {model.TorchSave, "rnn"},
		"training.pt": {model.TorchSave, "state_dict.rnn"}, "plain.npz": {model.Npz, "rnn"}, "compressed.npz": {model.Npz, "."},
	} {
		content := modeltest.Bytes(t, "checkpoints/"+name)
		for _, f := range []*model.File{openFile(t, modeltest.Write(t, "any.onnx", content)), testkit.Must(model.OpenBytes(content))} {
			description := assertIsTheLSTM(t, f)
			assert.Equal(t, want.format, f.Format(), name)
			assert.Equal(t, want.rnn, description.Name, name)
			assert.Empty(t, description.Warnings, name)
		}
	}
}

func TestDerivedAndTiedWeightsAgreeWithPyTorch(t *testing.T) {
	for file, count := range map[string]int{"derived.safetensors": 7, "tied.safetensors": 2} {
		f := openFile(t, checkpoint(file))
		require.Len(t, f.RNNs(), count)
		for _, name := range f.RNNs() {
			description := assertComputes(t, resultOf(t, name), f, name)
			assert.Empty(t, description.Warnings, name)
			assert.Equal(t, "float32", description.Config.Type.String(), name)
			assert.NotContains(t, " "+strings.Join(description.Unapplied, " "), " "+name+".")
		}
	}
}

func TestAWholeModuleTellsItsSettings(t *testing.T) {
	whole := assertComputes(t, resultOf(t, "relu"), openFile(t, checkpoint("relu_module.pt")), "")
	assert.True(t, whole.BatchFirst)
	assert.False(t, whole.MayBeReLU)
	traced := openFile(t, checkpoint("relu_traced.pt"))
	assertComputes(t, resultOf(t, "relu"), traced, "")
	assert.Equal(t, model.TorchScript, traced.Format())
}

func TestTorchScriptsSourceTellsEachModulesSettings(t *testing.T) {
	for _, file := range []string{"mixed_traced.pt", "mixed_scripted.pt"} {
		f := openFile(t, checkpoint(file))
		require.Len(t, f.RNNs(), 6)
		for _, name := range f.RNNs() {
			description := testkit.Must(f.Describe(model.Options{Name: name}))
			cell, manner, _ := strings.Cut(name, "_")
			assert.Equal(t, cell, description.Config.Cell.String(), "%s of %s", name, file)
			assert.Equal(t, manner == "first", description.BatchFirst, "%s of %s", name, file)
			assert.False(t, description.MayBeReLU, "%s of %s", name, file)
			assert.Empty(t, description.Warnings)
		}
	}
}

func TestReLUAmongTheHyperparametersGetsAWarning(t *testing.T) {
	f := openFile(t, checkpoint("relu_aside.pt"))
	assert.Equal(t, []string{"the RNN is run with tanh, but ReLU is named in hparams; choose ReLU if that is meant for it"},
		testkit.Must(f.Describe(model.Options{})).Warnings)
	assert.Empty(t, testkit.Must(f.Describe(model.Options{ReLU: true})).Warnings)
}

// renamedLSTM saves lstm.safetensors under a prefix, with more tensors. Each has the values of the one that it is
// mapped to, or is left out if that is "".
func renamedLSTM(t *testing.T, prefix string, more map[string]string) *model.File {
	lstm := testkit.Must(safetensors.Deserialize(modeltest.Bytes(t, "lstm.safetensors")))
	tensors := map[string]safetensors.TensorView{}
	for _, name := range lstm.Names() {
		tensors[prefix+name], _ = lstm.Tensor(name)
	}
	for key, source := range more {
		if tensors[key], _ = lstm.Tensor(source); source == "" {
			delete(tensors, key)
		}
	}
	return testkit.Must(model.OpenBytes(testkit.Must(safetensors.Serialize(tensors, nil))))
}

func TestWeightDropoutGivesTheTrueMatrix(t *testing.T) {
	for _, wrapper := range []string{"", "rnns.0."} {
		for _, raw := range []string{wrapper + "module.weight_hh_l0_raw", wrapper + "weight_hh_l0_raw"} { // Salesforce's, and fastai's
			for _, masked := range []string{"weight_hh_l1", ""} {
				description := assertIsTheLSTM(t, renamedLSTM(t, wrapper+"module.", map[string]string{raw: "weight_hh_l0", wrapper + "module.weight_hh_l0": masked}))
				assert.Empty(t, description.Unapplied, raw)
			}
		}
	}
}

func TestUnusedTensorsOfTheRNNsOwnModuleGetAWarning(t *testing.T) {
	const some = "bias_ih_l0"
	description := assertIsTheLSTM(t, renamedLSTM(t, "rnn.", map[string]string{"rnn.ln_h.weight": some, "rnn.bias": some, "rnn.bias_hh_l0_orig": some, "rnn2.bias": some}))
	assert.Equal(t, []string{"rnn.bias", "rnn.bias_hh_l0_orig", "rnn.ln_h.weight", "rnn2.bias"}, description.Unapplied)
	require.Len(t, description.Warnings, 1)
	assert.Contains(t, description.Warnings[0], "holds rnn.bias, rnn.bias_hh_l0_orig, rnn.ln_h.weight, which")
}

func copyOfShards(t *testing.T, without ...string) string {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS(checkpoint("shards"))))
	for _, name := range without {
		require.NoError(t, os.Remove(filepath.Join(folder, name)))
	}
	return folder
}

func TestShardsAreReadTogether(t *testing.T) {
	const index = "model.safetensors.index.json"
	for _, name := range []string{"", index, firstShard, secondShard} {
		f := openFile(t, checkpoint("shards/"+name))
		assertIsTheLSTM(t, f)
		assert.Len(t, f.Paths(), 3, name)
	}
	assertIsTheLSTM(t, openFile(t, filepath.Join(copyOfShards(t, index), firstShard)))

	_, err := model.Inspect(filepath.Join(copyOfShards(t, secondShard), firstShard), model.Options{})
	require.ErrorContains(t, err, "weight_ih_l1 cannot be read: "+secondShard)
	_, err = model.Inspect(filepath.Join(copyOfShards(t, secondShard, index), firstShard), model.Options{})
	require.ErrorContains(t, err, "it is a shard, and needs its index or all the others beside it: "+secondShard)
	_, err = model.Inspect(copyOfShards(t, index), model.Options{})
	require.ErrorContains(t, err, "it is a folder with no")
	_, err = model.OpenBytes(modeltest.Bytes(t, "checkpoints/shards/"+index))
	require.ErrorContains(t, err, "must be loaded from a path")
}

func TestAnIndexIsFollowedOnlyWithinItsFolder(t *testing.T) {
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "a.pt"), modeltest.Bytes(t, "checkpoints/views.pt"), 0o600))
	indexWith := func(other string) string {
		path := filepath.Join(folder, "net.index.json")
		text := testkit.Must(json.Marshal(map[string]map[string]string{"weight_map": {"weight_ih_l0": "a.pt", "fc.weight": other}}))
		require.NoError(t, os.WriteFile(path, text, 0o600))
		return path
	}
	assert.Equal(t, []string{"fc.weight"}, assertIsTheLSTM(t, openFile(t, indexWith("not downloaded"))).Unapplied)
	require.NoError(t, os.Symlink(zoo, filepath.Join(folder, "link")))
	for _, name := range []string{"../a.pt", zoo, "link"} {
		_, err := model.Open(indexWith(name))
		require.ErrorContains(t, err, name+": it is outside the model's folder")
	}

	// Hugging Face's cache has a folder of links into a folder of blobs.
	blobs, snapshot := copyOfShards(t), t.TempDir()
	for _, entry := range testkit.Must(os.ReadDir(blobs)) {
		require.NoError(t, os.Symlink(filepath.Join(blobs, entry.Name()), filepath.Join(snapshot, entry.Name())))
	}
	assertIsTheLSTM(t, openFile(t, snapshot))
}

func TestAnyTensorIsReadByName(t *testing.T) {
	f := openFile(t, checkpoint("training.pt"))
	assert.Contains(t, f.Tensors(), model.TensorInfo{Name: "state_dict.fc.weight", Type: "float32", Shape: []int{1, 6}})
	for name, want := range map[string][]float32{
		"state_dict.fc.weight": {0, 1, 2, 3, 4, 5}, "types.bool": {0, 1, 1}, "others.0": {0, 1, 100, 0, 1, 100}, "others.1": {0, 1, 1, 100}, "others.4": {100},
	} {
		assert.Equal(t, want, testkit.Must(model.ReadTensor[float32](f, name)), name)
	}
	for _, element := range []string{"float16", "bfloat16", "int8", "uint16", "int64"} {
		assert.Equal(t, element, testkit.Must(f.Tensor("types."+element)).Type)
		assert.Equal(t, []float64{0, 1, 100}, testkit.Must(model.ReadTensor[float64](f, "types."+element)), element)
	}
	integers := make([]int64, 3)
	require.NoError(t, model.ReadTensorInto(integers, f, "types.int8"))
	assert.Equal(t, []int64{0, 1, 100}, integers)
	for name, want := range map[string]string{
		"types.float16": "has type float16, want integers", "others.0": "has 6 elements, and there is room for 3",
		"others.2": "not a plain dense tensor", "others.3": "has type complex64", "absent": `no tensor named "absent"`,
	} {
		testkit.Refused(t, model.ReadTensorInto(integers, f, name), status.BadParameter, want)
	}
	require.NoError(t, f.Close())
	testkit.Refused(t, model.ReadTensorInto(integers, f, "types.int8"), status.UseAfterDestroy, "closed")
}

func TestADamagedArchiveIsNotRun(t *testing.T) {
	bias, _ := testkit.Must(safetensors.Deserialize(modeltest.Bytes(t, "lstm.safetensors"))).Tensor("bias_hh_l1")
	for _, name := range []string{"module.pt", "plain.npz"} {
		file := modeltest.Bytes(t, "checkpoints/"+name)
		file[bytes.Index(file, bias.Data())]++
		_, err := model.Parse[float32](file, model.Options{})
		require.ErrorContains(t, err, "reading rnn.bias_hh_l1: zip: checksum error", name)
	}
	for _, name := range []string{"views.pt", "views_legacy.pt", "compressed.npz"} {
		file := modeltest.Bytes(t, "checkpoints/"+name)
		for length := 32; length < len(file); length += 41 {
			_, err := model.OpenBytes(file[:length])
			require.ErrorContains(t, err, "cut off", "%s at %d", name, length)
		}
	}
}

func TestOnlyTheRNNIsReadFromAnArchive(t *testing.T) {
	const big = 8 << 20
	var file bytes.Buffer
	out, small := zip.NewWriter(&file), modeltest.Bytes(t, "checkpoints/plain.npz")
	for _, member := range testkit.Must(zip.NewReader(bytes.NewReader(small), int64(len(small)))).File {
		require.NoError(t, out.Copy(member))
	}
	array := modeltest.Npy(fmt.Sprintf("{'descr': '|u1', 'fortran_order': False, 'shape': (%d,)}", big), big)
	testkit.Must(io.Copy(testkit.Must(out.CreateHeader(&zip.FileHeader{Name: "big.npy"})), bytes.NewReader(array)))
	require.NoError(t, out.Close())
	assert.Less(t, modeltest.HeapAllocated(func() {
		require.NoError(t, testkit.Must(model.Parse[float32](file.Bytes(), model.Options{})).Close())
	}), uint64(1<<20))
}

func TestTiedLayersCannotMultiplyAFileWithoutEnd(t *testing.T) {
	text, dataBytes := header(shapes{"w": {256, 256}})
	ties := map[string]string{}
	for layer := range 200 {
		ties[fmt.Sprint("weight_ih_l", layer)], ties[fmt.Sprint("weight_hh_l", layer)] = "w", "w"
	}
	text = fmt.Sprintf(`{"__metadata__":%s,%s`, testkit.Must(json.Marshal(ties)), text[1:])
	_, err := model.Parse[float32](modeltest.Safetensors(text, dataBytes), model.Options{})
	require.ErrorContains(t, err, "the RNN's weights would expand from")
}
