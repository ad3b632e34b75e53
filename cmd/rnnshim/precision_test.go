package main

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"

	"github.com/rnnshim/rnnshim/internal/verify/problem"
	"github.com/rnnshim/rnnshim/tests/modeltest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func TestReducedProblemsVerify(t *testing.T) {
	for _, flags := range []string{
		"-m relu -l 2", "-m tanh -r 1", "-m gru --reset-before --weights miopen", "-m lstm --projection 40 --peepholes --c-steps",
	} {
		line := "rnn -c 1 -n 3,2 -k 3 -W 35 -H 70 -b 1 " + flags + " --precision "
		full := driveJSON(t, line+"float32")
		for precision, limit := range map[string]float64{"float16": 1e-4, "bfloat16": 1e-4, "int8": 0.0301} {
			report := driveJSON(t, line+precision)
			assert.InEpsilon(t, limit, report.Stages[0].Checks[0].Limit, 1e-9, precision)
			assert.Less(t, report.Bytes[problem.PreparedW], full.Bytes[problem.PreparedW]*2/3, line+precision)
		}
	}
}

func TestTheCallLogHasThePrecision(t *testing.T) {
	commands, original := commandsLogged(t, "rnn -m gru -c 1 -k 2 -H 70 --precision int8")
	require.Len(t, commands, 1)
	assert.Contains(t, commands[0], " --precision int8")
	assert.Equal(t, original.Stages[0].Checks, driveJSON(t, commands[0]).Stages[0].Checks)
}

func TestPrecisionFlagsAreChecked(t *testing.T) {
	enterRunFolder(t)
	for line, want := range map[string]string{
		"rnn --precision int8":                        "--precision int8 is for inference, not for training",
		"rnn_seq -F 1 --precision float16":            "--precision float16 is for inference, not for training",
		"rnn -c 1 --precision int4":                   "want bfloat16|float16|float32|int8",
		"rnn -c 1 --precision float32 --type float64": "cannot go with --type float64",
		"run lstm x.npy -o y.npy --verify":            "want --precision",
		"run lstm x.npy --precision int8":             "no output given",
	} {
		assertRefused(t, invoke(t, strings.Fields(line)...), want)
	}
}

func readFloat32s(t *testing.T, path string) (values []float64) {
	var narrow []float32
	require.NoError(t, npy.Read(strings.NewReader(contentOf(t, path)), &narrow))
	for _, value := range narrow {
		values = append(values, float64(value))
	}
	return values
}

func TestRunVerifyPrintsTheDifferenceFromFloat32(t *testing.T) {
	enterRunFolder(t)
	const line = "lstm x.npy --lengths 2,4,1 -o %sy.npy --hn %[1]sh.npy --cn %[1]sc.npy"
	mustRun(t, fmt.Sprintf(line, "full_"))
	got := invoke(t, strings.Fields("run --precision int8 --verify "+fmt.Sprintf(line, ""))...)
	require.Zero(t, got.code, got.stderr)
	assert.Regexp(t, `the weights take \d+ bytes in int8, and \d+ in float32\n`, got.stderr)
	for name, path := range map[string]string{"Y": "y.npy", "the final h": "h.npy", "the final c": "c.npy"} {
		full, reduced := readFloat32s(t, "full_"+path), readFloat32s(t, path)
		count := floats.Count(func(value float64) bool { return value != 0 }, full) // so not the padding
		printed := regexp.MustCompile(name + ` in int8 against float32: largest difference (\S+), RMS difference (\S+),`).FindStringSubmatch(got.stderr)
		require.NotNil(t, printed, got.stderr)
		for i, want := range []float64{floats.Distance(full, reduced, math.Inf(1)), floats.Distance(full, reduced, 2) / math.Sqrt(float64(count))} {
			assert.InEpsilon(t, want, testkit.Must(strconv.ParseFloat(printed[1+i], 64)), 0.005, name)
		}
	}
	assert.Empty(t, mustRun(t, "lstm x.npy --precision float16 --verify"), "it needs no output")
}

func TestValuesThatAreNotFiniteAreCountedApart(t *testing.T) {
	inf := math.Inf(1)
	assert.Equal(t, "largest difference 0.5, RMS difference 0.5, of values whose RMS is 2; 3 that are NaN or infinite in either run are left out",
		describeLoss([]float64{2, 1, inf, inf, 0}, []float64{2.5, math.NaN(), inf, 1, 0}, 1))
	assert.Equal(t, "no values to compare", describeLoss([]float64{0}, []float64{0}, 1))
}

func TestAFloat64ModelWithAPrecisionRunsInFloat32(t *testing.T) {
	enterRunFolder(t)
	mustRun(t, "zoo x.npy -o y.npy --rnn float64 --precision float16")
	testkit.Near(t, modeltest.Expected(t, "float64/y").Values, readFloat32s(t, "y.npy"), 0x1p-10)
}
