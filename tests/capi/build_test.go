// Package capi_test tests librnnshim.so from outside: it builds the library as a
// user does, and runs the C clients in testdata against it.
package capi_test

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

const root = "../.."

var (
	asan = flag.Bool("asan", false, "build the C clients with AddressSanitizer and LeakSanitizer")

	cc       = cmp.Or(os.Getenv("CC"), "cc")
	buildDir string
)

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "rnnshim-capi"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

var runMake = sync.OnceValue(func() error {
	// Listing the sources ties go test's cached result to them.
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name()[0] == '.' || entry.Name() == "build") {
			return filepath.SkipDir
		}
		return err
	})
	if err != nil {
		return err
	}
	if out, err := command("make", "-C", root, "BUILD="+buildDir).CombinedOutput(); err != nil {
		return fmt.Errorf("make: %w\n%s", err, out)
	}
	return nil
})

// built gives the path of something that make builds.
func built(t *testing.T, path string) string {
	t.Helper()
	require.NoError(t, runMake())
	return filepath.Join(buildDir, path)
}

// command leaves out the settings of whoever runs the tests.
func command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "RNNSHIM_") || strings.HasPrefix(setting, "MAKEFLAGS=")
	})
	return cmd
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%v\n%s", cmd, out)
	return string(out)
}

func compile(t *testing.T, compiler, path string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	common := []string{"-g", "-Wall", "-Wextra", "-Werror", "-I" + built(t, "include"), "-o", program, path}
	if *asan {
		common = append(common, "-fsanitize=address")
	}
	output(t, command(compiler, append(common, flags...)...))
	return program
}

func link(t *testing.T, compiler, path string, flags ...string) string {
	t.Helper()
	lib := built(t, "lib")
	return compile(t, compiler, path, append(flags, "-L"+lib, "-Wl,-rpath,"+lib, "-lrnnshim")...)
}

// client builds a program in testdata.
func client(t *testing.T, name string) string {
	t.Helper()
	return link(t, cc, "testdata/"+name+".c", "-std=c99", "-lm", "-pthread")
}

// compileSource builds a program that must keep strictly to a standard.
func compileSource(t *testing.T, compiler, standard, file, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), file)
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	return link(t, compiler, path, "-std="+standard, "-pedantic")
}

func need(t *testing.T, tool string) {
	t.Helper()
	if _, err := exec.LookPath(tool); err != nil {
		t.Skipf("%s is not installed", tool)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}
