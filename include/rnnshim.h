/*
 * rnnshim: RNNs, attention, dropout and matrix products, behind descriptors whose ownership is explicit and checked.
 *
 * This header is the reference manual. It is C99 and C++11. Build with
 *
 *     cc prog.c $(pkg-config --cflags --libs rnnshim)
 *
 * Ownership. Every object has exactly one owner: the caller, or another object. Destroying an object frees it and
 * what it owns, and nothing else. A handle is a number that is never issued twice, so using a stale one is an error
 * and never reaches another object. No call keeps a pointer that it is given, except a dropout states buffer, a
 * stream and a stepper's prepared weights.
 *
 * Errors. A call that is refused changes nothing: no ownership, no settings, no output. Only
 * RNNSHIM_STATUS_MEMORY_FAULT and RNNSHIM_STATUS_DEVICE_ERROR may leave a data buffer partly written. A pointer may
 * be NULL only where this manual says so. The library never writes to standard output. docs/limits.md has the largest
 * sizes, and the few things that can still end a process.
 *
 * Structs. Each begins with its own size, so that fields can be added. Start from its _INIT macro, also when the
 * library is to fill it in:
 *
 *     rnnshimRNNConfig_t config = RNNSHIM_RNN_CONFIG_INIT;
 *
 * A field that an earlier release's struct lacks counts as 0, and a size below the first release's is refused. A later
 * release's struct is accepted if the fields that this library does not know are 0. Where a pointer may be NULL and
 * is, the size or count beside it is ignored. A field that a flag turns on, such as step or clipMax, is ignored
 * without that flag.
 *
 * Threads. Any thread may make any call. A compute call sees its descriptors as they were when it began. Calls run in
 * the default floating-point mode and leave the caller's as they found it. The first call that gives a status loads
 * rnnshim/librnnshim-core.so from this library's directory, and starts threads. Calls give RNNSHIM_STATUS_NOT_SUPPORTED
 * if it cannot be loaded, and in a child that was forked after that first call.
 */
#ifndef RNNSHIM_H
#define RNNSHIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ===== Version and errors ===== */

#define RNNSHIM_VERSION_MAJOR 0
#define RNNSHIM_VERSION_MINOR 1
#define RNNSHIM_VERSION_PATCH 0
#define RNNSHIM_VERSION "0.1.0"

typedef enum {
    RNNSHIM_STATUS_SUCCESS = 0,
    RNNSHIM_STATUS_BAD_PARAMETER = 1,     /* an argument is NULL, out of range, or does not fit another */
    RNNSHIM_STATUS_BUFFER_TOO_SMALL = 2,  /* a buffer's stated size is below what the call needs */
    RNNSHIM_STATUS_NOT_SUPPORTED = 3,     /* a valid request that this build, device or process cannot serve */
    RNNSHIM_STATUS_OUT_OF_MEMORY = 4,     /* an allocation failed or would pass the limit */
    RNNSHIM_STATUS_DEVICE_ERROR = 5,      /* the device or its driver failed */
    RNNSHIM_STATUS_DOUBLE_DESTROY = 6,    /* the object was destroyed already */
    RNNSHIM_STATUS_USE_AFTER_DESTROY = 7, /* the call needs an object or a block that was destroyed */
    RNNSHIM_STATUS_WRONG_KIND = 8,        /* the handle names an object of another kind */
    RNNSHIM_STATUS_UNKNOWN_HANDLE = 9,    /* the library never issued this handle or address */
    RNNSHIM_STATUS_NOT_OWNER = 10,        /* another object owns this one */
    RNNSHIM_STATUS_BUFFER_OVERRUN = 11,   /* the call would run past the end of a block from rnnshimMalloc */
    RNNSHIM_STATUS_MEMORY_FAULT = 12,     /* a pointer leads to memory that is not mapped, or not writable */
    RNNSHIM_STATUS_INTERNAL_ERROR = 13    /* a bug in the library */
} rnnshimStatus_t;

/* Gives the version of the library that is loaded, in the form of RNNSHIM_VERSION. The string is static. */
const char *rnnshimGetVersion(void);

/* Gives a status's name, such as "RNNSHIM_STATUS_NOT_OWNER". The string is static. */
const char *rnnshimGetErrorString(rnnshimStatus_t status);

/* Gives the message of this thread's latest failed call, or "" if none has failed. It names the function, the
 * argument, the value given and the value wanted. The string is valid until the thread's next failed call or its
 * end. */
const char *rnnshimGetLastErrorMessage(void);

/* ===== Objects ===== */

typedef struct rnnshimHandle *rnnshimHandle_t;
typedef struct rnnshimTensorDescriptor *rnnshimTensorDescriptor_t;
typedef struct rnnshimSequenceDescriptor *rnnshimSequenceDescriptor_t;
typedef struct rnnshimDropoutDescriptor *rnnshimDropoutDescriptor_t;
typedef struct rnnshimRNNDescriptor *rnnshimRNNDescriptor_t;
typedef struct rnnshimAttentionDescriptor *rnnshimAttentionDescriptor_t;
typedef struct rnnshimStepper *rnnshimStepper_t;
typedef struct rnnshimCheckpoint *rnnshimCheckpoint_t;

typedef enum {
    RNNSHIM_KIND_ALL = 0,
    RNNSHIM_KIND_HANDLE = 1,
    RNNSHIM_KIND_TENSOR = 2,
    RNNSHIM_KIND_FILTER = 3, /* filters, streams and events come only from the drop-in libraries */
    RNNSHIM_KIND_SEQUENCE = 4,
    RNNSHIM_KIND_DROPOUT = 5,
    RNNSHIM_KIND_RNN = 6,
    RNNSHIM_KIND_ATTENTION = 7,
    RNNSHIM_KIND_MEMORY = 8, /* managed blocks, such as those from rnnshimMalloc */
    RNNSHIM_KIND_STREAM = 9,
    RNNSHIM_KIND_EVENT = 10,
    RNNSHIM_KIND_STEPPER = 11,
    RNNSHIM_KIND_GENERATOR = 12, /* these two come only from the stand-ins for cuRAND and cuBLAS */
    RNNSHIM_KIND_BLAS = 13,
    RNNSHIM_KIND_PLAN = 14, /* plans and algorithms come only from the calls of cuDNN 7 and 8 */
    RNNSHIM_KIND_ALGORITHM = 15,
    RNNSHIM_KIND_MODEL = 16,
    RNNSHIM_KIND_FILE = 17 /* a model's */
} rnnshimKind_t;

/* Counts the live objects of a kind, whoever owns them. A new RNN descriptor counts as one RNN and one dropout. */
rnnshimStatus_t rnnshimGetLiveCount(rnnshimKind_t kind, int64_t *count);

/* Gives the current owner of a handle or descriptor: NULL for the caller, or else the descriptor that owns it.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetOwner(const void *object, const void **owner);

/* ===== Handles ===== */

/* Makes a handle for the CPU. A handle holds threads and scratch memory. Its compute calls take turns, so make one
 * for each thread that should compute at the same time.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreate(rnnshimHandle_t *handle);

/* Makes a handle for a device: "cpu", or an NVIDIA GPU as "cuda" or "cuda:N". NULL or "" means the one that
 * RNNSHIM_DEVICE names, or else the CPU. A device that is absent gives RNNSHIM_STATUS_NOT_SUPPORTED, with the reason in
 * the message. A GPU handle takes that GPU's memory, from rnnshimMalloc or cudaMalloc, and its compute calls return
 * once their work is queued. They can be captured into a CUDA graph, which must not be launched once the handle is
 * destroyed.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateOnDevice(rnnshimHandle_t *handle, const char *deviceName);

/* Destroys a handle. Calls that are running on it finish first. Blocks from rnnshimMalloc outlive it.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroy(rnnshimHandle_t handle);

/* Sets the most CPU threads that a call uses, up to 1024. 0 restores the default: RNNSHIM_THREADS from the
 * environment, or else the CPUs that the thread which made the handle could use. Results do not depend on it,
 * to the bit.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSetThreads(rnnshimHandle_t handle, int threads);

/* Gives the most CPU threads that a call uses.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetThreads(rnnshimHandle_t handle, int *threads);

/* Has the handle's CPU threads sleep at once. After a call they otherwise spin for up to 200 microseconds, ready for
 * the next, which delays any other pool of threads that runs in between.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimYieldProcessors(rnnshimHandle_t handle);

/* Sets the cudaStream_t on which later calls queue their work. NULL, the default, is the default stream. The CPU only
 * remembers it.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSetStream(rnnshimHandle_t handle, void *stream);

/* Gives what rnnshimSetStream set.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetStream(rnnshimHandle_t handle, void **stream);

/* Waits until the handle's device has done all its work, on any stream, and reports a failure of that work.
 * rnnshimMemcpy and rnnshimMemset do so by themselves.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSynchronize(rnnshimHandle_t handle);

typedef struct {
    size_t structSize;
    char device[128]; /* such as "cpu" or "cuda:0" */
    char kernels[64]; /* such as "avx2" */
    /* The rest is for a GPU, and empty for the CPU. A figure that the driver does not give is -1. */
    char name[128];
    int64_t totalBytes;
    int64_t freeBytes;
    int64_t processBytes; /* all that this process holds, through any library */
} rnnshimDeviceInfo_t;

