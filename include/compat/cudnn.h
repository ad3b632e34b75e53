/*
 * The RNN, dropout and attention calls of cuDNN 9, served by rnnshim. This is not NVIDIA's header, but it has the same
 * names, values and argument order, so a program may be built with either. It is C99 and C++11. Build with
 *
 *     cc prog.c $(pkg-config --cflags --libs rnnshim-cudnn)
 *
 * It also declares the RNN calls of cuDNN 5 to 8. cudnn_version.h tells how to get the numbers of release 7 or 8.
 * docs/vendor-functions.md lists each function and how it differs from NVIDIA's.
 *
 * Ownership. The caller owns what it creates, and no call transfers anything. An RNN or attention descriptor borrows
 * its dropout descriptors, and a dropout descriptor its states buffer. Destroying NULL succeeds.
 *
 * Errors. A call that is refused changes nothing. What cuDNN leaves undefined, such as a destroyed descriptor or a
 * short buffer, gives CUDNN_STATUS_BAD_PARAM. What cuDNN refuses only through a limit of its own runs, and
 * `rnnshim check` warns of it.
 */
#ifndef RNNSHIM_CUDNN_H
#define RNNSHIM_CUDNN_H

#include <stddef.h>
#include <stdint.h>

#include <cuda_runtime.h>
#include <library_types.h>

#include "cudnn_version.h"

#ifndef CUDNNWINAPI
#define CUDNNWINAPI
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ===== Version and errors ===== */

#if CUDNN_MAJOR < 9
#include "rnnshim_cudnn_old_status.h"
#else
typedef enum {
    CUDNN_STATUS_SUCCESS = 0,
    CUDNN_STATUS_NOT_INITIALIZED = 1001,
    CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH = 1002,
    CUDNN_STATUS_SERIALIZATION_VERSION_MISMATCH = 1003,
    CUDNN_STATUS_DEPRECATED = 1004,
    CUDNN_STATUS_LICENSE_ERROR = 1005,
    CUDNN_STATUS_RUNTIME_IN_PROGRESS = 1006,
    CUDNN_STATUS_RUNTIME_FP_OVERFLOW = 1007,
    CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED = 1008,
    CUDNN_STATUS_BAD_PARAM = 2000,
    CUDNN_STATUS_INVALID_VALUE = 2001,
    CUDNN_STATUS_BAD_PARAM_NULL_POINTER = 2002,
    CUDNN_STATUS_BAD_PARAM_MISALIGNED_POINTER = 2003,
    CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED = 2004,
    CUDNN_STATUS_BAD_PARAM_OUT_OF_BOUND = 2005,
    CUDNN_STATUS_BAD_PARAM_SIZE_INSUFFICIENT = 2006,
    CUDNN_STATUS_BAD_PARAM_STREAM_MISMATCH = 2007,
    CUDNN_STATUS_BAD_PARAM_SHAPE_MISMATCH = 2008,
    CUDNN_STATUS_BAD_PARAM_DUPLICATED_ENTRIES = 2009,
    CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE = 2010,
    CUDNN_STATUS_BAD_PARAM_CUDA_GRAPH_MISMATCH = 2011,
    CUDNN_STATUS_BAD_PARAM_DESCRIPTOR_TYPE = 2012,
    CUDNN_STATUS_NOT_SUPPORTED = 3000,
    CUDNN_STATUS_NOT_SUPPORTED_GRAPH_PATTERN = 3001,
    CUDNN_STATUS_NOT_SUPPORTED_SHAPE = 3002,
    CUDNN_STATUS_NOT_SUPPORTED_DATA_TYPE = 3003,
    CUDNN_STATUS_NOT_SUPPORTED_LAYOUT = 3004,
    CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER = 3005,
    CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDART = 3006,
    CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH = 3007,
    CUDNN_STATUS_NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING = 3008,
    CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE = 3009,
    CUDNN_STATUS_NOT_SUPPORTED_SHARED_MEMORY_INSUFFICIENT = 3010,
    CUDNN_STATUS_NOT_SUPPORTED_PADDING = 3011,
    CUDNN_STATUS_NOT_SUPPORTED_BAD_LAUNCH_PARAM = 3012,
    CUDNN_STATUS_NOT_SUPPORTED_CUDA_GRAPH_NATIVE_API = 3013,
    CUDNN_STATUS_INTERNAL_ERROR = 4000,
    CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED = 4001,
    CUDNN_STATUS_INTERNAL_ERROR_UNEXPECTED_VALUE = 4002,
    CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED = 4003,
    CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED = 4004,
    CUDNN_STATUS_INTERNAL_ERROR_BAD_LAUNCH_PARAM = 4005,
    CUDNN_STATUS_INTERNAL_ERROR_TEXTURE_CREATION_FAILED = 4006,
    CUDNN_STATUS_EXECUTION_FAILED = 5000,
    CUDNN_STATUS_EXECUTION_FAILED_CUDA_DRIVER = 5001,
    CUDNN_STATUS_EXECUTION_FAILED_CUBLAS = 5002,
    CUDNN_STATUS_EXECUTION_FAILED_CUDART = 5003,
    CUDNN_STATUS_EXECUTION_FAILED_CURAND = 5004,
    CUDNN_STATUS_VERSION_MISMATCH = 1002, /* this and the rest are older names */
    CUDNN_STATUS_ARCH_MISMATCH = 3007,
    CUDNN_STATUS_RUNTIME_PREREQUISITE_MISSING = 3008,
    CUDNN_STATUS_ALLOC_FAILED = 4003,
    CUDNN_STATUS_MAPPING_ERROR = 4006
} cudnnStatus_t;
#endif

