package main

// A face is one C API that the library serves. Its package holds, besides the
// generated files:
//
//   - for each function of the header that returns a status, a Go function of
//     the same name that returns an error;
//   - func statusOf(error) int32, the face's status for a failure;
//   - in C, the header's other functions.
type face struct {
	Header  string   // under include/
	Parts   []string // the headers that it includes whose functions are served too
	Package string   // under capi/

	// HasTable says that the package has a functions.txt, of all that the vendor exports. Those
	// that are not served are exported all the same, and give the error of func absent(name).
	HasTable bool

	// Releases is the vendor's major releases, if the library is built once for each, with
	// ReleaseMacro as its number. The package then has a type release, whose method statusOf
	// stands for the function. Its noteRemoved is called ahead of what the newest release lacks.
	Releases     []int
	ReleaseMacro string
	ByRelease    []string // the functions whose first parameter in Go is the release

	Status       string // the C type of a status; 0 is success
	Unavailable  string // the status in a forked child, or if the core cannot be loaded
	NameFunction string // gives a status's name, and is generated whole; may be empty
	UnknownName  string // what NameFunction gives for any other value, if the vendor has a word for it

	// Handles gives the Go type, a 64-bit integer, of each opaque pointer that the
	// header declares or includes.
	Handles map[string]string

	// Wrapped gives the structs that are passed by value, each of which holds one enumerator.
	Wrapped map[string]wrapped

	// FirstSizes gives, for each struct that begins with its own size, the size with
	// which it was first released. It stays as it is when the struct grows.
	FirstSizes map[string]int

	// A face's library only forwards: to the same name with this prefix, which the
	// core exports under the private version. Its source is the package's dropin
	// directory, where its hand-written C belongs too.
	Prefix string

	// Version is that of the library's symbols, unless its soname is or they have none.
	Version string

	// Python is the file, if any, that gets the header's declarations for ctypes.
	Python string

	// Shared marks a face that serves several libraries, whose functions are written
	// by hand. Each function's first parameter names the one that was called.
	Shared bool
}

// wrapped is a struct's only member: how C selects it, and its type.
type wrapped struct{ Member, Type string }

const (
	module         = "github.com/rnnshim/rnnshim"
	privateVersion = "RNNSHIM_PRIVATE"
)

