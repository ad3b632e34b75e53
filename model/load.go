// Package model loads an RNN that PyTorch saved, and runs it: a batch at a
// time with [Model.Run], or a step at a time with a [Stream].
//
// The file is a state dict in the safetensors format. The RNN may lie under any
// prefix and among other tensors, as nn.LSTM, nn.GRU, nn.RNN or one of their Cell
// modules saves it. Its cell, sizes, layers and directions are inferred.
//
// A fault in a file is reported as "PATH: CAUSE", and is a status.BadParameter.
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

// Float is a type that a model can compute in, whatever type its file has.
type Float interface{ float32 | float64 }

// TopLevel is the name of an RNN whose tensors have no prefix.
const TopLevel = "."

// ErrSeveralRNNs is the error for a file with several RNNs, if no name is given.
var ErrSeveralRNNs = errors.New("it holds several RNNs")

// Options says what a file cannot. The zero value suits most.
type Options struct {
	// Name chooses among several RNNs. It is the module's path, such as
	// "encoder.lstm", or [TopLevel].
	Name string
	// ReLU is for an nn.RNN made with nonlinearity="relu", which is not saved.
	ReLU bool
	// Threads is the most CPU threads that a run or a stream uses. 0 means
	// RNNSHIM_THREADS, or else the CPUs that the calling thread may use.
	Threads int
	// Device is "cpu", "cuda" or "cuda:N". Empty means RNNSHIM_DEVICE, or else the
	// CPU. A GPU keeps the weights; each call copies the rest there and back, and waits.
	Device string
}

// Info describes a saved RNN.
type Info struct {
	Name        string
	Config      rnn.Config // its Type is the one in the file
	SavedAsCell bool       // by nn.LSTMCell, nn.GRUCell or nn.RNNCell
}

// List gives the names of the RNNs in a file, of which there is at least one.
func List(path string) (names []string, err error) {
	defer trace.Enter("model.List").Exit(&err)
	return withFile(path, func(f *File) ([]string, error) { return f.RNNs(), arrayfile.Blame(path, f.checkHasRNN()) })
}

// Inspect describes the RNN that [Load] would load, without reading its weights.
func Inspect(path string, options Options) (info Info, err error) {
	defer trace.Enter("model.Inspect").Exit(&err)
	return withFile(path, func(f *File) (Info, error) {
		description, err := f.describe(options)
		return description.Info, err
	})
}

// Load reads an RNN from a file, and nothing else that the file holds. The caller
// owns the model, and frees it with [Model.Close].
func Load[T Float](path string, options Options) (m *Model[T], err error) {
	defer trace.Enter("model.Load").Exit(&err)
	return withFile(path, func(f *File) (*Model[T], error) { return load[T](f, options) })
}

// Parse is [Load] for a file's content, such as go:embed gives. It does not keep data.
func Parse[T Float](data []byte, options Options) (m *Model[T], err error) {
	defer trace.Enter("model.Parse").Exit(&err)
	f, err := openBytes(data)
	if err != nil {
		return nil, err
	}
	return load[T](f, options)
}

// LoadFrom is [Load] for an open file. The model does not need the file afterwards.
func LoadFrom[T Float](f *File, options Options) (m *Model[T], err error) {
	defer trace.Enter("model.LoadFrom").Exit(&err)
	return load[T](f, options)
}

func withFile[R any](path string, use func(*File) (R, error)) (result R, err error) {
	f, err := open(path)
	if err != nil {
		return result, err
	}
	defer f.origin.close()
	return use(f)
}

func load[T Float](f *File, options Options) (_ *Model[T], err error) {
	if options.Threads < 0 || options.Threads > device.MaxThreads {
		return nil, status.BadParameter.Errorf("the number of threads is %d, want 0 to %d", options.Threads, device.MaxThreads)
	}
	r, err := f.choose(options)
	if err != nil {
		return nil, err
	}
	m := &Model[T]{info: r.Info, config: r.Config, threads: options.Threads, device: options.Device, runners: &runners{}}
	m.config.Type = arrayfile.TypeOf[T]()
	defer closeOnError(m, &err)
	size, err := m.config.WeightBytes()
	if err != nil {
		return nil, err
	}
	if m.initial, err = readInitialState[T](r); err != nil {
		return nil, f.blame(err)
	}
	if m.network, err = rnn.Create(); err != nil {
		return nil, err
	}
	if err := m.network.Set(m.config, rnn.NoDropout); err != nil {
		return nil, err
	}
	weights, err := device.HostMemory().Allocate(size, "model weights as saved")
	if err != nil {
		return nil, err
	}
	if err = f.blame(readWeights(device.View[T](weights), r)); err == nil {
		err = m.prepare(weights)
	}
	if err := cmp.Or(err, device.HostMemory().Free(weights)); err != nil {
		return nil, err
	}
	return m, nil
}

// prepare keeps the weights in the form that the kernels read.
func (m *Model[T]) prepare(weights device.Buffer) (err error) {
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
		return cmp.Or(m.config.PrepareWeights(handle, m.weights.Buffer, weights), m.memory.Synchronize())
	})
}

// closeOnError frees what a failed constructor had made so far.
func closeOnError(partial io.Closer, err *error) {
	if *err != nil {
		_ = partial.Close() // the first error is the one to report
	}
}