#define RNNSHIM_DEVICE_INFO_INIT {sizeof(rnnshimDeviceInfo_t), "", "", "", 0, 0, 0}

/* Describes what a handle computes on.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetDeviceInfo(rnnshimHandle_t handle, rnnshimDeviceInfo_t *info);

/* ===== Tensor descriptors ===== */

/* Arithmetic on the 16-bit types is done in float32, but see rnnshimMath_t. A buffer is aligned to its element size. */
typedef enum {
    RNNSHIM_FLOAT32 = 0,
    RNNSHIM_FLOAT64 = 1,
    RNNSHIM_FLOAT16 = 2,
    RNNSHIM_BFLOAT16 = 3
} rnnshimDataType_t;

#define RNNSHIM_MAX_RANK 8

/* Makes a tensor descriptor, which describes a strided array.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateTensorDescriptor(rnnshimTensorDescriptor_t *tensorDesc);

/* Describes an array of 1 to RNNSHIM_MAX_RANK dimensions, outermost first. Strides count elements and are not
 * negative; NULL means dense and row-major.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSetTensorDescriptor(rnnshimTensorDescriptor_t tensorDesc, rnnshimDataType_t dataType, int rank,
                                           const int64_t dims[], const int64_t strides[]);

/* Gives the description; the rank is 0 before the first Set. dims and strides each receive rank values, so
 * RNNSHIM_MAX_RANK is always room enough. Any of the four outputs may be NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetTensorDescriptor(rnnshimTensorDescriptor_t tensorDesc, rnnshimDataType_t *dataType, int *rank,
                                           int64_t dims[], int64_t strides[]);

/* Destroys a tensor descriptor.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroyTensorDescriptor(rnnshimTensorDescriptor_t tensorDesc);

/* ===== Sequence descriptors ===== */

typedef enum {
    RNNSHIM_TIME_MAJOR = 0,  /* [steps][batch][width], padded */
    RNNSHIM_BATCH_MAJOR = 1, /* [batch][steps][width], padded */
    RNNSHIM_PACKED = 2       /* step after step, a vector for each sequence that is still running: the longest
                                sequence first, and ties in batch order */
} rnnshimLayout_t;

typedef struct {
    size_t structSize;
    rnnshimDataType_t dataType;
    rnnshimLayout_t layout;
    int64_t steps;      /* the greatest length allowed, 0 or more */
    int64_t batch;      /* the number of sequences, 1 or more */
    int64_t width;      /* elements in each vector, 1 or more */
    int keepPadding;    /* if not 0, the padding of an output is left alone */
    double paddingFill; /* otherwise it is set to this; padding is never read */
    int64_t beams;      /* for attention: if above 1, sequence s is beam s % beams of batch entry s / beams */
} rnnshimSequenceConfig_t;

#define RNNSHIM_SEQUENCE_CONFIG_INIT \
    {sizeof(rnnshimSequenceConfig_t), RNNSHIM_FLOAT32, RNNSHIM_TIME_MAJOR, 0, 0, 0, 0, 0.0, 0}

/* Makes a sequence descriptor, which describes a batch of sequences of vectors.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateSequenceDescriptor(rnnshimSequenceDescriptor_t *sequenceDesc);

/* Describes a batch. lengths has config->batch values from 0 to config->steps, in any order; NULL means that every
 * sequence has all the steps.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSetSequenceDescriptor(rnnshimSequenceDescriptor_t sequenceDesc,
                                             const rnnshimSequenceConfig_t *config, const int64_t lengths[]);

/* Gives the description, which is all 0 before the first Set. lengths has room for capacity values and receives one
 * for each sequence. config and lengths may each be NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetSequenceDescriptor(rnnshimSequenceDescriptor_t sequenceDesc, rnnshimSequenceConfig_t *config,
                                             int64_t lengths[], int64_t capacity);

/* Destroys a sequence descriptor.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroySequenceDescriptor(rnnshimSequenceDescriptor_t sequenceDesc);

/* ===== Dropout ===== */

typedef enum {
    RNNSHIM_PHILOX = 0,         /* a new mask at each use; seeded in constant time */
    RNNSHIM_XORWOW = 1,         /* MIOpen's generator: the same mask at each use; needs a states buffer */
    RNNSHIM_XORWOW_EVOLVING = 2 /* the same, with states that advance at each use */
} rnnshimGenerator_t;

typedef struct {
    size_t structSize;
    double rate; /* the chance that an element is dropped, 0 to 1; the rest are scaled by 1 / (1 - rate) */
    uint64_t seed;
    rnnshimGenerator_t generator;
    int ownStates;      /* if not 0, the library allocates the states buffer and frees it with the descriptor */
    void *states;       /* or the caller's buffer, aligned to 4 bytes, which must outlive its use; with neither,
                           Philox keeps its state in the descriptor, where it cannot be saved */
    size_t statesBytes; /* the size of states */
} rnnshimDropoutConfig_t;

#define RNNSHIM_DROPOUT_CONFIG_INIT {sizeof(rnnshimDropoutConfig_t), 0.0, 0, RNNSHIM_PHILOX, 0, NULL, 0}

/* Makes a dropout descriptor with rate 0.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateDropoutDescriptor(rnnshimDropoutDescriptor_t *dropoutDesc);

/* Gives the size of a generator's states buffer. */
rnnshimStatus_t rnnshimGetDropoutStatesSize(rnnshimGenerator_t generator, size_t *bytes);

/* Replaces the settings and seeds the generator, for everything that uses the descriptor. handle may be NULL if there
 * is no states buffer.
 * Ownership: frees a states buffer of the library's that it replaces, and never the caller's. */
rnnshimStatus_t rnnshimSetDropoutDescriptor(rnnshimDropoutDescriptor_t dropoutDesc, rnnshimHandle_t handle,
                                            const rnnshimDropoutConfig_t *config);

/* Is Set without the seeding: the generator goes on from the saved state in config->states. With ownStates, that
 * state is copied to a buffer of the library's. To save a state, copy the states buffer.
 * Ownership: frees a states buffer of the library's that it replaces, and never the caller's. */
rnnshimStatus_t rnnshimRestoreDropoutDescriptor(rnnshimDropoutDescriptor_t dropoutDesc, rnnshimHandle_t handle,
                                                const rnnshimDropoutConfig_t *config);

/* Gives the settings. With ownStates, states is the library's buffer, which stays the descriptor's.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetDropoutDescriptor(rnnshimDropoutDescriptor_t dropoutDesc, rnnshimDropoutConfig_t *config);

/* Destroys a dropout descriptor. That is refused with RNNSHIM_STATUS_NOT_OWNER while another descriptor owns it. One
 * that borrows it can still be set or destroyed; its calls that need the dropout give RNNSHIM_STATUS_USE_AFTER_DESTROY.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroyDropoutDescriptor(rnnshimDropoutDescriptor_t dropoutDesc);

/* A mask numbers the elements in row-major order, whatever the strides, and marks those that are kept. */
typedef enum {
    RNNSHIM_BIT_MASK = 0, /* element e is bit e % 8 of byte e / 8; padded to a multiple of 4 bytes */
    RNNSHIM_BYTE_MASK = 1 /* a byte for each element */
} rnnshimMaskFormat_t;

/* Gives the size of a tensor's mask.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetDropoutMaskSize(rnnshimTensorDescriptor_t tensorDesc, rnnshimMaskFormat_t maskFormat,
                                          size_t *bytes);

/* The input and the output have the same type and dimensions. They may be the same memory with the same strides. */
typedef struct {
    size_t structSize;
    rnnshimTensorDescriptor_t inputDesc;
    const void *input; /* x forward, dy backward */
    rnnshimTensorDescriptor_t outputDesc;
    void *output; /* y forward, dx backward */
    void *mask;   /* forward stores the mask here unless it is NULL; backward reads it */
    size_t maskBytes;
    rnnshimMaskFormat_t maskFormat;
    int useMask; /* if not 0, forward reads the caller's mask and leaves the generator alone */
} rnnshimDropoutArgs_t;

#define RNNSHIM_DROPOUT_ARGS_INIT {sizeof(rnnshimDropoutArgs_t), NULL, NULL, NULL, NULL, NULL, 0, RNNSHIM_BIT_MASK, 0}

/* Drops elements of the input and scales the rest. A dropped element is 0, even if it was NaN.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimDropoutForward(rnnshimHandle_t handle, rnnshimDropoutDescriptor_t dropoutDesc,
                                      const rnnshimDropoutArgs_t *args);

/* Applies the mask that forward stored, at the descriptor's rate. It does not use the generator.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimDropoutBackward(rnnshimHandle_t handle, rnnshimDropoutDescriptor_t dropoutDesc,
                                       const rnnshimDropoutArgs_t *args);

/* ===== RNN descriptors =====
 *
 * An RNN descriptor always has one dropout descriptor, which acts between its layers in training. It either owns or
 * borrows it. A borrow is live: changing the dropout descriptor changes every RNN that uses it.
 */