size_t cudnnGetVersion(void);
size_t cudnnGetCudartVersion(void);
size_t cudnnGetMaxDeviceVersion(void);
cudnnStatus_t cudnnGetProperty(libraryPropertyType type, int *value);

/* Gives the name of the constant. */
const char *cudnnGetErrorString(cudnnStatus_t status);

/* Copies why this thread's latest failed call failed, cut to fit and always terminated. Only in release 9. */
void cudnnGetLastErrorString(char *message, size_t max_size);

/* These ask whether NVIDIA's sub-libraries are of one release. rnnshim has none that could differ. */
cudnnStatus_t cudnnGraphVersionCheck(void);
cudnnStatus_t cudnnOpsVersionCheck(void);
cudnnStatus_t cudnnAdvVersionCheck(void);
cudnnStatus_t cudnnOpsInferVersionCheck(void); /* this and the rest are release 8's */
cudnnStatus_t cudnnOpsTrainVersionCheck(void);
cudnnStatus_t cudnnAdvInferVersionCheck(void);
cudnnStatus_t cudnnAdvTrainVersionCheck(void);

/* ===== Handles ===== */

typedef struct cudnnContext *cudnnHandle_t;

/* The caller owns the new handle. It computes on the device that RNNSHIM_DEVICE names. */
cudnnStatus_t cudnnCreate(cudnnHandle_t *handle);
cudnnStatus_t cudnnDestroy(cudnnHandle_t handle);

/* On a GPU, later calls queue their work on the stream. On the CPU, every call is done when it returns. */
cudnnStatus_t cudnnSetStream(cudnnHandle_t handle, cudaStream_t streamId);
cudnnStatus_t cudnnGetStream(cudnnHandle_t handle, cudaStream_t *streamId);

/* ===== Tensors and filters ===== */

#define CUDNN_DIM_MAX 8

/* Computing takes FLOAT, DOUBLE, HALF or BFLOAT16. A tensor may also be INT8, UINT8 or INT32, and a filter 8-bit. */
typedef enum {
    CUDNN_DATA_FLOAT = 0,
    CUDNN_DATA_DOUBLE = 1,
    CUDNN_DATA_HALF = 2,
    CUDNN_DATA_INT8 = 3,
    CUDNN_DATA_INT32 = 4,
    CUDNN_DATA_INT8x4 = 5,
    CUDNN_DATA_UINT8 = 6,
    CUDNN_DATA_UINT8x4 = 7,
    CUDNN_DATA_INT8x32 = 8,
    CUDNN_DATA_BFLOAT16 = 9,
    CUDNN_DATA_INT64 = 10,
    CUDNN_DATA_BOOLEAN = 11,
    CUDNN_DATA_FP8_E4M3 = 12,
    CUDNN_DATA_FP8_E5M2 = 13,
    CUDNN_DATA_FAST_FLOAT_FOR_FP8 = 14,
    CUDNN_DATA_FP8_E8M0 = 15,
    CUDNN_DATA_FP4_E2M1 = 16
} cudnnDataType_t;

typedef enum {
    CUDNN_TENSOR_NCHW = 0,
    CUDNN_TENSOR_NHWC = 1,
    CUDNN_TENSOR_NCHW_VECT_C = 2
} cudnnTensorFormat_t;

typedef struct cudnnTensorStruct *cudnnTensorDescriptor_t;
typedef struct cudnnFilterStruct *cudnnFilterDescriptor_t;

