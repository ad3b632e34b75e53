package own

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
	"github.com/rnnshim/rnnshim/rnn"
)

func rnnshimCreateRNNDescriptor(desc boundary.Out[rnn.Descriptor]) error {
	return desc.Give(rnn.Create)
}

func rnnshimSetRNNDescriptor(desc rnn.Descriptor, config boundary.In[rnnshimRNNConfig_t], borrowed dropout.Descriptor) error {
	c, err := config.Read()
	if err != nil {
		return err
	}
	return desc.Set(configFromC(&c), borrowed)
}

func rnnshimGetRNNDescriptor(desc rnn.Descriptor, config boundary.Out[rnnshimRNNConfig_t], dropoutDesc boundary.Out[dropout.Descriptor]) error {
	c, err := desc.Config()
	if err := cmp.Or(config.CheckOptional(), dropoutDesc.CheckOptional(), err); err != nil {
		return err
	}
	if !dropoutDesc.IsNull() {
		if err := dropoutDesc.Give(desc.GetDropout); err != nil {
			return err
		}
	}
	config.Store(configToC(&c))
	return nil
}

func rnnshimAdoptRNNDropout(desc rnn.Descriptor, given dropout.Descriptor) error {
	return desc.Adopt(given)
}

func rnnshimGetRNNDropoutOwnership(desc rnn.Descriptor, ownership boundary.Out[rnnshimOwnership_t]) error {
	return giveOwnership(ownership, desc.DropoutOwnership)
}

func giveOwnership(ownership boundary.Out[rnnshimOwnership_t], query func() (descriptor.Ownership, error)) error {
	return ownership.Give(func() (rnnshimOwnership_t, error) {
		held, err := query()
		return rnnshimOwnership_t(held), err
	})
}

func rnnshimSetRNNRecurrentDropout(desc rnn.Descriptor, borrowed dropout.Descriptor) error {
	return desc.SetRecurrentDropout(borrowed)
}

func rnnshimGetRNNRecurrentDropout(desc rnn.Descriptor, dropoutDesc boundary.Out[dropout.Descriptor]) error {
	return dropoutDesc.Give(desc.GetRecurrentDropout)
}

func rnnshimAdoptRNNRecurrentDropout(desc rnn.Descriptor, given dropout.Descriptor) error {
	return desc.AdoptRecurrentDropout(given)
}

func rnnshimGetRNNRecurrentDropoutOwnership(desc rnn.Descriptor, ownership boundary.Out[rnnshimOwnership_t]) error {
	return giveOwnership(ownership, desc.RecurrentDropoutOwnership)
}

func rnnshimDestroyRNNDescriptor(desc rnn.Descriptor) error { return desc.Destroy() }

// settingsOf gives the settings of a descriptor that has been set. Unlike a
// snapshot, it does not need the dropout descriptor.
func settingsOf(desc rnn.Descriptor) (rnn.Config, error) {
	config, err := desc.Config()
	if err == nil && config.Layers == 0 {
		err = registry.NotSet(descriptor.ID(desc), "RNN descriptor")
	}
	return config, err
}

func rnnshimGetRNNWeightSize(desc rnn.Descriptor, bytes boundary.Out[boundary.Size]) error {
	config, err := settingsOf(desc)
	if err != nil {
		return err
	}
	return giveSize(bytes, config.WeightBytes)
}

func rnnshimGetRNNWeightLocation(desc rnn.Descriptor, layer int, direction int32, part rnnshimWeightPart_t, gate int32, location boundary.Out[rnnshimWeightLocation_t]) error {
	config, err := settingsOf(desc)
	if err != nil {
		return err
	}
	return location.Give(func() (rnnshimWeightLocation_t, error) {
		at, err := config.Locate(rnn.Parameter{Layer: layer, Direction: int(direction), Part: rnn.Part(part), Gate: int(gate)})
		return locationOf(at), err
	})
}

func rnnshimConvertRNNWeights(handle device.Handle, desc rnn.Descriptor, dst device.Addr, dstLayout rnnshimWeightLayout_t, src device.Addr, srcLayout rnnshimWeightLayout_t, bytes boundary.Size) error {
	config, err := settingsOf(desc)
	if err != nil {
		return err
	}
	return config.ConvertWeights(handle, boundary.Buffer(dst, bytes), rnn.WeightLayout(dstLayout), boundary.Buffer(src, bytes), rnn.WeightLayout(srcLayout))
}

func rnnshimGetRNNPreparedSize(handle device.Handle, desc rnn.Descriptor, bytes boundary.Out[boundary.Size]) error {
	config, err := settingsOf(desc)
	if err != nil {
		return err
	}
	return giveSize(bytes, func() (int, error) { return config.PreparedBytes(handle) })
}

func rnnshimPrepareRNNWeights(handle device.Handle, desc rnn.Descriptor, prepared device.Addr, preparedBytes boundary.Size, weights device.Addr, weightBytes boundary.Size) error {
	config, err := settingsOf(desc)
	if err != nil {
		return err
	}
	return config.PrepareWeights(handle, boundary.Buffer(prepared, preparedBytes), boundary.Buffer(weights, weightBytes))
}
