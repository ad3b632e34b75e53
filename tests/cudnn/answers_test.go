package cudnn_test

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

// differences has, for each case in which NVIDIA's cuDNN answers otherwise, the subjects that differ. docs/cudnn.md explains them.
var differences = map[string]string{
	// It refuses these or fails in them, and rnnshim runs them with a warning.
	"dynamic_without_a_build": "y hy cy dx dhx dcx dw",
	"dropout_without_states":  "Forward y hy dx dhx dw",
	"dropout_with_no_states":  "Forward y dx",
	"no_dx":                   "BackwardData dhx dw",
	"no_y_going_back":         "BackwardWeights dw",
	"overwritten_gradients":   "BackwardWeights dw",

	// Its kernel faults, and rnnshim refuses the call.
	"no_y": "Forward",

	// It lets a gradient through where there is no derivative.
	"relu_at_zero":    "dx dhx",
	"clip_of_nan":     "dcx",
	"clip_passes_nan": "dcx",

	// It leaves in attention's padding whatever it computed there.
	"attention_filled":              "out",
	"attention_ragged_in_inference": "out",

	// Its results are not those of the formulas.
	"attention_unprojected_values":   "out dq dk dw",
	"attention_drops_outputs":        "dq dk dv dw",
	"attention_drops_biased_outputs": "dq dk dv dw",
}

// answers has, by subject, the values of a tensor or the status of a call that failed.
type answers map[string][]string

func answersByCase(printed string) map[string]answers {
	all := map[string]answers{}
	for line := range strings.Lines(printed) {
		words := strings.Fields(line)
		if all[words[0]] == nil {
			all[words[0]] = answers{}
		}
		all[words[0]][words[1]] = words[2:]
	}
	return all
}

// toleranceOf allows for the six digits that are printed, or for a few roundings to the 16-bit type that a case names.
func toleranceOf(name string) float64 {
	switch {
	case strings.Contains(name, "bfloat16"):
		return 1.6e-2
	case strings.Contains(name, "half"), name == "attention_in_float": // NVIDIA's ran that in TF32, which has as many digits
		return 2e-3
	}
	return 1.1e-5
}

func differingSubjects(ours, theirs answers, tolerance float64) (subjects []string) {
	agree := func(a, b string) bool {
		x, badX := strconv.ParseFloat(a, 64)
		y, badY := strconv.ParseFloat(b, 64)
		return a == b || badX == nil && badY == nil && math.Abs(x-y) <= tolerance*max(1, math.Abs(y))
	}
	either := maps.Clone(ours)
	maps.Copy(either, theirs)
	for subject := range either {
		if !slices.EqualFunc(ours[subject], theirs[subject], agree) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

// cudnn.txt is what answers.c printed with NVIDIA's library on a GPU; docs/cudnn.md says how to record it.
func TestAnswersAreNVIDIAs(t *testing.T) {
	program := facetest.Client(t, pkg, "testdata/answers/answers.c")
	names := strings.Fields(facetest.Run(t, program))
	ours, theirs := answersByCase(facetest.Run(t, program, names...)), answersByCase(facetest.Read(t, "testdata/answers/cudnn.txt"))
	require.ElementsMatch(t, names, slices.Collect(maps.Keys(theirs)), "the cases that were recorded")
	require.Subset(t, names, slices.Collect(maps.Keys(differences)))
	for _, name := range names {
		assert.ElementsMatch(t, strings.Fields(differences[name]), differingSubjects(ours[name], theirs[name], toleranceOf(name)),
			"%s\nours:   %v\ntheirs: %v", name, ours[name], theirs[name])
	}
}

func TestWhatNVIDIAsWouldNotRunDrawsAWarning(t *testing.T) {
	program := facetest.Client(t, pkg, "testdata/answers/answers.c")
	for name, want := range map[string][]string{
		"persistent":              nil,
		"dropout_between_layers":  nil,
		"dynamic_without_a_build": {"portability rnn"},
		"dropout_without_states":  {"portability rnn"},
		"dropout_with_no_states":  {"portability dropout"},
		"no_dx":                   {"portability rnn"},
		"no_y_going_back":         {"portability rnn"},
		"overwritten_gradients":   {"portability rnn"},
	} {
		assert.Equal(t, want, distinct(facetest.Check(t, program, name).Report), name)
	}
}
