package main

func init() {
	faces = append(faces, face{
		Header:       "compat/cudnn.h",
		Package:      "cudnn",
		Prefix:       "rnnshim_",
		Status:       "cudnnStatus_t",
		Unavailable:  "CUDNN_STATUS_NOT_INITIALIZED",
		NameFunction: "cudnnGetErrorString",
		UnknownName:  "CUDNN_UNKNOWN_STATUS",
		Handles: map[string]string{
			"cudnnHandle_t":            "device.Handle",
			"cudnnTensorDescriptor_t":  "tensor",
			"cudnnFilterDescriptor_t":  "filter",
			"cudnnDropoutDescriptor_t": "dropout.Descriptor",
			"cudnnRNNDescriptor_t":     "network",
			"cudnnRNNDataDescriptor_t": "descriptor.Sequence",
			"cudnnSeqDataDescriptor_t": "seqData",
			"cudnnAttnDescriptor_t":    "attn",
			"cudaStream_t":             "device.Stream",
			"libraryPropertyType":      "property",
		},
	})
}