/* The caller owns the new descriptor. */
cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t *tensorDesc);
cudnnStatus_t cudnnDestroyTensorDescriptor(cudnnTensorDescriptor_t tensorDesc);

/* A tensor has 2 to CUDNN_DIM_MAX dimensions, and at least 3 before release 9. Strides count elements; a format stands
 * for dense ones. */
cudnnStatus_t cudnnSetTensor4dDescriptor(cudnnTensorDescriptor_t tensorDesc, cudnnTensorFormat_t format,
                                         cudnnDataType_t dataType, int n, int c, int h, int w);
cudnnStatus_t cudnnSetTensor4dDescriptorEx(cudnnTensorDescriptor_t tensorDesc, cudnnDataType_t dataType, int n, int c,
                                           int h, int w, int nStride, int cStride, int hStride, int wStride);
cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t tensorDesc, cudnnDataType_t dataType, int nbDims,
                                         const int dimA[], const int strideA[]);
cudnnStatus_t cudnnSetTensorNdDescriptorEx(cudnnTensorDescriptor_t tensorDesc, cudnnTensorFormat_t format,
                                           cudnnDataType_t dataType, int nbDims, const int dimA[]);

/* Before the first Set, all is zero. *nbDims is the true rank, however few dimensions are requested. */
cudnnStatus_t cudnnGetTensor4dDescriptor(cudnnTensorDescriptor_t tensorDesc, cudnnDataType_t *dataType, int *n, int *c,
                                         int *h, int *w, int *nStride, int *cStride, int *hStride, int *wStride);
cudnnStatus_t cudnnGetTensorNdDescriptor(cudnnTensorDescriptor_t tensorDesc, int nbDimsRequested,
                                         cudnnDataType_t *dataType, int *nbDims, int dimA[], int strideA[]);
cudnnStatus_t cudnnGetTensorSizeInBytes(cudnnTensorDescriptor_t tensorDesc, size_t *size);

/* The caller owns the new descriptor. */
cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t *filterDesc);
cudnnStatus_t cudnnDestroyFilterDescriptor(cudnnFilterDescriptor_t filterDesc);

/* The RNN calls of cuDNN 5 to 8 describe their weights with filters. */
cudnnStatus_t cudnnSetFilter4dDescriptor(cudnnFilterDescriptor_t filterDesc, cudnnDataType_t dataType,
                                         cudnnTensorFormat_t format, int k, int c, int h, int w);
cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t filterDesc, cudnnDataType_t dataType,
                                         cudnnTensorFormat_t format, int nbDims, const int filterDimA[]);
cudnnStatus_t cudnnGetFilterNdDescriptor(cudnnFilterDescriptor_t filterDesc, int nbDimsRequested,
                                         cudnnDataType_t *dataType, cudnnTensorFormat_t *format, int *nbDims,
                                         int filterDimA[]);
cudnnStatus_t cudnnGetFilter4dDescriptor(cudnnFilterDescriptor_t filterDesc, cudnnDataType_t *dataType,
                                         cudnnTensorFormat_t *format, int *k, int *c, int *h, int *w);
cudnnStatus_t cudnnGetFilterSizeInBytes(cudnnFilterDescriptor_t filterDesc, size_t *size);

/* ===== Dropout ===== */

typedef struct cudnnDropoutStruct *cudnnDropoutDescriptor_t;

/* The caller owns the new descriptor. */
cudnnStatus_t cudnnCreateDropoutDescriptor(cudnnDropoutDescriptor_t *dropoutDesc);
cudnnStatus_t cudnnDestroyDropoutDescriptor(cudnnDropoutDescriptor_t dropoutDesc);

cudnnStatus_t cudnnDropoutGetStatesSize(cudnnHandle_t handle, size_t *sizeInBytes);
cudnnStatus_t cudnnDropoutGetReserveSpaceSize(cudnnTensorDescriptor_t xdesc, size_t *sizeInBytes);

/* Seeds the generator, whose whole state lies in the states buffer. The descriptor borrows that buffer. With NULL
 * states it goes on with the buffer that it has, unseeded. dropout is the chance that an element is zeroed, 0 to 1. */
cudnnStatus_t cudnnSetDropoutDescriptor(cudnnDropoutDescriptor_t dropoutDesc, cudnnHandle_t handle, float dropout,
                                        void *states, size_t stateSizeInBytes, unsigned long long seed);

/* Borrows a buffer that was seeded before, or a copy of one, and goes on where it left off. */
cudnnStatus_t cudnnRestoreDropoutDescriptor(cudnnDropoutDescriptor_t dropoutDesc, cudnnHandle_t handle, float dropout,
                                            void *states, size_t stateSizeInBytes, unsigned long long seed);
