package problem

import (
	"cmp"
	"errors"
	"math"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/verify/reference"
)

// Attention describes one pass of a transformer's attention over a batch-major batch.
// Its data is drawn and checked a sequence at a time, so the host never holds a batch.
type Attention struct {
	Type descriptor.DataType
	// Model is the width of every vector, and a multiple of Heads.
	Model, Heads int
	Steps, Batch int
	// KeySteps is the length of the sequences in KV. With 0, X attends to itself.
	KeySteps     int
	Causal       bool
	Bias         bool
	Residual     bool // X is added to the output
	WeightLayout attention.WeightLayout
	Math         device.Math
	Masks        [attention.SlotCount]Masks // of Philox

	Inference bool
	Seed      uint64 // of the data
}

// variant has the settings, and none of the lists that grow with the batch.
func (p Attention) variant() AttentionVariant {
	head := p.Model / p.Heads
	return AttentionVariant{
		Config: attention.Config{
			Type: p.Type, Heads: p.Heads, QuerySize: p.Model, KeySize: p.Model, ValueSize: p.Model,
			QueryProjection: head, KeyProjection: head, ValueProjection: head, OutputProjection: p.Model,
			Bias: p.Bias, WeightLayout: p.WeightLayout, Math: p.Math,
		},
		Masks: p.Masks, States: attention.WeightDropout, Inference: p.Inference, Self: p.KeySteps == 0, Residual: p.Residual,
	}
}

func (p Attention) reference() reference.Attention { return p.variant().Reference() }

func (p Attention) sequences(which attention.Projection) descriptor.SequenceConfig {
	config := descriptor.SequenceConfig{Type: p.Type, Layout: descriptor.BatchMajor, Steps: p.Steps, Batch: p.Batch, Width: p.Model}
	if which == attention.Key || which == attention.Value {
		config.Steps = p.keySteps()
	}
	return config
}

func (p Attention) keySteps() int { return cmp.Or(p.KeySteps, p.Steps) }

// sequenceTensors lists the batches that the problem is given, and those that it computes.
func (p Attention) sequenceTensors() (inputs, outputs []Tensor) {
	inputs, outputs = []Tensor{X}, []Tensor{Y}
	if p.KeySteps > 0 {
		inputs = append(inputs, KV)
	}
	if p.Inference {
		return inputs, outputs
	}
	if p.KeySteps > 0 {
		outputs = append(outputs, DKV)
	}
	return append(inputs, DY), append(outputs, DX)
}

func (p Attention) stepsOf(name Tensor) int {
	if name == KV || name == DKV {
		return p.KeySteps
	}
	return p.Steps
}

// sequence draws one sequence of an input, the same each time.
func (p Attention) sequence(name Tensor, index int) reference.Matrix {
	stream := map[Tensor]uint64{X: 1, KV: 2, DY: 3}[name]<<32 | uint64(index)
	return newSource(p.Type, p.Seed, stream).fill(reference.NewMatrix(p.stepsOf(name), p.Model), 1)
}

// weights give the logits a variance near 1, so that the softmax is neither flat nor one-hot.
func (p Attention) weights() reference.AttentionWeights {
	s, weights := newSource(p.Type, p.Seed, 0), p.reference().NewWeights()
	for _, projection := range weights {
		s.fill(projection.W, 3/math.Sqrt(float64(p.Model)))
		s.fill(projection.Bias, 0.5)
	}
	return weights
}

// weightRows lists weights as they lie in their buffer. It follows the documented
// layouts and not the library's offset queries, so that it checks them.
func (p Attention) weightRows(weights reference.AttentionWeights) (rows reference.Matrix) {
	for _, projection := range weights {
		if p.WeightLayout == attention.PyTorchLayout {
			rows = append(rows, projection.W...)
		} else {
			rows = append(rows, transposed(projection.W)...)
		}
	}
	for _, projection := range weights {
		rows = append(rows, projection.Bias...)
	}
	return rows
}

func transposed(m reference.Matrix) reference.Matrix {
	t := reference.NewMatrix(len(m[0]), len(m))
	for i, row := range m {
		for j, value := range row {
			t[j][i] = value
		}
	}
	return t
}

// LoadedAttention is an Instance that verifies a sequence at a time.
type LoadedAttention struct {
	*Instance
	problem Attention
}

// Load readies the problem, through the Go packages.
func (p Attention) Load(target Target) (*LoadedAttention, error) {
	calls, err := newGoVariant(target.Handle, p.variant(), p.sequences)
	if err != nil {
		return nil, err
	}
	if err := p.checkMemory(calls); err != nil {
		return nil, errors.Join(err, calls.Close())
	}
	if p.Causal {
		calls.problem.Windows = attention.Causal(p.Steps)
	}
	instance := &Instance{
		Calls:      calls,
		stages:     []Stage{AttentionForward, AttentionBackwardData, AttentionBackwardWeights},
		operations: p.operations,
	}
	if p.Inference {
		instance.stages = instance.stages[:1]
	}
	if _, err := instance.open(target, p.Type, Hazards{}, func(sizes map[Tensor]int) error { return p.place(instance.Memory, sizes[W]) }); err != nil {
		return nil, err
	}
	return &LoadedAttention{instance, p}, nil
}

func (p Attention) checkMemory(calls Calls) error {
	sizes, err := calls.Sizes()
	if err != nil {
		return err
	}
	sequence := float64(p.Steps+p.keySteps()) * float64(p.Model)
	buffers := float64(sizes[Work]) + float64(sizes[Reserve]) + 2*sequence*float64(p.Batch*p.Type.Size())
	return checkHostBytes((float64(sizes[W]/p.Type.Size())+2*sequence)*hostBytesPerElement + buffers)
}

func (p Attention) place(m *Memory, weightBytes int) error {
	weights := p.weightRows(p.weights())
	if err := m.checkWeightBytes(weightBytes, len(weights)*p.Model); err != nil {
		return err
	}
	inputs, outputs := p.sequenceTensors()
	sizes := map[Tensor]int{W: weightBytes}
	if !p.Inference {
		sizes[DW] = weightBytes
	}
	for _, name := range append(outputs, inputs...) {
		sizes[name] = p.Batch * p.stepsOf(name) * p.Model * m.element.size
	}
	for name, size := range sizes {
		if err := m.allocate(name, size); err != nil {
			return err
		}
	}
	for _, name := range inputs {
		for index := range p.Batch {
			if err := m.writeRows(name, index, p.sequence(name, index)); err != nil {
				return err
			}
		}
	}
	// Cross-attention takes its values from KV too, and its residual from X.
	m.Buffers[V], m.Buffers[DV] = m.Buffers[KV], m.Buffers[DKV]
	if p.Residual {
		m.Buffers[Residual], m.Buffers[DResidual] = m.Buffers[X], m.Buffers[DX]
	}
	return m.writeRows(W, 0, weights)
}

// operations counts the matrix products that the formulas have, and not those
// that backward data repeats in order to store less.
func (p Attention) operations(stage Stage) float64 {
	queries, keys, model := float64(p.Steps), float64(p.keySteps()), float64(p.Model)
	pairs := queries * keys
	if p.Causal {
		ramp := min(queries, keys)
		pairs = ramp*(ramp+1)/2 + (queries-ramp)*keys
	}
	productsOfAPair := map[Stage]float64{AttentionForward: 2, AttentionBackwardData: 4}[stage]
	return 2 * float64(p.Batch) * model * (2*(queries+keys)*model + productsOfAPair*pairs)
}
