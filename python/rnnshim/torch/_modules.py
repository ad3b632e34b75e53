"""The modules. They add a forward method and one setting to PyTorch's."""

# mypy: allow-subclassing-any

import numbers
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import torch
from torch import Tensor, nn
from torch._compile import _disable_dynamo  # unlike the public one, it imports no compiler
from torch.nn.utils.rnn import PackedSequence

from ..errors import NotSupportedError
from ._admission import Unserved, admit
from ._function import compute, refusal
from ._problem import Dropout, Problem

Sequences: TypeAlias = Tensor | PackedSequence
States: TypeAlias = Tensor | tuple[Tensor, ...]
Output: TypeAlias = tuple[Sequences, States]


def check_rate(rate: float) -> float:
    if isinstance(rate, bool) or not isinstance(rate, numbers.Real) or not 0 <= float(rate) <= 1:
        raise ValueError(f"recurrent_dropout is {rate!r}, want a number from 0 to 1")
    return float(rate)


def keep_package(module: nn.Module, package: str) -> None:
    """torch.fx keeps a module whole, hooks and all, if the instance names PyTorch's package."""
    module.__dict__.setdefault("__module__", package)


class Accelerated(nn.RNNBase if TYPE_CHECKING else object):  # type: ignore[misc, unused-ignore]
    """Comes just ahead of one of PyTorch's classes, whose forward it can fall back on."""

    recurrent_dropout: float = 0.0

    # The other arguments are PyTorch's, which its own constructors take in just this way.
    def __init__(self, *args: Any, recurrent_dropout: float = 0.0, **kwargs: Any) -> None:
        rate = check_rate(recurrent_dropout)
        super().__init__(*args, **kwargs)
        self.recurrent_dropout = rate
        keep_package(self, nn.RNNBase.__module__)

    def extra_repr(self) -> str:
        own = f", recurrent_dropout={self.recurrent_dropout}" if self.recurrent_dropout else ""
        return f"{super().extra_repr()}{own}"

    def __prepare_scriptable__(self) -> nn.Module:
        """Gives TorchScript a module of PyTorch's class, with this one's very attributes."""
        from ._swap import original_class  # which imports this module

        if self.recurrent_dropout:
            raise NotSupportedError(refusal("TorchScript"))
        self.__dict__.pop("recurrent_dropout", None)  # accelerate would take it for the twin's own
        twin = object.__new__(original_class(self))
        object.__setattr__(twin, "__dict__", self.__dict__)
        return twin

    # Type checkers are left with PyTorch's overloads, which tell the results apart.
    if not TYPE_CHECKING:

        def forward(self, input: Sequences, hx: States | None = None) -> Output:
            run = _forward_while_compiling if torch.compiler.is_dynamo_compiling() else _forward
            return run(self, super().forward, input, hx)


class LSTM(Accelerated, nn.LSTM):
    """`torch.nn.LSTM`, with one more keyword.

    In training, `recurrent_dropout` is the rate at which units of the h that the recurrent matrices
    see are dropped, with one mask for all steps of a sequence.
    """


class GRU(Accelerated, nn.GRU):
    """`torch.nn.GRU`, with `recurrent_dropout` as for `LSTM`."""


class RNN(Accelerated, nn.RNN):
    """`torch.nn.RNN`, with `recurrent_dropout` as for `LSTM`."""


# Pickles get the public names.
LSTM.__module__ = GRU.__module__ = RNN.__module__ = "rnnshim.torch"

Fallback: TypeAlias = Callable[[Sequences, States | None], Output]


def _forward(
    module: Accelerated, fallback: Fallback, input: Sequences, hx: States | None
) -> Output:
    try:
        call = admit(module, input, hx, is_optional=not module.recurrent_dropout)
        rate = module.dropout if module.training and module.num_layers > 1 else 0
        if not 0 <= rate <= 1:
            raise Unserved(f"a dropout rate of {rate}")
    except Unserved as unserved:
        # Its traceback would keep this frame's tensors until the next collection.
        case = unserved.with_traceback(None)
    else:
        recurrent_rate = module.recurrent_dropout if module.training else 0
        dropouts = Dropout.draw(rate), Dropout.draw(recurrent_rate and check_rate(recurrent_rate))
        y, *finals = compute(Problem(call.network, call.batch, *dropouts), call)
        return _shaped_like(input, module.batch_first, y, finals)
    output = fallback(input, hx)  # first, so that a bad call raises what it does in PyTorch
    if module.recurrent_dropout:
        raise NotSupportedError(refusal(case))
    return output


_forward_uncompiled = _disable_dynamo(_forward)


def _forward_while_compiling(
    module: Accelerated, fallback: Fallback, input: Sequences, hx: States | None
) -> Output:
    """torch.compile leaves RNNs out of its graphs unless it is told otherwise, as by export."""
    if not torch._dynamo.config.allow_rnn:
        output: Output = _forward_uncompiled(module, fallback, input, hx)
        return output
    if module.recurrent_dropout:
        raise NotImplementedError(refusal("tracing or export"))  # the compiler cannot trace our own
    return fallback(input, hx)


def _shaped_like(
    input: Sequences, batch_first: bool, y: Tensor, finals: Sequence[Tensor]
) -> Output:
    """Gives time-major results the form, and the strides, that PyTorch's have."""
    output: Sequences = y
    if isinstance(input, PackedSequence):
        output = input._replace(data=y)
        if input.unsorted_indices is not None:
            finals = [final.index_select(1, input.unsorted_indices) for final in finals]
    elif input.dim() == 2:
        output, finals = y.squeeze(1), [final.squeeze(1) for final in finals]
    elif batch_first:
        output = y.transpose_(0, 1)  # PyTorch's is no view, and so takes any change in place
    return output, finals[0] if len(finals) == 1 else tuple(finals)
