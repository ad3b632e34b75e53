package own

import (
	"cmp"

	"github.com/rnnshim/rnnshim/capi/boundary"
	"github.com/rnnshim/rnnshim/descriptor"
	"github.com/rnnshim/rnnshim/status"
)

func rnnshimCreateTensorDescriptor(desc boundary.Out[descriptor.Tensor]) error {
	return desc.Give(descriptor.CreateTensor)
}

func rnnshimSetTensorDescriptor(desc descriptor.Tensor, dataType rnnshimDataType_t, rank int32, dims, strides boundary.Array[int]) error {
	switch {
	case rank < 1 || rank > descriptor.MaxRank:
		return status.BadParameter.Errorf("the rank is %d, want 1 to %d", rank, descriptor.MaxRank)
	case dims.IsNull():
		return status.BadParameter.Errorf("dims is NULL, want %d lengths", rank)
	}
	givenDims, badDims := dims.Read(int(rank))
	givenStrides, badStrides := strides.Read(int(rank))
	if err := cmp.Or(badDims, badStrides); err != nil {
		return err
	}
	return desc.Set(descriptor.TensorConfig{Type: descriptor.DataType(dataType), Dims: givenDims, Strides: givenStrides})
}

func rnnshimGetTensorDescriptor(desc descriptor.Tensor, dataType boundary.Out[rnnshimDataType_t], rank boundary.Out[int32], dims, strides boundary.Array[int]) error {
	config, err := desc.Get()
	outDims, badDims := dims.Write(len(config.Dims))
	outStrides, badStrides := strides.Write(len(config.Dims))
	if err := cmp.Or(err, dataType.CheckOptional(), rank.CheckOptional(), badDims, badStrides); err != nil {
		return err
	}
	dataType.Store(rnnshimDataType_t(config.Type))
	rank.Store(int32(len(config.Dims)))
	copy(outDims, config.Dims)
	copy(outStrides, config.Strides)
	return nil
}

func rnnshimDestroyTensorDescriptor(desc descriptor.Tensor) error { return desc.Destroy() }

func rnnshimCreateSequenceDescriptor(desc boundary.Out[descriptor.Sequence]) error {
	return desc.Give(descriptor.CreateSequence)
}

func rnnshimSetSequenceDescriptor(desc descriptor.Sequence, config boundary.In[rnnshimSequenceConfig_t], lengths boundary.Array[int]) error {
	c, err := config.Read()
	if err != nil {
		return err
	}
	givenLengths, err := lengths.Read(c.Batch)
	if err != nil {
		return err
	}
	return desc.Set(descriptor.SequenceConfig{
		Type: descriptor.DataType(c.DataType), Layout: descriptor.Layout(c.Layout),
		Steps: c.Steps, Batch: c.Batch, Width: c.Width, Lengths: givenLengths, Beams: c.Beams,
		Fill: c.PaddingFill, KeepPadding: c.KeepPadding != 0,
	})
}

func rnnshimGetSequenceDescriptor(desc descriptor.Sequence, config boundary.Out[rnnshimSequenceConfig_t], lengths boundary.Array[int], capacity int) error {
	c, err := desc.Get()
	if err := cmp.Or(err, config.CheckOptional()); err != nil {
		return err
	}
	if !lengths.IsNull() && capacity < c.Batch {
		return status.BufferTooSmall.Errorf("lengths has room for %d values, want %d", capacity, c.Batch)
	}
	outLengths, err := lengths.Write(c.Batch)
	if err != nil {
		return err
	}
	for sequence := range outLengths {
		outLengths[sequence] = c.Length(sequence)
	}
	config.Store(rnnshimSequenceConfig_t{
		DataType: rnnshimDataType_t(c.Type), Layout: rnnshimLayout_t(c.Layout),
		Steps: c.Steps, Batch: c.Batch, Width: c.Width, Beams: c.Beams,
		PaddingFill: c.Fill, KeepPadding: boundary.Bool(c.KeepPadding),
	})
	return nil
}

func rnnshimDestroySequenceDescriptor(desc descriptor.Sequence) error { return desc.Destroy() }
