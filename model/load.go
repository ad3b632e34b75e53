// Package model loads a saved RNN, and runs it: a batch at a time with [Model.Run], or
// a step at a time with a [Stream].
//
// The file is an ONNX model, or a state dict saved as safetensors, as .npz or by
// torch.save or torch.jit.save. The RNN may lie under any prefix and among other tensors,
// as nn.LSTM, nn.GRU, nn.RNN or one of their Cell modules saves it. Its cell, sizes, layers
// and directions are inferred. A [File] tells what the RNN leaves out, and reads that too.
//
// [New] makes a model of weights that have been trained, and [Model.Save] writes it as safetensors.
//
// A fault in a file is reported as "PATH: CAUSE", and is a status.BadParameter.
//
// # Internal names
//
// These serve the library's other packages, and any release may change them: [Model.Network]
// and [Stream.Stepper].
package model

import (
	"errors"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/internal/basics/plain"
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
	// "encoder.lstm", or [TopLevel], or an ONNX node's name.
	Name string
	// ReLU is for an nn.RNN made with nonlinearity="relu", which is not saved.
	ReLU bool
	// Threads is the most CPU threads that a run or a stream uses. 0 means
	// RNNSHIM_THREADS, or else the CPUs that the calling thread may use.
	Threads int
	// Device is "cpu", "cuda" or "cuda:N". Empty means RNNSHIM_DEVICE, or else the
	// CPU. A GPU keeps the weights; each call copies the rest there and back, and waits.
	Device string
	// Precision is what the model computes with of each matrix. A reduced one needs float32, the
	// CPU and finite weights. [Model.Weights] and [Model.Save] still give the weights in full.
	Precision rnn.Precision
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

func load[T Float](f *File, options Options) (*Model[T], error) {
	if err := options.checkThreads(); err != nil {
		return nil, err
	}
	r, err := f.choose(options)
	if err != nil {
		return nil, err
	}
	initial, err := readInitialState[T](r)
	if err != nil {
		return nil, f.blame(err)
	}
	blame := func(refusal *status.Error) error { return f.blame(errors.New(refusal.Message)) }
	m, err := assemble(r.Info, initial, options, func(weights []T) error { return f.blame(readWeights(weights, r)) }, blame)
	if err != nil {
		return nil, err
	}
	for _, warning := range r.warnings {
		trace.Warn(trace.NoEffect, descriptor.KindRNN, descriptor.ID(m.network), plain.Text(warning))
	}
	return m, nil
}
