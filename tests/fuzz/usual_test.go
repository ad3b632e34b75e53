package fuzz

import (
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
)

// theme makes the choices that hold for a whole sequence, so that its descriptors
// fit each other. The empty theme chooses the first of everything.
type theme []byte

func (t theme) choose(topic string, among int) int {
	if len(t) == 0 {
		return 0
	}
	// With two bytes, topics that share one still vary apart.
	hash := int(crc32.ChecksumIEEE([]byte(topic)))
	return int(t[hash%len(t)]+2*t[hash>>16%len(t)]) % among
}

// goesToExtremes is often true of several topics at once, since it is their product that overflows.
func (t theme) goesToExtremes(topic string) bool {
	return t.choose("extremes", 8) == 7 && t.choose("extreme "+topic, 2) == 1
}

func (t theme) size(topic string, usual ...int) int {
	if t.goesToExtremes(topic) {
		return extremes[t.choose(topic, len(extremes))]
	}
	return usual[t.choose(topic, len(usual))]
}

// rnnOptions are the fields that most RNNs refuse, so a theme sets one at most.
var rnnOptions = []string{"reverse", "resetBefore", "peepholes", "coupledGates", "gateClip", "function", "precision", "cSteps", "dcSteps"}

// leavesOut reports whether a field of the own API's RNN calls is usually 0.
func (t theme) leavesOut(function, field string) bool {
	if !strings.HasPrefix(function, "rnnshim") || !strings.Contains(function, "RNN") && !strings.Contains(function, "Model") {
		return false
	}
	at := slices.Index(rnnOptions, field)
	return field == "alpha" || field == "beta" || at >= 0 && at != t.choose("option", 3*len(rnnOptions))
}

// shape is what one descriptor describes.
type shape struct {
	steps, batch, width, layers, directions int
	statedBytes                             int // of any buffer
	generator                               int
	dims, strides, lengths                  []int
}

// A role is what a descriptor is for, as far as that changes its shape.
type role int

const (
	plainRole role = iota
	outputRole
	stateRole
	weightRole
	blockRole // a part of the weights
	roleCount
)

var roleNames = [roleCount]*regexp.Regexp{
	outputRole: regexp.MustCompile(`RNN.* d?yDesc$`),
	stateRole:  regexp.MustCompile(`RNN.* d?[hc][xy]?Desc$`),
	weightRole: regexp.MustCompile(`RNN(Forward|Backward|Layer).* d?wDesc$`),
	blockRole:  regexp.MustCompile(`(Param|Bias|Weight).* (param|bias|[mbw])Desc$`),
}

func roleOf(place string) role {
	return role(max(0, slices.IndexFunc(roleNames[:], func(name *regexp.Regexp) bool { return name != nil && name.MatchString(place) })))
}

func (t theme) shape(r role) *shape {
	s := &shape{
		steps: t.size("steps", 2, 1, 3, 5), batch: t.size("batch", 2, 1, 3, 7), width: t.size("width", 2, 1, 3, 8, 17),
		layers: t.size("layers", 2, 1, 3), directions: 1 + t.choose("directions", 2),
		generator: max(t.choose("generator", 16)-13, 0), // seldom one of the two that are slow to seed
	}
	if s.statedBytes = bufferBytes; t.goesToExtremes("bytes") {
		s.statedBytes = 1 << 62 // so that a huge problem gets as far as the guard page
	}
	if r == outputRole {
		s.width *= s.directions
	}
	switch r {
	case stateRole:
		s.dims = []int{s.layers * s.directions, s.batch, s.width}
	case weightRole:
		s.dims = []int{bufferBytes / 8, 1, 1}
	case blockRole:
		s.dims = []int{s.width, s.width}
	default:
		s.dims = []int{s.batch, s.width, s.width}
	}
	s.strides = []int{1}
	for _, length := range slices.Backward(s.dims[1:]) {
		s.strides = slices.Insert(s.strides, 0, length*s.strides[0])
	}
	for i := range arrayLength {
		s.lengths = append(s.lengths, max(s.steps-i*t.choose("ragged", 2), 1))
	}
	return s
}

// A habit gives the usual value of the integers whose place, "FUNCTION TYPE NAME",
// matches. An array's last value fills the rest of it.
type habit struct {
	place  *regexp.Regexp
	values func(s *shape) []int
}

func always(values ...int) func(*shape) []int { return func(*shape) []int { return values } }

// The first match counts. An integer with none is a width, or in a struct an int
// is a flag. A new function needs a habit only where that makes it fail.
var habits = []habit{
	{regexp.MustCompile(`SeqData.* nbDims$`), always(4)},
	{regexp.MustCompile(`SeqData.* dimA$`), func(s *shape) []int { return []int{s.steps, s.batch, 1, s.width} }},
	{regexp.MustCompile(` axes$`), always(0, 1, 2, 3)},
	{regexp.MustCompile(` (rank|nbDims)$`), func(s *shape) []int { return []int{len(s.dims)} }},
	{regexp.MustCompile(` (dims?A?|filterDimA)$`), func(s *shape) []int { return s.dims }},
	{regexp.MustCompile(` strides?A?$`), func(s *shape) []int { return s.strides }},
	{regexp.MustCompile(`(Requested|Limit| capacity)$`), always(8)},
	{regexp.MustCompile(`(?i)batch(Size)?$|ArraySize$`), func(s *shape) []int { return []int{s.batch} }},
	{regexp.MustCompile(`(?i)lengths|len(gth)?Array$`), func(s *shape) []int { return s.lengths }},
	{regexp.MustCompile(`(?i)(steps|len|length|hiWinIdx|windowCount)$`), func(s *shape) []int { return []int{s.steps} }},
	{regexp.MustCompile(`(?i)layers$`), func(s *shape) []int { return []int{s.layers} }},
	{regexp.MustCompile(`SetRNN.* (bidirectional|direction|dirMode)$`), func(s *shape) []int { return []int{s.directions - 1} }},
	{regexp.MustCompile(`(?i) (\w*layer|\w+ID|direction|gate|index|step|nth|loWinIdx|isPrepared|clip|attnMode)$`), always(0)},
	{regexp.MustCompile(`(?i)(auxFlags|paddingMode|beams|beamSize)$`), always(1)},
	{regexp.MustCompile(` generator$`), func(s *shape) []int { return []int{s.generator} }},
	{regexp.MustCompile(` windows$`), func(s *shape) []int { return []int{0, 1, 0, s.steps, 1, 1, 1, s.steps, 0, 2} }},
	{regexp.MustCompile(` (math|precision|function)$`), func(s *shape) []int { return []int{s.width % 3} }},
	{regexp.MustCompile(` (relu|batchFirst)$`), always(0)},
	{regexp.MustCompile(` currIdx$`), always(-1)},
	{regexp.MustCompile(`(?i)(Stream|Queue)_t `), always(0)},
	{regexp.MustCompile(` size_t `), func(s *shape) []int { return []int{s.statedBytes} }},
}

// place is what the patterns say of one parameter or field.
type place struct {
	role  role
	habit func(*shape) []int
}

var places = map[[3]string]place{}

func placeOf(function, base, name string) place {
	key := [...]string{function, base, name}
	p, known := places[key]
	if !known {
		text := strings.Join(key[:], " ")
		p.role = roleOf(text)
		if at := slices.IndexFunc(habits, func(h habit) bool { return h.place.MatchString(text) }); at >= 0 {
			p.habit = habits[at].values
		}
		places[key] = p
	}
	return p
}