/* With s the logistic function, and a = W x + bW and u = R h + bR for each gate: */
typedef enum {
    RNNSHIM_CELL_RELU = 0, /* h' = max(a + u, 0) */
    RNNSHIM_CELL_TANH = 1, /* h' = tanh(a + u) */
    RNNSHIM_CELL_LSTM = 2, /* gates 0 to 3 are i, f, g, o:  c' = s(a_f + u_f) c + s(a_i + u_i) tanh(a_g + u_g),
                              h' = s(a_o + u_o) tanh(c'), then the projection if there is one */
    RNNSHIM_CELL_GRU = 3   /* gates 0 to 2 are r, z, n:  r = s(a_r + u_r), z = s(a_z + u_z),
                              h' = (1 - z) tanh(a_n + r u_n) + z h */
} rnnshimCell_t;

typedef enum {
    RNNSHIM_BIAS_DOUBLE = 0, /* bW and bR, as in PyTorch */
    RNNSHIM_BIAS_NONE = 1,
    RNNSHIM_BIAS_INPUT = 2,    /* bW only */
    RNNSHIM_BIAS_RECURRENT = 3 /* bR only */
} rnnshimBias_t;

/* The order of the parameters in a weight buffer. The library computes on either in place. */
typedef enum {
    RNNSHIM_WEIGHTS_CUDNN = 0,
    RNNSHIM_WEIGHTS_MIOPEN = 1 /* has no place for a projection, a single bias or peepholes */
} rnnshimWeightLayout_t;

/* The functions of ONNX's RNN operators. */
typedef enum {
    RNNSHIM_FUNCTION_USUAL = 0,            /* the one that the cell has in that place */
    RNNSHIM_FUNCTION_SIGMOID = 1,          /* 1 / (1 + exp(-x)) */
    RNNSHIM_FUNCTION_TANH = 2,             /* tanh(x) */
    RNNSHIM_FUNCTION_RELU = 3,             /* max(x, 0) */
    RNNSHIM_FUNCTION_HARD_SIGMOID = 4,     /* min(max(alpha x + beta, 0), 1) */
    RNNSHIM_FUNCTION_AFFINE = 5,           /* alpha x + beta */
    RNNSHIM_FUNCTION_LEAKY_RELU = 6,       /* x if x >= 0, else alpha x */
    RNNSHIM_FUNCTION_THRESHOLDED_RELU = 7, /* x if x > alpha, else 0 */
    RNNSHIM_FUNCTION_SCALED_TANH = 8,      /* alpha tanh(beta x) */
    RNNSHIM_FUNCTION_ELU = 9,              /* x if x >= 0, else alpha (exp(x) - 1) */
    RNNSHIM_FUNCTION_SOFTSIGN = 10,        /* x / (1 + |x|) */
    RNNSHIM_FUNCTION_SOFTPLUS = 11         /* log(1 + exp(x)) */
} rnnshimFunction_t;

/* alpha and beta have no defaults, and one that the function does not take must be 0. */
typedef struct {
    int64_t function; /* an rnnshimFunction_t, in 64 bits so that the struct has no padding */
    double alpha;
    double beta;
} rnnshimActivation_t;

typedef struct {
    rnnshimActivation_t gate;      /* of an LSTM's i, f and o, and a GRU's r and z */
    rnnshimActivation_t candidate; /* of an LSTM's g, a GRU's n, and a plain RNN's h */
    rnnshimActivation_t output;    /* of an LSTM's c, on its way to h */
} rnnshimActivations_t;

#define RNNSHIM_ACTIVATIONS_INIT \
    {{RNNSHIM_FUNCTION_USUAL, 0.0, 0.0}, {RNNSHIM_FUNCTION_USUAL, 0.0, 0.0}, {RNNSHIM_FUNCTION_USUAL, 0.0, 0.0}}

/* How many bits prepared weights keep of each element of a matrix. Nothing else is reduced. */
typedef enum {
    RNNSHIM_PRECISION_FULL = 0, /* all that the RNN's type has */
    RNNSHIM_PRECISION_FLOAT16 = 1,
    RNNSHIM_PRECISION_BFLOAT16 = 2,
    RNNSHIM_PRECISION_INT8 = 3 /* with a scale for each row; each vector that it multiplies is rounded likewise */
} rnnshimPrecision_t;

/* Whether a GPU's matrix products may use its tensor cores, which take rounded factors. Sums are in float32 with all
 * three. The CPU and float64 ignore it. */
typedef enum {
    RNNSHIM_MATH_DEFAULT = 0, /* 16-bit data is multiplied in its own type, and float32 in full */
    RNNSHIM_MATH_TF32 = 1,    /* float32 factors may also be rounded to TF32, which has 10 bits of fraction */
    RNNSHIM_MATH_FMA = 2      /* no factor is rounded, so 16-bit data is widened, as on the CPU */
} rnnshimMath_t;

typedef struct {
    size_t structSize;
    rnnshimCell_t cell;
    rnnshimDataType_t dataType; /* of the data, states, weights and gradients */
    int64_t inputSize;
    int64_t hiddenSize;
    int64_t layers;
    int64_t projectionSize; /* narrows an LSTM's h; 0 and hiddenSize both mean no projection */
    int bidirectional;      /* if not 0, a vector of y is the forward direction's h and then the reverse's */
    int skipInput;          /* if not 0, x itself is added to every gate of the first layer, which then has no input
                               matrices; inputSize must equal hiddenSize */
    rnnshimBias_t bias;
    rnnshimWeightLayout_t weightLayout;
    int clip;    /* if not 0, an LSTM's c is bounded before its tanh; the gradient is 0 where a bound bites */
    int clipNaN; /* if not 0, clipping turns a NaN into clipMin */
    double clipMin;
    double clipMax;
    /* Each of these six is on if it is not 0. */
    int reverse;      /* the one direction runs from each sequence's last step to its first */
    int resetBefore;  /* a GRU's candidate takes R_n (r h) + bR_n in place of r u_n, as ONNX's does by default */
    int peepholes;    /* an LSTM's i and f see c, and its o sees c', through RNNSHIM_PEEPHOLE_VECTOR */
    int coupledGates; /* an LSTM's forget gate is 1 - i; its weights keep their place, and have no effect */
    int zoneout;      /* the recurrent dropout keeps old states, and does not mask the h that R sees */
    int holdMasks;    /* each mask between layers is held across all steps of a sequence */
    double gateClip;  /* if above 0, the input of each gate's function is bounded to -gateClip and gateClip */
    rnnshimActivations_t activations;
    rnnshimActivations_t reverseActivations; /* replace those, in the second direction of a bidirectional RNN */
    int64_t precision; /* an rnnshimPrecision_t, for rnnshimPrepareRNNWeights; if it is reduced, the RNN runs only
                          inference, on the CPU and on prepared weights, and those must be finite in it */
    int64_t math;      /* an rnnshimMath_t */
    int64_t clipOnRead; /* if not 0, clip bounds c wherever it is read, so cx is bounded and cy is not, as in cuDNN; the
                           LSTM must have no peepholes, coupled gates, gate clip or activations of its own */
} rnnshimRNNConfig_t;

#define RNNSHIM_RNN_CONFIG_INIT                                                                            \
    {sizeof(rnnshimRNNConfig_t), RNNSHIM_CELL_RELU, RNNSHIM_FLOAT32, 0, 0, 0, 0, 0, 0, RNNSHIM_BIAS_DOUBLE, \
     RNNSHIM_WEIGHTS_CUDNN, 0, 0, 0.0, 0.0, 0, 0, 0, 0, 0, 0, 0.0, RNNSHIM_ACTIVATIONS_INIT,                \
     RNNSHIM_ACTIVATIONS_INIT, RNNSHIM_PRECISION_FULL, RNNSHIM_MATH_DEFAULT, 0}

/* Makes an RNN descriptor, and a dropout descriptor with rate 0 that the RNN owns.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateRNNDescriptor(rnnshimRNNDescriptor_t *rnnDesc);

/* Replaces the settings and the dropout descriptor. If dropoutDesc is NULL, the RNN gets a fresh one with rate 0,
 * which it owns. Giving the one that it already has changes no ownership. One that another RNN owns is refused with
 * RNNSHIM_STATUS_NOT_OWNER: get it from there first.
 * Ownership: borrows the dropout descriptor, which stays the caller's, and frees the one it owned before. */
rnnshimStatus_t rnnshimSetRNNDescriptor(rnnshimRNNDescriptor_t rnnDesc, const rnnshimRNNConfig_t *config,
                                        rnnshimDropoutDescriptor_t dropoutDesc);

