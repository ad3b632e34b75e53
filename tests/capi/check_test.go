package capi_test

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// report is the documented JSON form.
type report struct {
	Complete bool
	Findings []struct {
		Rule, Severity, Kind, Message string
		Count, Bytes                  int
		CutShort                      bool `json:"cut_short"`
		Stacks                        map[string][]frame
	}
}

type frame struct {
	Function string
	Line     int
}

func readReport(t *testing.T, path string) (r report) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(read(t, path)), &r))
	assert.True(t, r.Complete)
	return r
}

// markedLines gives the lines that misuse.c marks for a case, by stack.
func markedLines(t *testing.T, testCase string) map[string]int {
	t.Helper()
	mark, lines := regexp.MustCompile(`/\* `+testCase+`: (\w+) \*/`), map[string]int{}
	for i, line := range strings.Split(read(t, "testdata/misuse.c"), "\n") {
		if m := mark.FindStringSubmatch(line); m != nil {
			lines[m[1]] = i + 1
		}
	}
	require.NotEmpty(t, lines)
	return lines
}

func TestCheckNamesRuleAndLine(t *testing.T) {
	t.Parallel()
	program := client(t, "misuse")
	check := func(t *testing.T, testCase string) (report, int) {
		path := filepath.Join(t.TempDir(), "report.json")
		cmd := command(built(t, "bin/rnnshim"), "check", "--json", path, "--", program, testCase)
		out, _ := cmd.CombinedOutput()
		t.Logf("%s", out)
		return readReport(t, path), cmd.ProcessState.ExitCode()
	}
	exitCodes := map[string]int{"error": 23, "warning": 0}

	for _, want := range []struct {
		testCase, rule, severity, kind, message string
		count, bytes                            int
	}{
		{"leak", "leak", "error", "memory", "rnnshimFree", 3, 300},
		{"leak_by_get", "leak", "error", "dropout", "rnnshimDestroyDropoutDescriptor", 1, 0},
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
			for stack, line := range markedLines(t, want.testCase) {
				require.NotEmpty(t, got.Stacks[stack], stack)
				assert.Equal(t, frame{want.testCase, line}, got.Stacks[stack][0], stack)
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
		cmd := command(program, testCase)
		cmd.Env = append(cmd.Env, variable+"="+path)
		assert.Empty(t, output(t, cmd))
		return path
	}

	t.Run("report", func(t *testing.T) {
		r := readReport(t, with(t, "RNNSHIM_REPORT", "report.json", "leak"))
		require.Len(t, r.Findings, 1)
		assert.Equal(t, 3, r.Findings[0].Count)
		assert.Equal(t, frame{"leak", markedLines(t, "leak")["created"]}, r.Findings[0].Stacks["created"][0])
	})
	t.Run("profile", func(t *testing.T) {
		assert.Regexp(t, `rnnshimMalloc +3 +[\d.]+ +300 +300`, read(t, with(t, "RNNSHIM_PROFILE", "profile", "leak")))
	})
	t.Run("log", func(t *testing.T) {
		log := read(t, with(t, "RNNSHIM_LOG", "log", "buffer_overrun"))
		assert.Contains(t, log, "rnnshimCreateRNNDescriptor(rnnDesc=&rnn#1) = success\n")
		assert.Regexp(t, `rnnshimSetRNNDescriptor\(rnnDesc=rnn#1, config=&\{cell=RNNSHIM_CELL_LSTM, .*hiddenSize=5, .*\}, dropoutDesc=dropout#1\)`, log)
		assert.Regexp(t, `rnnshimMalloc\(handle=NULL, block=&0x\w+, bytes=4, label="y"\) = success`, log)
		assert.Regexp(t, `rnnshimRNNForward\(.*mode=RNNSHIM_INFERENCE, args=&\{xDesc=sequence#1, x=0x.*\) = buffer-overrun: y needs`, log)
	})
}
