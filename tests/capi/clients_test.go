package capi_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

func TestClients(t *testing.T) {
	for _, name := range []string{"ownership", "arguments", "process", "forward", "training", "variants", "stepper", "dropout", "matmul", "memory", "injection", "reports", "attention", "model", "precision"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program := client(t, name)
			cases := strings.Fields(facetest.Output(t, facetest.Command(program)))
			require.NotEmpty(t, cases)
			for _, testCase := range cases {
				t.Run(testCase, func(t *testing.T) {
					cmd := facetest.Command(program, testCase)
					var stdout, stderr strings.Builder
					cmd.Stdout, cmd.Stderr = &stdout, &stderr
					require.NoError(t, cmd.Run(), stderr.String())
					assert.Empty(t, stdout.String())
				})
			}
		})
	}
}

func TestAnUnfilledReserveIsSaidOnceWithoutCheck(t *testing.T) {
	t.Parallel()
	program := client(t, "training")
	assert.Regexp(t, `^rnnshim: warning: rnn#1: no training call [^\n]*\n$`, facetest.Output(t, facetest.Command(program, "trains_in_inference_mode")))
	assert.Empty(t, facetest.Output(t, facetest.Command(program, "trains_in_order")))
}

func TestLoadsWithDlopen(t *testing.T) {
	t.Parallel()
	cmd := facetest.Command(facetest.Compile(t, "testdata/loader.c", "-I"+facetest.Built(t, "include"), "-ldl"), facetest.Built(t, "lib/librnnshim.so"))
	cmd.Env = append(cmd.Env, "RNNSHIM_REPORT=stderr")
	assert.Regexp(t, `1 handle was not destroyed(?s:.*)main at .*loader\.c:\d+`, facetest.Output(t, cmd))
}

func TestPkgConfigServesAMovedTree(t *testing.T) {
	t.Parallel()
	facetest.Need(t, "pkg-config")
	moved := t.TempDir()
	for _, dir := range []string{"lib", "include"} {
		facetest.Output(t, exec.Command("cp", "-a", facetest.Built(t, dir), moved))
	}
	query := facetest.Command("pkg-config", "--cflags", "--libs", "rnnshim")
	query.Env = append(query.Env, "PKG_CONFIG_PATH="+filepath.Join(moved, "lib/pkgconfig"))
	flags := facetest.Output(t, query)
	assert.NotContains(t, flags, facetest.Built(t, "."))

	source, program := filepath.Join(moved, "main.c"), filepath.Join(moved, "main")
	require.NoError(t, os.WriteFile(source, []byte("#include <rnnshim.h>\nint main(void) { return rnnshimDestroy(0); }\n"), 0o600))
	facetest.Output(t, facetest.Command(facetest.CC, append([]string{"-o", program, source}, strings.Fields(flags)...)...))
	facetest.Output(t, facetest.Command(program))
}
