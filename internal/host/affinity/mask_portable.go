//go:build !linux || rnnshim_portable

package affinity

// Mask is always empty here: the system alone places threads.
type Mask struct{}

// Current gives the empty mask.
func Current() Mask { return Mask{} }

func (Mask) count() int { return 0 }

// Run calls work.
func (Mask) Run(work func()) { work() }

// Here gives [Nowhere].
func Here() Processor { return Nowhere }

// Vacate does nothing.
func (Processor) Vacate() {}
