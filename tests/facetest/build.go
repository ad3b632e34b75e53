// Package facetest lets tests use the C libraries as a user does: it runs make,
// compiles clients, and runs them, plain or under rnnshim check.
package facetest

import (
	"cmp"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// The compilers.
var (
	CC  = cmp.Or(os.Getenv("CC"), "cc")
	CXX = cmp.Or(os.Getenv("CXX"), "g++")
)

// ASan tells whether the tests were given -asan.
var ASan = flag.Bool("asan", false, "build the C clients with AddressSanitizer and LeakSanitizer")

// Root is the absolute path of the repository.
var Root = findRoot()

// buildDir is shared by all test packages. It is not build/ itself, which may
// hold a build with other options.
var buildDir = filepath.Join(Root, "build", "tested")

func findRoot() string {
	dir, _ := os.Getwd()
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}

var runMake = sync.OnceValue(func() error {
	// Listing the sources ties go test's cached result to them.
	err := filepath.WalkDir(Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != Root && (entry.Name()[0] == '.' || entry.Name() == "build") {
			return filepath.SkipDir
		}
		return err
	})
	if err := cmp.Or(err, os.MkdirAll(buildDir, 0o750)); err != nil {
		return err
	}
	lock, err := os.Open(buildDir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX); err != nil {
		return err
	}
	if out, err := Command("make", "-C", Root, fmt.Sprint("-j", runtime.NumCPU()), "BUILD=build/tested", "all", "examples").CombinedOutput(); err != nil {
		return fmt.Errorf("make: %w\n%s", err, out)
	}
	return nil
})

// Built gives the absolute path of something that make builds, such as "bin/rnnshim".
func Built(t testing.TB, path string) string {
	t.Helper()
	require.NoError(t, runMake())
	return filepath.Join(buildDir, path)
}

// Flags gives what pkg-config --cflags --libs would, without needing it.
func Flags(t testing.TB, pkg string) []string {
	t.Helper()
	dir := Built(t, "lib/pkgconfig")
	variables := map[string]string{"pcfiledir": dir}
	expand := func(text string) string { return os.Expand(text, func(name string) string { return variables[name] }) }
	var flags []string
	for line := range strings.Lines(Read(t, filepath.Join(dir, pkg+".pc"))) {
		if key, value, _ := strings.Cut(line, ":"); key == "Cflags" || key == "Libs" {
			for _, word := range strings.Fields(value) {
				flags = append(flags, expand(word))
			}
		} else if name, value, found := strings.Cut(line, "="); found {
			variables[name] = expand(strings.TrimSpace(value))
		}
	}
	return flags
}

// Compile builds a program from a C99 file (.c) or a C++17 one, with warnings
// as errors. Later flags override earlier ones.
func Compile(t testing.TB, source string, flags ...string) (program string) {
	t.Helper()
	compiler, standard := CC, "-std=c99"
	if filepath.Ext(source) != ".c" {
		compiler, standard = CXX, "-std=c++17"
		Need(t, compiler)
	}
	program = filepath.Join(t.TempDir(), strings.TrimSuffix(filepath.Base(source), filepath.Ext(source)))
	args := []string{standard, "-g", "-Wall", "-Wextra", "-Werror", "-o", program, source}
	if *ASan {
		args = append(args, "-fsanitize=address")
	}
	Output(t, Command(compiler, append(args, flags...)...))
	return program
}

// Client is Compile against pkg-config packages, given as one string:
// "rnnshim-miopen", or "rnnshim-cudnn rnnshim".
func Client(t testing.TB, packages, source string, flags ...string) (program string) {
	t.Helper()
	all := append([]string{"-pthread"}, flags...)
	for _, pkg := range strings.Fields(packages) {
		all = append(all, Flags(t, pkg)...)
	}
	return Compile(t, source, append(all, "-lm")...)
}
