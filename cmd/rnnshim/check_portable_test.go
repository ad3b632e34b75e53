//go:build !linux || rnnshim_portable

package main

import "testing"

func TestCheckSaysThatItNeedsLinux(t *testing.T) {
	assertRefused(t, invoke(t, "check", "--json", "report", "--", "program"), "check needs a build for Linux")
}
