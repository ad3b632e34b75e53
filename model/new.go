package model

import (
	"cmp"
	"errors"
	"io"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// New makes a model of a copy of weights, which are laid out as [rnn.Config.Locate] says. T
// stands for the config's Type. The options' Name is the one that the model is saved under.
// Either the config or the options may give a precision.
// The caller owns the model, and frees it with [Model.Close].
func New[T Float](config rnn.Config, weights []T, options Options) (m *Model[T], err error) {
	defer trace.Enter("model.New").Exit(&err)
	if options.ReLU && config.Cell != rnn.ReLU {
		return nil, status.BadParameter.Errorf("the options say ReLU, but the cell is %v", config.Cell)
	}
	if config.Zoneout {
		return nil, status.NotSupported.Errorf("a model has no dropout rate, so it cannot apply zoneout's mean; run the descriptor itself")
	}
	config.Type = arrayfile.TypeOf[T]()
	if err := cmp.Or(options.checkThreads(), options.takePrecision(&config), checkWeightCount(config, len(weights))); err != nil {
		return nil, err
	}
	return assemble(Info{Name: cmp.Or(options.Name, TopLevel), Config: config}, initialState[T]{}, options, copyOf(weights), asItIs)
}

// WithWeights makes a model that differs from m only in having a copy of other weights, such as
// fine-tuning gives. The caller owns it, and frees it with [Model.Close].
func (m *Model[T]) WithWeights(weights []T) (_ *Model[T], err error) {
	defer trace.Enter("model.Model.WithWeights").Exit(&err)
	if err := cmp.Or(m.checkOpen(), checkWeightCount(m.config, len(weights))); err != nil {
		return nil, err
	}
	return assemble(m.info, *m.initial, Options{Threads: m.threads, Device: m.device, Precision: m.Precision()}, copyOf(weights), asItIs)
}

// Config gives the settings that go with [Model.Weights]. Their Type is T, and their precision is
// full whatever [Model.Precision] is, so that they can be trained.
func (m *Model[T]) Config() rnn.Config {
	config := m.config
	config.Precision = rnn.FullPrecision
	return config
}

// Weights gives a copy of the weights, for an [rnn.Descriptor] that is set to [Model.Config].
func (m *Model[T]) Weights() (weights []T, err error) {
	defer trace.Enter("model.Model.Weights").Exit(&err)
	err = m.viewWeights(func(own []T) (err error) {
		if weights, err = arrayfile.Make[T](len(own)); err != nil {
			return status.OutOfMemory.Errorf("the weights cannot be copied: %v", err)
		}
		copy(weights, own)
		return nil
	})
	return weights, err
}

// CopyWeights is [Model.Weights] into dst, which must have as many elements.
func (m *Model[T]) CopyWeights(dst []T) (err error) {
	defer trace.Enter("model.Model.CopyWeights").Exit(&err)
	if err := checkWeightCount(m.config, len(dst)); err != nil {
		return err
	}
	return m.viewWeights(func(own []T) error { return copyOf(own)(dst) })
}

func (m *Model[T]) viewWeights(use func([]T) error) error {
	m.inUse.RLock()
	defer m.inUse.RUnlock()
	if err := m.checkOpen(); err != nil {
		return err
	}
	return use(device.View[T](m.given.Buffer))
}

// copyOf copies through the manager, which makes an error of a freed block or a fault.
func copyOf[T Float](src []T) func(dst []T) error {
	return func(dst []T) error {
		from := device.BufferOf(src)
		return device.HostMemory().Copy(device.BufferOf(dst), from, from.Bytes())
	}
}

func checkWeightCount(config rnn.Config, count int) error {
	bytes, err := config.WeightBytes()
	if err != nil {
		return err
	}
	if want := bytes / config.Type.Size(); count != want {
		return status.BadParameter.Errorf("the weights have %d elements, want %d", count, want)
	}
	return nil
}

func (o *Options) checkThreads() error {
	if o.Threads < 0 || o.Threads > device.MaxThreads {
		return status.BadParameter.Errorf("the number of threads is %d, want 0 to %d", o.Threads, device.MaxThreads)
	}
	return nil
}

func asItIs(refusal *status.Error) error { return refusal }

// assemble makes a model of the weights that fill gives. If their values are refused, blame says whose they are.
func assemble[T Float](info Info, initial initialState[T], options Options, fill func(weights []T) error, blame func(*status.Error) error) (_ *Model[T], err error) {
	m := &Model[T]{info: info, config: info.Config, initial: &initial, threads: options.Threads, device: options.Device, runners: &runners{}}
	m.config.Type, m.config.Precision = arrayfile.TypeOf[T](), options.Precision
	defer closeOnError(m, &err)
	size, err := m.config.WeightBytes()
	if err != nil {
		return nil, err
	}
	if m.network, err = rnn.Create(); err != nil {
		return nil, err
	}
	if err := m.network.Set(m.config, rnn.NoDropout); err != nil {
		return nil, err
	}
	if err := m.given.allocate(device.HostMemory(), descriptor.ID(m.network), size, "model weights as saved"); err != nil {
		return nil, err
	}
	if err := fill(device.View[T](m.given.Buffer)); err != nil {
		return nil, err
	}
	if err := m.prepare(m.given.Buffer, blame); err != nil {
		return nil, err
	}
	return m, nil
}

// prepare keeps the weights in the form that the kernels read.
func (m *Model[T]) prepare(weights device.Buffer, blame func(*status.Error) error) (err error) {
	handle, err := m.newHandle()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, handle.Destroy()) }()
	info, err := handle.Info()
	if err != nil {
		return err
	}
	m.device = info.Device // the environment may change
	if m.memory, err = handle.Memory(); err != nil {
		return err
	}
	size, err := m.config.PreparedBytes(handle)
	if err != nil {
		return err
	}
	if err := m.weights.allocate(m.memory, descriptor.ID(m.network), size, "model weights"); err != nil {
		return err
	}
	return onDevice(m.memory, []*device.Buffer{&weights}, nil, func() error {
		err := m.config.PrepareWeights(handle, m.weights.Buffer, weights)
		if refusal, ok := errors.AsType[*status.Error](err); ok && refusal.Code == status.BadParameter {
			return blame(refusal)
		}
		return cmp.Or(err, m.memory.Synchronize())
	})
}

// closeOnError frees what a failed constructor had made so far.
func closeOnError(partial io.Closer, err *error) {
	if *err != nil {
		_ = partial.Close() // the first error is the one to report
	}
}
