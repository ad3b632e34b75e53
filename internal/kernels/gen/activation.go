package main

import "math"

// activation is the factor k that makes it of e = exp(k·x): the logistic function is
// 1/(e+1), and tanh is (e-1)/(e+1).
type activation float64

const (
	sigmoid activation = -1
	tanh    activation = 2
)

// limit gives a size of argument at which the activation has reached both of its ends
// exactly. Anything short of that would leak a gradient, which a huge input then magnifies.
//
// For the logistic function e is then the greatest power of two. The divisor overflows, or the quotient
// is a denormal, which the kernels' mode flushes. Either gives 0, so no instruction is spent on it. Tanh
// gets to ±1 long before, and stops where both sides of its fraction are still finite.
func (k activation) limit(p precision) float64 {
	if k == sigmoid {
		return p.exponentBias * math.Ln2
	}
	return p.expLimit / float64(k)
}

func (k activation) coefficients(p precision) []float64 { return cothTerms(p.cothDegree, float64(k)) }

// activate applies an activation to each vector. It works on all of them at
// once, since each alone is one long chain of dependent instructions.
//
// An activation ends in a division anyway, so e is kept as a fraction: 2ⁿ·(c+r)/(c−r), where
// c = r·coth(k·r/2). That is even in r, and needs half the terms that e itself would.
func activate(a bitwise, values []vec, kinds ...activation) (results []vec) {
	terms := make([]exponent, len(kinds))
	for i, kind := range kinds {
		limit := kind.limit(a.format())
		terms[i] = exponent{r: a.atLeast(a.atMost(values[i], limit), -limit), k: float64(kind), saturates: kind == tanh}
	}
	reduce(a, terms)
	for i, t := range terms {
		c := horner(a, a.mul(t.r, t.r), kinds[i].coefficients(a.format()))
		if kinds[i] == sigmoid {
			below := a.sub(c, t.r)
			a.addProduct(below, t.power, a.add(c, t.r))
			results = append(results, a.div(a.sub(c, t.r), below))
			continue
		}
		// In this order nothing cancels near 0, and far from it the two sides round alike.
		less, more := a.sub(t.power, a.constant(1)), a.add(t.power, a.constant(1))
		above, below := a.mul(more, t.r), a.mul(less, t.r)
		a.addProduct(above, less, c)
		a.addProduct(below, more, c)
		results = append(results, a.div(above, below))
	}
	return results
}

func tanhOf(a arithmetic, value vec) vec { return a.activate([]vec{value}, tanh)[0] }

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
