package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/rnn"
	"github.com/rnnshim/rnnshim/status"
)

// File is an open model file: its RNNs, and all its tensors. Any number of goroutines may use it at once.
type File struct {
	origin *origin
	*contents
}

// TensorInfo describes a tensor of a file.
type TensorInfo struct {
	Name string
	// Type is "float16", "bfloat16", "float32", "float64", "bool", or "int8" to "uint64". Any other
	// is the format's own name for a type that cannot be read, or empty if the file does not tell it.
	Type  string
	Shape []int
}

// Description is an RNN, with what running it leaves out.
type Description struct {
	Info
	// Unapplied names the file's tensors that the RNN does not use, in order.
	Unapplied []string
	// Skipped names what else the file would compute, such as a graph's other operators.
	Skipped []string
	// Warnings are the reasons why the RNN may not compute what its author's did.
	Warnings []string
	// MayBeReLU is set if the file does not tell tanh from ReLU. See [Options].
	MayBeReLU bool
	// BatchFirst is set if the file says that its RNN takes (batch, steps, width). Most do not say.
	BatchFirst bool
}

// Open reads a file's table of contents, and no tensor. For a checkpoint in shards, path may be its
// index, its folder or any shard. The caller frees the file with [File.Close].
func Open(path string) (f *File, err error) {
	defer trace.Enter("model.Open").Exit(&err)
	return open(path)
}

// OpenBytes is [Open] for a file's content. It keeps data, which must not change until the file is closed.
func OpenBytes(data []byte) (f *File, err error) {
	defer trace.Enter("model.OpenBytes").Exit(&err)
	return openBytes(data)
}

func open(path string) (*File, error) {
	file, err := modelIn(path)
	if err != nil {
		return nil, arrayfile.Blame(path, err)
	}
	o, err := openOrigin(file)
	if err != nil {
		return nil, arrayfile.Blame(file, err)
	}
	return newFile(o)
}

func openBytes(data []byte) (*File, error) {
	return newFile(&origin{SectionReader: arrayfile.Section(data)})
}

func newFile(o *origin) (_ *File, err error) {
	f := &File{origin: o}
	if f.contents, err = readContents(o); err != nil {
		o.close()
		return nil, f.blame(err)
	}
	return f, nil
}

// Close frees the file, and not the models that were loaded from it. Closing again does nothing.
func (f *File) Close() error {
	f.origin.close()
	return nil
}

// Format tells how the file was saved.
func (f *File) Format() Format { return f.format }

// Paths gives the files that have been read from: the one that was opened, and any shards, index or
// external data.
func (f *File) Paths() []string { return f.origin.pathsRead() }

// RNNs gives the names of the file's RNNs, in order. There may be none.
func (f *File) RNNs() []string { return slices.Sorted(maps.Keys(f.rnns)) }

// Tensors describes all the file's tensors, in the order of their names.
func (f *File) Tensors() []TensorInfo {
	infos := make([]TensorInfo, 0, len(f.tensors))
	for _, name := range slices.Sorted(maps.Keys(f.tensors)) {
		infos = append(infos, infoOf(name, f.tensors[name]))
	}
	return infos
}

// Tensor describes one tensor. It fails if there is none of that name, or if it cannot be read.
func (f *File) Tensor(name string) (info TensorInfo, err error) {
	defer trace.Enter("model.File.Tensor").Exit(&err)
	t, err := f.readable(name)
	if err != nil {
		return info, err
	}
	return infoOf(name, t), nil
}

func infoOf(name string, t *arrayfile.Tensor) TensorInfo {
	return TensorInfo{Name: name, Type: string(t.Type), Shape: slices.Clone(t.Shape)}
}

// Number is a type that a tensor can be read as. Only integers and bool can be read as int64.
type Number interface{ float32 | float64 | int64 }

// ReadTensor gives a tensor's elements in row-major order, as they were saved.
func ReadTensor[T Number](f *File, name string) (values []T, err error) {
	defer trace.Enter("model.ReadTensor").Exit(&err)
	t, err := f.readable(name)
	if err != nil {
		return nil, err
	}
	if values, err = arrayfile.Values[T](t); err != nil {
		return nil, f.blame(err)
	}
	return values, nil
}

// ReadTensorInto is [ReadTensor] into dst, which must have as many elements as the tensor.
func ReadTensorInto[T Number](dst []T, f *File, name string) (err error) {
	defer trace.Enter("model.ReadTensorInto").Exit(&err)
	t, err := f.readable(name)
	if err != nil {
		return err
	}
	return f.blame(arrayfile.ReadTensor(dst, t))
}

func (f *File) readable(name string) (*arrayfile.Tensor, error) {
	if err := f.checkOpen(); err != nil {
		return nil, err
	}
	t := f.tensors[name]
	if t == nil {
		return nil, f.blame(fmt.Errorf("it has no tensor named %q", name))
	}
	return t, f.blame(t.Check())
}

// Describe tells of the RNN that [LoadFrom] would load, without reading its weights.
func (f *File) Describe(options Options) (description Description, err error) {
	defer trace.Enter("model.File.Describe").Exit(&err)
	return f.describe(options)
}

func (f *File) describe(options Options) (Description, error) {
	r, err := f.choose(options)
	if err != nil {
		return Description{}, err
	}
	unapplied := maps.Clone(f.tensors)
	for _, name := range r.uses {
		delete(unapplied, name)
	}
	return Description{
		Info: r.Info, Unapplied: slices.Sorted(maps.Keys(unapplied)), Skipped: r.skipped, Warnings: r.warnings,
		MayBeReLU: r.mayBeReLU, BatchFirst: r.batchFirst,
	}, nil
}

// choose gives the RNN that the options name, with every tensor checked.
func (f *File) choose(options Options) (r *recipe, err error) {
	if err := f.checkOpen(); err != nil {
		return nil, err
	}
	defer func() { err = f.blame(err) }()
	if err := f.checkHasRNN(); err != nil {
		return nil, err
	}
	if options.Name == "" {
		if len(f.rnns) > 1 {
			return nil, fmt.Errorf("%w: %s", ErrSeveralRNNs, arrayfile.Listed(f.RNNs()))
		}
		options.Name = f.RNNs()[0]
	}
	chosen := f.rnns[options.Name]
	if chosen == nil {
		return nil, fmt.Errorf("it has no RNN named %q, only %s", options.Name, arrayfile.Listed(f.RNNs()))
	}
	if r, err = chosen.recipe(); err != nil {
		return nil, err
	}
	if !options.ReLU || r.Config.Cell == rnn.ReLU {
		r.warnings = append(r.warnings, r.unlessReLU...)
		return r, nil
	}
	if !r.mayBeReLU {
		return nil, fmt.Errorf("ReLU is for an nn.RNN or nn.RNNCell whose file does not give its function, but the cell is %v", r.Config.Cell)
	}
	r.Config.Cell = rnn.ReLU
	return r, nil
}

func (f *File) checkHasRNN() error {
	if len(f.rnns) == 0 {
		return errors.New(f.whyNoRNN)
	}
	return nil
}

func (f *File) checkOpen() error {
	if f.origin.isClosed() {
		return status.UseAfterDestroy.Errorf("the model's file has been closed")
	}
	return nil
}

func (f *File) blame(cause error) error {
	return arrayfile.Blame(cmp.Or(f.origin.path, "the model's data"), cause)
}
