package miopen

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/status"
)

// steps is an array with a descriptor for each step.
type steps = boundary.Array[tensorID]

func (s *settings) checkStep(role string, step *tensor) error {
	if len(step.dims) < 2 {
		return badParameter("the lengths of %s are %v, want a batch size and a width", role, step.dims)
	}
	return s.checkType(role, step.dataType)
}

// shapeOfSteps reads the batch that an array of descriptors describes.
func (s *settings) shapeOfSteps(array steps, count int32) (*descriptor.SequenceShape, error) {
	ids, err := array.Read(int(count))
	switch {
	case count < 1:
		return nil, badParameter("the sequence length is %d, want 1 or more", count)
	case array.IsNull():
		return nil, badParameter("%s is NULL, want %d descriptors", array.Name, count)
	case err != nil:
		return nil, err
	}
	config := descriptor.SequenceConfig{Type: floatTypes[s.dataType], Layout: descriptor.Packed, Steps: len(ids)}
	if s.padding == miopenRNNIOWithPadding {
		config.Layout, config.KeepPadding = descriptor.TimeMajor, true
	}
	if err := s.walkSteps(&config, ids, array.Name); err != nil {
		return nil, err
	}
	return descriptor.NewSequenceShape(config)
}

// walkSteps fills in the batch, the width and, if the batch shrinks, the lengths.
func (s *settings) walkSteps(config *descriptor.SequenceConfig, ids []tensorID, role string) error {
	l := beginLookup()
	defer l.end()
	var previous tensorID
	running := 0
	for t, id := range ids {
		if t > 0 && id == previous {
			continue
		}
		previous = id
		step := l.tensor(id, role)
		if step == nil {
			return l.err
		}
		if err := s.checkStep(role, step); err != nil {
			return err
		}
		switch batch := step.dims[0]; {
		case t == 0:
			config.Batch, config.Width, running = batch, step.dims[1], batch
		case batch > running:
			return badParameter("the batch size of %s[%d] is %d, want at most that of the step before, %d", role, t, batch, running)
		case batch < running && config.Batch > descriptor.MaxLengths:
			return status.NotSupported.Errorf("the batch size of %s[0] is %d, want at most %d in a batch that shrinks", role, config.Batch, descriptor.MaxLengths)
		case batch < running:
			if config.Lengths == nil {
				config.Lengths = make([]int, config.Batch)
			}
			for ; running > batch; running-- {
				config.Lengths[running-1] = t
			}
		}
	}
	for sequence := range config.Lengths {
		config.Lengths[sequence] = cmp.Or(config.Lengths[sequence], len(ids))
	}
	return nil
}