cudnnStatus_t cudnnGetDropoutDescriptor(cudnnDropoutDescriptor_t dropoutDesc, cudnnHandle_t handle, float *dropout,
                                        void **states, unsigned long long *seed);

/* Forward scales what it keeps by 1 / (1 - dropout), and leaves the mask in the reserve space for Backward. */
cudnnStatus_t cudnnDropoutForward(cudnnHandle_t handle, cudnnDropoutDescriptor_t dropoutDesc,
                                  cudnnTensorDescriptor_t xdesc, const void *x, cudnnTensorDescriptor_t ydesc, void *y,
                                  void *reserveSpace, size_t reserveSpaceSizeInBytes);
cudnnStatus_t cudnnDropoutBackward(cudnnHandle_t handle, cudnnDropoutDescriptor_t dropoutDesc,
                                   cudnnTensorDescriptor_t dydesc, const void *dy, cudnnTensorDescriptor_t dxdesc,
                                   void *dx, void *reserveSpace, size_t reserveSpaceSizeInBytes);

/* ===== RNN descriptors ===== */

/* Every algorithm gives the same result. */
typedef enum {
    CUDNN_RNN_ALGO_STANDARD = 0,
    CUDNN_RNN_ALGO_PERSIST_STATIC = 1,
    CUDNN_RNN_ALGO_PERSIST_DYNAMIC = 2,
    CUDNN_RNN_ALGO_PERSIST_STATIC_SMALL_H = 3,
    CUDNN_RNN_ALGO_COUNT = 4
} cudnnRNNAlgo_t;

/* This matters only on a GPU. There 16-bit data goes to the tensor cores unless it is CUDNN_FMA_MATH, and float is
 * rounded to TF32 only with CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION. */
typedef enum {
    CUDNN_DEFAULT_MATH = 0,
    CUDNN_TENSOR_OP_MATH = 1,
    CUDNN_TENSOR_OP_MATH_ALLOW_CONVERSION = 2,
    CUDNN_FMA_MATH = 3
} cudnnMathType_t;

typedef enum {
    CUDNN_RNN_RELU = 0,
    CUDNN_RNN_TANH = 1,
    CUDNN_LSTM = 2, /* gates: input, forget, candidate, output */
    CUDNN_GRU = 3   /* gates: reset, update, candidate */
} cudnnRNNMode_t;

typedef enum {
    CUDNN_RNN_NO_BIAS = 0,
    CUDNN_RNN_SINGLE_INP_BIAS = 1,
    CUDNN_RNN_DOUBLE_BIAS = 2,
    CUDNN_RNN_SINGLE_REC_BIAS = 3
} cudnnRNNBiasMode_t;

typedef enum {
    CUDNN_UNIDIRECTIONAL = 0,
    CUDNN_BIDIRECTIONAL = 1
} cudnnDirectionMode_t;

typedef enum {
    CUDNN_LINEAR_INPUT = 0,
    CUDNN_SKIP_INPUT = 1 /* the first layer has no input matrices, so inputSize must equal hiddenSize */
} cudnnRNNInputMode_t;

typedef enum {
    CUDNN_RNN_CLIP_NONE = 0,
    CUDNN_RNN_CLIP_MINMAX = 1
} cudnnRNNClipMode_t;

typedef enum {
    CUDNN_NOT_PROPAGATE_NAN = 0,
    CUDNN_PROPAGATE_NAN = 1
} cudnnNanPropagation_t;

/* For auxFlags. Batch-major data, and sequence-major data with padding, need it enabled. */
#define CUDNN_RNN_PADDED_IO_DISABLED 0
#define CUDNN_RNN_PADDED_IO_ENABLED 1U

typedef struct cudnnRNNStruct *cudnnRNNDescriptor_t;

/* The caller owns the new descriptor. */
cudnnStatus_t cudnnCreateRNNDescriptor(cudnnRNNDescriptor_t *rnnDesc);
cudnnStatus_t cudnnDestroyRNNDescriptor(cudnnRNNDescriptor_t rnnDesc);

/* The RNN borrows dropoutDesc, which may be NULL. projSize equals hiddenSize unless an LSTM projects. Clipping is
 * switched off. */
