package capi_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

func readReport(t *testing.T, path string) facetest.Report {
	t.Helper()
	r := facetest.ReadReport(t, path)
	assert.True(t, r.Complete)
	return r
}

func TestCheckNamesRuleAndLine(t *testing.T) {
	t.Parallel()
	program := client(t, "misuse")
	check := func(t *testing.T, testCase string) (facetest.Report, int) {
		checked := facetest.Check(t, program, testCase)
		assert.True(t, checked.Complete)
		return checked.Report, checked.Code
	}
	exitCodes := map[string]int{"error": 23, "warning": 0}

	for _, want := range []struct {
		testCase, rule, severity, kind, message string
		count, bytes                            int
	}{
		{"leak", "leak", "error", "memory", "rnnshimFree", 3, 300},
		{"leak_by_get", "leak", "error", "dropout", "rnnshimDestroyDropoutDescriptor", 1, 0},
		{"leak_by_recurrent_get", "leak", "error", "dropout", "rnnshimGetRNNRecurrentDropout", 1, 0},
		{"leak_by_asking", "leak", "error", "dropout", "rnnshimGetRNNRecurrentDropout", 1, 0},
		{"leak_attention", "leak", "error", "attention", "rnnshimDestroyAttentionDescriptor", 1, 0},
		{"leak_by_attention_get", "leak", "error", "dropout", "rnnshimGetAttentionDescriptor", 1, 0},
		{"double_destroy", "double-destroy", "error", "handle", "destroyed already", 1, 0},
		{"use_after_destroy", "use-after-destroy", "error", "memory", "freed", 1, 0},
		{"wrong_kind", "wrong-kind", "error", "tensor", "tensor#1", 1, 0},
		{"unknown_handle", "unknown-handle", "error", "rnn", "0x1234", 1, 0},
		{"not_owner", "not-owner", "error", "dropout", "rnn#1", 1, 0},
		{"buffer_overrun", "buffer-overrun", "error", "memory", "480 bytes", 1, 0},
		{"failed_call", "failed-call", "warning", "none", "handle is NULL", 1, 0},
		{"no_effect", "no-effect", "warning", "rnn", "between layers", 1, 0},
		{"unfilled_reserve", "unfilled-reserve", "warning", "rnn", "reserve", 1, 0},
	} {
		t.Run(want.testCase, func(t *testing.T) {
			r, code := check(t, want.testCase)
			assert.Equal(t, exitCodes[want.severity], code)
			require.Len(t, r.Findings, 1)
			got := r.Findings[0]
			assert.Equal(t, []string{want.rule, want.severity, want.kind}, []string{got.Rule, got.Severity, got.Kind})
			assert.Equal(t, []int{want.count, want.bytes}, []int{got.Count, got.Bytes})
			assert.Contains(t, got.Message, want.message)
			assert.False(t, got.CutShort)
			for stack, line := range facetest.MarkedLines(t, "testdata/misuse.c", want.testCase) {
				require.NotEmpty(t, got.Stacks[stack], stack)
				assert.Equal(t, facetest.Frame{Function: want.testCase, Line: line}, got.Stacks[stack][0], stack)
			}
		})
	}
	t.Run("clean", func(t *testing.T) {
		r, code := check(t, "clean")
		assert.Zero(t, code)
		assert.Empty(t, r.Findings)
	})
}

func TestEnvironmentAsksForOutputs(t *testing.T) {
	t.Parallel()
	program := client(t, "misuse")
	with := func(t *testing.T, variable, file, testCase string) (path string) {
		path = filepath.Join(t.TempDir(), file)
		cmd := facetest.Command(program, testCase)
		cmd.Env = append(cmd.Env, variable+"="+path)
		assert.Empty(t, facetest.Output(t, cmd))
		return path
	}

	t.Run("report", func(t *testing.T) {
		r := readReport(t, with(t, "RNNSHIM_REPORT", "report.json", "leak"))
		require.Len(t, r.Findings, 1)
		assert.Equal(t, 3, r.Findings[0].Count)
		assert.Equal(t, facetest.Frame{Function: "leak", Line: facetest.MarkedLines(t, "testdata/misuse.c", "leak")["created"]}, r.Findings[0].Stacks["created"][0])
	})
	t.Run("profile", func(t *testing.T) {
		assert.Regexp(t, `rnnshimMalloc +3 +[\d.]+ +300 +300`, facetest.Read(t, with(t, "RNNSHIM_PROFILE", "profile", "leak")))
	})
	t.Run("log", func(t *testing.T) {
		log := facetest.Read(t, with(t, "RNNSHIM_LOG", "log", "buffer_overrun"))
		assert.Contains(t, log, "rnnshimCreateRNNDescriptor(rnnDesc=&rnn#1) = success\n")
		assert.Regexp(t, `rnnshimSetRNNDescriptor\(rnnDesc=rnn#1, config=&\{cell=RNNSHIM_CELL_LSTM, .*hiddenSize=5, .*\}, dropoutDesc=dropout#1\)`, log)
		assert.Regexp(t, `rnnshimMalloc\(handle=NULL, block=&0x\w+, bytes=4, label="y"\) = success`, log)
		assert.Regexp(t, `rnnshimRNNForward\(.*mode=RNNSHIM_INFERENCE, args=&\{xDesc=sequence#1, x=0x.*\) = buffer-overrun: y needs`, log)
	})
}

