package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
)

// activation is the factor k that makes it of m = exp(k·x) - 1: the logistic
// function is 1/(m+2), and tanh is m/(m+2). Neither cancels near 0.
type activation float64

const (
	sigmoid activation = -1
	tanh    activation = 2
)

// activate applies an activation to each vector. It works on all of them at
// once, since each alone is one long chain of dependent instructions.
func (p precision) activate(values []vec, kinds ...activation) []vec {
	for i, kind := range kinds {
		values[i] = p.mul(values[i], p.splat(float64(kind)))
	}
	results := p.expm1(values)
	for i, m := range results {
		numerator := m
		if kinds[i] == sigmoid {
			numerator = load(p.splat(1))
		}
		results[i] = p.div(numerator, p.add(m, p.splat(2)))
	}
	return results
}

// expm1 writes t as n·ln 2 + r, and gives 2ⁿ·(exp(r) - 1) + (2ⁿ - 1).
func (p precision) expm1(r []vec) []vec {
	// Adding this rounds to a whole number, and leaves the exponent field of 2ⁿ in
	// the low bits.
	magic := p.splat(math.Ldexp(1.5, p.mantissaBits) + p.exponentBias)
	// The first part of ln 2 is short, so that n times it is exact.
	const ln2High = 0.693359375
	power, series := make([]vec, len(r)), make([]vec, len(r))
	for i := range r {
		r[i] = p.max(load(p.splat(-p.expLimit)), p.min(load(p.splat(p.expLimit)), r[i]))
		power[i] = load(magic)
		p.addProduct(power[i], r[i], p.splat(math.Log2E))
	}
	for i := range r {
		n := p.sub(power[i], magic)
		p.subProduct(r[i], n, p.splat(ln2High))
		p.subProduct(r[i], n, p.splat(math.Ln2-ln2High))
		pick(p, x.VPSLLD, x.VPSLLQ)(operand.U8(p.mantissaBits), power[i], power[i])
		series[i] = load(p.splat(inverseFactorial(p.expDegree)))
	}
	for degree := p.expDegree - 1; degree > 0; degree-- {
		for i := range r {
			p.mulAdd(series[i], r[i], p.splat(inverseFactorial(degree)))
		}
	}
	for i := range r {
		scaled := p.mul(r[i], power[i])
		p.mulAdd(series[i], scaled, p.sub(power[i], p.splat(1)))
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