cudnnStatus_t cudnnSetRNNDescriptor_v8(cudnnRNNDescriptor_t rnnDesc, cudnnRNNAlgo_t algo, cudnnRNNMode_t cellMode,
                                       cudnnRNNBiasMode_t biasMode, cudnnDirectionMode_t dirMode,
                                       cudnnRNNInputMode_t inputMode, cudnnDataType_t dataType,
                                       cudnnDataType_t mathPrec, cudnnMathType_t mathType, int32_t inputSize,
                                       int32_t hiddenSize, int32_t projSize, int32_t numLayers,
                                       cudnnDropoutDescriptor_t dropoutDesc, uint32_t auxFlags);

/* Transfers nothing: *dropoutDesc is what Set was given, NULL included. Any output may be NULL. Before the first Set
 * it gives CUDNN_STATUS_NOT_INITIALIZED. */
cudnnStatus_t cudnnGetRNNDescriptor_v8(cudnnRNNDescriptor_t rnnDesc, cudnnRNNAlgo_t *algo, cudnnRNNMode_t *cellMode,
                                       cudnnRNNBiasMode_t *biasMode, cudnnDirectionMode_t *dirMode,
                                       cudnnRNNInputMode_t *inputMode, cudnnDataType_t *dataType,
                                       cudnnDataType_t *mathPrec, cudnnMathType_t *mathType, int32_t *inputSize,
                                       int32_t *hiddenSize, int32_t *projSize, int32_t *numLayers,
                                       cudnnDropoutDescriptor_t *dropoutDesc, uint32_t *auxFlags);

/* Bounds an LSTM's cell state wherever it is read, so cy may lie beyond the bounds. Other cells ignore it. _v9 propagates NaN. */
cudnnStatus_t cudnnRNNSetClip_v8(cudnnRNNDescriptor_t rnnDesc, cudnnRNNClipMode_t clipMode,
                                 cudnnNanPropagation_t clipNanOpt, double lclip, double rclip);
cudnnStatus_t cudnnRNNGetClip_v8(cudnnRNNDescriptor_t rnnDesc, cudnnRNNClipMode_t *clipMode,
                                 cudnnNanPropagation_t *clipNanOpt, double *lclip, double *rclip);
cudnnStatus_t cudnnRNNSetClip_v9(cudnnRNNDescriptor_t rnnDesc, cudnnRNNClipMode_t clipMode, double lclip, double rclip);
cudnnStatus_t cudnnRNNGetClip_v9(cudnnRNNDescriptor_t rnnDesc, cudnnRNNClipMode_t *clipMode, double *lclip,
                                 double *rclip);

/* Checks its arguments. No algorithm here needs building, but PERSIST_DYNAMIC without this draws a warning. */
cudnnStatus_t cudnnBuildRNNDynamic(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, int miniBatch);

/* ===== Weights ===== */

/* The weight space holds every matrix, row-major, and then every bias, with no padding. */
cudnnStatus_t cudnnGetRNNWeightSpaceSize(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, size_t *weightSpaceSize);

/* Locates one matrix and its bias. pseudoLayer is layer * directions + direction. linLayerID counts the gates of the
 * input side, then those of the recurrent side, then the projection. What the network lacks has rank 0 and address
 * NULL. With a NULL weightSpace the addresses are byte offsets. Either half of the result may be left out. */
cudnnStatus_t cudnnGetRNNWeightParams(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, int32_t pseudoLayer,
                                      size_t weightSpaceSize, const void *weightSpace, int32_t linLayerID,
                                      cudnnTensorDescriptor_t mDesc, void **mAddr, cudnnTensorDescriptor_t bDesc,
                                      void **bAddr);

/* ===== Sequences ===== */

typedef enum {
    CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED = 0,  /* [step][sequence][vector], padded */
    CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED = 1,    /* the same without padding; longest sequence first */
    CUDNN_RNN_DATA_LAYOUT_BATCH_MAJOR_UNPACKED = 2 /* [sequence][step][vector], padded */
} cudnnRNNDataLayout_t;

typedef struct cudnnRNNDataStruct *cudnnRNNDataDescriptor_t;

/* The caller owns the new descriptor. */
cudnnStatus_t cudnnCreateRNNDataDescriptor(cudnnRNNDataDescriptor_t *rnnDataDesc);
cudnnStatus_t cudnnDestroyRNNDataDescriptor(cudnnRNNDataDescriptor_t rnnDataDesc);

/* Copies the lengths, and paddingFill: one value of dataType on the host, for the padding of outputs and for
 * the states that a sequence of length 0 gives. NULL means 0. */
cudnnStatus_t cudnnSetRNNDataDescriptor(cudnnRNNDataDescriptor_t rnnDataDesc, cudnnDataType_t dataType,
                                        cudnnRNNDataLayout_t layout, int maxSeqLength, int batchSize, int vectorSize,
                                        const int seqLengthArray[], void *paddingFill);

