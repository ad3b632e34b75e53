package problem

import (
	"errors"

	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
)

// Face is one of the library's APIs. It makes the descriptors for a problem.
type Face interface {
	RNN(device.Handle, RNN) (Calls, error)
	Dropout(device.Handle, Dropout) (Calls, error)
}

// Calls is a set of descriptors, and the calls that use them.
type Calls interface {
	// Sizes asks for the bytes of W, Work, Reserve, States and RecurrentStates, where they apply.
	Sizes() (map[Tensor]int, error)
	// Seed sets the dropout descriptor, which restarts its generator.
	Seed(states device.Buffer) error
	// Restore sets the dropout descriptor to go on from what states holds.
	Restore(states device.Buffer) error
	Run(Stage, Buffers) error
	Close() error
}

// RecurrentCalls is the Calls of a Face that has recurrent dropout.
type RecurrentCalls interface {
	// SeedRecurrent is Seed for the second dropout descriptor.
	SeedRecurrent(states device.Buffer) error
}

// Target is where a problem runs.
type Target struct {
	Handle device.Handle
	Face   Face
}

// Instance is a Loaded problem, open to tests that tamper with it.
type Instance struct {
	*Memory
	Calls Calls

	stages     []Stage
	expected   func() Values
	operations func(Stage) float64
}

// open allocates what the size queries ask for, has fill place the tensors,
// and seeds the generator. It frees everything if a step fails.
func (in *Instance) open(target Target, t descriptor.DataType, hazards Hazards, fill func(sizes map[Tensor]int) error) (_ *Instance, err error) {
	manager, err := target.Handle.Memory()
	in.Memory = newMemory(manager, elements[t], hazards)
	defer func() {
		if err != nil {
			err = errors.Join(err, in.Close())
		}
	}()
	if err != nil {
		return nil, err
	}
	sizes, err := in.Calls.Sizes()
	if err != nil {
		return nil, err
	}
	for _, name := range []Tensor{Work, Reserve, States, RecurrentStates} {
		if sizes[name] == 0 {
			continue
		}
		if err := in.allocate(name, sizes[name]); err != nil {
			return nil, err
		}
	}
	if err := fill(sizes); err != nil {
		return nil, err
	}
	if err := in.Reseed(); err != nil {
		return nil, err
	}
	return in, nil
}

// Reseed restarts the generators.
func (in *Instance) Reseed() error {
	if states, has := in.Buffers[RecurrentStates]; has {
		if err := in.Calls.(RecurrentCalls).SeedRecurrent(states); err != nil {
			return err
		}
	}
	return in.Calls.Seed(in.Buffers[States])
}

// Stages implements Loaded.
func (in *Instance) Stages() []Stage { return in.stages }

// Expected runs the reference, for one pass through the stages.
func (in *Instance) Expected() Values { return in.expected() }

// Verify implements Loaded.
func (in *Instance) Verify(stages ...Stage) (differences []Difference, err error) {
	got, err := in.Read(stages...)
	if err != nil {
		return nil, err
	}
	want := in.Expected()
	for _, stage := range stages {
		for _, name := range stage.Outputs() {
			if values, ok := got[name]; ok {
				differences = append(differences, Compare(name, want[name], values))
			}
		}
	}
	return differences, nil
}

// Operations implements Loaded.
func (in *Instance) Operations(stage Stage) float64 { return in.operations(stage) }

// Run implements Loaded.
func (in *Instance) Run(stage Stage) error {
	if err := in.Calls.Run(stage, in.Buffers); err != nil {
		return err
	}
	return in.wait(Y)
}

// Pass runs every stage and reads the results.
func (in *Instance) Pass() (Values, error) {
	for _, stage := range in.stages {
		if err := in.Run(stage); err != nil {
			return nil, err
		}
	}
	return in.Read(in.stages...)
}

// Close destroys the descriptors and frees the buffers.
func (in *Instance) Close() error { return errors.Join(in.Calls.Close(), in.free()) }
