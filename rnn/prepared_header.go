package rnn

import (
	"encoding/binary"
	"fmt"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/compute"
	"github.com/rnnshim/rnnshim/internal/compute/mem"
	"github.com/rnnshim/rnnshim/internal/compute/space"
	"github.com/rnnshim/rnnshim/status"
)

// Prepared weights start with a header of 64-bit words: a tag, the form of what follows, and
// the settings that they were prepared for. Those that are applied at each call, such as
// clipping and the activations, are not among them.
const (
	tagWord = iota
	formWord
	optionsWord // a byte for each option: see preparedHeader
	inputWord
	hiddenWord
	stateWord
	layersWord
	sumWord // a hash of the others, so that one comparison checks them all
)

const (
	// preparedTag is a NaN in each of its 16-bit, 32-bit and 64-bit pieces, whatever the data type,
	// so no usable weights start with it. The low bytes spell "rnns", with their top bits set.
	preparedTag = 0x7ff3_7fee_7fee_7ff2
	// preparedHeaderBytes leaves the weights as well aligned as their buffer is.
	preparedHeaderBytes = mem.Alignment
)

// preparedForm is how the weights after the header are stored. A new packing or precision
// takes a new number, so that weights from another version are refused.
type preparedForm uint64

const (
	widenedForm preparedForm = iota + 1 // the caller's layout, in the compute type
	_                                   // panels without a dense group, which are refused
	twofoldForm                         // the widened form, and then the 16-bit matrices
	_                                   // panels with a dense group in W alone, likewise
	panelForm                           // the CPU's packed panels
)

func (c *Config) preparedHeader(form preparedForm) compute.Header {
	options := [8]byte{byte(c.Cell), byte(c.Type), byte(c.Bias), byte(c.WeightLayout), byte(c.Directions()), byte(flags(c.SkipInput, c.ResetBefore, c.Peepholes)), byte(c.preparedPrecision())}
	header := compute.Header{
		tagWord: preparedTag, formWord: uint64(form), optionsWord: binary.LittleEndian.Uint64(options[:]),
		inputWord: uint64(c.InputSize), hiddenWord: uint64(c.HiddenSize), stateWord: uint64(c.StateSize()), layersWord: uint64(c.Layers),
	}
	sum := space.NewStamp
	for _, word := range header[:sumWord] {
		sum = sum.Mix(int(word))
	}
	header[sumWord] = uint64(sum)
	return header
}

// settingsIn spells out the settings in a header, each with its name.
func settingsIn(h *compute.Header) []string {
	options := binary.LittleEndian.AppendUint64(nil, h[optionsWord])
	return []string{
		fmt.Sprint("cell ", Cell(options[0])), fmt.Sprint("type ", descriptor.DataType(options[1])),
		fmt.Sprint("bias mode ", Bias(options[2])), fmt.Sprint("weight layout ", WeightLayout(options[3])),
		fmt.Sprint("bidirectional ", options[4] == 2), fmt.Sprint("skip-input ", options[5]&1 != 0),
		fmt.Sprint("reset-before ", options[5]&2 != 0), fmt.Sprint("peepholes ", options[5]&4 != 0),
		fmt.Sprint("precision ", Precision(options[6])),
		fmt.Sprint("input size ", h[inputWord]), fmt.Sprint("hidden size ", h[hiddenWord]),
		fmt.Sprint("projection size ", h[stateWord]), fmt.Sprint("layers ", h[layersWord]),
	}
}

// check refuses a header that is not this layout's.
func (p *preparedLayout) check(got *compute.Header) error {
	if *got == p.header {
		return nil
	}
	return p.explain(got)
}

func (p *preparedLayout) explain(got *compute.Header) error {
	if got[tagWord] != preparedTag {
		return status.BadParameter.Errorf("the weights are said to be prepared but lack the header, want a buffer that PrepareWeights has filled")
	}
	has, want := settingsIn(got), settingsIn(&p.header)
	for i := range want {
		if has[i] != want[i] && got[formWord] == p.header[formWord] {
			return status.BadParameter.Errorf("the weights were prepared for %s, want the RNN's %s", has[i], want[i])
		}
	}
	return status.BadParameter.Errorf("the weights were prepared for another device or by another version, want them prepared on this one")
}

// peek is check for the buffer at an address, where the device can afford to look.
func (p *preparedLayout) peek(session *compute.Session, prepared device.Addr) error {
	if header, ok := session.Peek(prepared, len(compute.Header{})); ok {
		return p.check(&header)
	}
	return nil
}

// refusePrepared refuses prepared weights where plain ones of so many bytes are wanted.
func refusePrepared(session *compute.Session, name string, weights device.Buffer, bytes int) error {
	const tagBytes = 8
	if bytes < tagBytes {
		return nil
	}
	if header, ok := session.Peek(weights.Addr(), 1); ok && header[tagWord] == preparedTag {
		return status.BadParameter.Errorf("%s holds prepared weights, want plain ones: only a forward call or a stepper takes them, and must be told that they are prepared", name)
	}
	return nil
}

// checkWeights refuses weights that are not in the form that the call was told of.
func (r *run) checkWeights(weights device.Buffer) error {
	if r.isPrepared {
		return r.prepared.peek(&r.session, weights.Addr())
	}
	if weights.IsNull() { // they are in parts
		return nil
	}
	return refusePrepared(&r.session, "the weight buffer", weights, r.weightsBytes)
}
