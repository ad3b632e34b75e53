// Package cudnn_test uses the cuDNN face as its clients do: from C, through the built libraries.
package cudnn_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

const pkg = "rnnshim-cudnn"

// findings is what rnnshim check must report for a case. Any other case must be clean.
var findings = map[string][]string{
	"jax_returns_early_on_an_error":           {"leak handle", "leak rnn", "failed-call"},
	"jax_sets_a_rate_without_states":          {"portability rnn"},
	"cudajl_shares_one_states_buffer":         {"leak dropout"},
	"sample_keeps_its_handle_and_sets_twice":  {"leak handle"},
	"deepbench_goes_backward_after_inference": {"unfilled-reserve rnn"},
	"haste_ignores_statuses":                  {"failed-call"},

	"versions_and_messages":          {"failed-call"},
	"streams":                        {"use-after-destroy stream"},
	"refused_sets_change_nothing":    {"failed-call"},
	"refused_computes_write_nothing": {"failed-call"},
	"get_before_set":                 {"failed-call"},
	"lost_dropout":                   {"use-after-destroy dropout"},
	"wrong_destroys":                 {"wrong-kind filter", "double-destroy filter", "unknown-handle rnn"},
	"output_freed_before_backward":   {"use-after-destroy memory"},
	"overwrites_gradients":           {"portability rnn"},
	"passes_vendor_limits":           {"portability sequence", "portability tensor", "portability rnn", "portability dropout"},
	"only_an_lstm_clips":             {"no-effect rnn"},

	"stream_destroyed_before_a_compute_call": {"use-after-destroy stream"},

	"beams_have_own_keys_in_every_order":    {"portability attention"},
	"device_lengths_differ":                 {"portability sequence"},
	"lost_attention_dropout":                {"use-after-destroy dropout"},
	"refused_attention_writes_nothing":      {"failed-call"},
	"refused_attention_sets_change_nothing": {"failed-call"},
	"attention_before_set":                  {"failed-call"},
	"confuses_the_sequence_descriptors":     {"wrong-kind sequence"},
	"keys_freed_before_backward":            {"use-after-destroy memory"},
	"leaks_attention_descriptors":           {"leak attention", "leak sequence"},

	"old_numbers":                         {"failed-call"},
	"old_and_current_calls_mix":           {"failed-call"},
	"old_refusals_write_nothing":          {"failed-call"},
	"old_filter_is_too_small":             {"portability filter"},
	"old_output_is_freed_before_backward": {"use-after-destroy memory"},
	"old_plan_is_mishandled":              {"failed-call", "portability plan", "use-after-destroy plan", "double-destroy plan", "leak plan"},
	"old_algorithm_is_saved_and_restored": {"failed-call"},
	"old_results_are_mishandled":          {"not-owner algorithm", "wrong-kind algorithm", "double-destroy algorithm", "failed-call", "use-after-destroy algorithm", "leak algorithm"},
}

// distinct gives each rule and kind once. Refused calls count as one, whatever their kind.
func distinct(report facetest.Report) (lines []string) {
	seen := map[string]bool{}
	for _, line := range report.Summary() {
		if strings.HasPrefix(line, "failed-call") {
			line = "failed-call"
		}
		if !seen[line] {
			lines, seen[line] = append(lines, line), true
		}
	}
	return lines
}

// runCases runs each case of a program under rnnshim check.
func runCases(t *testing.T, program string) {
	t.Helper()
	names := strings.Fields(facetest.Run(t, program))
	require.NotEmpty(t, names)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			checked := facetest.Check(t, program, name)
			assert.Contains(t, []int{0, 23}, checked.Code, "23 is for findings, and any other code the program's own")
			assert.ElementsMatch(t, findings[name], distinct(checked.Report))
		})
	}
}

var caseSources = []string{"testdata/habits.c", "testdata/rules.c", "testdata/attention.c"}

func TestCases(t *testing.T) {
	for _, source := range caseSources {
		runCases(t, facetest.Client(t, pkg, source))
	}
}

func TestFindingsNameTheClientsLines(t *testing.T) {
	const source, name = "testdata/rules.c", "lost_dropout"
	checked := facetest.Check(t, facetest.Client(t, pkg, source), name)
	var lines []map[string]int
	for _, f := range checked.Findings {
		lines = append(lines, map[string]int{"call": f.Stacks["call"][0].Line, "destroyed": f.Stacks["destroyed"][0].Line})
	}
	assert.Contains(t, lines, facetest.MarkedLines(t, source, name))
}

func TestAbsentDevice(t *testing.T) {
	cmd := facetest.Command(facetest.Client(t, pkg, "testdata/train.c"))
	cmd.Env = append(cmd.Env, "RNNSHIM_DEVICE=abacus")
	out, err := cmd.CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(out), `cudnnCreate: RNNSHIM_DEVICE is "abacus"`)
}

func TestCPlusPlusNamesTheStructTags(t *testing.T) {
	facetest.Run(t, facetest.Client(t, pkg, "testdata/tags.cpp"))
}

func TestPython(t *testing.T) {
	facetest.Need(t, "python3")
	facetest.Run(t, "python3", "testdata/step.py", facetest.Built(t, "lib/rnnshim/compat/libcudnn.so.9"))
}
