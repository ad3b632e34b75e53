// Package hostrt_test tests the stand-in runtimes, and how the drop-in libraries
// are loaded, through the C clients in testdata.
package hostrt_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

const hostrtDir = "lib/rnnshim/hostrt"

// A runtime is one of the stand-in libraries, with the flags that select it.
type runtime struct {
	library, prefix string
	defines         []string
}

var (
	hip      = runtime{"libamdhip64.so", "hip", nil}
	cuda12   = runtime{"libcudart.so", "cuda", []string{"-DCUDA"}}
	cuda13   = runtime{"libcudart.so.13", "cuda", []string{"-DCUDA", "-DCUDART_VERSION=13000"}}
	runtimes = []runtime{hip, cuda12, cuda13}
)

func headers(t *testing.T) string { return facetest.Built(t, "include/rnnshim/hostrt") }

func (r runtime) client(t *testing.T, source string, flags ...string) string {
	t.Helper()
	dir := facetest.Built(t, hostrtDir)
	link := []string{"-I" + headers(t), "-L" + dir, "-Wl,-rpath," + dir, "-l:" + r.library, "-pthread"}
	return facetest.Compile(t, "testdata/"+source, slices.Concat(r.defines, link, flags)...)
}

func forEach(t *testing.T, runtimes []runtime, test func(*testing.T, runtime)) {
	t.Parallel()
	for _, r := range runtimes {
		t.Run(r.library, func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

func requireClean(t *testing.T, args ...string) facetest.Checked {
	t.Helper()
	checked := facetest.Check(t, args...)
	require.Zero(t, checked.Code)
	require.True(t, checked.Complete)
	require.Empty(t, checked.Findings)
	return checked
}

// The cases of client.c that break no rule.
var cleanCases = []string{"memory", "streams", "device", "reset"}

func TestClient(t *testing.T) {
	forEach(t, runtimes, func(t *testing.T, r runtime) {
		program := r.client(t, "client.c")
		for _, name := range cleanCases {
			requireClean(t, program, name)
		}
		assert.Empty(t, facetest.Run(t, program, "last_error"))
		assert.Empty(t, facetest.Run(t, program, "forks"))
		assert.Empty(t, facetest.Run(t, program, "own_names"))
		assert.Regexp(t, `^rnnshim: the program launches a GPU kernel.*\n$`, facetest.Run(t, program, "refusals"))
		assert.Empty(t, facetest.Run(t, "env", "RNNSHIM_MEMORY_LIMIT=4096", program, "small_device"))
		assert.Regexp(t, `^rnnshim: .*RNNSHIM_DEVICE is "tpu".*\n$`, facetest.Run(t, "env", "RNNSHIM_DEVICE=tpu", program, "no_device"))
	})
}

func TestOverloads(t *testing.T) {
	forEach(t, []runtime{hip, cuda12}, func(t *testing.T, r runtime) {
		requireClean(t, r.client(t, "overloads.cc", "-std=c++11", "-pedantic"))
	})
}

func TestEachHeaderStandsAlone(t *testing.T) {
	t.Parallel()
	top, _ := filepath.Glob(headers(t) + "/*.h")
	nested, _ := filepath.Glob(headers(t) + "/hip/*.h")
	require.NotEmpty(t, nested)
	var sources []string
	for _, header := range append(top, nested...) {
		source := facetest.Write(t, "main.c", strings.Repeat(`#include "`+header+"\"\n", 2)+"int main(void);\n")
		sources = append(sources, source)
	}
	facetest.Run(t, facetest.CC, append([]string{"-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"}, sources...)...)
}

func requireFinding(t *testing.T, source, program, testCase, summary string) facetest.Finding {
	t.Helper()
	checked := facetest.Check(t, program, testCase)
	require.Equal(t, []string{summary}, checked.Summary())
	got := checked.Findings[0]
	assert.Equal(t, map[string]int{"error": 23, "warning": 0}[got.Severity], checked.Code)
	for stack, line := range facetest.MarkedLines(t, "testdata/"+source, testCase) {
		require.NotEmpty(t, got.Stacks[stack], stack)
		assert.Equal(t, line, got.Stacks[stack][0].Line, stack)
	}
	return got
}

func TestMistakes(t *testing.T) {
	forEach(t, []runtime{hip, cuda12}, func(t *testing.T, r runtime) {
		program := r.client(t, "mistakes.c")
		for _, want := range []struct {
			testCase, summary, message string
			bytes                      int
		}{
			{"leak", "leak memory", "with " + r.prefix + `Free\.`, 300},
			{"leak_pinned", "leak memory", "pinned.* with (hipHostFree|cudaFreeHost)", 10},
			{"leak_stream", "leak stream", r.prefix + "StreamDestroy", 0},
			{"leak_event", "leak event", r.prefix + "EventDestroy", 0},
			{"double_free", "double-destroy memory", "already", 0},
			{"stale_block", "use-after-destroy memory", "freed", 0},
			{"stale_stream", "use-after-destroy stream", "destroyed", 0},
			{"event_as_stream", "wrong-kind event", "want one of kind stream", 0},
			{"wrong_free", "wrong-kind memory", "is device memory, want pinned", 0},
			{"foreign_free", "unknown-handle memory", "not that of a block", 0},
			{"overrun", "buffer-overrun memory", "needs 64 bytes.* has 60", 0},
			{"swapped_copy", "host-pointer memory", "the destination is host memory", 0},
			{"device_as_host", "portability memory", "the source is device memory", 0},
			{"fill_host", "host-pointer memory", "the destination", 0},
			{"launch", "failed-call none", "GPU kernel", 0},
		} {
			t.Run(want.testCase, func(t *testing.T) {
				got := requireFinding(t, "mistakes.c", program, want.testCase, want.summary)
				assert.Regexp(t, want.message, got.Message)
				assert.Equal(t, want.bytes, got.Bytes)
			})
		}
	})
}

func TestHostPointerInAComputeCall(t *testing.T) {
	t.Parallel()
	program := facetest.Client(t, "rnnshim-cudnn rnnshim", "testdata/host_pointer.c", "-DCUDA")
	assert.Contains(t, requireFinding(t, "host_pointer.c", program, "beside_runtime", "host-pointer memory").Message, "the input is host memory")
	requireClean(t, program, "no_runtime")
	requireClean(t, program, "own_api")
}
