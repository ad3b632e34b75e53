package kernels

// FloatMode is a thread's floating-point settings.
type FloatMode uint32

// EnterFloatMode sets the mode in which kernels run, and gives the one to
// restore. The goroutine must stay locked to its thread until then.
func EnterFloatMode() FloatMode { return swapFloatMode(kernelMode) }

// Restore puts the mode back.
func (m FloatMode) Restore() { swapFloatMode(m) }

// Pause tells the processor that the thread is in a spin loop.
func Pause() { pause() }
