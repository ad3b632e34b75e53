package own

import (
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/rnn"
)

func rnnshimCreateStepper(stepper boundary.Out[rnn.Stepper], handle device.Handle, desc rnn.Descriptor, config boundary.In[rnnshimStepperConfig_t]) error {
	c, err := config.Read()
	if err != nil {
		return err
	}
	return stepper.Give(func() (rnn.Stepper, error) {
		return desc.NewStepper(handle, rnn.StepperConfig{Batch: c.Batch, Weights: boundary.Buffer(c.Weights, c.WeightBytes), IsPrepared: c.IsPrepared != 0})
	})
}

func rnnshimStep(stepper rnn.Stepper, steps int, x, y device.Addr) error {
	return stepper.Step(boundary.Bare(y), boundary.Bare(x), steps)
}

func rnnshimResetStepper(stepper rnn.Stepper) error {
	if stream := modelStreams.find(stepper); stream != nil {
		return stream.reset()
	}
	return stepper.Reset()
}

func rnnshimSaveStepper(stepper rnn.Stepper, h, c device.Addr) error {
	return stepper.Save(boundary.Bare(h), boundary.Bare(c))
}

func rnnshimRestoreStepper(stepper rnn.Stepper, h, c device.Addr) error {
	return stepper.Restore(boundary.Bare(h), boundary.Bare(c))
}

func rnnshimDestroyStepper(stepper rnn.Stepper) error {
	if stream := modelStreams.find(stepper); stream != nil {
		return stream.destroy()
	}
	return stepper.Destroy()
}