func TestAttentionIsLoggedAndProfiled(t *testing.T) {
	t.Parallel()
	log, profile := filepath.Join(t.TempDir(), "log"), filepath.Join(t.TempDir(), "profile")
	cmd := facetest.Command(client(t, "attention"), "training_step")
	cmd.Env = append(cmd.Env, "RNNSHIM_LOG="+log, "RNNSHIM_PROFILE="+profile)
	facetest.Output(t, cmd)
	assert.Regexp(t, `rnnshimSetAttentionDescriptor\(attentionDesc=attention#1, config=&\{.*heads=2, .*\}, weightDropoutDesc=NULL, `, facetest.Read(t, log))
	assert.Regexp(t, `rnnshimAttentionForward\(.*mode=RNNSHIM_TRAINING, args=&\{qDesc=sequence#1, .*windowCount=5, .*\) = success`, facetest.Read(t, log))
	for function, calls := range map[string]string{"Forward": "1", "BackwardData": "1", "BackwardWeights": "2"} {
		assert.Regexp(t, "rnnshimAttention"+function+" +"+calls+" ", facetest.Read(t, profile))
	}
}

func TestRepeatedStacksAreToldApart(t *testing.T) {
	t.Parallel()
	for _, level := range []string{"-O0", "-O2"} {
		path := filepath.Join(t.TempDir(), "report.json")
		cmd := facetest.Command(facetest.Client(t, "rnnshim", "testdata/stacks.c", level))
		cmd.Env = append(cmd.Env, "RNNSHIM_REPORT="+path)
		facetest.Output(t, cmd)
		counts := map[string]int{}
		for _, f := range readReport(t, path).Findings {
			stack := f.Stacks["created"]
			require.Greater(t, len(stack), 2)
			counts[stack[len(stack)-2].Function] += f.Count
		}
		assert.Equal(t, map[string]int{"left": 400, "right": 400, "raising": 400}, counts, level)
	}
}

func TestLoggedCommandsRun(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "log")
	cmd := facetest.Command(client(t, "injection"), "calls_that_may_want_scratch")
	cmd.Env = append(cmd.Env, "RNNSHIM_LOG="+path)
	facetest.Output(t, cmd)
	succeeded := regexp.MustCompile(`(?m)^(.*)\nrnnshim(RNN|Dropout)(Forward|Backward\w*)\(.* = success$`)
	lines := map[string]bool{}
	for _, call := range succeeded.FindAllStringSubmatch(facetest.Read(t, path), -1) {
		lines[call[1]] = true
	}
	assert.Len(t, lines, 5, "three RNN calls and two dropout calls")
	for line := range lines {
		arguments, isCommand := strings.CutPrefix(line, "rnnshim ")
		require.True(t, isCommand, line)
		facetest.Output(t, facetest.Command(facetest.Built(t, "bin/rnnshim"), strings.Fields(arguments)...))
	}
}

func TestRefusalsInAForkedChildAreNotClean(t *testing.T) {
	t.Parallel()
	driver, program := facetest.Built(t, "bin/rnnshim"), client(t, "forked")
	assert.Contains(t, facetest.Output(t, facetest.Command(driver, "check", "--", program)), "clean: no findings")
	assert.Regexp(t, `made by fork.*\n.*NOT CHECKED`, facetest.Output(t, facetest.Command(driver, "check", "--", program, "call")))
}
