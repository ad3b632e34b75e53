package compute

import "github.com/rnnshim/rnnshim/internal/compute/sched"

// Scaling is Dst = Src∘Factors, element by element. Dst may be Src.
type Scaling struct {
	Dst, Src, Factors Matrix
	// With ByPosition, Dst and Src have a row for each row of that schedule, and Factors one for
	// each position.
	ByPosition *sched.Schedule
}