/* Requested lengths beyond the batch are 0. */
cudnnStatus_t cudnnGetRNNDataDescriptor(cudnnRNNDataDescriptor_t rnnDataDesc, cudnnDataType_t *dataType,
                                        cudnnRNNDataLayout_t *layout, int *maxSeqLength, int *batchSize,
                                        int *vectorSize, int arrayLengthRequested, int seqLengthArray[],
                                        void *paddingFill);

/* ===== Running an RNN ===== */

typedef enum {
    CUDNN_FWD_MODE_INFERENCE = 0,
    CUDNN_FWD_MODE_TRAINING = 1
} cudnnForwardMode_t;

typedef enum {
    CUDNN_WGRAD_MODE_ADD = 0,
    CUDNN_WGRAD_MODE_SET = 1 /* runs here, but cuDNN refuses it for an RNN */
} cudnnWgradMode_t;

/* Either output may be NULL. Inference needs no reserve space. */
cudnnStatus_t cudnnGetRNNTempSpaceSizes(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, cudnnForwardMode_t fwdMode,
                                        cudnnRNNDataDescriptor_t xDesc, size_t *workSpaceSize,
                                        size_t *reserveSpaceSize);

/* A training step is these three calls in order, with one reserve space. Nothing else carries over between them.
 *
 * h is [layers * directions][batch][projSize], and c is the same with hiddenSize. A NULL hx, cx, dhy or dcy is zeros;
 * a NULL hy, cy, dhx or dcx is not wanted. hDesc or cDesc may be NULL if all its buffers are. devSeqLengths is not read. */
cudnnStatus_t cudnnRNNForward(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, cudnnForwardMode_t fwdMode,
                              const int32_t devSeqLengths[], cudnnRNNDataDescriptor_t xDesc, const void *x,
                              cudnnRNNDataDescriptor_t yDesc, void *y, cudnnTensorDescriptor_t hDesc, const void *hx,
                              void *hy, cudnnTensorDescriptor_t cDesc, const void *cx, void *cy, size_t weightSpaceSize,
                              const void *weightSpace, size_t workSpaceSize, void *workSpace, size_t reserveSpaceSize,
                              void *reserveSpace);
cudnnStatus_t cudnnRNNBackwardData_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, const int32_t devSeqLengths[],
                                      cudnnRNNDataDescriptor_t yDesc, const void *y, const void *dy,
                                      cudnnRNNDataDescriptor_t xDesc, void *dx, cudnnTensorDescriptor_t hDesc,
                                      const void *hx, const void *dhy, void *dhx, cudnnTensorDescriptor_t cDesc,
                                      const void *cx, const void *dcy, void *dcx, size_t weightSpaceSize,
                                      const void *weightSpace, size_t workSpaceSize, void *workSpace,
                                      size_t reserveSpaceSize, void *reserveSpace);
cudnnStatus_t cudnnRNNBackwardWeights_v8(cudnnHandle_t handle, cudnnRNNDescriptor_t rnnDesc, cudnnWgradMode_t addGrad,
                                         const int32_t devSeqLengths[], cudnnRNNDataDescriptor_t xDesc, const void *x,
                                         cudnnTensorDescriptor_t hDesc, const void *hx, cudnnRNNDataDescriptor_t yDesc,
                                         const void *y, size_t weightSpaceSize, void *dweightSpace,
                                         size_t workSpaceSize, void *workSpace, size_t reserveSpaceSize,
                                         void *reserveSpace);

/* ===== Sequences for attention ===== */

typedef enum {
    CUDNN_SEQDATA_TIME_DIM = 0,
    CUDNN_SEQDATA_BATCH_DIM = 1,
    CUDNN_SEQDATA_BEAM_DIM = 2,
    CUDNN_SEQDATA_VECT_DIM = 3
} cudnnSeqDataAxis_t;

#define CUDNN_SEQDATA_DIM_COUNT 4

typedef struct cudnnSeqDataStruct *cudnnSeqDataDescriptor_t;

/* The caller owns the new descriptor. */
cudnnStatus_t cudnnCreateSeqDataDescriptor(cudnnSeqDataDescriptor_t *seqDataDesc);
cudnnStatus_t cudnnDestroySeqDataDescriptor(cudnnSeqDataDescriptor_t seqDataDesc);

/* Describes a dense, padded array. nbDims is 4. dimA is indexed by axis. axes lists the axes outermost first, and ends
 * with the vector's. Whatever that order, the length of a beam is at batch entry * beams + beam; it is 1 or more. The
 * lengths are copied, and so is paddingFill, as for RNN data. */
