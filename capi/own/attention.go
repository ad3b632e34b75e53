package own

import (
	"cmp"

	"github.com/rnnshim/rnnshim/attention"
	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/device"
	"github.com/rnnshim/rnnshim/dropout"
	"github.com/rnnshim/rnnshim/internal/objects/registry"
)

func rnnshimCreateAttentionDescriptor(desc boundary.Out[attention.Descriptor]) error {
	return desc.Give(attention.Create)
}

func rnnshimSetAttentionDescriptor(desc attention.Descriptor, config boundary.In[rnnshimAttentionConfig_t], weightDropout, outputDropout dropout.Descriptor) error {
	c, err := config.Read()
	if err != nil {
		return err
	}
	return desc.Set(attention.Config{
		Type: descriptor.DataType(c.DataType), WeightLayout: attention.WeightLayout(c.WeightLayout), Heads: c.Heads,
		QuerySize: c.QuerySize, KeySize: c.KeySize, ValueSize: c.ValueSize,
		QueryProjection: c.QueryProjection, KeyProjection: c.KeyProjection, ValueProjection: c.ValueProjection,
		OutputProjection: c.OutputProjection, Scale: c.Scale, ZeroScale: c.ZeroScale != 0, Bias: c.Bias != 0, Math: device.Math(c.Math),
	}, attention.Dropouts{weightDropout, outputDropout})
}

func rnnshimGetAttentionDescriptor(desc attention.Descriptor, config boundary.Out[rnnshimAttentionConfig_t], weightDropout, outputDropout boundary.Out[dropout.Descriptor]) error {
	c, err := desc.Config()
	if err := cmp.Or(err, config.CheckOptional(), weightDropout.CheckOptional(), outputDropout.CheckOptional()); err != nil {
		return err
	}
	var wanted []attention.Slot
	if !weightDropout.IsNull() {
		wanted = append(wanted, attention.WeightDropout)
	}
	if !outputDropout.IsNull() {
		wanted = append(wanted, attention.OutputDropout)
	}
	held, err := desc.GetDropouts(wanted...)
	if err != nil {
		return err
	}
	weightDropout.Store(held[attention.WeightDropout])
	outputDropout.Store(held[attention.OutputDropout])
	config.Store(rnnshimAttentionConfig_t{
		DataType: rnnshimDataType_t(c.Type), WeightLayout: rnnshimAttentionWeightLayout_t(c.WeightLayout), Heads: c.Heads,
		QuerySize: c.QuerySize, KeySize: c.KeySize, ValueSize: c.ValueSize,
		QueryProjection: c.QueryProjection, KeyProjection: c.KeyProjection, ValueProjection: c.ValueProjection,
		OutputProjection: c.OutputProjection, Scale: c.Scale, ZeroScale: boundary.Bool(c.ZeroScale), Bias: boundary.Bool(c.Bias), Math: int(c.Math),
	})
	return nil
}

func rnnshimAdoptAttentionDropout(desc attention.Descriptor, slot rnnshimDropoutSlot_t, given dropout.Descriptor) error {
	return desc.Adopt(attention.Slot(slot), given)
}

func rnnshimGetAttentionDropoutOwnership(desc attention.Descriptor, slot rnnshimDropoutSlot_t, ownership boundary.Out[rnnshimOwnership_t]) error {
	return ownership.Give(func() (rnnshimOwnership_t, error) {
		held, err := desc.DropoutOwnership(attention.Slot(slot))
		return rnnshimOwnership_t(held), err
	})
}

func rnnshimDestroyAttentionDescriptor(desc attention.Descriptor) error { return desc.Destroy() }

// attentionSettingsOf is settingsOf for an attention descriptor.
func attentionSettingsOf(desc attention.Descriptor) (attention.Config, error) {
	config, err := desc.Config()
	if err == nil && config.Heads == 0 {
		err = registry.NotSet(descriptor.ID(desc), "attention descriptor")
	}
	return config, err
}

func rnnshimGetAttentionWeightSize(desc attention.Descriptor, bytes boundary.Out[boundary.Size]) error {
	config, err := attentionSettingsOf(desc)
	if err != nil {
		return err
	}
	return giveSize(bytes, config.WeightBytes)
}

func rnnshimGetAttentionWeightLocation(desc attention.Descriptor, projection rnnshimProjection_t, matrix, bias boundary.Out[rnnshimWeightLocation_t]) error {
	config, err := attentionSettingsOf(desc)
	if err := cmp.Or(err, matrix.CheckOptional(), bias.CheckOptional()); err != nil {
		return err
	}
	matrixAt, badMatrix := config.Locate(attention.Parameter{Projection: attention.Projection(projection)})
	biasAt, badBias := config.Locate(attention.Parameter{Projection: attention.Projection(projection), Bias: true})
	if err := cmp.Or(badMatrix, badBias); err != nil {
		return err
	}
	matrix.Store(locationOf(matrixAt))
	bias.Store(locationOf(biasAt))
	return nil
}
