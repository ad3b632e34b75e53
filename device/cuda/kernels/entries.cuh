// The entry points. Each loops if the grid is smaller than its work, and only the persistent ones synchronise across blocks.
#pragma once

#include "attention.cuh"
#include "copy.cuh"
#include "dropout.cuh"
#include "persistent.cuh"
#include "scaling.cuh"
#include "sequence.cuh"
#include "steps.cuh"
#include "sums.cuh"

#define TYPED_KERNEL(name, Arguments, threads)              \
    KERNEL(name##_float32, Arguments, threads, name<float>) \
    KERNEL(name##_float64, Arguments, threads, name<double>)

#define CELL_KERNEL(name, threads)                                              \
    KERNEL(name##_float32, LayerArguments, threads, (name<float, PLAIN>))       \
    KERNEL(name##_float64, LayerArguments, threads, (name<double, PLAIN>))      \
    KERNEL(full_##name##_float32, LayerArguments, threads, (name<float, FULL>)) \
    KERNEL(full_##name##_float64, LayerArguments, threads, (name<double, FULL>))

KERNEL(store, StoreArguments, BLOCK_THREADS, store_bytes)
KERNEL(copy, CopiesArguments, BLOCK_THREADS, copy_matrices)
KERNEL(transfer, TransferArguments, BLOCK_THREADS, transfer_vectors)
KERNEL(ragged, RaggedArguments, BLOCK_THREADS, transfer_ragged)
KERNEL(reserve, ReserveArguments, BLOCK_THREADS, reserve_blocks)
KERNEL(few_rows, DotsArguments, BLOCK_THREADS, dot_rows)
TYPED_KERNEL(add, CopyArguments, BLOCK_THREADS)
TYPED_KERNEL(sum_rows, CopyArguments, BLOCK_THREADS)
TYPED_KERNEL(product, ProductArguments, BLOCK_THREADS)
TYPED_KERNEL(multiply, ScalingArguments, BLOCK_THREADS)
CELL_KERNEL(forward_step, BLOCK_THREADS)
CELL_KERNEL(backward_step, BLOCK_THREADS)
TYPED_KERNEL(forward_projected, LayerArguments, BLOCK_THREADS)
TYPED_KERNEL(backward_projected, LayerArguments, BLOCK_THREADS)
CELL_KERNEL(forward_sequence, SEQUENCE_THREADS)
CELL_KERNEL(backward_sequence, SEQUENCE_THREADS)
PERSISTENT_KERNELS(block, NoExchange, Panel)
PERSISTENT_KERNELS(persistent, GridExchange, Panel)
TYPED_KERNEL(dropout, DropoutArguments, BLOCK_THREADS)
TYPED_KERNEL(xorwow_dropout, DropoutArguments, BLOCK_THREADS)
TYPED_KERNEL(attend, AttentionArguments, BLOCK_THREADS)
TYPED_KERNEL(dot_outputs, AttentionArguments, BLOCK_THREADS)
TYPED_KERNEL(query_gradients, AttentionArguments, BLOCK_THREADS)
TYPED_KERNEL(key_gradients, AttentionArguments, BLOCK_THREADS)
