package testkit

import "testing"

// MakePipe skips the rest of the test.
func MakePipe(t testing.TB, _ string) { t.Skip("Windows has no pipes among its files") }
