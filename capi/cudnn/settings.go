package cudnn

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/compat"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// paddedIO is CUDNN_RNN_PADDED_IO_ENABLED, the only one of the auxFlags.
const paddedIO = 1

// settings is what an RNN's setters were given. cuDNN stores some that cannot run, and refuses
// them only when they are used. After an old Set, inputSize is 0: it and dataType come with x.
type settings struct {
	algo                                        cudnnRNNAlgo_t
	cell                                        cudnnRNNMode_t
	bias                                        cudnnRNNBiasMode_t
	direction                                   cudnnDirectionMode_t
	inputMode                                   cudnnRNNInputMode_t
	dataType, mathPrec                          cudnnDataType_t
	mathType                                    cudnnMathType_t
	inputSize, hiddenSize, projSize, layerCount int32
	auxFlags                                    uint32
	clip                                        clip

	// For the dynamic algorithm, the old compute calls need one of these.
	plan    registry.Slot // which only borrows
	isBuilt bool          // by cudnnBuildRNNDynamic
}

type clip struct {
	mode      cudnnRNNClipMode_t
	nan       cudnnNanPropagation_t
	low, high float64
}

var (
	// coreCells has every cell that cuDNN has a name for. All else about a cell is in its row.
	coreCells = [...]rnn.Cell{
		CUDNN_RNN_RELU: rnn.ReLU,
		CUDNN_RNN_TANH: rnn.Tanh,
		CUDNN_LSTM:     rnn.LSTM,
		CUDNN_GRU:      rnn.GRU,
	}
	biases = [...]rnn.Bias{
		CUDNN_RNN_NO_BIAS:         rnn.NoBias,
		CUDNN_RNN_SINGLE_INP_BIAS: rnn.InputBiasOnly,
		CUDNN_RNN_DOUBLE_BIAS:     rnn.DoubleBias,
		CUDNN_RNN_SINGLE_REC_BIAS: rnn.RecurrentBiasOnly,
	}
)

func (s *settings) isSet() bool { return s.layerCount > 0 }

// isComplete tells whether the current calls can use the settings.
func (s *settings) isComplete() bool { return s.inputSize > 0 }

// takeInput completes a copy of the settings, for one of the old calls.
func (s *settings) takeInput(dataType cudnnDataType_t, width int) error {
	if s.isComplete() && (dataType != s.dataType || width != int(s.inputSize)) {
		return status.BadParameter.Errorf("the input's vectors are %d of %v, want %d of %v, as cudnnSetRNNDescriptor_v8 was told", width, dataType, s.inputSize, s.dataType)
	}
	s.dataType, s.inputSize = dataType, int32(width)
	_, err := dataType.computed()
	return err
}

func (s *settings) spec() *cells.Spec { return cells.Of(coreCells[s.cell]) }

func (s *settings) check() error {
	err := cmp.Or(
		compat.CheckEnum("algo", s.algo, CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H),
		compat.CheckEnum("cellMode", s.cell, cudnnRNNMode_t(len(coreCells)-1)),
		compat.CheckEnum("biasMode", s.bias, CUDNN_RNN_SINGLE_REC_BIAS),
		compat.CheckEnum("dirMode", s.direction, CUDNN_BIDIRECTIONAL),
		compat.CheckEnum("inputMode", s.inputMode, CUDNN_SKIP_INPUT),
		compat.CheckEnum("mathType", s.mathType, CUDNN_FMA_MATH),
		checkPositive("inputSize", s.inputSize),
		checkPositive("hiddenSize", s.hiddenSize),
		checkPositive("projSize", s.projSize),
		checkPositive("numLayers", s.layerCount),
	)
	badType := s.dataType.checkPrecision("mathPrec", s.mathPrec)
	switch {
	case err != nil:
		return err
	case s.auxFlags&^paddedIO != 0:
		return status.BadParameter.Errorf("auxFlags is %#x, want CUDNN_RNN_PADDED_IO_DISABLED or _ENABLED", s.auxFlags)
	case badType != nil:
		return badType
	}
	return s.checkProjection("projSize")
}

func (s *settings) checkProjection(name string) error {
	switch {
	case s.projSize > s.hiddenSize:
		return status.NotSupported.Errorf("%s is %d, want at most hiddenSize, %d", name, s.projSize, s.hiddenSize)
	case s.projSize < s.hiddenSize && !s.spec().Projects():
		return status.NotSupported.Errorf("%s is %d, want hiddenSize, %d: only an LSTM projects", name, s.projSize, s.hiddenSize)
	}
	return nil
}

const bfloat16Limit = "the data type is CUDNN_DATA_BFLOAT16, which cuDNN 9.10 refuses in an RNN and 9.20 accepts"

// vendorLimit names the limit of cuDNN's that valid settings pass, if any.
func (s *settings) vendorLimit() string {
	var unfit string
	switch {
	case s.dataType == CUDNN_DATA_BFLOAT16:
		return bfloat16Limit
	case s.algo == CUDNN_RNN_ALGO_STANDARD:
		return ""
	case s.projSize < s.hiddenSize:
		unfit = "a projection"
	case s.bias != CUDNN_RNN_DOUBLE_BIAS:
		unfit = s.bias.String()
	case s.mathPrec == CUDNN_DATA_HALF, s.mathPrec == CUDNN_DATA_DOUBLE && s.algo != CUDNN_RNN_ALGO_PERSIST_DYNAMIC:
		unfit = "mathPrec " + s.mathPrec.String()
	default:
		return ""
	}
	return "cuDNN refuses " + unfit + " with " + s.algo.String()
}

// config translates valid settings.
func (s *settings) config() rnn.Config {
	dataType, _ := s.dataType.computed()
	config := rnn.Config{
		Cell: coreCells[s.cell], Type: dataType, Bias: biases[s.bias], WeightLayout: rnn.CuDNNLayout,
		InputSize: int(s.inputSize), HiddenSize: int(s.hiddenSize), ProjectionSize: int(s.projSize), Layers: int(s.layerCount),
		Bidirectional: s.direction == CUDNN_BIDIRECTIONAL, SkipInput: s.inputMode == CUDNN_SKIP_INPUT, Math: s.mathType.math(),
	}
	if s.clip.mode == CUDNN_RNN_CLIP_MINMAX && s.spec().Clips {
		config.Clip = rnn.Clip{Enabled: true, ClampNaN: s.clip.nan == CUDNN_NOT_PROPAGATE_NAN, Min: s.clip.low, Max: s.clip.high, OnRead: true}
	}
	return config
}
