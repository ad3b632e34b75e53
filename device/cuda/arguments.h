/* The kernels' arguments, as Go fills them in and the GPU reads them. Each kernel takes one of
 * these structs, whatever the number of steps. Strides count elements. */
#ifndef RNNSHIM_CUDA_ARGUMENTS_H
#define RNNSHIM_CUDA_ARGUMENTS_H

#include <stdint.h>

typedef int64_t Word;
typedef uint64_t Address; /* 0 for an operand that is absent */

enum { FLOAT32, FLOAT64, FLOAT16, BFLOAT16 }; /* as descriptor.DataType */
enum { NO_MASKS, HELD_MASKS, ZONEOUT };       /* as compute.Masks */
enum { NO_CLIP, CLIP_RESULT, CLIP_ON_READ };

/* As cells.Kernel. */
enum {
    RELU_KERNEL, TANH_KERNEL, LSTM_KERNEL, GRU_KERNEL,
    VARIANT_RNN_KERNEL, VARIANT_LSTM_KERNEL, VARIANT_GRU_KERNEL, RESET_KERNEL, CANDIDATE_KERNEL
};

/* As cells.Function. */
enum { SIGMOID = 1, TANH, RELU, HARD_SIGMOID, AFFINE, LEAKY_RELU, THRESHOLDED_RELU, SCALED_TANH, ELU, SOFTSIGN, SOFTPLUS, FUNCTION_COUNT };

enum {
    MAX_GATES = 4,
    MAX_RECALLED = 6, /* of a cell's saved planes, those that its gradient may read */
    MAX_RANK = 8,
    STORE_BYTES = 2048,
    BLOCK_THREADS = 256,    /* of every kernel but the whole-sequence ones */
    SEQUENCE_THREADS = 512, /* the most that those take */
    PACK_BYTES = 16,        /* that they load from shared memory at once */
    KEPT_PACKS = 16,        /* of weights that each of their threads keeps in registers */
    FEWER_KEPT_PACKS = 12,  /* in their full form for float64, which would otherwise spill */
    PACK_GROUP = 4,         /* the packs beyond those come in groups of so many */
    SUM_COLUMNS = 8,        /* that a block of sum_rows takes at a time */
    MAX_COPIES = 10,        /* in one launch */
    MAX_STRETCHES = 120,    /* in one launch */
    TILE = 32,              /* the side of a tile of attention's weights */
    LONGEST_CHAIN = 16384,  /* the most terms that are added without blocks */
    BOARD_ELEMENTS = 3 * TILE * (TILE + 1) + TILE /* in the shared memory of attention's kernels */
};

/* Of the persistent kernels; see kernels/panel.cuh and kernels/exchange.cuh. */
enum {
    QUAD = 4,              /* the threads that add up their sums in a warp, and the outputs that each has */
    KEPT_TILES = 8,        /* of weights that a thread keeps in registers */
    FETCHED_STEPS = 4,     /* that a solo kernel reads ahead */
    MAX_CLUSTER = 8,       /* blocks, on any GPU that has clusters */
    TENSOR_OUTPUTS = 16, TENSOR_PACKS = 8, TENSOR_SEQUENCES = 8 /* of a warp's tile on the tensor cores */
};

typedef struct {
    Address at;
    Word stride;
} Matrix;

typedef struct {
    Word firstStep, steps, firstRow, active;
} Run;

typedef struct {
    Word batch, runCount;
    Address runs; /* a table of Run, or 0 if the only one is here */
    Run only;
    Address order; /* a table of Word: the sequence at each position */
} Schedule;

typedef struct {
    Address dst;
    Word count;
    uint8_t bytes[STORE_BYTES];
} StoreArguments;

/* For copy, add and sum_rows. With no src, copy fills. */
typedef struct {
    Matrix dst, src;
    Word dstType, srcType, rows, cols;
    double fill;
} CopyArguments;

typedef struct {
    CopyArguments each[MAX_COPIES]; /* by blockIdx.y */
} CopiesArguments;

typedef struct {
    Matrix dst, src, factors;
    Word rows, cols, byPosition;
    Schedule schedule;
} ScalingArguments;

typedef struct {
    Matrix rows;
    Address grid;
    Word rowsType, gridType, steps, cols;
    Word stepStride, sequenceStride, elementStride;
    Schedule schedule;
    Word scatter, fillPadding;
    double fill;
} TransferArguments;