cudnnStatus_t cudnnSetSeqDataDescriptor(cudnnSeqDataDescriptor_t seqDataDesc, cudnnDataType_t dataType, int nbDims,
                                        const int dimA[], const cudnnSeqDataAxis_t axes[], size_t seqLengthArraySize,
                                        const int seqLengthArray[], void *paddingFill);

/* Any output may be NULL. An array receives no more values than are requested, or than there are. */
cudnnStatus_t cudnnGetSeqDataDescriptor(cudnnSeqDataDescriptor_t seqDataDesc, cudnnDataType_t *dataType, int *nbDims,
                                        int nbDimsRequested, int dimA[], cudnnSeqDataAxis_t axes[],
                                        size_t *seqLengthArraySize, size_t seqLengthSizeRequested, int seqLengthArray[],
                                        void *paddingFill);

/* ===== Attention descriptors ===== */

/* For attnMode, which is one of each pair. */
#define CUDNN_ATTN_QUERYMAP_ALL_TO_ONE 0  /* keys and values have one beam, which all the queries' beams share */
#define CUDNN_ATTN_QUERYMAP_ONE_TO_ONE 1U /* they have the queries' beams; cuDNN refuses it with more than one */
#define CUDNN_ATTN_DISABLE_PROJ_BIASES 0
#define CUDNN_ATTN_ENABLE_PROJ_BIASES 2U

typedef struct cudnnAttnStruct *cudnnAttnDescriptor_t;

/* The caller owns the new descriptor. */
cudnnStatus_t cudnnCreateAttnDescriptor(cudnnAttnDescriptor_t *attnDesc);
cudnnStatus_t cudnnDestroyAttnDescriptor(cudnnAttnDescriptor_t attnDesc);

/* Borrows both dropout descriptors, which may be NULL or the same. In training the first acts after the softmax, and
 * the second on the output, before the residual is added. smScaler is the logits' only factor. A projection's size is
 * that of one head, except for the output's; 0 leaves the projection out. */
cudnnStatus_t cudnnSetAttnDescriptor(cudnnAttnDescriptor_t attnDesc, unsigned int attnMode, int nHeads, double smScaler,
                                     cudnnDataType_t dataType, cudnnDataType_t computePrec, cudnnMathType_t mathType,
                                     cudnnDropoutDescriptor_t attnDropoutDesc, cudnnDropoutDescriptor_t postDropoutDesc,
                                     int qSize, int kSize, int vSize, int qProjSize, int kProjSize, int vProjSize,
                                     int oProjSize, int qoMaxSeqLength, int kvMaxSeqLength, int maxBatchSize,
                                     int maxBeamSize);

/* Transfers nothing: the dropout descriptors are what Set was given. Any output may be NULL. Before the first Set, all
 * is zero. */
cudnnStatus_t cudnnGetAttnDescriptor(cudnnAttnDescriptor_t attnDesc, unsigned int *attnMode, int *nHeads,
                                     double *smScaler, cudnnDataType_t *dataType, cudnnDataType_t *computePrec,
                                     cudnnMathType_t *mathType, cudnnDropoutDescriptor_t *attnDropoutDesc,
                                     cudnnDropoutDescriptor_t *postDropoutDesc, int *qSize, int *kSize, int *vSize,
                                     int *qProjSize, int *kProjSize, int *vProjSize, int *oProjSize,
                                     int *qoMaxSeqLength, int *kvMaxSeqLength, int *maxBatchSize, int *maxBeamSize);

/* The spaces serve any data within the descriptor's maxima. For inference, pass NULL for the reserve space's size. */
cudnnStatus_t cudnnGetMultiHeadAttnBuffers(cudnnHandle_t handle, cudnnAttnDescriptor_t attnDesc,
                                           size_t *weightSizeInBytes, size_t *workSpaceSizeInBytes,
                                           size_t *reserveSpaceSizeInBytes);

/* In the order of the weight buffer, which has no padding. */
typedef enum {
    CUDNN_MH_ATTN_Q_WEIGHTS = 0,
    CUDNN_MH_ATTN_K_WEIGHTS = 1,
    CUDNN_MH_ATTN_V_WEIGHTS = 2,
    CUDNN_MH_ATTN_O_WEIGHTS = 3,
    CUDNN_MH_ATTN_Q_BIASES = 4,
    CUDNN_MH_ATTN_K_BIASES = 5,
    CUDNN_MH_ATTN_V_BIASES = 6,
    CUDNN_MH_ATTN_O_BIASES = 7
} cudnnMultiHeadAttnWeightKind_t;

