//go:build linux && !rnnshim_portable

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/model"
	"github.com/rnnshim/rnnshim/tests/facetest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func hiddenFiles() []string { return testkit.Must(filepath.Glob(".rnnshim-*")) }

func lstmInput(steps, batch int) arrayfile.Shape {
	return arrayfile.Shape{steps, batch, testkit.Must(model.Inspect("lstm", model.Options{})).Config.InputSize}
}

// saveZeros writes a file that takes no room on the disk.
func saveZeros(t *testing.T, path string, shape arrayfile.Shape) {
	var header bytes.Buffer
	require.NoError(t, arrayfile.WriteNpy[float32](&header, shape, nil))
	require.NoError(t, os.WriteFile(path, header.Bytes(), 0o600))
	require.NoError(t, os.Truncate(path, int64(header.Len()+4*shape.Elements())))
}

func TestAnInterruptedRunLeavesNoFile(t *testing.T) {
	driver := facetest.Built(t, "bin/rnnshim")
	enterRunFolder(t)
	saveZeros(t, "x.npy", lstmInput(1, 100000))
	// Whoever runs the tests may ignore some, as under nohup. A caught one is not inherited.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT)
	defer signal.Reset(unix.SIGHUP, unix.SIGINT)
	for _, s := range []syscall.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGPIPE} {
		// Y has been written by the time that h, which overfills the pipe, begins.
		run := facetest.Command(driver, "run", "lstm", "x.npy", "-o", "y.npy", "--hn", "-")
		stdout := testkit.Must(run.StdoutPipe())
		require.NoError(t, run.Start())
		testkit.Must(stdout.Read([]byte{0}))
		require.Len(t, hiddenFiles(), 1)
		if s == unix.SIGPIPE {
			require.NoError(t, stdout.Close())
			require.EqualError(t, run.Wait(), "exit status 1")
		} else {
			require.NoError(t, run.Process.Signal(s))
			require.EqualError(t, run.Wait(), "signal: "+s.String())
		}
		assert.Empty(t, hiddenFiles(), s)
		assert.NoFileExists(t, "y.npy", s)
	}
}

func TestAnInputTooLargeForMemory(t *testing.T) {
	driver := facetest.Built(t, "bin/rnnshim")
	enterRunFolder(t)
	const limit = 400 << 20 // on data, as Go reserves more than this much address space
	perStep := 4 * lstmInput(1, 1).Elements()
	saveZeros(t, "huge.npy", lstmInput(2*limit/perStep, 1))
	saveZeros(t, "fits-once.npy", lstmInput(limit*2/5/perStep, 1))
	for _, line := range []string{
		`"$0" run lstm huge.npy -o y.npy`,
		`"$0" run lstm fits-once.npy -o y.npy`,
		`"$0" run lstm x.npy --h0 huge.npy -o y.npy`,
		`cat huge.npy 2>/dev/null | "$0" run lstm /dev/stdin -o y.npy`,
	} {
		var stderr strings.Builder
		// Threads' stacks count as data, so their number must not depend on the machine.
		run := facetest.Command("sh", "-c", fmt.Sprintf("export GOMAXPROCS=2; ulimit -d %d; %s", limit>>10, line), driver)
		run.Stderr = &stderr
		require.Error(t, run.Run(), line)
		assertRefused(t, outcome{code: run.ProcessState.ExitCode(), stderr: stderr.String()}, "no room for the array's")
	}
}
