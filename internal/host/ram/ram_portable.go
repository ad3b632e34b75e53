//go:build !linux || rnnshim_portable

package ram

// WithSwap gives [Installed]: macOS and Windows size their swap on demand.
func WithSwap() int { return Installed() }

// TryGrowing has nobody to ask here.
func TryGrowing(int) error { return nil }