#define CUDNN_ATTN_WKIND_COUNT 8

/* Locates a matrix or bias, as a strided tensor of [head][output][input]. What the settings leave out has rank 0 and
 * address NULL. weights is not read, so it may be a copy on the host. */
cudnnStatus_t cudnnGetMultiHeadAttnWeights(cudnnHandle_t handle, cudnnAttnDescriptor_t attnDesc,
                                           cudnnMultiHeadAttnWeightKind_t wKind, size_t weightSizeInBytes,
                                           const void *weights, cudnnTensorDescriptor_t wDesc, void **wAddr);

/* ===== Running attention ===== */

/* A training step is these three calls in order, with one reserve space. For inference it is NULL, with size 0.
 *
 * The four data descriptors have one order of axes. The query at step t sees the keys from loWinIdx[t] up to, but not
 * including, hiWinIdx[t]; these are host arrays, and are cut to the keys that exist. A negative currIdx computes every
 * step, and any other just that one, in inference. residuals is laid out as the queries are, or is NULL; its gradient
 * is dout, which backward data does not add to dqueries. The devSeqLengths arrays must be given. The descriptors'
 * lengths are used, and rnnshim check warns if the two differ. */
cudnnStatus_t cudnnMultiHeadAttnForward(cudnnHandle_t handle, cudnnAttnDescriptor_t attnDesc, int currIdx,
                                        const int loWinIdx[], const int hiWinIdx[], const int devSeqLengthsQO[],
                                        const int devSeqLengthsKV[], cudnnSeqDataDescriptor_t qDesc,
                                        const void *queries, const void *residuals, cudnnSeqDataDescriptor_t kDesc,
                                        const void *keys, cudnnSeqDataDescriptor_t vDesc, const void *values,
                                        cudnnSeqDataDescriptor_t oDesc, void *out, size_t weightSizeInBytes,
                                        const void *weights, size_t workSpaceSizeInBytes, void *workSpace,
                                        size_t reserveSpaceSizeInBytes, void *reserveSpace);
cudnnStatus_t cudnnMultiHeadAttnBackwardData(cudnnHandle_t handle, cudnnAttnDescriptor_t attnDesc, const int loWinIdx[],
                                             const int hiWinIdx[], const int devSeqLengthsDQDO[],
                                             const int devSeqLengthsDKDV[], cudnnSeqDataDescriptor_t doDesc,
                                             const void *dout, cudnnSeqDataDescriptor_t dqDesc, void *dqueries,
                                             const void *queries, cudnnSeqDataDescriptor_t dkDesc, void *dkeys,
                                             const void *keys, cudnnSeqDataDescriptor_t dvDesc, void *dvalues,
                                             const void *values, size_t weightSizeInBytes, const void *weights,
                                             size_t workSpaceSizeInBytes, void *workSpace,
                                             size_t reserveSpaceSizeInBytes, void *reserveSpace);
cudnnStatus_t cudnnMultiHeadAttnBackwardWeights(cudnnHandle_t handle, cudnnAttnDescriptor_t attnDesc,
                                                cudnnWgradMode_t addGrad, cudnnSeqDataDescriptor_t qDesc,
                                                const void *queries, cudnnSeqDataDescriptor_t kDesc, const void *keys,
                                                cudnnSeqDataDescriptor_t vDesc, const void *values,
                                                cudnnSeqDataDescriptor_t doDesc, const void *dout,
                                                size_t weightSizeInBytes, const void *weights, void *dweights,
                                                size_t workSpaceSizeInBytes, void *workSpace,
                                                size_t reserveSpaceSizeInBytes, void *reserveSpace);

#include "rnnshim_cudnn_absent.h"
#include "rnnshim_cudnn_old_types.h"

#include "rnnshim_cudnn_old_rnn.h"

/* In cuDNN 5 and 6 this name had the eight arguments of _v5. Their number tells which is meant. */
#if CUDNN_MAJOR == 9
#define RNNSHIM_THIRTEENTH(a, b, c, d, e, f, g, h, i, j, k, l, name, ...) name
#define cudnnSetRNNDescriptor(...)                                                                                      \
    RNNSHIM_THIRTEENTH(__VA_ARGS__, cudnnSetRNNDescriptor, cudnnSetRNNDescriptor, cudnnSetRNNDescriptor,                \
                       cudnnSetRNNDescriptor, cudnnSetRNNDescriptor_v5, cudnnSetRNNDescriptor, cudnnSetRNNDescriptor) \
    (__VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif

#endif
