package main

// sharedConstants loads each constant once for all the vectors of an activation. They would otherwise
// make nearly as many loads as they do arithmetic. The fused kernels do without: on Zen 3 and Zen 4
// it can add 50 ns to a call that switches the floating-point mode.
type sharedConstants struct {
	avx
	held map[float64]vec
}

// activate leaves a polynomial's coefficients in memory if they would take over a quarter of the registers.
func (u *avxUnits) activate(values []vec, kinds ...activation) []vec {
	shared := sharedConstants{u.avx, map[float64]vec{}}
	for _, kind := range kinds {
		if coefficients := kind.coefficients(u.precision); len(coefficients) > u.set().registers/4 {
			for _, value := range coefficients {
				shared.held[value] = u.constant(value)
			}
		}
	}
	return activate(shared, values, kinds...)
}

func (s sharedConstants) constant(value float64) vec {
	if s.held[value] == nil {
		s.held[value] = s.avx.register(value)
	}
	return s.held[value]
}

func (s sharedConstants) register(value float64) vec { return load(s.constant(value)) }

func (s sharedConstants) atLeast(a vec, low float64) vec { return s.max(s.constant(low), a) }
func (s sharedConstants) atMost(a vec, high float64) vec { return s.min(s.constant(high), a) }
