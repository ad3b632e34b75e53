//go:build !amd64

package kernels

func vectorSets() []*Set { return nil }

// FloatMode is a thread's floating-point settings. The plain kernels run in
// whatever mode they find.
type FloatMode struct{}

// EnterFloatMode gives the mode to restore.
func EnterFloatMode() FloatMode { return FloatMode{} }

// Restore puts the mode back.
func (FloatMode) Restore() {}

// Pause is a turn of a spin loop.
func Pause() {}
