package cudnn

import (
	"cmp"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/status"
)

// attn is an attention descriptor.
type attn descriptor.ID

// The bits of attnMode.
const (
	oneToOne   = 1
	projBiases = 2
)

// attnSettings is what cudnnSetAttnDescriptor was given. It is zero before that.
type attnSettings struct {
	mode                                           uint32
	heads                                          int32
	scale                                          float64
	dataType, computePrec                          cudnnDataType_t
	mathType                                       cudnnMathType_t
	qSize, kSize, vSize                            int32
	qProj, kProj, vProj, oProj                     int32
	maxQuerySteps, maxKeySteps, maxBatch, maxBeams int32
}

func (s *attnSettings) isSet() bool { return s.heads > 0 }

func (s *attnSettings) check() error {
	switch _, badType := s.dataType.computed(); {
	case s.mode&^(oneToOne|projBiases) != 0:
		return status.BadParameter.Errorf("attnMode is %#x, want a CUDNN_ATTN_QUERYMAP_ and a _PROJ_BIASES flag", s.mode)
	case badType != nil:
		return status.BadParameter.Errorf("dataType is %v, want FLOAT, DOUBLE, HALF or BFLOAT16", s.dataType)
	}
	config := s.config()
	return cmp.Or(
		config.Validate(),
		checkPositive("qoMaxSeqLength", s.maxQuerySteps),
		checkPositive("kvMaxSeqLength", s.maxKeySteps),
		checkPositive("maxBatchSize", s.maxBatch),
		checkPositive("maxBeamSize", s.maxBeams),
		compat.CheckEnum("mathType", s.mathType, CUDNN_FMA_MATH),
		compat.CheckEnum("computePrec", s.computePrec, CUDNN_DATA_HALF),
		s.dataType.checkPrecision("computePrec", s.computePrec),
	)
}

func (s *attnSettings) config() attention.Config {
	dataType, _ := s.dataType.computed()
	return attention.Config{
		Type: dataType, Heads: int(s.heads), WeightLayout: attention.CuDNNLayout, Bias: s.mode&projBiases != 0,
		QuerySize: int(s.qSize), KeySize: int(s.kSize), ValueSize: int(s.vSize),
		QueryProjection: int(s.qProj), KeyProjection: int(s.kProj), ValueProjection: int(s.vProj), OutputProjection: int(s.oProj),
		Scale: s.scale, ZeroScale: s.scale == 0, Math: s.mathType.math(),
	}
}

// keyBeams gives the beams that keys and values have beside queries with so many.
func (s *attnSettings) keyBeams(queryBeams int) int {
	if s.mode&oneToOne != 0 {
		return queryBeams
	}
	return 1
}

type attnObject struct {
	registry.Header
	attnSettings
	dropouts [attention.SlotCount]registry.Slot // each is empty or borrows, as an RNN's is
}

func (a attn) with(use func(tx *registry.Tx, o *attnObject) error) error {
	return registry.With(descriptor.ID(a), descriptor.KindAttention, use)
}

func cudnnCreateAttnDescriptor(desc boundary.Out[attn]) error {
	return create(desc, descriptor.KindAttention, &attnObject{})
}

func cudnnDestroyAttnDescriptor(desc attn) error {
	return registry.Destroy(descriptor.ID(desc), descriptor.KindAttention)
}

func cudnnSetAttnDescriptor(desc attn, mode uint32, heads int32, scale float64, dataType, computePrec cudnnDataType_t, mathType cudnnMathType_t,
	weightDropout, outputDropout dropout.Descriptor, qSize, kSize, vSize, qProj, kProj, vProj, oProj, maxQuerySteps, maxKeySteps, maxBatch, maxBeams int32,
) error {
	s := attnSettings{mode, heads, scale, dataType, computePrec, mathType, qSize, kSize, vSize, qProj, kProj, vProj, oProj, maxQuerySteps, maxKeySteps, maxBatch, maxBeams}
	invalid, borrowed := s.check(), attention.Dropouts{weightDropout, outputDropout}
	if invalid == nil && s.keyBeams(int(maxBeams)) > 1 {
		compat.WarnUnportable(desc, "cuDNN refuses CUDNN_ATTN_QUERYMAP_ONE_TO_ONE with a maxBeamSize above 1: fold the beams into the batch")
	}
	return desc.with(func(tx *registry.Tx, o *attnObject) error {
		for slot, given := range borrowed {
			if invalid == nil && given != 0 {
				invalid = o.dropouts[slot].CheckBorrow(tx, descriptor.ID(given), descriptor.KindDropout)
			}
		}
		if invalid != nil {
			return invalid
		}
		for slot, given := range borrowed {
			o.dropouts[slot].Borrow(tx, descriptor.ID(given))
		}
		o.attnSettings = s
		return nil
	})
}

func cudnnGetAttnDescriptor(desc attn, mode boundary.Out[uint32], heads boundary.Out[int32], scale boundary.Out[float64],
	dataType, computePrec boundary.Out[cudnnDataType_t], mathType boundary.Out[cudnnMathType_t], weightDropout, outputDropout boundary.Out[dropout.Descriptor],
	qSize, kSize, vSize, qProj, kProj, vProj, oProj, maxQuerySteps, maxKeySteps, maxBatch, maxBeams boundary.Out[int32],
) error {
	var s attnSettings
	var held attention.Dropouts
	err := desc.with(func(tx *registry.Tx, o *attnObject) error {
		s = o.attnSettings
		for slot, output := range [...]boundary.Out[dropout.Descriptor]{weightDropout, outputDropout} {
			if _, lost := o.dropouts[slot].Object(tx); lost != nil && !output.IsNull() {
				return lost
			}
			held[slot] = dropout.Descriptor(o.dropouts[slot].Transfer(tx)) // of nothing, since the slot never owns
		}
		return nil
	})
	outputs := [...]boundary.Out[int32]{heads, qSize, kSize, vSize, qProj, kProj, vProj, oProj, maxQuerySteps, maxKeySteps, maxBatch, maxBeams}
	values := [len(outputs)]int32{s.heads, s.qSize, s.kSize, s.vSize, s.qProj, s.kProj, s.vProj, s.oProj, s.maxQuerySteps, s.maxKeySteps, s.maxBatch, s.maxBeams}
	err = cmp.Or(err, mode.CheckOptional(), scale.CheckOptional(), dataType.CheckOptional(), computePrec.CheckOptional(), mathType.CheckOptional(),
		weightDropout.CheckOptional(), outputDropout.CheckOptional())
	for _, output := range outputs {
		err = cmp.Or(err, output.CheckOptional())
	}
	if err != nil {
		return err
	}
	for i, output := range outputs {
		output.Store(values[i])
	}
	mode.Store(s.mode)
	scale.Store(s.scale)
	dataType.Store(s.dataType)
	computePrec.Store(s.computePrec)
	mathType.Store(s.mathType)
	weightDropout.Store(held[attention.WeightDropout])
	outputDropout.Store(held[attention.OutputDropout])
	return nil
}