typedef struct {
    Word before; /* the number of vectors in the launch's earlier stretches */
    Word vector, stride, row;
} Stretch;

typedef struct {
    Matrix rows;
    Address array;
    Word rowsType, arrayType, vectors, cols, scatter;
    double fill;
    Word stretchCount;
    Stretch stretches[MAX_STRETCHES];
} RaggedArguments;

typedef struct {
    Word length, a, b, c; /* the last three are strides */
} Axis;

typedef struct {
    Address a, b, c;
    Word aType, bType, cType, elements, rank;
    Axis axes[MAX_RANK]; /* of C, the innermost first */
    Axis depth;
    double alpha, beta;
} ProductArguments;

/* C = A·Bᵀ. C has float32 elements. */
typedef struct {
    Matrix a, b, c;
    Word aType, bType, rows, cols, depth;
} DotsArguments;

typedef struct {
    Word function, isBounded;
    double alpha, beta, bound; /* the last is that of its input */
} Activation;

typedef struct {
    Address r, biasW, biasR;
    Matrix y, h, c, saved, previous, midway, dInput, dRecurrent;

    /* W·x for a window of steps, from the row firstRow on; x itself if the layer has no W. */
    Matrix inputSums;
    Word firstStep, endStep, firstRow;

    /* For the kernels that take one step: */
    Word row, active;
    Matrix products; /* by position: the result of the product before the kernel */
    Matrix besideR;  /* by position: the h that R sees, or its gradient; h itself without a held mask */
    Matrix dOutput;
    Matrix rounded; /* by position, if R has 16 bits: what it multiplies next, in its type */

    /* For the kernels' full form: */
    Matrix factors, cSteps;
    Address peepholes;
    Activation gate, candidate, squash; /* the last is of c on its way to h */
} Pass;

/* Some blocks that take the same sequences through their steps, each for its own hidden units. */
typedef struct {
    int32_t blocks, units, sequences; /* the last is the most that they take at a time */
    int32_t groups, parts, tiles;     /* how a block's threads share its weights */
    int32_t depthPacks, rowPacks;     /* of a vector, and of its row in shared memory */
    uint32_t perDepthPack;            /* 2^31 / depthPacks, rounded up, to divide by */
    int32_t sumsStride;
    int32_t sumsAt, restAt, fetchedAt, arrivalsAt; /* in shared memory, in packs */
    int32_t periodTurns;
    Address mail;
} Team;

typedef struct {
    Word kernel, hasC, splitsGradient, bypassesR, savedPlanes; /* of the cell */
    Word gates, hidden, output, skipInput, training;
    Word gatePlace[MAX_GATES];
    Word clip, clampNaN;
    double low, high;
    Word matrixType; /* of R */
    Word packs;      /* in a padded vector of the whole-sequence kernels */
    Team team;
    Schedule schedule;
    Pass passes[2];               /* by blockIdx.y */
    Word coupled, reverse, masks; /* for the kernels' full form */
} LayerArguments;

typedef struct {
    Address at;
    Word rank, dims[MAX_RANK], strides[MAX_RANK];
} Tensor;

typedef struct {
    Tensor dst, src;
    Word dataType, elements;
    double scale;
    Address storedScale, mask;
    Word byteMask, maskBytes;

    Word draws;
    uint64_t key, counter, threshold; /* Philox keeps a word that is not below the threshold */
    Address states; /* Philox's key and counter, if they are not here, or XORWOW's lanes */
    Word lanes, evolve;
    double rate;
} DropoutArguments;

typedef struct {
    Address states, reserved;
    uint64_t blocks;
} ReserveArguments;

typedef struct {
    Word first, end;
} Steps;

typedef struct {
    Word row, tile;
} Start;

/* Attention's queries, or its keys. Each sequence is cut into tiles of TILE steps. */
typedef struct {
    Word sequences, tiles;
    Address starts;  /* a table of Start: one for each sequence, and one for the end */
    Address reaches; /* a table of Steps: for each tile of the longest sequence, those of the other side that it may meet */
} Side;

typedef struct {
    Matrix q, k, v, out, softmax, dOut, dQ, dK, dV;
    Word heads, keySize, valueSize, beams;
    double scale;
    Side queries, keys;
    Address windows; /* a table of Steps */
    Address outDots; /* DOut·Out, by query and head */
    Address totals;  /* for long sums: TILE rows for each block, of keySize + valueSize elements */
    Address masks;
    Word longestKeys, blocksPerKey;
} AttentionArguments;

#endif