/* TRANSFERS OWNERSHIP of the dropout descriptor to the caller, unless dropoutDesc is NULL.
 * Gives the settings, which are all 0 before the first Set, and the dropout descriptor. Either output may be NULL.
 * After a transfer the RNN borrows the descriptor, so a second Get gives the same one and transfers nothing.
 * Ownership: if the RNN owned the dropout descriptor, the caller owns it from now on and must destroy it. */
rnnshimStatus_t rnnshimGetRNNDescriptor(rnnshimRNNDescriptor_t rnnDesc, rnnshimRNNConfig_t *config,
                                        rnnshimDropoutDescriptor_t *dropoutDesc);

/* Attaches the caller's dropout descriptor for good. It may be the one that the RNN borrows, which undoes a Get.
 * Ownership: the RNN owns the dropout descriptor from now on, and frees the one it owned before. */
rnnshimStatus_t rnnshimAdoptRNNDropout(rnnshimRNNDescriptor_t rnnDesc, rnnshimDropoutDescriptor_t dropoutDesc);

typedef enum {
    RNNSHIM_EMPTY = 0,    /* there is none, which is only so of the recurrent dropout */
    RNNSHIM_OWNED = 1,    /* the dropout descriptor is freed with its holder */
    RNNSHIM_BORROWED = 2, /* somebody else frees it */
    RNNSHIM_LOST = 3      /* it was borrowed, and has been destroyed */
} rnnshimOwnership_t;

/* Tells how the RNN holds its dropout descriptor.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetRNNDropoutOwnership(rnnshimRNNDescriptor_t rnnDesc, rnnshimOwnership_t *ownership);

/* Fills the RNN's second dropout slot, whose descriptor acts on the recurrence: as a mask on the h that R sees, held
 * across all steps of a sequence, or as zoneout if the settings say so. The slot is empty until it is filled or asked
 * for, and rnnshimSetRNNDescriptor leaves it alone. If dropoutDesc is NULL, the RNN gets a fresh one with rate 0, which
 * it owns. Giving the one that the slot already has changes no ownership.
 * Ownership: borrows the dropout descriptor, which stays the caller's, and frees the one it owned before. */
rnnshimStatus_t rnnshimSetRNNRecurrentDropout(rnnshimRNNDescriptor_t rnnDesc, rnnshimDropoutDescriptor_t dropoutDesc);

/* TRANSFERS OWNERSHIP of the recurrent dropout's descriptor to the caller.
 * An empty slot is first filled with a fresh one with rate 0. After a transfer the RNN borrows the descriptor, so a
 * second Get gives the same one and transfers nothing.
 * Ownership: if the RNN owned the dropout descriptor, the caller owns it from now on and must destroy it. */
rnnshimStatus_t rnnshimGetRNNRecurrentDropout(rnnshimRNNDescriptor_t rnnDesc, rnnshimDropoutDescriptor_t *dropoutDesc);

/* Attaches the caller's dropout descriptor to the recurrence for good. It may be the one that this slot borrows.
 * Ownership: the RNN owns the dropout descriptor from now on, and frees the one it owned before. */
rnnshimStatus_t rnnshimAdoptRNNRecurrentDropout(rnnshimRNNDescriptor_t rnnDesc, rnnshimDropoutDescriptor_t dropoutDesc);

/* Tells how the RNN holds its recurrent dropout's descriptor, and leaves an empty slot empty.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetRNNRecurrentDropoutOwnership(rnnshimRNNDescriptor_t rnnDesc, rnnshimOwnership_t *ownership);

/* Destroys an RNN descriptor, and each of its dropout descriptors if and only if it owns that.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroyRNNDescriptor(rnnshimRNNDescriptor_t rnnDesc);

/* ===== Weights ===== */

/* Gives the size of a buffer of weights or of their gradients.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetRNNWeightSize(rnnshimRNNDescriptor_t rnnDesc, size_t *bytes);

typedef enum {
    RNNSHIM_INPUT_MATRIX = 0,      /* W: [hiddenSize][the width of the layer's input] */
    RNNSHIM_RECURRENT_MATRIX = 1,  /* R: [hiddenSize][the width of h] */
    RNNSHIM_PROJECTION_MATRIX = 2, /* [projectionSize][hiddenSize]; its gate is 0 */
    RNNSHIM_INPUT_BIAS = 3,        /* bW: [1][hiddenSize] */
    RNNSHIM_RECURRENT_BIAS = 4,    /* bR: [1][hiddenSize] */
    RNNSHIM_PEEPHOLE_VECTOR = 5    /* [1][hiddenSize], for the gates i, f and o */
} rnnshimWeightPart_t;

/* A dense, row-major block of a weight buffer. It is all 0 for a parameter that the settings leave out. */
typedef struct {
    size_t structSize;
    int64_t offset; /* in elements */
    int64_t rows;
    int64_t cols;
} rnnshimWeightLocation_t;

#define RNNSHIM_WEIGHT_LOCATION_INIT {sizeof(rnnshimWeightLocation_t), 0, 0, 0}

/* Gives one gate's matrix or bias. direction is 0 for forward and 1 for reverse. Gates are numbered as under
 * rnnshimCell_t, in both layouts.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetRNNWeightLocation(rnnshimRNNDescriptor_t rnnDesc, int64_t layer, int direction,
                                            rnnshimWeightPart_t part, int gate, rnnshimWeightLocation_t *location);

/* Copies weights, or their gradients, from one layout to another. The descriptor's own layout plays no part. Each
 * buffer has the given size, and they must not overlap.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimConvertRNNWeights(rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnnDesc, void *dst,
                                         rnnshimWeightLayout_t dstLayout, const void *src,
                                         rnnshimWeightLayout_t srcLayout, size_t bytes);

/* Gives the size of a buffer for rnnshimPrepareRNNWeights on the handle's device.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetRNNPreparedSize(rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnnDesc, size_t *bytes);

/* Copies weights into the form that the handle's device computes on, which saves each later rnnshimRNNForward the
 * work: pass the copy as weights, with isPrepared set. It serves the descriptor's present settings on any handle of
 * that device, and is fastest at an address that is a multiple of 64. Its form may change from one version to the
 * next, so it is not for storing. The copy has a header, by which a call refuses it without isPrepared or with
 * settings that have other weights. A GPU makes that check only while calls are tracked, since it would have to wait.
 * With a reduced precision in the settings, weights that are not finite in it are refused.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimPrepareRNNWeights(rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnnDesc, void *prepared,
                                         size_t preparedBytes, const void *weights, size_t weightBytes);

/* ===== Running an RNN =====
 *
 * A training step is forward, backward data, backward weights. All that carries over between them is in the reserve
 * space, so they may use different descriptor objects and workspaces. Both spaces may hold anything beforehand.
 * A backward call whose reserve space the earlier calls did not fill goes on, and says so once on standard error; on
 * a GPU, only while calls are tracked.
 */

typedef enum {
    RNNSHIM_INFERENCE = 0,
    RNNSHIM_TRAINING = 1,                /* fills the reserve space, and applies dropout */
    RNNSHIM_TRAINING_WITHOUT_DROPOUT = 2 /* for the gradients of the network that inference runs */
} rnnshimMode_t;

/* Gives the sizes of the work and reserve space for input of a given shape. Those for training serve all three calls.
 * Each is a multiple of 4 and never shrinks as a length grows. Either output may be NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetRNNTempSizes(rnnshimRNNDescriptor_t rnnDesc, rnnshimMode_t mode,
                                       rnnshimSequenceDescriptor_t xDesc, size_t *workspaceBytes, size_t *reserveBytes);

/* x and y have the same lengths, and each its own layout. They may overlap, but backward weights needs x as it was.
 * The states are [layers * directions][batch][width] in the batch's own order, and dense if their descriptor is NULL.
 * Only an LSTM looks at c, which is hiddenSize wide. So is h, unless a projection narrows it. x is inputSize wide, and
 * y has an h for each direction. */
typedef struct {
    size_t structSize;
    rnnshimSequenceDescriptor_t xDesc;
    const void *x;
    rnnshimSequenceDescriptor_t yDesc;
    void *y;
    rnnshimTensorDescriptor_t hDesc;
    const void *hx; /* the initial state; NULL is zeros */
    void *hy;       /* the state after each sequence's last step; may be NULL, or the same buffer as hx */
    rnnshimTensorDescriptor_t cDesc;
    const void *cx; /* as hx */
    void *cy;       /* as hy */
    const void *weights;
    size_t weightBytes;
    void *workspace; /* if NULL, the handle keeps one */
    size_t workspaceBytes;
    void *reserve; /* inference needs none */
    size_t reserveBytes;
    int64_t isPrepared; /* not 0 if weights was filled by rnnshimPrepareRNNWeights */
    void *cSteps;       /* if not NULL, receives an LSTM's c after every step of the last layer; it is laid out as y
                           is, with hiddenSize elements for each direction, and may overlap x but not y */
    /* If not NULL, takes the place of weights, which must then be NULL: each parameter lies in a buffer of its own, as
     * a framework keeps them. It is in host memory, and has 6 addresses for each layer and direction, in the order of
     * rnnshimWeightPart_t. A buffer has the blocks of all its part's gates, in the order of the weight layout. The
     * address of a part that the settings leave out is ignored. */
    const void **weightParts;
    int64_t weightPartCount; /* the number of addresses */
} rnnshimRNNForwardArgs_t;

