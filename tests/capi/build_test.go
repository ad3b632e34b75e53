// Package capi_test tests librnnshim.so from outside: it builds the library as a
// user does, and runs the C clients in testdata against it.
package capi_test

import (
	"testing"

	"github.com/rnnshim/rnnshim/tests/facetest"
)

const root = "../.."

// client builds a program in testdata.
func client(t *testing.T, name string) string {
	t.Helper()
	return facetest.Client(t, "rnnshim", "testdata/"+name+".c")
}

// compileSource builds a program that must keep strictly to a standard.
func compileSource(t *testing.T, standard, file, source string) string {
	t.Helper()
	path := facetest.Write(t, file, source)
	return facetest.Client(t, "rnnshim", path, "-std="+standard, "-pedantic")
}
