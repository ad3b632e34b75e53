//go:build !linux || rnnshim_portable

package alarm

// Raise does nothing, since there is no check to hear it.
func Raise(string) {}