#define RNNSHIM_RNN_FORWARD_ARGS_INIT                                                                              \
    {sizeof(rnnshimRNNForwardArgs_t), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, \
     NULL, 0, 0, NULL, NULL, 0}

/* Runs the network over a batch of sequences.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimRNNForward(rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnnDesc, rnnshimMode_t mode,
                                  const rnnshimRNNForwardArgs_t *args);

/* Each gradient is laid out as its value is in rnnshimRNNForwardArgs_t. dx and dy may overlap. */
typedef struct {
    size_t structSize;
    rnnshimSequenceDescriptor_t xDesc;
    void *dx; /* NULL if it is not wanted */
    rnnshimSequenceDescriptor_t yDesc;
    const void *dy;
    rnnshimTensorDescriptor_t hDesc;
    void *dhx;       /* NULL if it is not wanted */
    const void *dhy; /* NULL is zeros */
    rnnshimTensorDescriptor_t cDesc;
    void *dcx;       /* as dhx */
    const void *dcy; /* as dhy */
    const void *weights;
    size_t weightBytes;
    void *workspace; /* if NULL, the handle keeps one */
    size_t workspaceBytes;
    void *reserve;
    size_t reserveBytes;
    const void *dcSteps;      /* the gradient of cSteps; NULL is zeros */
    const void **weightParts; /* as in rnnshimRNNForwardArgs_t */
    int64_t weightPartCount;
} rnnshimRNNBackwardDataArgs_t;

#define RNNSHIM_RNN_BACKWARD_DATA_ARGS_INIT                                                                           \
    {sizeof(rnnshimRNNBackwardDataArgs_t), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, \
     0, NULL, 0, NULL, NULL, 0}

/* Gives the gradients of the input and the initial states, from the reserve space of a training forward, and adds to
 * that space what backward weights needs. It replays forward's dropout, whatever has happened to the generator since,
 * and may be repeated.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimRNNBackwardData(rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnnDesc,
                                       const rnnshimRNNBackwardDataArgs_t *args);

typedef struct {
    size_t structSize;
    rnnshimSequenceDescriptor_t xDesc;
    const void *x;  /* as given to forward */
    void *dweights; /* laid out as the weights are */
    size_t weightBytes;
    int accumulate;  /* if not 0, the gradients are added to dweights; otherwise they replace it */
    void *workspace; /* if NULL, the handle keeps one */
    size_t workspaceBytes;
    const void *reserve;
    size_t reserveBytes;
} rnnshimRNNBackwardWeightsArgs_t;

#define RNNSHIM_RNN_BACKWARD_WEIGHTS_ARGS_INIT \
    {sizeof(rnnshimRNNBackwardWeightsArgs_t), NULL, NULL, NULL, 0, 0, NULL, 0, NULL, 0}

/* Gives the gradients of the weights, from a reserve space that has been through forward and backward data.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimRNNBackwardWeights(rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnnDesc,
                                          const rnnshimRNNBackwardWeightsArgs_t *args);

/* ===== Stepping through a stream =====
 *
 * A stepper feeds an RNN its input as it arrives, and keeps the states from one call to the next. It is bound once to
 * its settings, weights and handle, so a step checks only x and y. It runs inference, so of dropout there is only
 * zoneout's mean. Calls on one stepper take turns. Its buffers are on the handle's device and have the RNN's data type.
 */

typedef struct {
    size_t structSize;
    int64_t batch; /* the number of sequences that run side by side */
    /* Prepared weights are borrowed, so many steppers can share them. Of any others the stepper prepares a copy, and it
     * does not look at the buffer again. */
    const void *weights;
    size_t weightBytes;
    int64_t isPrepared; /* not 0 if weights was filled by rnnshimPrepareRNNWeights */
} rnnshimStepperConfig_t;

#define RNNSHIM_STEPPER_CONFIG_INIT {sizeof(rnnshimStepperConfig_t), 0, NULL, 0, 0}

/* Makes a stepper with zero states. It copies the RNN's settings, so rnnDesc may then be changed or destroyed. A
 * bidirectional or reverse RNN gives RNNSHIM_STATUS_NOT_SUPPORTED. The stepper borrows the handle. Once that has been
 * destroyed, or borrowed weights in a block from rnnshimMalloc have been freed, a call that needs them gives
 * RNNSHIM_STATUS_USE_AFTER_DESTROY.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateStepper(rnnshimStepper_t *stepper, rnnshimHandle_t handle, rnnshimRNNDescriptor_t rnnDesc,
                                     const rnnshimStepperConfig_t *config);

/* Takes so many steps, which may be 0. x is [steps][batch][inputSize] and y is [steps][batch][the width of h]; they may
 * overlap. On the CPU, a call of one step allocates nothing and takes no lock that another handle's calls share. A call
 * of several may, the first time that the handle meets their number.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimStep(rnnshimStepper_t stepper, int64_t steps, const void *x, void *y);

/* Puts back the states that the stepper started from, to begin new sequences.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimResetStepper(rnnshimStepper_t stepper);

/* Copies the states into those of h and c that are not NULL. They are dense, [layers][batch][width]. Only an LSTM looks
 * at c.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSaveStepper(rnnshimStepper_t stepper, void *h, void *c);

/* Replaces the states with copies of h and c, or with zeros where one is NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimRestoreStepper(rnnshimStepper_t stepper, const void *h, const void *c);

/* Frees the stepper, with its states and its copy of the weights if it has one. It waits for a call that is running on
 * the stepper. The handle and borrowed weights stay the caller's.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroyStepper(rnnshimStepper_t stepper);

/* ===== Attention descriptors =====
 *
 * For each head h and query q, over the keys k_j and values v_j in q's window:
 *
 *     p_j = softmax_j(scale (WQ_h q + bQ_h) . (WK_h k_j + bK_h))
 *     r_h = sum_j dropout(p_j) (WV_h v_j + bV_h)
 *     out = dropout(WO [r_1 ... r_n] + bO) + residual
 *
 * An attention descriptor has two dropout slots. Each always has a dropout descriptor, which it owns or borrows as an
 * RNN does, whatever the other slot does.
 */

typedef enum {
    RNNSHIM_SLOT_WEIGHTS = 0, /* drops the attention weights p; its generator must be Philox */
    RNNSHIM_SLOT_OUTPUT = 1   /* drops the output, before the residual is added */
} rnnshimDropoutSlot_t;

/* Both layouts have WQ, WK, WV, WO, bQ, bK, bV and bO in that order, with no padding, and head after head along an axis
 * that has heads. The library computes on either in place. */
typedef enum {
    RNNSHIM_ATTENTION_WEIGHTS_CUDNN = 0,  /* a matrix has a row for each input */
    RNNSHIM_ATTENTION_WEIGHTS_PYTORCH = 1 /* a row for each output */
} rnnshimAttentionWeightLayout_t;

typedef struct {
    size_t structSize;
    rnnshimDataType_t dataType; /* of the data, weights and gradients */
    rnnshimAttentionWeightLayout_t weightLayout;
    int64_t heads;
    /* The widths of the vectors given. */
    int64_t querySize;
    int64_t keySize;
    int64_t valueSize;
    /* The widths that each head projects them to. With 0 there is no such projection, and every head sees the vector
     * itself. Queries and keys must reach a head equally wide. */
    int64_t queryProjection;
    int64_t keyProjection;
    int64_t valueProjection;
    int64_t outputProjection; /* the width of the output; with 0 that is the heads' results side by side */
    double scale;             /* 0 stands for 1 / sqrt(the width of a head's keys)... */
    int zeroScale;            /* ...unless this is not 0: then all keys in a window weigh the same */
    int bias;                 /* if not 0, each projection has a bias */
    int64_t math;             /* an rnnshimMath_t, for the projections */
} rnnshimAttentionConfig_t;

#define RNNSHIM_ATTENTION_CONFIG_INIT                                                                               \
    {sizeof(rnnshimAttentionConfig_t), RNNSHIM_FLOAT32, RNNSHIM_ATTENTION_WEIGHTS_CUDNN, 0, 0, 0, 0, 0, 0, 0, 0, 0.0, \
     0, 0, RNNSHIM_MATH_DEFAULT}

/* Makes an attention descriptor, and for each slot a dropout descriptor with rate 0 that it owns.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateAttentionDescriptor(rnnshimAttentionDescriptor_t *attentionDesc);

/* Replaces the settings and both dropout descriptors. A slot that is given NULL gets a fresh one with rate 0, which it
 * owns. Giving a slot the one that it already has changes no ownership. One that another slot owns is refused with
 * RNNSHIM_STATUS_NOT_OWNER: get it from there first. Both slots may borrow the same one.
 * Ownership: borrows the dropout descriptors, which stay the caller's, and frees the ones it owned before. */
