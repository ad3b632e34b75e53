//go:build linux && !rnnshim_portable

package check

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/internal/objects/object"
	"github.com/rnnshim/rnnshim/internal/tracking/findings"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
)

// Run takes over its process, so the test binary plays both the driver and the
// programs that it checks.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "drive":
		var options Options
		if err := json.Unmarshal([]byte(os.Args[2]), &options); err != nil {
			panic(err)
		}
		options.Report = os.Stderr
		code, err := Run(options)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = max(code, 1)
		}
		os.Exit(code)
	case len(os.Args) > 1 && os.Args[1] == "play":
		play(os.Args[2:])
	default:
		os.Exit(m.Run())
	}
}

func play(steps []string) {
	for i, step := range steps {
		switch step {
		case "leak":
			inCall(func() { trace.Created(object.NewID(object.Memory, uint64(i+1)), 100, "gradient") })
		case "warn":
			inCall(func() { trace.Warn(trace.NoEffect, object.RNN, 0, "idle") })
		case "kill":
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		case "panic":
			panic("on purpose")
		case "setsid":
			_, _ = syscall.Setsid()
		case "listen":
			listen()
		case "linger":
			fmt.Println(os.Getpid())
			time.Sleep(time.Minute)
		}
	}
}

func inCall(body func()) {
	defer trace.Enter("hipMalloc").Exit(nil)
	body()
}

// shell runs a script in which $0 is a program that uses the library.
func shell(script string) []string { return []string{"sh", "-c", script, os.Args[0]} }

type run struct {
	*exec.Cmd
	t      *testing.T
	json   string
	stderr strings.Builder
}

func prepare(t *testing.T, options Options) *run {
	r := &run{t: t, json: filepath.Join(t.TempDir(), "report.json")}
	options.JSON = r.json
	encoded, err := json.Marshal(options)
	require.NoError(t, err)
	scratch := t.TempDir()
	r.Cmd = exec.Command(os.Args[0], "drive", string(encoded))
	r.Env, r.Stderr = append(os.Environ(), "TMPDIR="+scratch, "GORACE=atexit_sleep_ms=0"), &r.stderr
	t.Cleanup(func() {
		left, _ := os.ReadDir(scratch)
		assert.Empty(t, left, "ledgers are removed")
	})
	return r
}

func (r *run) expect(code int) (stdout string) {
	r.t.Helper()
	output, _ := r.Output()
	require.Equal(r.t, code, r.ProcessState.ExitCode(), r.stderr.String())
	return string(output)
}

func (r *run) report() (report findings.Report) {
	data, err := os.ReadFile(r.json)
	require.NoError(r.t, err)
	require.NoError(r.t, json.Unmarshal(data, &report))
	return report
}

func TestExitCodes(t *testing.T) {
	for _, c := range []struct {
		script string
		failOn findings.Severity
		code   int
		says   string
	}{
		{`"$0" play`, findings.Warning, 0, "clean: no findings"},
		{`"$0" play leak`, findings.Error, 23, "1 error, 0 warnings"},
		{`"$0" play leak; exit 7`, findings.Error, 7, "1 error"},
		{`exec "$0" play leak panic`, findings.Error, 2, "live when the process was cut short"},
		{`"$0" play warn`, findings.Error, 0, "0 errors, 1 warning"},
		{`"$0" play warn`, findings.Warning, 23, "1 warning"},
		{`true`, findings.Error, 0, "never loaded"},
		{`true`, findings.Warning, 23, "NOT CHECKED"},
		{`ulimit -f 1; "$0" play leak`, findings.Error, 0, "NOT CHECKED"},
	} {
		r := prepare(t, Options{Command: shell(c.script), FailOn: c.failOn})
		r.expect(c.code)
		assert.Contains(t, r.stderr.String(), c.says)
		assert.Equal(t, strings.HasPrefix(c.says, "clean"), strings.Contains(r.stderr.String(), "clean"))
	}
	prepare(t, Options{Command: []string{"./absent"}}).expect(127)
	prepare(t, Options{Command: []string{"./check.go"}}).expect(126)
}

