package main

import "math"

// activation is the factor k that makes it of m = exp(k·x) - 1: the logistic
// function is 1/(m+2), and tanh is m/(m+2). Neither cancels near 0.
type activation float64

const (
	sigmoid activation = -1
	tanh    activation = 2
)

// activate applies an activation to each vector. It works on all of them at
// once, since each alone is one long chain of dependent instructions.
func activate(a arithmetic, values []vec, kinds ...activation) []vec {
	for i, kind := range kinds {
		values[i] = a.mul(values[i], a.constant(float64(kind)))
	}
	results := expm1(a, values)
	for i, m := range results {
		numerator := m
		if kinds[i] == sigmoid {
			numerator = a.register(1)
		}
		results[i] = a.div(numerator, a.add(m, a.constant(2)))
	}
	return results
}

func tanhOf(a arithmetic, value vec) vec { return activate(a, []vec{value}, tanh)[0] }

func expm1(a arithmetic, t []vec) []vec {
	limit := a.format().expLimit
	return exponential(a, t,
		func(t vec) vec { return a.atLeast(a.atMost(t, limit), -limit) },
		func(power vec) vec { return a.sub(power, a.constant(1)) })
}

// exp is for arguments up to 0. At its lower bound the exponent field is 0, and so is the result.
func exp(a arithmetic, t []vec) []vec {
	return exponential(a, t,
		func(t vec) vec { return a.atLeast(t, -a.format().exponentBias*math.Ln2) },
		func(power vec) vec { return power })
}

// exponential writes bound(t) as n·ln 2 + r, and gives 2ⁿ·(exp(r) - 1) + base(2ⁿ).
func exponential(a arithmetic, r []vec, bound, base func(vec) vec) []vec {
	p := a.format()
	// Adding this rounds to a whole number, and leaves the exponent field of 2ⁿ in
	// the low bits.
	magic := math.Ldexp(1.5, p.mantissaBits) + p.exponentBias
	// The first part of ln 2 is short, so that n times it is exact.
	const ln2High = 0.693359375
	power, series := make([]vec, len(r)), make([]vec, len(r))
	for i := range r {
		r[i] = bound(r[i])
		power[i] = a.register(magic)
		a.addProduct(power[i], r[i], a.constant(math.Log2E))
	}
	for i := range r {
		n := a.sub(power[i], a.constant(magic))
		a.subProduct(r[i], n, a.constant(ln2High))
		a.subProduct(r[i], n, a.constant(math.Ln2-ln2High))
		a.shiftToExponent(power[i])
		series[i] = a.register(inverseFactorial(p.expDegree))
	}
	for degree := p.expDegree - 1; degree > 0; degree-- {
		for i := range r {
			series[i] = a.mulAdd(series[i], r[i], a.constant(inverseFactorial(degree)))
		}
	}
	for i := range r {
		series[i] = a.mulAdd(series[i], a.mul(r[i], power[i]), base(power[i]))
	}
	return series
}

func inverseFactorial(n int) float64 {
	factorial := 1.0
	for ; n > 1; n-- {
		factorial *= float64(n)
	}
	return 1 / factorial
}

// throughSigmoid and throughTanh take a gradient back through the activation
// whose result was y.
func throughSigmoid(a arithmetic, gradient, y vec) vec {
	return a.mul(a.mul(gradient, y), a.sub(a.register(1), y))
}

func throughTanh(a arithmetic, gradient, y vec) vec {
	slope := a.register(1)
	a.subProduct(slope, y, y)
	return a.mul(gradient, slope)
}
