package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/internal/basics/checked"
	"github.com/rnnshim/rnnshim/internal/compute/cells"
	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/model"
)

type runOptions struct {
	model.Options
	batchFirst bool
	lengths    string
	precision  precisionFlag
	verify     bool

	// The files; an empty path is one not given.
	model, x, h0, c0 string
	y, hn, cn        string
}

func newRunCommand() *cobra.Command {
	var o runOptions
	command := &cobra.Command{
		Use:   "run MODEL X.npy -o Y.npy [flags]",
		Short: "Run the RNN in a saved model",
		Long: `Run the LSTM, GRU or plain RNN in a model over an array, and say what was left out.

MODEL is an ONNX file, or a state dict saved as safetensors, as .npz or by torch.save
or torch.jit.save. For one in shards, give the index, the folder or any shard.

X is (steps, batch, input), or (steps, input) with no batch axis, or (steps,) for a
model with one input. An array is a .npy file, or FILE.npz:NAME. Y and the states
have the shapes that PyTorch uses. A model saved in float64 computes and writes
float64; any other, float32. No file is replaced unless the whole run succeeds.

--precision rounds the matrices to 16 or 8 bits, which makes a wide RNN faster on
the CPU. The rest is then float32, whatever the model was saved in. --verify shows
what is lost.`,
		Example: `  rnnshim run vad.safetensors features.npy -o y.npy
  rnnshim run checkpoint.pt x.npy -o y.npy --rnn model.gru --batch-first --lengths 7,3,5
  rnnshim run net.onnx part2.npy -o y2.npy --h0 h.npy --c0 c.npy --hn h.npy --cn c.npy
  rnnshim run vad.safetensors features.npy --precision int8 --verify`,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completeFiles(2),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("want 2 files, a model and its input, and got %d: %s", len(args), command.UseLine())
			}
			o.model, o.x = args[0], args[1]
			return o.run(command.OutOrStdout(), command.ErrOrStderr())
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVarP(&o.y, "output", "o", "", "write Y to `FILE`, or with - to standard output")
	flags.StringVar(&o.Name, "rnn", "", "the `NAME` of the RNN, if the file has several (rnnshim info MODEL lists them)")
	flags.BoolVar(&o.ReLU, "relu", false, `the nn.RNN was made with nonlinearity="relu"`)
	flags.BoolVar(&o.batchFirst, "batch-first", false, "X and Y are (batch, steps, width)")
	flags.StringVar(&o.lengths, "lengths", "", "each sequence's steps, as a `LIST` such as 7,3,5 or an array's file")
	flags.StringVar(&o.h0, "h0", "", "read the initial h from `FILE` (default the model's own, or zeros)")
	flags.StringVar(&o.c0, "c0", "", "read an LSTM's initial c from `FILE` (default the model's own, or zeros)")
	flags.StringVar(&o.hn, "hn", "", "write the final h to `FILE`")
	flags.StringVar(&o.cn, "cn", "", "write an LSTM's final c to `FILE`")
	o.precision.addTo(flags, &o.Precision, "what to keep of the matrices (default all)")
	flags.BoolVar(&o.verify, "verify", false, "with --precision, run float32 too, and print the largest and RMS difference")
	flags.IntVar(&o.Threads, "threads", 0, "use at most `N` threads (default $RNNSHIM_THREADS, or every CPU)")
	addDeviceFlag(command, &o.Device)
	return command
}

