package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/modeltest"
)

func TestRunSaysWhatItLeftOut(t *testing.T) {
	enterRunFolder(t)
	got := invoke(t, "run", modeltest.Path("checkpoints/module.pt"), "x.npy", "-o", "y.npy")
	assert.Equal(t, outcome{stderr: "rnnshim: only the RNN was run; not applied: fc.weight\n"}, got)
	assertArray(t, modeltest.Expected(t, "encoder.lstm/y"), "y.npy")

	assert.Equal(t, outcome{}, invoke(t, "run", "lstm", "x.npy", "-o", "y.npy"))
	assert.Contains(t, invoke(t, "run", "lstm", "x.npy", "-o", "y.csv").stderr, "warning: y.csv is in the .npy format")
	assert.Equal(t, contentOf(t, "y.npy"), contentOf(t, "y.csv"))

	batchFirst := []string{"run", modeltest.Path("checkpoints/relu_module.pt"), "x.npy", "-o", "y.npy"}
	assert.Contains(t, invoke(t, batchFirst...).stderr, "made with the batch first")
	assert.Equal(t, outcome{}, invoke(t, append(batchFirst, "--batch-first")...))

	const one = `{"dtype":"F32","shape":[1,1],"data_offsets":`
	cell := modeltest.Safetensors(`{"weight_ih":`+one+`[0,4]},"weight_hh":`+one+`[4,8]},"ln_h":`+one+`[8,12]}}`, 12)
	require.NoError(t, os.WriteFile("cell", cell, 0o600))
	saveArray(t, "x.npy", modeltest.Array{Shape: []int{1}, Values: []float64{1}})
	for _, line := range []string{"run cell x.npy -o y.npy", "info cell"} {
		assert.Contains(t, invoke(t, strings.Fields(line)...).stderr, "rnnshim: warning: cell: the RNN's own module also holds ln_h,")
	}
}

func TestRunTakesArraysFromAnArchive(t *testing.T) {
	enterRunFolder(t)
	saveArray(t, "h", modeltest.Expected(t, "encoder.lstm/h0"))
	saveArray(t, "c", modeltest.Expected(t, "encoder.lstm/c0"))
	for path, members := range map[string]map[string]string{
		"all.npz": {"x.npy": "odd.npy", "h0.npy": "h", "cell.npy": "c", "lengths.npy": "lengths.npy"},
		"one.npz": {"arr_0.npy": "x.npy"},
	} {
		contents := map[string][]byte{}
		for name, source := range members {
			contents[name] = []byte(contentOf(t, source))
		}
		require.NoError(t, os.WriteFile(path, modeltest.Zip(contents), 0o600))
	}
	mustRun(t, "lstm one.npz -o y.npy")
	assertArray(t, modeltest.Expected(t, "encoder.lstm/y"), "y.npy")
	mustRun(t, "lstm all.npz -o y.npy --h0 all.npz --c0 all.npz:cell --lengths all.npz")
	assertArray(t, modeltest.Expected(t, "encoder.lstm/ragged_y"), "y.npy")

	require.NoError(t, os.CopyFS("shards", os.DirFS(modeltest.Path("checkpoints/shards"))))
	for line, want := range map[string]string{
		"lstm all.npz -o y.npy --c0 all.npz":                      "no array named c0, only cell, h0, lengths, x; choose one as all.npz:cell",
		"lstm one.npz:x -o y.npy":                                 "no array named x, only arr_0",
		"lstm all.npz:x -o all.npz":                               "it is an input",
		"lstm x.npy --h0 all.npz --hn all.npz":                    "it is an input",
		"shards x.npy -o shards/model-00002-of-00002.safetensors": "it is an input",
	} {
		assertRefused(t, invoke(t, strings.Fields("run "+line)...), want)
	}
}

func TestRunTakesASeriesOfIntegersForAModelWithOneInput(t *testing.T) {
	enterRunFolder(t)
	saveArray(t, "column.npy", modeltest.Array{Shape: []int{3, 1}, Values: []float64{2, 4, 1}})
	want := mustRun(t, "lstm.pt column.npy -o -")
	assert.Contains(t, want, "'shape': (3, 1)")
	assert.Equal(t, want, mustRun(t, "lstm.pt lengths.npy -o -"))

	saveArray(t, "step.npy", modeltest.Array{Shape: []int{1}, Values: []float64{2}})
	assert.Contains(t, mustRun(t, "lstm.pt step.npy -o -"), "'shape': (1,)")
}