func TestStreamsAndEnvironmentPassThrough(t *testing.T) {
	r := prepare(t, Options{Command: shell(`cat; echo "$HOME"; echo complaint >&2`), Environment: []string{"HOME=replaced"}})
	r.Stdin = strings.NewReader("input\n")
	assert.Equal(t, "input\nreplaced\n", r.expect(0))
	assert.True(t, strings.HasPrefix(r.stderr.String(), "complaint\n"))
	assert.False(t, r.report().Complete)
}

func TestChildrenAreMergedEvenIfTheyOutliveTheProgram(t *testing.T) {
	r := prepare(t, Options{Command: shell(`cd "$TMPDIR"; "$0" play leak leak; (sleep 0.1; "$0" play leak) &`), Wait: time.Minute})
	r.expect(23)
	found := r.report().Findings
	require.Len(t, found, 1)
	assert.Equal(t, int64(3), found[0].Count)
	assert.Equal(t, int64(300), found[0].Bytes)
	assert.False(t, found[0].CutShort)
}

func TestAProcessThatStaysIsNotBlamed(t *testing.T) {
	r := prepare(t, Options{Command: shell(`("$0" play leak warn linger 2>/dev/null &) | head -1`)})
	pid, err := strconv.Atoi(strings.TrimSpace(r.expect(0)))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	assert.Contains(t, r.stderr.String(), "still running")
	assert.Contains(t, r.stderr.String(), "0 errors, 1 warning, and NOT CHECKED")
}

func TestADeletedProgramThatWasKilledIsStillReported(t *testing.T) {
	copied := filepath.Join(t.TempDir(), "copy")
	r := prepare(t, Options{Command: shell(fmt.Sprintf(`cp "$0" %[1]q; exec 3<%[1]q; rm %[1]q; exec /dev/fd/3 play leak kill`, copied))})
	r.expect(128 + 9)
	assert.Contains(t, r.stderr.String(), "ended by SIGKILL")
	found := r.report().Findings
	require.Len(t, found, 1)
	assert.True(t, found[0].CutShort)
	assert.Equal(t, "check_test.go", found[0].Stacks.Created[0].File)
}

func TestSignalsReachTheProgram(t *testing.T) {
	r := prepare(t, Options{Command: []string{os.Args[0], "play", "leak", "linger"}})
	stdout, err := r.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, r.Start())
	_, err = bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, r.Process.Signal(syscall.SIGTERM))
	require.Error(t, r.Wait())
	assert.Equal(t, 128+15, r.ProcessState.ExitCode())
	assert.Len(t, r.report().Findings, 1)
}

func TestWrittenSuppressionsMakeTheRunClean(t *testing.T) {
	command, path := shell(`"$0" play leak leak warn`), filepath.Join(t.TempDir(), "pools.supp")
	prepare(t, Options{Command: command, WriteSuppressions: path}).expect(23)
	r := prepare(t, Options{Command: command, Suppressions: path, FailOn: findings.Warning})
	r.expect(0)
	assert.Contains(t, r.stderr.String(), "line 1, 2 uses: leak memory ^")
	assert.Contains(t, r.stderr.String(), "line 2, 1 use: no-effect rnn ^")
}

func TestABadFileStopsTheRunBeforeItStarts(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent", "file")
	for _, options := range []Options{{Suppressions: absent}, {WriteSuppressions: absent}} {
		options.Command = shell("echo ran")
		r := prepare(t, options)
		assert.Empty(t, r.expect(1))
		assert.Contains(t, r.stderr.String(), absent)
	}
}

func TestALedgerWrittenInPlainC(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		t.Skip("needs gcc")
	}
	for _, flag := range []string{"-O1", "-fsanitize=address"} {
		program := filepath.Join(t.TempDir(), "plain")
		output, err := exec.Command("gcc", "-g", "-Wall", "-Wextra", "-Werror", flag, "testdata/plain.c", "-o", program).CombinedOutput()
		require.NoError(t, err, "%s", output)
		for code, command := range map[int][]string{23: {program}, 128 + 6: shell("ulimit -c 0; " + program + " abort; exit $?")} {
			r := prepare(t, Options{Command: command})
			line := r.expect(code)
			found := r.report().Findings
			require.Len(t, found, 1)
			assert.Equal(t, code != 23, found[0].CutShort)
			frames := found[0].Stacks.Created
			require.Len(t, frames, 2)
			assert.Equal(t, "make_layer at testdata/plain.c:"+line, frames[0].String())
			assert.Equal(t, "main", frames[1].Function)
		}
	}
}
