// Package interposer tests rnnshim check --vendor from outside: in front of mock
// libraries, and in front of the real cuDNN where there is one.
package interposer

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

var ownHeaders = []string{"-I" + filepath.Join(facetest.Root, "include/compat"), "-I" + filepath.Join(facetest.Root, "include/hostrt")}

// sharedLibrary builds a library in a directory of its own, and gives the flags
// that link to it, of which the first is its path. Like NVIDIA's, its symbols
// have its soname as their version.
func sharedLibrary(t *testing.T, soname, source string, flags ...string) (link []string) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, soname)
	options := []string{"-shared", "-fPIC", "-O2", "-g", "-pthread", "-o", path, "-Wl,-soname," + soname, "-Wl,--default-symver", source}
	facetest.Run(t, facetest.CC, append(options, flags...)...)
	return []string{path, "-Wl,-rpath," + dir}
}

func mockCuDNN(t *testing.T) []string {
	t.Helper()
	return slices.Concat(sharedLibrary(t, "libcudnn.so.9", "testdata/mock/cudnn.c"), ownHeaders)
}

func mockRuntime(t *testing.T, prefix, release string) []string {
	t.Helper()
	name := map[string]string{"cuda": "libcudart", "hip": "libamdhip64"}[prefix]
	return sharedLibrary(t, name+".so."+release, "testdata/mock/runtime.c", "-DPREFIX="+prefix, "-DRELEASE="+release)
}

func checkVendor(t *testing.T, command ...string) facetest.Checked {
	t.Helper()
	return facetest.Check(t, append([]string{"--vendor", "--"}, command...)...)
}

const (
	exitFindings = 23
	exitAborted  = 128 + 6
	// anyExit is for a mistake that the library may or may not survive.
	anyExit = -1
)

// expectation is the report on one case of a client.
type expectation struct {
	findings []string // "rule kind"
	exit     int
	// The rest describe the first finding.
	marked       bool // its stacks start at the lines that are marked in the source
	count, bytes int  // a count of 0 stands for 1
	message      string
}

func (want expectation) verify(t *testing.T, got facetest.Checked, source, name string) {
	t.Helper()
	assert.True(t, got.Complete, got.Notes)
	if want.exit != anyExit {
		assert.Equal(t, want.exit, got.Code)
	}
	require.ElementsMatch(t, want.findings, got.Summary())
	if len(want.findings) == 0 {
		return
	}
	first := got.Findings[0]
	assert.Equal(t, max(want.count, 1), first.Count)
	assert.Equal(t, want.bytes, first.Bytes)
	assert.Contains(t, first.Message, want.message)
	if want.marked {
		lines := map[string]int{}
		for role, frames := range first.Stacks {
			lines[role] = frames[0].Line
		}
		assert.Equal(t, facetest.MarkedLines(t, source, name), lines)
	}
}

func runCases(t *testing.T, source string, flags []string, cases map[string]expectation) {
	t.Helper()
	program := facetest.Compile(t, source, slices.Concat(flags, []string{"-pthread"})...)
	for name, want := range cases {
		t.Run(name, func(t *testing.T) { want.verify(t, checkVendor(t, program, name), source, name) })
	}
}
