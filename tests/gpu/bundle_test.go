//go:build cuda

package gpu_test

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
	"github.com/rnnshim/rnnshim/tests/testkit"
)

func needPython(t *testing.T) string {
	t.Helper()
	python, err := exec.LookPath("python3")
	if err != nil {
		t.Skip("needs python3")
	}
	return python
}

const mockTimings = `import os, sys
if len(sys.argv) == 1:
    print("/nv/blas/libcublas.so.12\n/nv/dnn/libcudnn.so.9")
elif sys.argv[1] == "/nv/dnn/libcudnn.so.9" and len(sys.argv) == 4:
    assert os.environ["LD_LIBRARY_PATH"].startswith("/nv/dnn:/nv/blas")
    print({"float32": 0.003, "tf32": 0.002, "float16": 0.001}[sys.argv[2]], "PERSIST_STATIC, FMA")
else:
    assert os.environ["RNNSHIM_DEVICE"] == "cuda" and os.environ["RNNSHIM_CUBLAS"] == "/nv/blas/libcublas.so.12"
    print(0.002, "STANDARD, FMA")
`

// The bundle's script runs here among mocks of all that it starts.
func TestTheBundlesScript(t *testing.T) {
	python := needPython(t)
	var dir string
	run := func(sanitizer string) (string, error) {
		dir = t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
		for name, content := range map[string]string{
			"run.py": facetest.Read(t, "bundle/run.py"), "shapes.py": facetest.Read(t, "../../bench/shapes.py"),
			"shapes.csv": "header\nsmall,infer,gru,1,1,1,1,1,1\n",
			"timings.py": mockTimings,
			"cuda.test":  "#!/bin/sh\necho PASS", "bin/rnnshim": "#!/bin/sh\necho $@", "bin/compute-sanitizer": "#!/bin/sh\n" + sanitizer,
		} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
		}
		path := "PATH=" + filepath.Join(dir, "bin") + ":" + os.Getenv("PATH")
		out, err := command([]string{path, "RNNSHIM_CUBLAS="}, python, filepath.Join(dir, "run.py"), filepath.Join(dir, "results")).CombinedOutput()
		return string(out), err
	}
	out, err := run("echo PASS")
	require.NoError(t, err, out)
	assert.Contains(t, out, "| small | float32 | PERSIST_STATIC, FMA | 3 | 2 | 1.50 |\n| small | tf32 | PERSIST_STATIC, FMA | 2 | 2 | 1.00 |\n")
	assert.Contains(t, out, "| small | float16 | PERSIST_STATIC, FMA | 1 | 2 | 0.50 |")
	for _, name := range []string{"attention", "matmul"} {
		assert.Contains(t, facetest.Read(t, filepath.Join(dir, "results", name+".txt")), name+" --device cuda")
	}

	for _, sanitizer := range []string{"echo PASS; exit 1", "echo ERROR SUMMARY: 0 errors"} {
		out, err = run(sanitizer)
		require.Error(t, err, out)
		assert.Contains(t, out, "These steps failed: memcheck, synccheck, racecheck.")
	}
}

// The face stands in for NVIDIA's library. The times mean nothing here.
func TestTheBundleTimesALibraryThroughItsCAPI(t *testing.T) {
	python, library, shapes := needPython(t), built(t, "lib/rnnshim/compat/libcudnn.so.9"), filepath.Join(t.TempDir(), "shapes.csv")
	require.NoError(t, os.WriteFile(shapes, []byte("header\nfirst,train,lstm,3,4,2,5,2,2\n"), 0o600))
	for precision, maths := range map[string][]string{"float32": {"FMA"}, "tf32": {"DEFAULT", "ALLOW_CONVERSION"}, "float16": {"TENSOR_OP"}} {
		cmd := command([]string{"RNNSHIM_DEVICE=cuda", "PYTHONPATH=../../bench"}, python, "-B", "bundle/timings.py", library, precision, shapes)
		var log strings.Builder
		cmd.Stderr = &log
		out, err := cmd.Output()
		require.NoError(t, err, log.String())

		tried := regexp.MustCompile(`(?m)^first, (\w+, \w+): ([\d.e-]+)$`).FindAllStringSubmatch(log.String(), -1)
		require.Len(t, tried, 4*len(maths), log.String())
		for i, match := range tried {
			assert.True(t, strings.HasSuffix(match[1], ", "+maths[i%len(maths)]), match[1])
		}
		seconds := func(match []string) float64 { return testkit.Must(strconv.ParseFloat(match[2], 64)) }
		best := slices.MinFunc(tried, func(a, b []string) int { return cmp.Compare(seconds(a), seconds(b)) })
		assert.Equal(t, best[2]+" "+best[1]+"\n", string(out))
	}
}

func TestAStepOfTheBundleHasTheTimeThatEarlierOnesLeft(t *testing.T) {
	const script = `import pathlib, run, sys
steps = run.Steps(pathlib.Path(sys.argv[1]))
steps.run("endless", 0, "sleep", "1000")
steps.run("quick", 1000, "true")
steps.run("slow", 0, "sleep", "0.1")
print(steps.failed)`
	out := facetest.Output(t, command([]string{"PYTHONPATH=bundle:../../bench"}, needPython(t), "-B", "-c", script, t.TempDir()))
	assert.True(t, strings.HasSuffix(strings.TrimSpace(out), "['endless']"), out)
}