func (o *runOptions) run(stdout, stderr io.Writer) error {
	if o.verify && !o.precision.given {
		return errors.New("--verify compares a reduced precision with float32, want --precision float16, bfloat16 or int8")
	}
	if o.y == "" && o.hn == "" && o.cn == "" && !o.verify {
		return errors.New("no output given, want -o Y.npy")
	}
	if err := within("--threads", o.Threads, 0, device.MaxThreads); err != nil {
		return err
	}
	file, err := model.Open(o.model)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Describe(o.Options)
	if errors.Is(err, model.ErrSeveralRNNs) {
		return fmt.Errorf("%w; choose one with --rnn NAME", err)
	} else if err != nil {
		return err
	}
	if cell := info.Config.Cell; !cells.Of(cell).HasC() && (o.c0 != "" || o.cn != "") {
		return arrayfile.Blame(o.model, fmt.Errorf("--c0 and --cn are for %s, but the cell is %v", cells.Names((*cells.Spec).HasC), cell))
	}
	if err := checkOutputs([]string{o.y, o.hn, o.cn}, append(o.inputPaths(), file.Paths()...)); err != nil {
		return err
	}
	if info.Config.Type == descriptor.Float64 && !o.precision.given {
		return runModel[float64](o, file, &info, stdout, stderr)
	}
	return runModel[float32](o, file, &info, stdout, stderr)
}

// inputPaths gives the arrays' files that must not be replaced.
func (o *runOptions) inputPaths() []string {
	paths := []string{arrayfile.ParseInput(o.x).Path, arrayfile.ParseInput(o.lengths).Path}
	// A final state may replace its own initial one, to carry on from there, but not a whole archive.
	for _, state := range [][2]string{{o.h0, o.hn}, {o.c0, o.cn}} {
		if initial := arrayfile.ParseInput(state[0]); initial.IsArchive || !samePlace(initial.Path, state[1]) {
			paths = append(paths, initial.Path)
		}
	}
	return paths
}

func runModel[T model.Float](o *runOptions, file *model.File, description *model.Description, stdout, stderr io.Writer) (err error) {
	batch, shapes, err := readBatch[T](o, &description.Info)
	if err != nil {
		return err
	}
	m, err := model.LoadFrom[T](file, o.Options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()

	free, err := runIntoNewResults(o, m, &batch, shapes)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, free()) }()
	var losses []string
	if o.verify {
		if losses, err = compareWithFull(o, file, m, batch, shapes); err != nil {
			return err
		}
	}

	var outputs []outputFile
	output := func(path string, shape arrayfile.Shape, values []T) {
		if path != "" {
			outputs = append(outputs, outputFile{path, func(w io.Writer) error { return arrayfile.WriteNpy(w, shape, values) }})
		}
	}
	output(o.y, shapes.y, batch.Y)
	output(o.hn, shapes.h, batch.Final.H)
	output(o.cn, shapes.c, batch.Final.C)
	if err := writeOutputs(outputs, stdout); err != nil {
		return err
	}
	o.printNotes(stderr, description, shapes)
	for _, line := range losses {
		fmt.Fprintln(stderr, "rnnshim:", line)
	}
	return nil
}

// runIntoNewResults gives the batch its Y and final states, which last until free.
func runIntoNewResults[T model.Float](o *runOptions, m *model.Model[T], batch *model.Batch[T], shapes runShapes) (free func() error, err error) {
	// Results can be far larger than X. In managed memory, running out is an error
	// and not a crash.
	y, h, c := shapes.y.Elements(), shapes.h.Elements(), shapes.c.Elements()
	block, err := device.HostMemory().Allocate(checked.Mul(checked.Add(y, h, c), arrayfile.TypeOf[T]().Size()), "results")
	if err != nil {
		return nil, arrayfile.Blame(o.x, fmt.Errorf("no room for a Y of shape %v: %w", shapes.y, err))
	}
	free = func() error { return device.HostMemory().Free(block) }

	room := device.View[T](block)
	batch.Y, batch.Final.H = room[:y], room[y:][:h]
	if o.cn != "" {
		batch.Final.C = room[y+h:][:c]
	}
	if batch.Size > 0 { // PyTorch takes an empty batch, and gives empty results
		if err := m.Run(*batch); err != nil {
			return nil, errors.Join(err, free())
		}
	}
	return free, nil
}
