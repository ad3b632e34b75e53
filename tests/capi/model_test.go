package capi_test

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func TestAModelsStepperStartsAndRestartsFromTheFilesStates(t *testing.T) {
	t.Parallel()
	fixtures := testkit.Must(zip.OpenReader(modeltest.Path("onnx.zip")))
	defer fixtures.Close()
	const name = "whole/state_for_each_sequence"
	var want struct{ X, Y []float64 }
	require.NoError(t, json.Unmarshal(testkit.Must(fs.ReadFile(fixtures, name+".json")), &want))
	args := []string{modeltest.Write(t, "model.onnx", testkit.Must(fs.ReadFile(fixtures, name+".onnx")))}
	for _, value := range want.X {
		args = append(args, strconv.FormatFloat(value, 'g', -1, 64))
	}
	var got []float64
	for value := range strings.FieldsSeq(facetest.Output(t, facetest.Command(client(t, "step_twice"), args...))) {
		got = append(got, testkit.Must(strconv.ParseFloat(value, 64)))
	}
	testkit.Near(t, slices.Repeat(want.Y, 2), got, 1e-6)
}
