// The entry points that need compute capability 9.0. Those for the tensor cores would run from 8.0 on, but have not been timed there.
#pragma once

#include "persistent.cuh"
#include "solo.cuh"
#include "tensor_panel.cuh"

PERSISTENT_KERNELS(cluster, ClusterExchange, Panel)
PERSISTENT_KERNELS(tensor, GridExchange, TensorPanel)
SOLO_KERNELS(block, BlockRelay)
SOLO_KERNELS(cluster, ClusterRelay)
SOLO_KERNELS(persistent, GridRelay)
