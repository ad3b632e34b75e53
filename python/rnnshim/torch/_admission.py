"""Decides whether the library can compute a call. Any doubt leaves it to PyTorch's own code."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.nn.utils.rnn import PackedSequence
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

from ..library import is_forked
from ._problem import CELLS, DATA_TYPES, Batch, Network, parameters_of

PLAIN_TYPES = (Tensor, nn.Parameter)


class Unserved(Exception):
    """Its text completes "rnnshim cannot serve"."""


class Call(NamedTuple):
    network: Network
    batch: Batch
    x: Tensor  # time-major with a batch axis, or packed
    states: list[Tensor]  # with a batch axis, in x's order; empty for zeros
    weights: list[Tensor]


def check_context() -> None:
    """Refuses a call that something is watching or rewriting, or that has no library."""
    if torch._C._is_tracing() or torch.compiler.is_compiling():
        raise Unserved("tracing or export")
    if is_in_torch_dispatch_mode():
        raise Unserved("a call under a dispatch mode")
    if torch._C._are_functorch_transforms_active() or forward_ad._current_level >= 0:
        raise Unserved("torch.func or forward-mode differentiation")
    if is_forked():
        raise Unserved("a process that was forked after the first use")


def check_tensor(tensor: object, dtype: torch.dtype | None = None) -> Tensor:
    """Refuses all but a plain tensor, whose values lie at its address."""
    if not isinstance(tensor, Tensor) or type(tensor) not in PLAIN_TYPES:
        raise Unserved(f"a {type(tensor).__name__} in place of a plain tensor")
    if not tensor.is_cpu:
        raise Unserved(f"the device {tensor.device}")
    if not torch._C._has_storage(tensor) or tensor.is_nested or tensor.is_neg():
        raise Unserved("a tensor that is sparse, nested, batched or lazily negated")
    if dtype is not None and tensor.dtype is not dtype:
        raise Unserved(f"{tensor.dtype} beside {dtype}")
    address = tensor.data_ptr()
    if not address or address % tensor.element_size():
        raise Unserved("a tensor that is empty or misaligned")
    return tensor


def admit(module: nn.RNNBase, input: object, hx: object, is_optional: bool) -> Call:
    check_context()
    if torch.is_autocast_enabled("cpu"):  # backward keeps to forward's types regardless
        raise Unserved("autocast")
    x = check_tensor(input.data if isinstance(input, PackedSequence) else input)
    network = _network_of(module, x.dtype)
    if isinstance(input, PackedSequence):
        batch, has_batch_axis = _packed_batch(input), True
    else:
        x, has_batch_axis = _time_major(x, module.batch_first), x.dim() == 3
        batch = Batch(*x.shape[:2])
    if x.shape[-1] != network.input_size or not x.numel():
        raise Unserved("an input of this shape")
    if is_optional and _trains_a_lone_step(module, x, batch):
        raise Unserved("a lone step any faster")
    states = [] if hx is None else _states(hx, network, batch, has_batch_axis)
    if isinstance(input, PackedSequence) and input.sorted_indices is not None:
        if input.sorted_indices.shape != (batch.size,) and states:
            raise Unserved("sorted indices of this shape")
        states = [state.index_select(1, input.sorted_indices) for state in states]
    return Call(network, batch, x, states, _weights(module, network))


def _trains_a_lone_step(module: nn.RNNBase, x: Tensor, batch: Batch) -> bool:
    """Tells whether PyTorch's own few operators cost less than a node in Python, as in a decoder."""
    is_lone = batch.steps == module.num_layers == 1 and not module.bidirectional
    is_light = module.mode != "LSTM" and x.dtype in (torch.float32, torch.float64)
    if not (is_lone and is_light and torch.is_grad_enabled()):
        return False
    return any(getattr(tensor, "requires_grad", False) for tensor in (x, *module._flat_weights))


def _network_of(module: nn.RNNBase, dtype: torch.dtype) -> Network:
    if dtype not in DATA_TYPES:
        raise Unserved(f"the type {dtype}")
    if module.mode not in CELLS:
        raise Unserved(f"the mode {module.mode}")
    return Network(
        CELLS[module.mode],
        dtype,
        module.input_size,
        module.hidden_size,
        module.proj_size,
        module.num_layers,
        2 if module.bidirectional else 1,
        module.bias,
    )


def _time_major(x: Tensor, batch_first: bool) -> Tensor:
    if x.dim() == 2:
        return x.unsqueeze(1)
    if x.dim() != 3:
        raise Unserved("an input of this shape")
    return x.transpose(0, 1) if batch_first else x


def _packed_batch(packed: PackedSequence) -> Batch:
    if packed.data.dim() != 2 or check_tensor(packed.batch_sizes, torch.int64).dim() != 1:
        raise Unserved("a packed input of this shape")
    sizes = packed.batch_sizes.tolist()
    if sizes != sorted(sizes, reverse=True) or sizes[-1] < 1 or sum(sizes) != len(packed.data):
        raise Unserved("batch sizes that do not describe their data")
    return Batch(len(sizes), sizes[0], tuple(sizes))


def _states(hx: object, network: Network, batch: Batch, has_batch_axis: bool) -> list[Tensor]:
    shapes = network.state_shapes(batch.size)
    given = [hx] if len(shapes) == 1 else hx
    if not isinstance(given, (tuple, list)) or len(given) != len(shapes):
        raise Unserved("states other than a pair of h and c")
    states = [check_tensor(state, network.dtype) for state in given]
    if not has_batch_axis:
        if any(state.dim() != 2 for state in states):
            raise Unserved("a state of this shape")
        states = [state.unsqueeze(1) for state in states]
    if [state.shape for state in states] != shapes:
        raise Unserved("a state of this shape")
    return states


def _weights(module: nn.RNNBase, network: Network) -> list[Tensor]:
    # PyTorch's own list, which hooks, parametrizations and functional_call keep up to date.
    module._update_flat_weights()
    given: Sequence[object] = module._flat_weights
    weights = [check_tensor(weight, network.dtype) for weight in given]
    if [weight.shape for weight in weights] != [p.shape for p in parameters_of(network)]:
        raise Unserved("weights whose shapes are not those of the module's settings")
    return weights
