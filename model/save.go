package model

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rnnshim/rnnshim/internal/files/arrayfile"
	"github.com/rnnshim/rnnshim/internal/host/hostfile"
	"github.com/rnnshim/rnnshim/internal/tracking/trace"
	"github.com/rnnshim/rnnshim/status"
)

// Save is [Save] for the model's [Model.StateDict] and any other tensors.
func (m *Model[T]) Save(path string, others ...Tensor) (err error) {
	defer trace.Enter("model.Model.Save").Exit(&err)
	own, err := m.StateDict("")
	if err != nil {
		return err
	}
	return Save(path, append(own, others...)...)
}

// Save writes tensors as a safetensors file, whole or not at all: an old file stays as it was until
// the new one is complete. It refuses a file from which an RNN would load changed, as it would
// beside a tensor that is named like another of its layers.
func Save(path string, tensors ...Tensor) (err error) {
	defer trace.Enter("model.Save").Exit(&err)
	if path == "" {
		return status.BadParameter.Errorf("the path is empty, want a file's name")
	}
	data, parts := make([]*arrayfile.Tensor, len(tensors)), map[*Info][]string{}
	metadata := map[string]string{"format": "pt"}
	for i, t := range tensors {
		if data[i] = t.data; t.data == nil {
			return status.BadParameter.Errorf("tensor %d is the zero Tensor, want one from NewTensor, StateDict or Export", i)
		}
		if t.rnn != nil {
			parts[t.rnn] = append(parts[t.rnn], t.data.Name)
		}
		maps.Copy(metadata, t.metadata)
	}
	plan, err := arrayfile.PlanSafetensors(data, metadata)
	if err == nil {
		err = hostfile.Replace(path, plan.Bytes, plan.Write, func(written string) error { return checkLoads(written, parts) })
	}
	return arrayfile.Blame(path, err)
}

// checkLoads asks the loader itself whether each RNN comes back as it is, and of its own tensors alone.
func checkLoads(path string, parts map[*Info][]string) error {
	if len(parts) == 0 {
		return nil
	}
	f, err := open(path)
	if err != nil {
		return withoutPath(err)
	}
	defer f.Close()
	for want, names := range parts {
		r, err := f.choose(Options{Name: want.Name})
		if err != nil {
			return fmt.Errorf("the RNN %s would not load: %w", want.Name, withoutPath(err))
		}
		slices.Sort(names)
		for _, name := range r.uses {
			if _, isOwn := slices.BinarySearch(names, name); !isOwn {
				return fmt.Errorf("the tensor %s would be loaded as a part of the RNN %s", name, want.Name)
			}
		}
		if r.Info != *want {
			return fmt.Errorf("the RNN %s would load with other settings: %s", want.Name, differingFields(r.Config, want.Config))
		}
	}
	return nil
}

// withoutPath gives the cause of an error from [arrayfile.Blame].
func withoutPath(err error) error {
	var blamed interface{ Unwrap() []error }
	if errors.As(err, &blamed) {
		return blamed.Unwrap()[0]
	}
	return err
}
