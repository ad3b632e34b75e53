package problem

import (
	"cmp"
	"slices"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
	"github.com/rnnshim/rnnshim/rnn"
)

// placement says where a tensor's Values lie in its buffer. It follows the
// documented layouts and not the library's offset queries, so that it checks them.
type placement struct {
	elements int
	offsets  []int // of each value, in elements
}

func (p *placement) add(start, count int) {
	for i := range count {
		p.offsets = append(p.offsets, start+i)
	}
}

// paddedAxes has the axes of each layout and beam order, outermost first: step, entry and beam.
var paddedAxes = map[descriptor.Layout][3]string{
	descriptor.TimeMajor:  {"seb", "sbe", "bse"},
	descriptor.BatchMajor: {"ebs", "bes", "esb"},
}

func placeSequences(c descriptor.SequenceConfig) placement {
	beams, order := max(c.Beams, 1), paddedAxes[c.Layout][c.BeamOrder]
	rows, row := c.Steps*c.Batch, func(sequence, step int) (index int) {
		for _, axis := range order {
			switch axis {
			case 's':
				index = index*c.Steps + step
			case 'e':
				index = index*(c.Batch/beams) + sequence/beams
			case 'b':
				index = index*beams + sequence%beams
			}
		}
		return index
	}
	if c.Layout == descriptor.Packed {
		rows, row = RNN{Lengths: c.Lengths}.Rows(), packedRows(c.Lengths)
	}
	place := placement{elements: rows * c.Width}
	for sequence, length := range c.Lengths {
		for step := range length {
			place.add(row(sequence, step)*c.Width, c.Width)
		}
	}
	return place
}

// packedRows numbers rows step by step, with the sequences stably sorted longest first.
func packedRows(lengths []int) func(b, t int) int {
	order := make([]int, len(lengths))
	for b := range order {
		order[b] = b
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lengths[b], lengths[a]) })
	rows, next := make([][]int, len(lengths)), 0
	for t := range lengths[order[0]] {
		for _, b := range order {
			if t < lengths[b] {
				rows[b] = append(rows[b], next)
				next++
			}
		}
	}
	return func(b, t int) int { return rows[b][t] }
}

func placeStates(units, batch, width int) placement {
	place := placement{elements: units * batch * width}
	for b := range batch {
		for unit := range units {
			place.add((unit*batch+b)*width, width)
		}
	}
	return place
}

var matrixRoles = []reference.Role{reference.InputMatrix, reference.RecurrentMatrix, reference.ProjectionMatrix}

// WeightOffsets gives the element at which each part starts in a weight buffer,
// and the buffer's length.
func WeightOffsets(c rnn.Config) (offsets map[reference.Part]int, elements int) {
	n := Network(c)
	weights := n.NewWeights()
	cell := cells.Of(c.Cell)
	gates, together := cell.Gates, 1
	if c.WeightLayout == rnn.MIOpenLayout {
		// MIOpen orders the gates in its own way, and interleaves a layer's directions.
		gates, together = cell.MIOpenGates, n.Directions
	}
	offsets = map[reference.Part]int{}
	for _, section := range [][]reference.Role{
		matrixRoles,
		{reference.InputBias, reference.RecurrentBias},
		{reference.Peephole},
	} {
		for first := 0; first < len(weights); first += together {
			for _, role := range section {
				for i := range together * len(gates) {
					part := reference.Part{Unit: first + i/len(gates), Role: role, Gate: slices.Index(cell.Gates, gates[i%len(gates)])}
					if m := weights.At(part); m != nil {
						offsets[part] = elements
						elements += len(m) * len(m[0])
					}
				}
			}
		}
	}
	return offsets, elements
}

func placeWeights(c rnn.Config) placement {
	offsets, elements := WeightOffsets(c)
	place := placement{elements: elements}
	for part, m := range Network(c).NewWeights().All() {
		place.add(offsets[part], len(m)*len(m[0]))
	}
	return place
}

// placeStrided lists a strided tensor's elements in row-major order.
func placeStrided(dims, strides []int) placement {
	offsets := []int{0}
	for axis, dim := range dims {
		inner := make([]int, 0, len(offsets)*dim)
		for _, offset := range offsets {
			for i := range dim {
				inner = append(inner, offset+i*strides[axis])
			}
		}
		offsets = inner
	}
	if len(offsets) == 0 {
		return placement{}
	}
	return placement{elements: slices.Max(offsets) + 1, offsets: offsets}
}