var faces = []face{{
	Header:       "rnnshim.h",
	Package:      "own",
	Prefix:       "rnnshim_",
	Version:      "RNNSHIM_0",
	Python:       "python/rnnshim/declarations.py",
	Status:       "rnnshimStatus_t",
	Unavailable:  "RNNSHIM_STATUS_NOT_SUPPORTED",
	NameFunction: "rnnshimGetErrorString",
	Handles: map[string]string{
		"rnnshimHandle_t":              "device.Handle",
		"rnnshimTensorDescriptor_t":    "descriptor.Tensor",
		"rnnshimSequenceDescriptor_t":  "descriptor.Sequence",
		"rnnshimDropoutDescriptor_t":   "dropout.Descriptor",
		"rnnshimRNNDescriptor_t":       "rnn.Descriptor",
		"rnnshimAttentionDescriptor_t": "attention.Descriptor",
		"rnnshimStepper_t":             "rnn.Stepper",
		"rnnshimCheckpoint_t":          "checkpoint",
		"rnnshimModel_t":               "modelID",
		"rnnshimModelFile_t":           "fileID",
	},
	FirstSizes: map[string]int{
		"rnnshimDeviceInfo_t":                   352,
		"rnnshimSequenceConfig_t":               64,
		"rnnshimDropoutConfig_t":                48,
		"rnnshimDropoutArgs_t":                  64,
		"rnnshimRNNConfig_t":                    88,
		"rnnshimWeightLocation_t":               32,
		"rnnshimRNNForwardArgs_t":               144,
		"rnnshimRNNBackwardDataArgs_t":          136,
		"rnnshimRNNBackwardWeightsArgs_t":       80,
		"rnnshimStepperConfig_t":                40,
		"rnnshimAttentionConfig_t":              96,
		"rnnshimAttentionForwardArgs_t":         160,
		"rnnshimAttentionBackwardDataArgs_t":    144,
		"rnnshimAttentionBackwardWeightsArgs_t": 112,
		"rnnshimMatMulArgs_t":                   64,
		"rnnshimMemoryStats_t":                  240,
		"rnnshimLabelStats_t":                   160,
		"rnnshimModelOptions_t":                 40,
		"rnnshimModelInfo_t":                    144,
		"rnnshimModelRunArgs_t":                 88,
		"rnnshimModelFileInfo_t":                40,
		"rnnshimFileTensorInfo_t":               104,
		"rnnshimSaveItem_t":                     112,
	},
}, {
	Header:       "compat/cudnn.h",
	Parts:        []string{"compat/rnnshim_cudnn_old_rnn.h"},
	Package:      "cudnn",
	HasTable:     true,
	Releases:     []int{7, 8, 9},
	ReleaseMacro: "CUDNN_MAJOR",
	ByRelease:    []string{"cudnnGetProperty", "cudnnSetTensorNdDescriptor", "cudnnSetTensorNdDescriptorEx", "cudnnSetRNNDataDescriptor"},
	Wrapped:      map[string]wrapped{"cudnnAlgorithm_t": {".algo.RNNAlgo", "cudnnRNNAlgo_t"}},
	Prefix:       "rnnshim_",
	Status:       "cudnnStatus_t",
	Unavailable:  "CUDNN_STATUS_NOT_INITIALIZED",
	NameFunction: "cudnnGetErrorString",
	UnknownName:  "CUDNN_UNKNOWN_STATUS",
	Handles: map[string]string{
		"cudnnHandle_t":               "device.Handle",
		"cudnnTensorDescriptor_t":     "tensor",
		"cudnnFilterDescriptor_t":     "filter",
		"cudnnDropoutDescriptor_t":    "dropout.Descriptor",
		"cudnnRNNDescriptor_t":        "network",
		"cudnnRNNDataDescriptor_t":    "descriptor.Sequence",
		"cudnnSeqDataDescriptor_t":    "seqData",
		"cudnnAttnDescriptor_t":       "attn",
		"cudnnPersistentRNNPlan_t":    "plan",
		"cudnnAlgorithmDescriptor_t":  "algorithm",
		"cudnnAlgorithmPerformance_t": "performance",
		"cudaStream_t":                "device.Stream",
		"libraryPropertyType":         "property",
	},
}, {
	Header:      "../capi/hostrt/entries.h",
	Package:     "hostrt",
	Status:      "hostrtStatus_t",
	Unavailable: "HOSTRT_UNAVAILABLE",
	Prefix:      "rnnshim_",
	Shared:      true,
	Handles:     map[string]string{"hostrtStream_t": "stream", "hostrtEvent_t": "event"},
}, {
	Header:      "hostrt/curand.h",
	Package:     "curand",
	Prefix:      "rnnshim_",
	Status:      "curandStatus_t",
	Unavailable: "CURAND_STATUS_INITIALIZATION_FAILED",
	Handles:     map[string]string{"curandGenerator_t": "generatorID", "cudaStream_t": "device.Stream", "libraryPropertyType": "property"},
}, {
	Header:      "../capi/cublas/entries.h",
	Package:     "cublas",
	Prefix:      "rnnshim_",
	Status:      "cublasStatus_t",
	Unavailable: "CUBLAS_STATUS_NOT_INITIALIZED",
	Shared:      true,
	Handles:     map[string]string{"cublasHandle_t": "handleID", "cudaStream_t": "device.Stream", "cudaDataType": "dataType"},
}, {
	Header:      "compat/miopen/miopen.h",
	Package:     "miopen",
	HasTable:    true,
	Prefix:      "rnnshim_",
	Status:      "miopenStatus_t",
	Unavailable: "miopenStatusNotInitialized",
	Handles: map[string]string{
		"miopenHandle_t":              "device.Handle",
		"miopenAcceleratorQueue_t":    "device.Stream",
		"miopenAllocatorFunction":     "device.Addr",
		"miopenDeallocatorFunction":   "device.Addr",
		"miopenTensorDescriptor_t":    "tensorID",
		"miopenSeqTensorDescriptor_t": "sequenceID",
		"miopenDropoutDescriptor_t":   "dropout.Descriptor",
		"miopenRNNDescriptor_t":       "rnn.Descriptor",
	},
}}

// goPackages is what generated Go may refer to, by name.
var goPackages = map[string]string{
	"strconv":    "strconv",
	"unsafe":     "unsafe",
	"attention":  module + "/attention",
	"boundary":   module + "/capi/boundary",
	"descriptor": module + "/descriptor",
	"device":     module + "/device",
	"dropout":    module + "/dropout",
	"rnn":        module + "/rnn",
	"trace":      module + "/internal/tracking/trace",
}