rnnshimStatus_t rnnshimSetAttentionDescriptor(rnnshimAttentionDescriptor_t attentionDesc,
                                              const rnnshimAttentionConfig_t *config,
                                              rnnshimDropoutDescriptor_t weightDropoutDesc,
                                              rnnshimDropoutDescriptor_t outputDropoutDesc);

/* TRANSFERS OWNERSHIP of each dropout descriptor that is asked for to the caller.
 * Gives the settings, which are all 0 before the first Set, and the dropout descriptors. Any output may be NULL. After
 * a transfer the slot borrows the descriptor, so a second Get gives the same one and transfers nothing.
 * Ownership: if a slot owned the dropout descriptor, the caller owns it from now on and must destroy it. */
rnnshimStatus_t rnnshimGetAttentionDescriptor(rnnshimAttentionDescriptor_t attentionDesc,
                                              rnnshimAttentionConfig_t *config,
                                              rnnshimDropoutDescriptor_t *weightDropoutDesc,
                                              rnnshimDropoutDescriptor_t *outputDropoutDesc);

/* Attaches the caller's dropout descriptor for good. It may be the one that the slot borrows, which undoes a Get.
 * Ownership: the slot owns the dropout descriptor from now on, and frees the one it owned before. */
rnnshimStatus_t rnnshimAdoptAttentionDropout(rnnshimAttentionDescriptor_t attentionDesc, rnnshimDropoutSlot_t slot,
                                             rnnshimDropoutDescriptor_t dropoutDesc);

/* Tells how a slot holds its dropout descriptor.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetAttentionDropoutOwnership(rnnshimAttentionDescriptor_t attentionDesc,
                                                    rnnshimDropoutSlot_t slot, rnnshimOwnership_t *ownership);

/* Destroys an attention descriptor, and those of its dropout descriptors that it owns.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroyAttentionDescriptor(rnnshimAttentionDescriptor_t attentionDesc);

/* Gives the size of a buffer of weights or of their gradients. With no projections it is 0, and the buffer may be NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetAttentionWeightSize(rnnshimAttentionDescriptor_t attentionDesc, size_t *bytes);

typedef enum {
    RNNSHIM_PROJECTION_QUERY = 0,
    RNNSHIM_PROJECTION_KEY = 1,
    RNNSHIM_PROJECTION_VALUE = 2,
    RNNSHIM_PROJECTION_OUTPUT = 3
} rnnshimProjection_t;

/* Gives a projection's matrix and its bias, which is one row, each with all its heads. Either output may be NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetAttentionWeightLocation(rnnshimAttentionDescriptor_t attentionDesc,
                                                  rnnshimProjection_t projection, rnnshimWeightLocation_t *matrix,
                                                  rnnshimWeightLocation_t *bias);

/* ===== Running attention =====
 *
 * A training step is forward, backward data, backward weights, with the spaces used as for an RNN. The weights p are
 * never stored, so both spaces grow with the sequences' lengths and not with their product.
 */

/* Gives the sizes of the work and reserve space for queries and keys of given shapes. Those for training serve all
 * three calls. Each is a multiple of 4 and never shrinks as a length grows. Either output may be NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetAttentionTempSizes(rnnshimAttentionDescriptor_t attentionDesc, rnnshimMode_t mode,
                                             rnnshimSequenceDescriptor_t qDesc, rnnshimSequenceDescriptor_t kDesc,
                                             size_t *workspaceBytes, size_t *reserveBytes);

/* out has the lengths of q, and v those of k. Each has its own layout, and any of them may overlap. k has a sequence
 * for each of q's, or, if q has beams, one for each batch entry, which its beams share. */
typedef struct {
    size_t structSize;
    rnnshimSequenceDescriptor_t qDesc;
    const void *q;
    rnnshimSequenceDescriptor_t kDesc;
    const void *k;
    rnnshimSequenceDescriptor_t vDesc;
    const void *v;
    rnnshimSequenceDescriptor_t outDesc;
    void *out;
    const void *residual; /* added to out unless it is NULL; laid out as q is, and may be q */
    /* In host memory, a pair of values for each query step: it sees the keys at steps from the first up to, but not
     * including, the second. A window is cut to the keys that exist, and a head's result over none is 0. With NULL
     * every query sees all keys. */
    const int64_t *windows;
    int64_t windowCount; /* the number of pairs */
    const void *weights;
    size_t weightBytes;
    void *workspace; /* if NULL, the handle keeps one */
    size_t workspaceBytes;
    void *reserve; /* inference needs none */
    size_t reserveBytes;
    int oneStep; /* if not 0, inference computes one step alone: it reads only that step's queries and the keys and
                    values in its window, and writes only that step of out */
    int64_t step;
} rnnshimAttentionForwardArgs_t;

#define RNNSHIM_ATTENTION_FORWARD_ARGS_INIT                                                                         \
    {sizeof(rnnshimAttentionForwardArgs_t), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, NULL, 0, \
     NULL, 0, NULL, 0, 0, 0}

/* Runs attention over a batch of sequences.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimAttentionForward(rnnshimHandle_t handle, rnnshimAttentionDescriptor_t attentionDesc,
                                        rnnshimMode_t mode, const rnnshimAttentionForwardArgs_t *args);

/* Each gradient is laid out as its value is in rnnshimAttentionForwardArgs_t. Any of dq, dk, dv and dresidual is NULL
 * if it is not wanted. One buffer given for several of them gets their sum, as self-attention needs. They may overlap
 * dout, but one another in no other way. */
typedef struct {
    size_t structSize;
    rnnshimSequenceDescriptor_t qDesc;
    void *dq;
    rnnshimSequenceDescriptor_t kDesc;
    void *dk;
    rnnshimSequenceDescriptor_t vDesc;
    void *dv;
    rnnshimSequenceDescriptor_t outDesc;
    const void *dout;
    void *dresidual;
    const int64_t *windows; /* as given to forward */
    int64_t windowCount;
    const void *weights;
    size_t weightBytes;
    void *workspace; /* if NULL, the handle keeps one */
    size_t workspaceBytes;
    void *reserve;
    size_t reserveBytes;
} rnnshimAttentionBackwardDataArgs_t;

#define RNNSHIM_ATTENTION_BACKWARD_DATA_ARGS_INIT                                                                \
    {sizeof(rnnshimAttentionBackwardDataArgs_t), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, \
     NULL, 0, NULL, 0, NULL, 0}

/* Gives the gradients of the inputs, from the reserve space of a training forward, and adds to that space what backward
 * weights needs. It replays forward's dropouts, whatever has happened to their settings since, and may be repeated.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimAttentionBackwardData(rnnshimHandle_t handle, rnnshimAttentionDescriptor_t attentionDesc,
                                             const rnnshimAttentionBackwardDataArgs_t *args);

typedef struct {
    size_t structSize;
    rnnshimSequenceDescriptor_t qDesc;
    const void *q; /* q, k and v as given to forward */
    rnnshimSequenceDescriptor_t kDesc;
    const void *k;
    rnnshimSequenceDescriptor_t vDesc;
    const void *v;
    void *dweights; /* laid out as the weights are */
    size_t weightBytes;
    int accumulate;  /* if not 0, the gradients are added to dweights; otherwise they replace it */
    void *workspace; /* if NULL, the handle keeps one */
    size_t workspaceBytes;
    const void *reserve;
    size_t reserveBytes;
} rnnshimAttentionBackwardWeightsArgs_t;

#define RNNSHIM_ATTENTION_BACKWARD_WEIGHTS_ARGS_INIT \
    {sizeof(rnnshimAttentionBackwardWeightsArgs_t), NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, NULL, 0, NULL, 0}

/* Gives the gradients of the weights, from a reserve space that has been through forward and backward data.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimAttentionBackwardWeights(rnnshimHandle_t handle, rnnshimAttentionDescriptor_t attentionDesc,
                                                const rnnshimAttentionBackwardWeightsArgs_t *args);

/* ===== Matrix products =====
 *
 * These follow NumPy's matmul. The last two dimensions of A and B are a matrix, and the others broadcast. With only
 * one dimension, A is a row and B a column. An operand that is broadcast is never copied out to the full size.
 */

/* The three tensors have the same type, and any strides. C's elements must not overlap each other, nor A's or B's. */
typedef struct {
    size_t structSize;
    rnnshimTensorDescriptor_t aDesc;
    const void *a;
    rnnshimTensorDescriptor_t bDesc;
    const void *b;
    rnnshimTensorDescriptor_t cDesc;
    void *c;
    int transposeA; /* if not 0, swaps the last two dimensions; a vector is left alone */
    int transposeB;
    int64_t math; /* an rnnshimMath_t */
} rnnshimMatMulArgs_t;

