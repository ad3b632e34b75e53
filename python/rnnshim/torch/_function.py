"""The library's calls as a node of PyTorch's graph."""

# mypy: allow-subclassing-any

import threading
from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from torch import Tensor

from ..errors import NotSupportedError
from ._admission import Call, Unserved, check_context, check_tensor
from ._engine import engine
from ._problem import Problem
from ._replay import replayed_gradients


def compute(problem: Problem, call: Call) -> Sequence[Tensor]:
    """Gives y and the final states."""
    x, states, weights = call.x.contiguous(), _dense(call.states), _dense(call.weights)
    if not torch.is_grad_enabled() or not any(t.requires_grad for t in (x, *states, *weights)):
        y, finals, _ = engine().forward(problem, x, states, weights, for_backward=False)
        return [y, *finals]
    if not any(weight.requires_grad for weight in weights):
        # PyTorch then has no use for these later, and lets the caller overwrite them.
        x, *states = (tensor.clone() for tensor in (x, *states))
    apply: Callable[..., Sequence[Tensor]] = RNNShim.apply
    return apply(problem, len(states), x, *states, *weights)


def _dense(tensors: Sequence[Tensor]) -> list[Tensor]:
    return [tensor.contiguous() for tensor in tensors]


class Context(Protocol):
    """What PyTorch carries from forward to backward."""

    problem: Problem
    state_count: int
    turn: threading.Lock
    saved_tensors: tuple[Tensor, ...]
    needs_input_grad: tuple[bool, ...]

    def save_for_backward(self, *tensors: Tensor | None) -> None: ...
    def set_materialize_grads(self, value: bool) -> None: ...


class RNNShim(torch.autograd.Function):
    """Its tensors are x, any initial states, and the weights."""

    @staticmethod
    def forward(
        ctx: Context, problem: Problem, state_count: int, *inputs: Tensor
    ) -> tuple[Tensor, ...]:
        x, *rest = inputs
        y, finals, reserve = engine().forward(
            problem, x, rest[:state_count], rest[state_count:], for_backward=True
        )
        ctx.problem, ctx.state_count, ctx.turn = problem, state_count, threading.Lock()
        # As a saved tensor, the reserve space is freed with the graph, and checkpointing drops it.
        ctx.save_for_backward(reserve, *inputs)
        ctx.set_materialize_grads(False)
        return y, *finals

    @staticmethod
    def backward(ctx: Context, *doutputs: Tensor | None) -> tuple[Tensor | None, ...]:
        reserve, *inputs = ctx.saved_tensors
        wanted = ctx.needs_input_grad[2:]
        doutputs = tuple(
            dy.to_dense() if dy is not None and dy.is_sparse else dy for dy in doutputs
        )
        if all(dy is None for dy in doutputs):
            return (None,) * len(ctx.needs_input_grad)
        try:
            _check_backward(ctx.problem, reserve, inputs, doutputs)
        except Unserved as case:
            if ctx.problem.recurrent_dropout:
                raise NotSupportedError(refusal(case)) from None
        else:
            # Backward data writes to the reserve space, and threads may share a retained graph.
            with ctx.turn:
                reserve, *inputs = _dense([reserve, *inputs])
                return None, None, *_gradients(ctx, reserve, inputs, wanted, doutputs)
        gradients = replayed_gradients(ctx.problem, inputs, ctx.state_count, wanted, doutputs)
        return None, None, *gradients


def refusal(case: Unserved | str) -> str:
    return (
        f"rnnshim cannot serve {case}, and PyTorch's own code has no recurrent dropout; "
        "set the module's recurrent_dropout to 0 for this"
    )


def _check_backward(
    problem: Problem, reserve: Tensor, inputs: Sequence[Tensor], doutputs: Sequence[Tensor | None]
) -> None:
    if torch.is_grad_enabled():
        raise Unserved("double backward")
    check_context()
    check_tensor(reserve, torch.uint8)  # hooks on saved tensors may give back anything
    for tensor in (*inputs, *doutputs):
        if tensor is not None:
            check_tensor(tensor, problem.network.dtype)


def _gradients(
    ctx: Context,
    reserve: Tensor,
    inputs: Sequence[Tensor],
    wanted: Sequence[bool],
    doutputs: Sequence[Tensor | None],
) -> list[Tensor | None]:
    problem, x, data_count = ctx.problem, inputs[0], 1 + ctx.state_count
    dy, *dfinals = (None if given is None else given.contiguous() for given in doutputs)
    if dy is None:
        dy = x.new_zeros((*x.shape[:-1], problem.network.output_size))
    ddata = [
        tensor.new_empty(tensor.shape) if is_wanted else None
        for tensor, is_wanted in zip(inputs[:data_count], wanted)
    ]
    weights, wants_weights = inputs[data_count:], any(wanted[data_count:])
    dweights = engine().backward(problem, reserve, x, weights, [dy, *dfinals], ddata, wants_weights)
    return [*ddata, *dweights]
