package reference

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Generator draws dropout masks.
type Generator interface {
	// Draw says which of n elements are kept.
	Draw(n int, rate float64) []bool
	// Scale gives the factor for the elements that are kept, at a rate below 1.
	Scale(rate float64) float64
}

// Factors gives what dropout multiplies each element by.
func Factors(g Generator, kept []bool, rate float64) []float64 {
	factors := make([]float64, len(kept))
	for i, keep := range kept {
		if keep && rate < 1 {
			factors[i] = g.Scale(rate)
		}
	}
	return factors
}

// Masks is the factors of one sequence's dropout. What is nil drops nothing.
type Masks struct {
	// Between has, for each layer but the last, the factors by which its output reaches the next.
	Between []Matrix
	// Held has, for each unit, the factors by which h reaches R at every step.
	Held Matrix
	// Zoneout has, for each unit and step, the share of the new value in h and then in an LSTM's c.
	Zoneout []Matrix
}

func (m Masks) hold(unit int, h []float64) []float64 {
	if m.Held == nil {
		return h
	}
	return floats.MulTo(make([]float64, len(h)), h, m.Held[unit])
}

// Dropout is a source of masks. With a rate of 0 it draws nothing.
type Dropout struct {
	Generator Generator // nil outside training, when nothing is drawn
	Rate      float64
}

func (d Dropout) draws() bool { return d.Generator != nil && d.Rate > 0 }

func (d Dropout) factors(n int) []float64 {
	return Factors(d.Generator, d.Generator.Draw(n, d.Rate), d.Rate)
}

// shares gives zoneout's: 1 where dropout would keep an element, or else their mean.
func (d Dropout) shares(n int) []float64 {
	if !d.draws() {
		return slices.Repeat([]float64{1 - d.Rate}, n)
	}
	shares := d.factors(n)
	for i, factor := range shares {
		shares[i] = min(factor, 1)
	}
	return shares
}

// Masks draws those of one pass over a batch, the recurrent ones first. The held masks of all
// units are one draw. So is the zoneout of each unit, and so is each boundary between layers.
func (n Network) Masks(between, recurrent Dropout, lengths []int) []Masks {
	masks, order := make([]Masks, len(lengths)), sortBatch(lengths)
	units := n.Layers * n.Directions
	switch {
	case n.Zoneout && recurrent.Rate > 0:
		width := n.Output()
		if n.Cell.HasC() {
			width += n.Hidden
		}
		for range units {
			for b, rows := range order.byRow(recurrent.shares, width) {
				masks[b].Zoneout = append(masks[b].Zoneout, rows)
			}
		}
	case recurrent.draws():
		for unit := range slices.Chunk(recurrent.factors(units*len(lengths)*n.Output()), len(lengths)*n.Output()) {
			for position, b := range order.sequences {
				masks[b].Held = append(masks[b].Held, unit[position*n.Output():][:n.Output()])
			}
		}
	}
	if !between.draws() {
		return masks
	}
	deal := order.byRow
	if n.HoldMasks {
		deal = order.byPosition
	}
	for range n.Layers - 1 {
		for b, rows := range deal(between.factors, n.Directions*n.Output()) {
			masks[b].Between = append(masks[b].Between, rows)
		}
	}
	return masks
}

// sortedBatch lists the sequences, stably sorted longest first.
type sortedBatch struct{ sequences, lengths []int }

func sortBatch(lengths []int) sortedBatch {
	order := make([]int, len(lengths))
	for b := range order {
		order[b] = b
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lengths[b], lengths[a]) })
	return sortedBatch{order, lengths}
}

// byRow deals one draw to the sequences, going through them step by step.
func (s sortedBatch) byRow(draw func(n int) []float64, width int) []Matrix {
	dealt, rows := make([]Matrix, len(s.lengths)), 0
	for _, length := range s.lengths {
		rows += length
	}
	values := draw(rows * width)
	for t := 0; len(values) > 0; t++ {
		for _, b := range s.sequences {
			if t >= s.lengths[b] {
				break
			}
			dealt[b], values = append(dealt[b], values[:width]), values[width:]
		}
	}
	return dealt
}

// byPosition deals each sequence one row of a draw, for all of its steps.
func (s sortedBatch) byPosition(draw func(n int) []float64, width int) []Matrix {
	dealt, values := make([]Matrix, len(s.lengths)), draw(len(s.lengths)*width)
	for position, b := range s.sequences {
		dealt[b] = slices.Repeat(Matrix{values[position*width:][:width]}, s.lengths[b])
	}
	return dealt
}