#define RNNSHIM_MATMUL_ARGS_INIT \
    {sizeof(rnnshimMatMulArgs_t), NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, RNNSHIM_MATH_DEFAULT}

/* Gives the dimensions that C must have: the batch, the rows unless A is a vector, and the columns unless B is. For two
 * vectors that is one dimension of 1. It looks only at aDesc, bDesc and the transposes. dims receives rank values, so
 * RNNSHIM_MAX_RANK is always room enough. Either output may be NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetMatMulOutputDims(const rnnshimMatMulArgs_t *args, int *rank, int64_t dims[]);

/* Computes C = alpha A B + beta C. If beta is 0, C is not read; if alpha is 0, A and B are not. The 16-bit types are
 * summed in float32, and rounded once.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimMatMul(rnnshimHandle_t handle, double alpha, double beta, const rnnshimMatMulArgs_t *args);

/* ===== Memory =====
 *
 * Each device has one memory manager, which all its handles share. In these calls the handle only picks the device,
 * and NULL picks the host's memory, which CPU handles use.
 *
 * On the CPU a call takes any memory. But a buffer that lies in a managed block is checked before it is touched, for
 * RNNSHIM_STATUS_BUFFER_OVERRUN and RNNSHIM_STATUS_USE_AFTER_DESTROY, and a block that is never freed is a leak.
 */

/* Allocates a block, aligned to 256 bytes. Its contents are undefined, and NaNs while tracking is on. The label names
 * it in statistics and reports; it may be NULL, and its first 120 bytes are copied. Size 0 gives NULL.
 * Ownership: the caller owns the new block and must free it. */
rnnshimStatus_t rnnshimMalloc(rnnshimHandle_t handle, void **block, size_t bytes, const char *label);

/* Frees a block from rnnshimMalloc, into the pool if there is room.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimFree(rnnshimHandle_t handle, void *block);

/* Copies within the device, or between it and the host. On the host the two may overlap.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimMemcpy(rnnshimHandle_t handle, void *dst, const void *src, size_t bytes);

/* Sets bytes to the low 8 bits of value.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimMemset(rnnshimHandle_t handle, void *dst, int value, size_t bytes);

/* Bounds the live and pooled bytes together. An allocation that would pass the limit gives
 * RNNSHIM_STATUS_OUT_OF_MEMORY, once the pool has been given back. 0, the default, means no limit.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSetMemoryLimit(rnnshimHandle_t handle, size_t bytes);

/* Bounds the pool, which keeps freed blocks for allocations of the same size. The default is 256 MiB. 0 turns the
 * pool off, so that memory is given back at once. Nothing is pooled while tracking is on.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSetPoolLimit(rnnshimHandle_t handle, size_t bytes);

/* Gives pooled blocks back, oldest first, until at most keepBytes are left.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimTrimPool(rnnshimHandle_t handle, size_t keepBytes);

/* Makes the nth allocation from now fail, once, to test what happens then. The library's own count too. 0 cancels it.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimFailAllocation(rnnshimHandle_t handle, int64_t nth);

typedef struct {
    size_t structSize;
    size_t liveBytes;
    size_t pooledBytes;
    size_t peakBytes; /* the most that liveBytes has been */
    size_t limit;
    size_t poolLimit;
    int64_t pooledBlocks;
    int64_t allocations; /* that succeeded */
    int64_t reuses;      /* of those, the ones served from the pool */
    int64_t failures;
    int64_t labels; /* the number of labels seen so far */
    /* The rest is for a GPU, as in rnnshimDeviceInfo_t. */
    char name[128];
    int64_t totalBytes;
    int64_t freeBytes;
    int64_t processBytes;
} rnnshimMemoryStats_t;

#define RNNSHIM_MEMORY_STATS_INIT {sizeof(rnnshimMemoryStats_t), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, "", 0, 0, 0}

/* Gives the manager's statistics, which include the library's own blocks.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetMemoryStats(rnnshimHandle_t handle, rnnshimMemoryStats_t *stats);

typedef struct {
    size_t structSize;
    char label[128];
    size_t liveBytes;
    size_t pooledBytes; /* a pooled block counts under the label that it last had */
    size_t peakBytes;
} rnnshimLabelStats_t;

#define RNNSHIM_LABEL_STATS_INIT {sizeof(rnnshimLabelStats_t), "", 0, 0, 0}

/* Gives the statistics of one label. index counts from 0 through the labels seen so far, in sorted order.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetLabelStats(rnnshimHandle_t handle, int64_t index, rnnshimLabelStats_t *stats);

/* ===== Leak reports and the profile =====
 *
 * `rnnshim check -- PROGRAM` needs none of these calls. Nor do these environment variables, each set to "stderr" or a
 * path: RNNSHIM_REPORT and RNNSHIM_PROFILE write at exit, and RNNSHIM_LOG writes each call as it returns.
 */

typedef enum {
    RNNSHIM_FORMAT_TEXT = 0,
    RNNSHIM_FORMAT_JSON = 1
} rnnshimFormat_t;

/* Turns tracking on, or with 0 off. Objects made while it is on are reported with their stacks. It stays on if the
 * environment asked for it. */
rnnshimStatus_t rnnshimSetTracking(int on);

/* Notes which objects the caller owns now. A checkpoint is not itself counted or reported.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateCheckpoint(rnnshimCheckpoint_t *checkpoint);

/* Destroys a checkpoint.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroyCheckpoint(rnnshimCheckpoint_t checkpoint);

/* Counts the live objects that the caller has created or been given since a checkpoint, or since the start if that is
 * NULL. bytes is their managed memory, with that of what they own. Either output may be NULL.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetLiveTotals(rnnshimCheckpoint_t since, int64_t *objects, size_t *bytes);

/* Writes a report of those objects to a file descriptor, such as 2 for standard error.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimWriteLiveReport(rnnshimCheckpoint_t since, rnnshimFormat_t format, int fd);

/* Turns the profile on, or with 0 off. It has a row for each function: its calls, their total time, the managed bytes
 * that they allocated, and the most in use just after one of those allocations. */
rnnshimStatus_t rnnshimSetProfiling(int on);

/* Empties the profile. */
rnnshimStatus_t rnnshimResetProfile(void);

/* Writes the profile to a file descriptor. */
rnnshimStatus_t rnnshimWriteProfile(rnnshimFormat_t format, int fd);

/* ===== Models =====
 *
 * A model is an RNN with its weights, loaded from a file or made of a descriptor and a weight buffer. It never changes,
 * and any number of threads may run it at once. docs/models.md lists the formats. Only the RNN is run: the file's other
 * tensors are the caller's to read and apply. A fault in a file, or in reading or writing it, gives
 * RNNSHIM_STATUS_BAD_PARAMETER. Every buffer in this section is in host memory, whatever the device.
 */

typedef struct rnnshimModel *rnnshimModel_t;
typedef struct rnnshimModelFile *rnnshimModelFile_t;

/* What a file cannot say. NULL, in place of the struct, stands for these defaults. */
typedef struct {
    size_t structSize;
    const char *name;           /* chooses among several RNNs, such as "encoder.lstm"; one with no prefix is "." */
    const char *device;         /* as for rnnshimCreateOnDevice */
    rnnshimDataType_t dataType; /* of x, y, the states and the weights, whatever the file has: float32 or float64 */
    int threads;                /* as for rnnshimSetThreads, for each run and each stepper */
    int64_t relu;               /* not 0 for an nn.RNN made with nonlinearity="relu", which PyTorch does not save */
    int64_t precision;          /* an rnnshimPrecision_t, for runs and steppers; a reduced one needs float32, the CPU
                                   and finite weights. Saving, and rnnshimGetModelWeights, still give them in full */
} rnnshimModelOptions_t;

#define RNNSHIM_MODEL_OPTIONS_INIT \
    {sizeof(rnnshimModelOptions_t), NULL, NULL, RNNSHIM_FLOAT32, 0, 0, RNNSHIM_PRECISION_FULL}

