package main

func init() {
	faces = append(faces, face{
		Header:      "compat/miopen/miopen.h",
		Package:     "miopen",
		Prefix:      "rnnshim_",
		Status:      "miopenStatus_t",
		Unavailable: "miopenStatusNotInitialized",
		Handles: map[string]string{
			"miopenHandle_t":                "device.Handle",
			"miopenAcceleratorQueue_t":      "device.Stream",
			"miopenAllocatorFunction":       "device.Addr",
			"miopenDeallocatorFunction":     "device.Addr",
			"miopenTensorDescriptor_t":      "tensorID",
			"miopenSeqTensorDescriptor_t":   "sequenceID",
			"miopenDropoutDescriptor_t":     "dropout.Descriptor",
			"miopenRNNDescriptor_t":         "rnn.Descriptor",
			"miopenConvolutionDescriptor_t": "convolution",
		},
	})
}
