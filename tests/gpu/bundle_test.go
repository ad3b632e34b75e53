//go:build cuda

package gpu_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

// The bundle's script runs here among mocks of all that it starts.
func TestTheBundlesScript(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("needs python3")
	}
	var dir string
	run := func(sanitizer string) (string, error) {
		dir = t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
		for name, content := range map[string]string{
			"run.py": facetest.Read(t, "bundle/run.py"), "shapes.py": facetest.Read(t, "../../bench/shapes.py"),
			"shapes.csv": "header\nsmall,infer,gru,1,1,1,1,1,1\n",
			"timings.py": "import sys; print({'cudnn': 0.003, 'rnnshim': 0.002}.get(sys.argv[1], 0.001))",
			"cuda.test":  "#!/bin/sh\necho PASS", "bin/rnnshim": "#!/bin/sh\necho $@", "bin/compute-sanitizer": "#!/bin/sh\n" + sanitizer,
		} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
		}
		path := "PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")
		out, err := command([]string{path}, python, filepath.Join(dir, "run.py"), filepath.Join(dir, "results")).CombinedOutput()
		return string(out), err
	}
	out, err := run("echo PASS")
	require.NoError(t, err, out)
	assert.Contains(t, out, "| small | 3 | 1 | 2 | 1.50 |")
	for _, name := range []string{"attention", "matmul"} {
		assert.Contains(t, facetest.Read(t, filepath.Join(dir, "results", name+".txt")), name+" --device cuda")
	}

	for _, sanitizer := range []string{"echo PASS; exit 1", "echo ERROR SUMMARY: 0 errors"} {
		out, err = run(sanitizer)
		require.Error(t, err, out)
		assert.Contains(t, out, "These steps failed: memcheck, racecheck, synccheck.")
	}
}