/* Loads an RNN from a file, and reads none of its other tensors.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimLoadModel(rnnshimModel_t *model, const char *path, const rnnshimModelOptions_t *options);

/* Is rnnshimLoadModel for a file's content.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimLoadModelFromMemory(rnnshimModel_t *model, const void *data, size_t bytes,
                                           const rnnshimModelOptions_t *options);

/* Is rnnshimLoadModel for an open file, which may then be destroyed.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimLoadModelFromFile(rnnshimModel_t *model, rnnshimModelFile_t file,
                                         const rnnshimModelOptions_t *options);

/* Makes a model of copies of a descriptor's settings and of a weight buffer for them. The options' name is the one that
 * it is saved under, and their dataType is ignored: the descriptor's holds. Either may give a precision.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateModel(rnnshimModel_t *model, rnnshimRNNDescriptor_t rnnDesc, const void *weights,
                                   size_t weightBytes, const rnnshimModelOptions_t *options);

/* Makes a model that differs from the original only in having a copy of other weights, such as fine-tuning gives.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateModelWithWeights(rnnshimModel_t *model, rnnshimModel_t original, const void *weights,
                                              size_t weightBytes);

/* Destroys a model. Runs that have begun finish. Its steppers can no longer step, and must still be destroyed.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroyModel(rnnshimModel_t model);

/* The strings and their arrays are the model's, and last until it is destroyed. Each array ends with a NULL. */
typedef struct {
    size_t structSize;
    const char *name;
    rnnshimCell_t cell;
    rnnshimDataType_t dataType;
    int64_t inputSize;  /* the width of x */
    int64_t outputSize; /* the width of y */
    int64_t hSize;      /* the width of h */
    int64_t cSize;      /* the width of c, which is 0 unless the cell is an LSTM */
    int64_t layers;
    int64_t directions;
    size_t weightBytes;
    const char **unapplied; /* the names of the file's tensors that the RNN does not use */
    int64_t unappliedCount;
    const char **skipped; /* what else the file would compute, such as a graph's other operators */
    int64_t skippedCount;
    const char **warnings; /* the reasons why the RNN may not compute what its author's did */
    int64_t warningCount;
    rnnshimDataType_t savedType; /* of the weights in the file */
    int mayBeReLU;               /* not 0 if the file does not tell tanh from ReLU */
    int64_t batchFirst;          /* not 0 if the file says that its RNN takes the batch first; most do not say */
    int64_t precision;           /* the rnnshimPrecision_t in which it computes */
    size_t preparedBytes;        /* of the weights with which it computes; it keeps weightBytes on the host too */
    int64_t savedAsCell;         /* not 0 for a module such as nn.LSTMCell, whose states have no axis of layers */
} rnnshimModelInfo_t;

#define RNNSHIM_MODEL_INFO_INIT                                                                                     \
    {sizeof(rnnshimModelInfo_t), NULL, RNNSHIM_CELL_RELU, RNNSHIM_FLOAT32, 0, 0, 0, 0, 0, 0, 0, NULL, 0, NULL, 0, \
     NULL, 0, RNNSHIM_FLOAT32, 0, 0, RNNSHIM_PRECISION_FULL, 0, 0}

/* Describes a model, and what of its file it leaves out.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetModelInfo(rnnshimModel_t model, rnnshimModelInfo_t *info);

/* Is rnnshimSetRNNDescriptor with all the model's settings, for training it or for rnnshimGetRNNDescriptor.
 * Their precision is always full, as that of rnnshimGetModelWeights is.
 * Ownership: borrows the dropout descriptor, which stays the caller's, and frees the one it owned before. */
rnnshimStatus_t rnnshimSetRNNDescriptorFromModel(rnnshimRNNDescriptor_t rnnDesc, rnnshimModel_t model,
                                                 rnnshimDropoutDescriptor_t dropoutDesc);

/* Copies the model's weights into a weight buffer for those settings.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetModelWeights(rnnshimModel_t model, void *weights, size_t weightBytes);

/* Fills a weight buffer of float32 or float64 as PyTorch does: uniformly between -1 / sqrt(hiddenSize) and
 * 1 / sqrt(hiddenSize). The values are those of a module that is made on the CPU straight after
 * torch.manual_seed(seed), so only the seed's low 32 bits count.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimInitRNNWeights(rnnshimRNNDescriptor_t rnnDesc, uint64_t seed, void *weights, size_t weightBytes);

/* All buffers are dense, and have the model's data type. The states are [layers * directions][batch][width]. Only an
 * LSTM looks at c. */
typedef struct {
    size_t structSize;
    int64_t steps;          /* 1 or more */
    int64_t batch;          /* the number of sequences, 1 or more */
    const int64_t *lengths; /* each sequence's steps, in any order; NULL means all. Beyond its end y is set to 0. */
    const void *x;          /* [steps][batch][inputSize] */
    void *y;                /* [steps][batch][outputSize]; may be NULL if hy or cy is not */
    const void *hx;         /* the initial state; NULL is the file's own, or else zeros */
    void *hy;               /* the state after each sequence's last step; may be NULL, or the same buffer as hx */
    const void *cx;         /* as hx */
    void *cy;               /* as hy */
    int64_t batchFirst;     /* if not 0, swaps the first two axes of x and y */
} rnnshimModelRunArgs_t;

#define RNNSHIM_MODEL_RUN_ARGS_INIT {sizeof(rnnshimModelRunArgs_t), 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0}

/* Runs the model over a batch of whole sequences, and waits for the result.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimRunModel(rnnshimModel_t model, const rnnshimModelRunArgs_t *args);

/* Makes a stepper for so many sequences side by side. It has a handle of its own, and like any stepper takes buffers
 * on its device. It starts from the file's initial states, or else zeros, and rnnshimResetStepper puts those back. It
 * borrows the model's weights: once the model has been destroyed, a step gives RNNSHIM_STATUS_USE_AFTER_DESTROY. A
 * bidirectional or reversed model gives RNNSHIM_STATUS_NOT_SUPPORTED.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimCreateModelStepper(rnnshimStepper_t *stepper, rnnshimModel_t model, int64_t batch);

/* Reads a file's table of contents, and keeps the file open to read its tensors.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimOpenModelFile(rnnshimModelFile_t *file, const char *path);

/* Is rnnshimOpenModelFile for a file's content, of which it keeps a copy.
 * Ownership: the caller owns the new object and must destroy it. */
rnnshimStatus_t rnnshimOpenModelFileFromMemory(rnnshimModelFile_t *file, const void *data, size_t bytes);

/* Closes a file. The models that were loaded from it stay.
 * Ownership: frees the object and what it owns; NULL is accepted. */
rnnshimStatus_t rnnshimDestroyModelFile(rnnshimModelFile_t file);

/* The strings and their arrays are the file's, and last until it is destroyed. Each array is sorted, and ends with a
 * NULL. */
typedef struct {
    size_t structSize;
    const char **rnns; /* the names of its RNNs */
    int64_t rnnCount;
    const char **tensors; /* the names of all its tensors */
    int64_t tensorCount;
} rnnshimModelFileInfo_t;

#define RNNSHIM_MODEL_FILE_INFO_INIT {sizeof(rnnshimModelFileInfo_t), NULL, 0, NULL, 0}

/* Lists what a file holds.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetModelFileInfo(rnnshimModelFile_t file, rnnshimModelFileInfo_t *info);

typedef struct {
    size_t structSize;
    char type[16]; /* "float16", "bfloat16", "float32", "float64", "bool", or "int8" to "uint64" */
    int64_t elements;
    int64_t rank;    /* 0 for a scalar */
    int64_t dims[8]; /* the first RNNSHIM_MAX_RANK of them, outermost first */
} rnnshimFileTensorInfo_t;

#define RNNSHIM_FILE_TENSOR_INFO_INIT {sizeof(rnnshimFileTensorInfo_t), "", 0, 0, {0}}

/* Describes a tensor. It fails if there is none of that name, or if it cannot be read.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimGetFileTensorInfo(rnnshimModelFile_t file, const char *name, rnnshimFileTensorInfo_t *info);

/* The types in which a file's tensors are read, and the caller's are saved. */
typedef enum {
    RNNSHIM_ELEMENT_FLOAT32 = 0,
    RNNSHIM_ELEMENT_FLOAT64 = 1,
    RNNSHIM_ELEMENT_INT64 = 4 /* only integers and bool can be read as this */
} rnnshimElement_t;

/* Reads a tensor's elements in row-major order, converted to a type. If reading fails, values may be partly written.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimReadFileTensor(rnnshimModelFile_t file, const char *name, rnnshimElement_t element, void *values,
                                      size_t bytes);

/* Something to save. It is taken from model or from file if one of them is not NULL, and else from values. */
typedef struct {
    size_t structSize;
    const char *name;
    const void *values; /* dense and row-major */
    rnnshimElement_t element;
    int rank;                /* 0 to RNNSHIM_MAX_RANK */
    int64_t dims[8];         /* outermost first */
    rnnshimModel_t model;    /* all its weights, with name as their module's path; NULL is the model's own name */
    rnnshimModelFile_t file; /* its tensor of that name, with the type and bits that it has */
} rnnshimSaveItem_t;

#define RNNSHIM_SAVE_ITEM_INIT {sizeof(rnnshimSaveItem_t), NULL, NULL, RNNSHIM_ELEMENT_FLOAT32, 0, {0}, NULL, NULL}

/* Saves a model's weights under PyTorch's names, with any other items, as a safetensors file. model may be NULL if
 * there are items, and items if count is 0. The file is written whole or not at all: an old one stays as it was until
 * the new one is complete. A model that those names cannot express gives RNNSHIM_STATUS_NOT_SUPPORTED, since it would
 * load as another.
 * Ownership: nothing changes hands. */
rnnshimStatus_t rnnshimSaveModel(rnnshimModel_t model, const char *path, const rnnshimSaveItem_t items[],
                                 int64_t count);

#ifdef __cplusplus
}
#endif

#endif /* RNNSHIM_H */
