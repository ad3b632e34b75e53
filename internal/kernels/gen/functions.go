package main

// function is one of ONNX's activations, by its name in package cells. It must leave x as it is.
type function struct {
	name string
	of   func(u gradientUnits, x vec) (value, slope vec)
}

var functions = []function{
	{"Sigmoid", logistic}, {"TanhFunction", hyperbolic}, {"ReLUFunction", relu}, {"HardSigmoid", hardSigmoid},
	{"Affine", affine}, {"LeakyReLU", leakyReLU}, {"ThresholdedReLU", thresholdedReLU}, {"ScaledTanh", scaledTanh},
	{"ELU", elu}, {"Softsign", softsign}, {"Softplus", softplus},
}

func (f function) withSlope(u gradientUnits) {
	x := u.load("A")
	u.ifSet("Clip", func() { u.clip(x, "Clip") })
	value, slope := f.of(u, x)
	u.ifSet("Clip", func() { u.keepWhereEqual(slope, x, u.load("A")) })
	u.store("Dst", value)
	u.store("Second", slope)
}

func logistic(u gradientUnits, x vec) (value, slope vec) {
	y := u.activate([]vec{x}, sigmoid)[0]
	return y, u.mul(y, u.sub(u.register(1), y))
}

func hyperbolic(u gradientUnits, x vec) (value, slope vec) {
	y, slope := tanhOf(u, x), u.register(1)
	u.subProduct(slope, y, y)
	return y, slope
}

func relu(u gradientUnits, x vec) (value, slope vec) {
	return u.atLeast(x, 0), wherePositive(u, u.register(1), x)
}

func affine(u gradientUnits, x vec) (value, slope vec) {
	y, alpha := u.fill("Beta"), u.fill("Alpha")
	u.addProduct(y, x, alpha)
	return y, alpha
}

func hardSigmoid(u gradientUnits, x vec) (value, slope vec) {
	line, slope := affine(u, x)
	u.keepWherePositive(slope, line)
	u.keepWherePositive(slope, u.sub(u.register(1), line))
	return u.atMost(u.atLeast(line, 0), 1), slope
}

// rectified gives x above 0, and elsewhere α times a function that is 0 at 0, given with its slope.
func rectified(u gradientUnits, x, below, slopeBelow vec) (value, slope vec) {
	alpha, isAbove := u.fill("Alpha"), wherePositive(u, u.register(1), x)
	value = u.atLeast(x, 0)
	u.addProduct(value, alpha, below)
	return value, mix(u, isAbove, isAbove, u.mul(alpha, slopeBelow))
}

func leakyReLU(u gradientUnits, x vec) (value, slope vec) {
	return rectified(u, x, u.atMost(x, 0), u.register(1))
}

func elu(u gradientUnits, x vec) (value, slope vec) {
	// Below this, eˣ − 1 is −1, and its slope is 0 or as good as that.
	lessOne := expPlus(u, []vec{u.atLeast(u.atMost(x, 0), -u.format().expLimit)}, -1)[0]
	return rectified(u, x, lessOne, u.add(lessOne, u.constant(1)))
}

func thresholdedReLU(u gradientUnits, x vec) (value, slope vec) {
	excess := u.sub(x, u.fill("Alpha"))
	return wherePositive(u, u.mul(x, u.constant(1)), excess), wherePositive(u, u.register(1), excess)
}

func scaledTanh(u gradientUnits, x vec) (value, slope vec) {
	y, slope := hyperbolic(u, u.mul(x, u.fill("Beta")))
	alpha := u.fill("Alpha")
	return u.mul(y, alpha), u.mul(u.mul(slope, alpha), u.fill("Beta"))
}

func magnitude(u arithmetic, x vec) vec { return u.sub(u.atLeast(x, 0), u.atMost(x, 0)) }

func softsign(u gradientUnits, x vec) (value, slope vec) {
	x = u.atLeast(u.atMost(x, softsignLimit), -softsignLimit)
	scale := u.div(u.register(1), u.add(magnitude(u, x), u.constant(1)))
	return u.mul(x, scale), u.mul(scale, scale)
}

// softplus is max(x, 0) + log(1+e), with e = exp(−|x|). That logarithm is 2·artanh(s) for
// s = e/(e+2), which is at most 1/3, so each term of the series is under a ninth of the last.
func softplus(u gradientUnits, x vec) (value, slope vec) {
	e := exp(u, []vec{u.sub(u.register(0), magnitude(u, x))})[0]
	s := u.div(e, u.add(e, u.constant(2)))
	terms := make([]float64, pick(u.format(), 8, 17))
	for i := range terms {
		terms[i] = 2 / float64(2*i+1)
	}
	square, series := u.mul(s, s), u.register(terms[len(terms)-1])
	for i := len(terms) - 2; i >= 0; i-- {
		lower := u.register(terms[i])
		u.addProduct(lower, series, square)
		series = lower
	}
	value = u.atLeast(x, 0)
	u.addProduct(value, s, series)
	return value, u.activate([]vec{x}, sigmoid)[0]
}
