package main

import "math"

// exponent is k·r, for a k that is a power of two or its negative. Such a factor goes into
// the constants exactly, and so costs no instruction.
type exponent struct {
	r vec
	k float64
	// saturates says that the result counts for less as it grows or shrinks, and so can
	// bear an error in proportion to the exponent.
	saturates bool

	power vec
}

// reduce writes each exponent as n·ln 2 + k·r, with k·r within ±ln(2)/2. It leaves 2ⁿ in power.
func reduce(a bitwise, terms []exponent) {
	p := a.format()
	// Adding this rounds to a whole number, and leaves the exponent field of 2ⁿ in
	// the low bits.
	magic := math.Ldexp(1.5, p.mantissaBits) + p.exponentBias
	// The first part of ln 2 is short, so that n times it is exact.
	const ln2High = 0.693359375
	for i, t := range terms {
		terms[i].power = a.register(magic)
		a.addProduct(terms[i].power, t.r, a.constant(t.k*math.Log2E))
	}
	for _, t := range terms {
		n, parts := a.sub(t.power, a.constant(magic)), []float64{ln2High, math.Ln2 - ln2High}
		if t.saturates {
			parts = []float64{math.Ln2}
		}
		for _, part := range parts {
			a.subProduct(t.r, n, a.constant(part/t.k))
		}
		a.shiftToExponent(t.power)
	}
}

// exp is for arguments up to 0. At its lower bound the exponent field is 0, and so is the result.
func exp(a bitwise, values []vec) []vec {
	bounded := make([]vec, len(values))
	for i, value := range values {
		bounded[i] = a.atLeast(value, -a.format().exponentBias*math.Ln2)
	}
	return expPlus(a, bounded, 0)
}

// expPlus adds a number to each exponential. It gives (2ⁿ + plus) + 2ⁿ·(r + r²·q(r)), so that
// −1 does not cancel near 0.
func expPlus(a bitwise, values []vec, plus float64) (results []vec) {
	terms := make([]exponent, len(values))
	for i, value := range values {
		terms[i] = exponent{r: value, k: 1}
	}
	reduce(a, terms)
	for _, t := range terms {
		square := a.mul(t.r, t.r)
		a.addProduct(t.r, square, polynomial(a, t.r, square, expTail(a.format().expDegree)))
		result := a.add(t.power, a.constant(plus))
		a.addProduct(result, t.r, t.power)
		results = append(results, result)
	}
	return results
}

// polynomial takes the terms in pairs, lowest first, which halves the chain of Horner's rule.
func polynomial(a arithmetic, r, square vec, coefficients []float64) vec {
	sum := a.register(coefficients[0])
	a.addProduct(sum, r, a.constant(coefficients[1]))
	switch rest := coefficients[2:]; len(rest) {
	case 0:
	case 1:
		a.addProduct(sum, square, a.constant(rest[0]))
	default:
		a.addProduct(sum, square, polynomial(a, r, square, rest))
	}
	return sum
}

// horner takes the fewest instructions, which is better for a short polynomial.
func horner(a arithmetic, r vec, coefficients []float64) vec {
	if len(coefficients) == 1 {
		return a.constant(coefficients[0])
	}
	rest := horner(a, r, coefficients[1:])
	sum := a.register(coefficients[0])
	a.addProduct(sum, r, rest)
	return sum
}

// expTail gives the coefficients of q, for which 1 + r + r²·q(r) is of some degree and close to exp(r).
func expTail(degree int) []float64 {
	const extra = 3
	q := make([]float64, degree-1+extra)
	for i := range q {
		q[i] = 1 / factorial(i+2)
	}
	return economize(q, degree-1)
}

// cothTerms gives the coefficients, by powers of r², of a polynomial of some even degree that is
// close to r·coth(k·r/2). Its Taylor series has Bernoulli's numbers, which come from those before them.
func cothTerms(degree int, k float64) []float64 {
	const extra = 6
	series := []float64{2}
	for n := 1; n <= degree+extra; n++ {
		term := 0.0
		for i, earlier := range series {
			term -= earlier / factorial(n-i+1)
		}
		series = append(series, term)
	}
	terms, tail := []float64{2 / k}, economize(series[2:], degree-1)
	for i := 0; i < len(tail); i += 2 {
		terms = append(terms, tail[i]*math.Pow(k, float64(i+1)))
	}
	return terms
}

func factorial(n int) float64 { return math.Gamma(float64(n + 1)) }

// economize shortens a Taylor series to so many terms, for arguments within ±ln(2)/2. Each
// term too many gives way to the lower terms of a Chebyshev polynomial.
func economize(q []float64, terms int) []float64 {
	const reach = math.Ln2 / 2
	for n := len(q) - 1; n >= terms; n-- {
		// The terms of Tₙ(r/reach), scaled to start with q[n]·rⁿ.
		for j, term := 1, q[n]; 2*j <= n; j++ {
			term *= -reach * reach * float64((n-2*j+2)*(n-2*j+1)) / float64(4*j*(n-j))
			q[n-2*j] -= term
		}
	}
	return q[:terms]
}
