package compute

// StateEnds is where a pass finds a state and leaves it, if that is not in the state's own
// matrix. Both places are laid out as that matrix is. They are the same, or overlap no other state and no sequence.
type StateEnds struct {
	From, To Addr // 0 for the matrix
	// FromZeros takes the place of From. Forward's h cannot have it.
	FromZeros bool
}

// StateCarrier is a [Backend] whose threads can each carry their own part of the states in and out. One
// thread would otherwise copy them all, to and from the others' caches, which takes up to 5% of a single step.
type StateCarrier interface {
	// CarriesStates reports whether the layers of a plan heed [Pass.Ends]. Every sequence must have a step.
	CarriesStates(plan *Plan) bool
}

// CarriesStates asks the back end that, if it is a [StateCarrier].
func (s *Session) CarriesStates(plan *Plan) bool {
	carrier, ok := s.handle.backend.(StateCarrier)
	return ok && carrier.CarriesStates(plan)
}
